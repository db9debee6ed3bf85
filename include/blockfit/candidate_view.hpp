#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <vector_types.h>

#include <blockfit/detail/space/candidate_spec.hpp>
#include <blockfit/detail/support/access.hpp>
#include <blockfit/detail/support/extents.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <blockfit/extent.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

namespace blockfit {

/// One candidate of a kernel's table, as plans, reports and a work's callables see it. It is free
/// to copy, and stays valid until the program ends.
///
///     work.where([](auto candidate) { return candidate.block_size() >= 128; }, "needs four warps")
class candidate_view {
 public:
  /// Its point on the first axis.
  int block_size() const { return data_->block_size; }

  /// Its point on a `values` axis; `value(0)` is the first of those.
  BLOCKFIT_RAISES std::int64_t value(std::size_t axis) const {
    if (axis >= data_->value_count) {
      detail::raise(cudaErrorInvalidValue,
                    "value({}) was asked of a kernel with {} values<> axes. value(0) is the first "
                    "axis after block_sizes.",
                    {axis, data_->value_count});
    }
    return data_->values[axis];
  }
  std::size_t value_count() const { return data_->value_count; }

  /// The block's shape.
  dim3 threads() const { return detail::to_dim3(data_->threads); }

  /// The items that one block covers.
  extent tile() const { return data_->tile; }

  /// Its place in the table, where the last axis varies fastest and skipped points count.
  std::size_t index() const { return data_->index; }

  /// "256", or "256:4" with a further axis.
  std::string label() const { return detail::label(*data_); }

  friend bool operator==(candidate_view a, candidate_view b) { return a.data_ == b.data_; }
  friend bool operator!=(candidate_view a, candidate_view b) { return !(a == b); }

 private:
  friend detail::access;
  candidate_view(detail::access, const detail::candidate_spec* spec) : data_{spec} {}

  const detail::candidate_spec* data_;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
