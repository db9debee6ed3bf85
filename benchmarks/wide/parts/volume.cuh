#pragma once

#include "../../suite/suite.cuh"

namespace bench::wide {

/// The sides of a 3D grid, whose edge values repeat beyond it.
struct volume {
  int width;
  int height;
  int depth;

  __device__ int offset(int x, int y, int z) const {
    return (max(0, min(z, depth - 1)) * height + max(0, min(y, height - 1))) * width +
           max(0, min(x, width - 1));
  }

  /// The sum of the six values at `distance` from the one at offset `i`.
  __device__ double star_sum(const float* field, index_t i, int distance) const {
    const auto x = static_cast<int>(i % width);
    const auto y = static_cast<int>(i / width % height);
    const auto z = static_cast<int>(i / width / height);
    double total = 0;
    for (int step = -distance; step <= distance; step += 2 * distance) {
      total += double{field[offset(x + step, y, z)]} + field[offset(x, y + step, z)] +
               field[offset(x, y, z + step)];
    }
    return total;
  }
};

inline volume volume_of(size s) {
  return {static_cast<int>(s.x), static_cast<int>(s.y), static_cast<int>(s.z)};
}

}  // namespace bench::wide
