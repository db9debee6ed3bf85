#pragma once

#include <blockfit/blockfit.hpp>
#include <cstdio>
#include <cstdlib>

// What the programs for blockfit-tune share. Each is built and run in every round, so this includes
// little, and makes and checks its data on the GPU.
//
// problems.py reads each program's axes and its `such_that` from the source, to give Kernel Tuner
// the same space. So the axes must be written in the call, and the predicate must name only its
// parameters.
namespace bench::program {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

constexpr unsigned block_size = 256;

/// From -1 to 1.
static __global__ void fill_with_noise(float* data, unsigned count, unsigned seed) {
  const unsigned i = blockIdx.x * block_size + threadIdx.x;
  unsigned bits = (i + seed) * 0x9E3779B9U;
  bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
  bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
  if (i < count) data[i] = static_cast<float>(bits >> 8) / (1 << 23) - 1;
}

/// The array lasts until the program ends.
inline float* random_floats(unsigned count) {
  static unsigned seed = 0;
  float* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(float)));
  seed += count;
  fill_with_noise<<<count / block_size + 1, block_size>>>(data, count, seed);
  return data;
}

template <class Reference>
__global__ void count_errors(const float* out, unsigned count, Reference reference,
                             double tolerance, unsigned* errors) {
  const unsigned i = blockIdx.x * block_size + threadIdx.x;
  if (i >= count) return;
  const double expected = reference(i);
  const bool is_near = fabs(out[i] - expected) <= tolerance * fmax(1.0, fabs(expected));
  if (!is_near) atomicAdd(errors, 1);
}

/// A program's `main`. It calls `launch(out)` as often as the first argument says, and fails unless
/// the last call wrote `reference(i)` to each of the `count` floats of `out`. The tolerance
/// is relative above 1.
template <class Launch, class Reference>
int run(int argc, char** argv, unsigned count, Launch launch, Reference reference,
        double tolerance = 1e-3) try {
  float* out = random_floats(count);
  const long launches = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 500;
  for (long i = 1; i < launches; ++i) {
    launch(out);
    // A real program waits for its results now and then, which lets a tuner read its timings.
    if (i % 10 == 0) check(cudaDeviceSynchronize());
  }
  check(cudaMemset(out, 0xFF, count * sizeof(float)));  // NaN
  launch(out);

  unsigned errors = 0;
  unsigned* counter = nullptr;
  check(cudaMalloc(&counter, sizeof errors));
  check(cudaMemset(counter, 0, sizeof errors));
  count_errors<<<count / block_size + 1, block_size>>>(out, count, reference, tolerance, counter);
  check(cudaGetLastError());
  check(cudaMemcpy(&errors, counter, sizeof errors, cudaMemcpyDeviceToHost));
  if (errors > 0) std::fprintf(stderr, "%u of %u outputs are wrong.\n", errors, count);
  return errors > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
} catch (const blockfit::error& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return EXIT_FAILURE;
}

}  // namespace bench::program
