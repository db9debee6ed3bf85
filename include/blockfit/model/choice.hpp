#pragma once

#include <vector_types.h>

#include <blockfit/model/candidate.hpp>
#include <blockfit/model/fit.hpp>
#include <blockfit/model/profile.hpp>
#include <blockfit/model/resources.hpp>
#include <cstddef>

namespace blockfit {
namespace detail {

/// A candidate that fits, and the numbers to launch it with.
struct choice {
  std::size_t index = 0;
  dim3 grid{0, 0, 0};
  unsigned dynamic_bytes = 0;
  int blocks_per_sm = 0;

  bool is_empty() const { return grid.x == 0 || grid.y == 0 || grid.z == 0; }
};

inline choice choice_of(const candidate_profile& candidate, const fit& found) {
  return {candidate.spec->index, shortest_side(found.grid) == 0 ? dim3{0} : to_dim3(found.grid),
          static_cast<unsigned>(found.dynamic_bytes), found.blocks_per_sm};
}

}  // namespace detail

/// What a plan has decided. It is also what a user's policy scores, and what offline planning
/// returns.
class plan_summary {
 public:
  /// An empty plan, to be assigned.
  plan_summary() = default;
  plan_summary(const detail::table_profile& profile, const detail::choice& chosen)
      : choice_{chosen},
        spec_{profile.candidates[chosen.index].spec},
        resources_{profile.candidates[chosen.index].resources},
        occupancy_{detail::occupancy_of(profile.device, profile.candidates[chosen.index].threads,
                                        chosen.blocks_per_sm)} {}

  candidate_view candidate() const { return candidate_view{spec_ != nullptr ? *spec_ : none()}; }
  int block_size() const { return candidate().block_size(); }
  BLOCKFIT_RAISES std::int64_t value(std::size_t axis) const { return candidate().value(axis); }
  dim3 threads() const { return candidate().threads(); }
  extent tile() const { return candidate().tile(); }

  /// Its x is 0 for empty work.
  dim3 grid() const { return choice_.grid; }

  /// Blocks in the whole grid.
  std::size_t block_count() const { return std::size_t{grid().x} * grid().y * grid().z; }

  /// Per block, including a dynamic `shared<T>()`.
  std::size_t dynamic_shared_bytes() const { return choice_.dynamic_bytes; }

  int blocks_per_sm() const { return choice_.blocks_per_sm; }

  /// The share of an SM's threads that those blocks fill, from 0 to 1.
  double occupancy() const { return occupancy_; }

  const kernel_resources& resources() const { return resources_; }

  friend bool operator==(const plan_summary& a, const plan_summary& b) {
    return a.spec_ == b.spec_ && extent{a.grid()} == extent{b.grid()} &&
           a.dynamic_shared_bytes() == b.dynamic_shared_bytes() &&
           a.blocks_per_sm() == b.blocks_per_sm() && a.resources_ == b.resources_;
  }
  friend bool operator!=(const plan_summary& a, const plan_summary& b) { return !(a == b); }

 private:
  BLOCKFIT_PER_LIBRARY static const detail::candidate_spec& none() {
    static constexpr detail::candidate_spec spec{};
    return spec;
  }

  detail::choice choice_;
  const detail::candidate_spec* spec_ = nullptr;
  kernel_resources resources_;
  double occupancy_ = 0;
};

}  // namespace blockfit
