#pragma once

#include <cuda_runtime_api.h>

#include <cstdio>

#include "../../examples/support.hpp"

namespace bench {

using example::check;

/// A stream, and a way to time what is put on it.
class timed_stream {
 public:
  timed_stream() {
    check(cudaStreamCreate(&stream_));
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
  }
  timed_stream(const timed_stream&) = delete;
  timed_stream& operator=(const timed_stream&) = delete;
  ~timed_stream() {
    cudaEventDestroy(start_);
    cudaEventDestroy(stop_);
    cudaStreamDestroy(stream_);
  }

  cudaStream_t get() const { return stream_; }
  void wait() const { check(cudaStreamSynchronize(stream_)); }

  template <class Enqueue>
  double time_ns(Enqueue enqueue) const {
    check(cudaEventRecord(start_, stream_));
    enqueue();
    check(cudaEventRecord(stop_, stream_));
    wait();
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start_, stop_));
    return double{ms} * 1e6;
  }

 private:
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

/// A benchmark's `main`, which first names the GPU.
template <class Body>
int run_on_gpu(Body body) {
  return example::run_on_gpu([&] {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, 0));
    std::printf("%s\n", device.name);
    body();
  });
}

}  // namespace bench
