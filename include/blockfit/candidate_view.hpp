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
#include <string_view>

namespace blockfit {

/// One candidate of a kernel's table, as plans, reports and a work's callables see it. The view is
/// cheap to copy, and stays valid until the program ends.
///
///     work.where([](auto candidate) { return candidate.block_size() >= 128; }, "needs four warps")
class candidate_view {
 public:
  /// The candidate's value on the first axis.
  int block_size() const { return data_->block_size; }

  /// The candidate's value on a `values` axis. `value(0)` is the first axis after `block_sizes`.
  BLOCKFIT_RAISES std::int64_t value(std::size_t axis) const {
    if (axis >= data_->value_count) {
      detail::raise(cudaErrorInvalidValue,
                    "value({}) was asked of a kernel with {} values<> axes. value(0) is the first "
                    "axis after block_sizes.",
                    {axis, data_->value_count});
    }
    return data_->values[axis];
  }

  /// The candidate's value on the axis with this name.
  BLOCKFIT_RAISES std::int64_t value(std::string_view name) const {
    for (std::size_t axis = 0; axis < data_->value_count; ++axis) {
      if (!name.empty() && axis_name(axis) == name) return data_->values[axis];
    }
    detail::raise(cudaErrorInvalidValue, "no axis is named \"{}\". {}",
                  {std::string{name}, detail::known_names(*data_)});
  }

  /// Empty for an axis without a name.
  std::string_view axis_name(std::size_t axis) const {
    return data_->names != nullptr && axis < data_->value_count ? data_->names[axis]
                                                                : std::string_view{};
  }

  std::size_t value_count() const { return data_->value_count; }

  /// The block's shape.
  dim3 threads() const { return detail::to_dim3(data_->threads); }

  /// The items that one block covers. With `rows_per_block`, x is items per row and y is rows.
  extent tile() const { return data_->tile; }

  /// The position in the table. The last axis varies fastest, and skipped points are counted.
  std::size_t index() const { return data_->index; }

  /// "256", or "256:4" with a further axis.
  std::string label() const { return detail::label(*data_); }

  friend bool operator==(candidate_view a, candidate_view b) { return a.data_ == b.data_; }
  friend bool operator!=(candidate_view a, candidate_view b) { return !(a == b); }

 protected:
  candidate_view(detail::access, const detail::candidate_spec* spec) : data_{spec} {}

 private:
  friend detail::access;

  const detail::candidate_spec* data_;
};

/// A candidate as a custom grid's callable sees it, once its residency is known.
///
///     blockfit::work{[](auto candidate) { return candidate.resident_blocks(); }}.size(n)
class resident_candidate : public candidate_view {
 public:
  /// Resident blocks per SM, given this work's shared memory and launch options.
  int blocks_per_sm() const { return counts_.blocks_per_sm; }

  /// The SMs of the GPU, or of the green context that runs the launch.
  int sm_count() const { return counts_.sm_count; }

  /// The blocks in one wave: `blocks_per_sm() * sm_count()`, or fewer if clusters do not fill the
  /// SMs.
  std::int64_t resident_blocks() const { return counts_.blocks; }

 private:
  friend detail::access;
  resident_candidate(detail::access key, const detail::candidate_spec* spec,
                     const detail::resident_counts& counts)
      : candidate_view{key, spec}, counts_{counts} {}

  detail::resident_counts counts_;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
