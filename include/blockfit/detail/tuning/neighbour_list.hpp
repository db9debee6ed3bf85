#pragma once

#include <array>
#include <blockfit/detail/records/record.hpp>
#include <climits>
#include <cstdlib>
#include <utility>

namespace blockfit::detail {

struct problem_state;

/// Keeps the few offered problems whose sizes are nearest to its owner's.
class neighbour_list {
 public:
  struct neighbour {
    const problem_state* problem = nullptr;  ///< null while there are too few
    int distance = INT_MAX;
  };

  /// In powers of two, summed over the dimensions.
  static int distance(const work_class& a, const work_class& b) {
    int sum = 0;
    for (std::size_t side = 0; side < a.sizes.size(); ++side)
      sum += std::abs(a.sizes[side] - b.sizes[side]);
    return sum;
  }

  void offer(neighbour offered) {
    for (neighbour& each : nearest_) {
      if (offered.distance < each.distance) std::swap(offered, each);
    }
  }

  auto begin() const { return nearest_.begin(); }
  auto end() const { return nearest_.end(); }

 private:
  std::array<neighbour, 4> nearest_{};
};

}  // namespace blockfit::detail
