#pragma once

#include <blockfit/detail/dispatch/snapshot.hpp>
#include <string>

// A launch runs in its stream's context, which may be a green one with fewer SMs, or another with
// functions of its own.
namespace blockfit::detail {

/// Keeps the thread in a stream's context for as long as it lives.
class stream_scope {
 public:
  stream_scope() = default;
  stream_scope(const stream_scope&) = delete;
  stream_scope& operator=(const stream_scope&) = delete;
  ~stream_scope() {
    if (entered_on_ != nullptr) entered_on_->leave_context(entry_);
  }

  /// Moves `loaded` from the current context to the stream's. Call it for one stream only.
  cudaError_t follow(cudaStream_t stream, const snapshot*& loaded, std::string& why) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's own constants
    const bool is_default = stream == cudaStreamLegacy || stream == cudaStreamPerThread;
    if (is_default || entered_on_ != nullptr) return cudaSuccess;
    entry_.stream = stream;
    if (const cudaError_t status = loaded->kernel->cuda->stream_context(stream, entry_.context))
      return status;
    return entry_.context == loaded->context_handle ? cudaSuccess : enter(loaded, why);
  }

 private:
  BLOCKFIT_COLD cudaError_t enter(const snapshot*& loaded, std::string& why) {
    const kernel_state& kernel = *loaded->kernel;
    const int device = loaded->device;
    if (const cudaError_t status = kernel.cuda->enter_context(entry_)) return status;
    entered_on_ = kernel.cuda;
    if (const cudaError_t status = current_snapshot(&kernel, loaded, why)) return status;
    if (loaded->device != device) {
      return detail::fail(
          why, cudaErrorInvalidResourceHandle,
          "the stream belongs to device {}, but device {} is current. Call cudaSetDevice.",
          {loaded->device, device});
    }
    kernel.follows_streams.store(true, std::memory_order_relaxed);
    return cudaSuccess;
  }

  const runtime_api* entered_on_ = nullptr;
  context_entry entry_;
};

/// Whether the work's grid depends on the SMs that a context has.
inline bool depends_on_sms(const work_shape& shape) {
  return shape.kind == work_kind::grid_stride || shape.kind == work_kind::custom ||
         (shape.cooperative | shape.clustered) != 0;
}

/// Calls `launch(snapshot)` in the stream's context. Looking that up takes 20 ns, so unless
/// `must_look`, it is done only after the driver has refused a stream for this kernel.
template <class Launch>
cudaError_t launch_in_context(const snapshot* loaded, cudaStream_t stream, bool must_look,
                              std::string& why, Launch launch) {
  for (bool looks = must_look || loaded->kernel->follows_streams.load(std::memory_order_relaxed);;
       looks = true) {
    stream_scope scope;
    if (looks) {
      if (const cudaError_t status = scope.follow(stream, loaded, why)) return status;
    }
    const cudaError_t status = launch(loaded);
    if (looks || status != cudaErrorInvalidResourceHandle) return status;
    why.clear();
  }
}

}  // namespace blockfit::detail
