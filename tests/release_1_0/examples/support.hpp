#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <memory>
#include <random>
#include <stdexcept>
#include <vector>

// Plumbing that the examples, the benchmarks and the GPU tests share. None of it is blockfit.
namespace example {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

inline bool has_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

template <class T>
class device_array {
 public:
  /// Filled with zeros.
  explicit device_array(std::size_t count) : count_{count} {
    void* data = nullptr;
    check(cudaMalloc(&data, bytes()));
    data_ = {data, cudaFree};
    fill_bytes(0);
  }
  explicit device_array(const std::vector<T>& values) : device_array{values.size()} {
    check(cudaMemcpy(data(), values.data(), bytes(), cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
  }

  T* data() const { return static_cast<T*>(data_.get()); }

  void fill_bytes(int byte) const {
    check(cudaMemset(data(), byte, bytes()));
    check(cudaDeviceSynchronize());
  }

  /// Waits for the GPU first.
  std::vector<T> read() const {
    std::vector<T> values(count_);
    check(cudaDeviceSynchronize());
    check(cudaMemcpy(values.data(), data(), bytes(), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  std::size_t bytes() const { return count_ * sizeof(T); }

  std::size_t count_;
  std::shared_ptr<void> data_;
};

inline std::vector<float> random_floats(std::size_t count, unsigned seed = 1) {
  std::mt19937 random{seed};
  std::uniform_real_distribution<float> uniform{0, 1};
  std::vector<float> values(count);
  for (float& value : values) value = uniform(random);
  return values;
}

/// Throws unless every value is within `tolerance` of the reference: relative above 1.
template <class T, class U>
void expect_near(const std::vector<T>& got, const std::vector<U>& expected, double tolerance) {
  bool right = got.size() == expected.size();
  for (std::size_t i = 0; right && i < got.size(); ++i) {
    const auto reference = static_cast<double>(expected[i]);
    right = std::abs(static_cast<double>(got[i]) - reference) <=
            tolerance * std::fmax(1, std::abs(reference));
  }
  if (!right) throw std::runtime_error{"the GPU's result differs from the CPU's"};
}

/// An example's `main`: 1 on an exception.
template <class Body>
int run(Body body) {
  try {
    body();
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
  }
}

/// The same, but 77 without a GPU, which CTest reads as skipped.
template <class Body>
int run_on_gpu(Body body) {
  if (has_gpu()) return run(body);
  std::puts("Skipped: there is no GPU.");
  return 77;
}

}  // namespace example
