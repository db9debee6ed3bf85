// The suite's sum and byte histogram through blockfit, against CUB's device-wide ones, on 1 GiB.
#include <cmath>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>

#include "kernels/byte_histogram.cuh"
#include "kernels/sum.cuh"
#include "suite/timing.hpp"

namespace bench {
namespace {

constexpr index_t bytes = index_t{1} << 30;

/// `theirs(scratch, scratch_bytes, out)` is a CUB call. Ours includes zeroing its output.
template <class T, class Ours, class Theirs>
void compare(const char* name, std::size_t outputs, Ours ours, Theirs theirs,
             const timed_stream& stream) {
  T* out = nullptr;
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
  check(cudaMalloc(&out, 2 * outputs * sizeof(T)));
  check(theirs(scratch, scratch_bytes, out));
  check(cudaMalloc(&scratch, scratch_bytes));
  std::vector<double> ns[2];
  for (int round = 0; round < 51; ++round) {
    ns[0].push_back(stream.time_ns([&] {
      check(cudaMemsetAsync(out, 0, outputs * sizeof(T), stream.get()));
      ours(out);
    }));
    ns[1].push_back(stream.time_ns([&] { check(theirs(scratch, scratch_bytes, out + outputs)); }));
  }

  std::vector<T> results(2 * outputs);
  check(cudaMemcpy(results.data(), out, results.size() * sizeof(T), cudaMemcpyDeviceToHost));
  for (std::size_t i = 0; i < outputs; ++i) {
    const double ratio = static_cast<double>(results[i]) / results[outputs + i];
    if (!(std::abs(ratio - 1) <= (std::is_integral_v<T> ? 0 : 1e-4))) {
      throw std::runtime_error{std::string{name} + " differs from CUB's"};
    }
  }
  std::printf("%-10s blockfit %4.0f GB/s, CUB %4.0f GB/s: %.3fx its speed\n", name,
              bytes / median(ns[0]), bytes / median(ns[1]), median(ns[1]) / median(ns[0]));
  check(cudaFree(out));
  check(cudaFree(scratch));
}

void compare_both() {
  const timed_stream stream;
  constexpr index_t groups = bytes / 16;
  problem buffers;
  const float* floats = buffers.random_floats(bytes / 4);
  const unsigned* words = buffers.random_integers(bytes / 4);
  compare<float>(
      "sum", 1,
      [&](float* out) {
        sum_kernel.launch(blockfit::grid_stride(groups), stream.get(),
                          reinterpret_cast<const float4*>(floats), out, groups);
      },
      [&](void* scratch, std::size_t& scratch_bytes, float* out) {
        return cub::DeviceReduce::Sum(scratch, scratch_bytes, floats, out, int{bytes / 4},
                                      stream.get());
      },
      stream);
  compare<unsigned>(
      "histogram", 256,
      [&](unsigned* out) {
        byte_histogram_kernel.launch(blockfit::grid_stride(groups), stream.get(),
                                     reinterpret_cast<const uint4*>(words), out, groups);
      },
      [&](void* scratch, std::size_t& scratch_bytes, unsigned* out) {
        return cub::DeviceHistogram::HistogramEven(scratch, scratch_bytes,
                                                   reinterpret_cast<const unsigned char*>(words),
                                                   out, 257, 0, 256, int{bytes}, stream.get());
      },
      stream);
}

}  // namespace
}  // namespace bench

int main() { return bench::run_on_gpu(bench::compare_both); }
