#pragma once

#include <atomic>
#include <blockfit/detail/hardware/limits.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <cstdint>

namespace blockfit::detail {

/// The cluster shapes that this executable or library has planned with. CUDA cannot report an
/// instantiated node's cluster, and `cudaGraphExecUpdate` changes it without notice, so a node may
/// have any of these. A node never changes between cooperative and not, so those are kept apart.
class BLOCKFIT_PER_LIBRARY seen_clusters {
 public:
  static seen_clusters& of(bool is_cooperative) {
    static seen_clusters both[2];
    return both[is_cooperative ? 1 : 0];
  }

  /// Zeros mean no cluster.
  void add(const extent& cluster) {
    if (cluster.x == 0 || cluster.volume() > most_blocks) return;
    lengths_.fetch_or(bit(0, cluster.x) | bit(1, cluster.y) | bit(2, cluster.z));
  }

  bool is_empty() const { return lengths_ == 0; }

  bool all_divide(const extent& grid) const {
    const std::int64_t sides[] = {grid.x, grid.y, grid.z};
    for (int side = 0; side < 3; ++side) {
      for (int length = 2; length <= most_blocks; ++length) {
        if ((lengths_ & bit(side, length)) != 0 && sides[side] % length != 0) return false;
      }
    }
    return true;
  }

 private:
  static constexpr int most_blocks = 16;

  static std::uint64_t bit(int side, std::int64_t length) {
    return std::uint64_t{1} << (side * most_blocks + length - 1);
  }

  std::atomic<std::uint64_t> lengths_{0};
};

}  // namespace blockfit::detail
