#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

/// Elements of 8 × 8 × 8 nodes.
struct spectral_mesh {
  static constexpr int nodes = 512;

  const double* field;
  const double* metrics;     ///< for each element, direction and node
  const double* derivative;  ///< 8 × 8
  int count;
};

/// An element keeps its field and its three gradients in shared memory.
constexpr int spectral_shared_bytes(int elements_per_block, int pitch) {
  return elements_per_block * 4 * 64 * pitch * 8;
}

/// Applies the transposed derivative to the weighted derivative, along each direction. A thread
/// takes a node in each of LAYERS layers, and a line of 8 nodes fills PITCH values of shared
/// memory.
template <int BLOCK_SIZE, int LAYERS, int PITCH, int COPIES_MATRIX>
__global__ void __launch_bounds__(BLOCK_SIZE) spectral_stiffness(spectral_mesh mesh, float* out) {
  constexpr int team = spectral_mesh::nodes / LAYERS;
  constexpr int cube = 64 * PITCH;
  const auto thread = static_cast<int>(threadIdx.x);
  const int wanted = static_cast<int>(blockIdx.x) * (BLOCK_SIZE / team) + thread / team;
  const index_t element = min(wanted, mesh.count - 1);
  const int i = thread % 8;
  const int j = thread / 8 % 8;
  const int bottom = thread % team / 64 * LAYERS;
  const auto at = [](int x, int y, int z) { return (z * 8 + y) * PITCH + x; };
  double* field = dynamic_shared<double>() + thread / team * 4 * cube;
  double* gradients = field + cube;
  const double* matrix = mesh.derivative;
  if constexpr (COPIES_MATRIX) {
    __shared__ double copy[64];
    if (thread < 64) copy[thread] = matrix[thread];
    matrix = copy;
  }
  const index_t start = element * spectral_mesh::nodes + thread % 64;
  for (int k = bottom; k < bottom + LAYERS; ++k) field[at(i, j, k)] = mesh.field[start + k * 64];
  __syncthreads();
  const double* metrics = mesh.metrics + element * 3 * spectral_mesh::nodes + thread % 64;
#pragma unroll 2
  for (int k = bottom; k < bottom + LAYERS; ++k) {
    double along[3] = {};
    for (int m = 0; m < 8; ++m) {
      along[0] += matrix[i * 8 + m] * field[at(m, j, k)];
      along[1] += matrix[j * 8 + m] * field[at(i, m, k)];
      along[2] += matrix[k * 8 + m] * field[at(i, j, m)];
    }
    for (int d = 0; d < 3; ++d)
      gradients[d * cube + at(i, j, k)] = along[d] * metrics[d * spectral_mesh::nodes + k * 64];
  }
  __syncthreads();
  if (wanted >= mesh.count) return;
#pragma unroll 2
  for (int k = bottom; k < bottom + LAYERS; ++k) {
    double total = 0;
    for (int m = 0; m < 8; ++m) {
      total += matrix[m * 8 + i] * gradients[at(m, j, k)] +
               matrix[m * 8 + j] * gradients[cube + at(i, m, k)] +
               matrix[m * 8 + k] * gradients[2 * cube + at(i, j, m)];
    }
    out[start + k * 64] = static_cast<float>(total);
  }
}

inline void set_up_spectral_stiffness(problem& p, size s) {
  constexpr int nodes = spectral_mesh::nodes;
  const index_t n = s.x * nodes;
  const auto signed_double = [] __device__(index_t i) { return 2.0 * unit_hash(i + 1) - 1; };
  const spectral_mesh mesh{p.input<double>(n, signed_double), p.input<double>(3 * n, signed_double),
                           p.input<double>(64, signed_double), static_cast<int>(s.x)};
  auto* out = p.output<float>(n);
  p.expect([=] __device__(index_t i) {
    const index_t element = i / nodes;
    double total = 0;
    for (int d = 0, stride = 1; d < 3; ++d, stride *= 8) {
      const index_t place = i / stride % 8;
      const index_t line = i % nodes - place * stride;
      for (int m = 0; m < 8; ++m) {
        double slope = 0;
        for (int k = 0; k < 8; ++k)
          slope += mesh.derivative[m * 8 + k] * mesh.field[element * nodes + line + k * stride];
        total += mesh.derivative[m * 8 + place] * slope *
                 mesh.metrics[(element * 3 + d) * nodes + line + m * stride];
      }
    }
    return total;
  });
  p.per_item = {2 * 48 + 3, 36};  // an item is a node
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512, 1024>(), axis<1, 2, 4, 8>("layers"), axis<8, 9>("pitch"),
      axis<0, 1>("copies_matrix"), [](auto block, auto layers, auto pitch, auto copies) {
        constexpr int together = block * layers / spectral_mesh::nodes;
        if constexpr (together == 0 || together > 8) {
          return skip;
        } else {
          return candidate(spectral_stiffness<block, layers, pitch, copies>, per_thread(layers),
                           dynamic_bytes(spectral_shared_bytes(together, pitch)));
        }
      });
  p.launches(kernel, elements(n), mesh, out);
}

static const auto spectral_stiffness_entry = add_kernel(
    "spectral_stiffness", set_up_spectral_stiffness, {{37}, {343}, {2048}, {9000}, {27'000}});

}  // namespace bench::wide
