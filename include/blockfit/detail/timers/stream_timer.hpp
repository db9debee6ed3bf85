#pragma once

#include <algorithm>
#include <blockfit/detail/timers/stopwatch.hpp>
#include <list>
#include <vector>

namespace blockfit::detail {

/// Timings of the program's own launches, which are read once they have ended. Nothing here waits
/// for the GPU. Not thread-safe.
template <class Subject>
class stream_timer {
 public:
  struct timing {
    stopwatch watch;
    int device;
    cudaStream_t stream;
    Subject subject;
  };

  bool is_full() const {
    constexpr std::size_t most_pending = 1024;
    return pending_.size() >= most_pending;
  }

  void add(timing stopped) { pending_.push_back(std::move(stopped)); }

  /// Calls `take(subject, ns)` for each finished timing of a live context; `ns` is 0 if it failed.
  /// A stream's timings finish in order, so a stream is polled only until one is not ready.
  template <class Take>
  void read(std::uint64_t context, std::size_t most_busy_streams, Take take) {
    std::vector<cudaStream_t> busy;
    for (auto at = pending_.begin(); at != pending_.end() && busy.size() < most_busy_streams;) {
      const auto each = at++;
      if (each->watch.context() != context ||
          std::find(busy.begin(), busy.end(), each->stream) != busy.end())
        continue;
      double ns = 0;
      const cudaError_t status = each->watch.read(ns);
      if (status == cudaErrorNotReady) {
        busy.push_back(each->stream);
        continue;
      }
      take(each->subject, status == cudaSuccess ? ns : 0);
      pending_.erase(each);
    }
  }

  /// When a device has a new context, its others are most likely gone, and their timings with them.
  template <class Drop>
  void drop_other_contexts(int device, std::uint64_t context, Drop drop) {
    for (auto at = pending_.begin(); at != pending_.end();) {
      const bool is_lost = at->device == device && at->watch.context() != context;
      if (is_lost) drop(at->subject);
      at = is_lost ? pending_.erase(at) : std::next(at);
    }
  }

  bool is_empty() const { return pending_.empty(); }

 private:
  std::list<timing> pending_;
};

}  // namespace blockfit::detail
