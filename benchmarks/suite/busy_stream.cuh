#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "gpu.hpp"

namespace bench {

/// It gives up after some 10 ms, since the host may be waiting for room in the stream's queue.
template <class Flag>
__global__ void wait_until_set(const volatile Flag* flag) {
  const long long began = clock64();
  while (*flag == 0 && clock64() - began < 20'000'000) __nanosleep(500);
}

/// Times many pieces of work with the host's gaps left out: a kernel holds the stream while a batch
/// of them is queued.
class busy_stream {
 public:
  busy_stream() {
    int* flag = nullptr;
    check(cudaMallocHost(&flag, sizeof *flag));
    is_queued_ = {flag, cudaFreeHost};
    for (std::shared_ptr<CUevent_st>& event : events_) {
      cudaEvent_t created = nullptr;
      check(cudaEventCreate(&created));
      event = {created, cudaEventDestroy};
    }
  }

  cudaStream_t get() const { return stream_.get(); }

  /// For each piece below `count`, runs `lead_in(piece)` untimed and then times `enqueue(piece)`.
  template <class LeadIn, class Enqueue>
  std::vector<double> times_ns(std::size_t count, LeadIn lead_in, Enqueue enqueue) const {
    std::vector<double> times;
    volatile int& is_queued = *is_queued_;
    while (times.size() < count) {
      const std::size_t batch = std::min(count - times.size(), batch_size);
      is_queued = 0;
      wait_until_set<<<1, 1, 0, get()>>>(&is_queued);
      for (std::size_t i = 0; i < batch; ++i) {
        lead_in(times.size() + i);
        check(cudaEventRecord(events_[2 * i].get(), get()));
        enqueue(times.size() + i);
        check(cudaEventRecord(events_[2 * i + 1].get(), get()));
      }
      is_queued = 1;
      stream_.wait();
      for (std::size_t i = 0; i < batch; ++i) {
        float ms = 0;
        check(cudaEventElapsedTime(&ms, events_[2 * i].get(), events_[2 * i + 1].get()));
        times.push_back(double{ms} * 1e6);
      }
    }
    return times;
  }

 private:
  static constexpr std::size_t batch_size = 24;

  timed_stream stream_;
  std::shared_ptr<int> is_queued_;
  std::shared_ptr<CUevent_st> events_[2 * batch_size];
};

}  // namespace bench
