#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <vector_types.h>

#include <blockfit/candidate_view.hpp>
#include <blockfit/detail/planner/choice.hpp>
#include <blockfit/detail/support/access.hpp>
#include <blockfit/resources.hpp>
#include <cstddef>

namespace blockfit {

/// What a plan has decided: a candidate, its grid and its shared memory. It is the base of
/// `launch_plan`, what a user's policy scores, and what offline planning returns.
///
///     std::vector<float> partial_sums(plan.block_count());
class plan_summary {
 public:
  /// An empty plan, to be assigned.
  plan_summary() = default;

  /// The candidate that runs. The next five functions forward to it.
  candidate_view candidate() const {
    return detail::access::make<candidate_view>(data_.spec_or_blank());
  }
  int block_size() const { return candidate().block_size(); }
  BLOCKFIT_RAISES std::int64_t value(std::size_t axis) const { return candidate().value(axis); }
  BLOCKFIT_RAISES std::int64_t value(std::string_view name) const {
    return candidate().value(name);
  }
  dim3 threads() const { return candidate().threads(); }
  extent tile() const { return candidate().tile(); }

  /// For empty work, x is 0.
  dim3 grid() const { return data_.chosen.grid; }

  /// Blocks in the whole grid.
  std::size_t block_count() const { return std::size_t{grid().x} * grid().y * grid().z; }

  /// Per block, including a dynamic `shared<T>()`.
  std::size_t dynamic_shared_bytes() const { return data_.chosen.dynamic_bytes; }

  /// The blocks that can be resident on one SM at a time.
  int blocks_per_sm() const { return data_.chosen.blocks_per_sm; }

  /// The share of an SM's threads that those blocks fill, from 0 to 1.
  double occupancy() const { return data_.occupancy; }

  const kernel_resources& resources() const { return data_.resources; }

  friend bool operator==(const plan_summary& a, const plan_summary& b) {
    return a.data_.spec == b.data_.spec && extent{a.grid()} == extent{b.grid()} &&
           a.dynamic_shared_bytes() == b.dynamic_shared_bytes() &&
           a.blocks_per_sm() == b.blocks_per_sm() && a.data_.resources == b.data_.resources;
  }
  friend bool operator!=(const plan_summary& a, const plan_summary& b) { return !(a == b); }

 protected:
  plan_summary(detail::access, const detail::summary_data& data) : data_{data} {}

 private:
  friend detail::access;
  detail::summary_data data_;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
