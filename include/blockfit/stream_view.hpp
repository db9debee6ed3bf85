#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <driver_types.h>

#include <blockfit/detail/dispatch/native_stream.hpp>
#include <blockfit/detail/support/host_only.hpp>
#include <type_traits>
#include <utility>

namespace blockfit {
/// A stream argument: a `cudaStream_t`, a type that converts to one (PyTorch's, RMM's), or a type
/// whose `get()` returns one (`cuda::stream_ref`).
///
/// Stream 0 is the legacy or the per-thread default stream, whichever the calling file was compiled
/// for. `PerThread` gives the two cases different symbols, so that the linker cannot merge them.
///
///     kernel.launch(work, c10::cuda::getCurrentCUDAStream(), in, out, n);
class stream_view {
 public:
  template <bool PerThread = detail::default_stream_is_per_thread>
  BLOCKFIT_HOST_ONLY stream_view(cudaStream_t stream = nullptr) : stream_{stream} {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's own constants
    if (stream == nullptr) stream_ = PerThread ? cudaStreamPerThread : cudaStreamLegacy;
  }

  template <
      class Stream, bool PerThread = detail::default_stream_is_per_thread,
      std::enable_if_t<std::is_class_v<Stream> && !std::is_same_v<Stream, stream_view>, int> = 0,
      class = decltype(detail::native_stream(std::declval<const Stream&>(), 0))>
  stream_view(const Stream& stream) : stream_view{detail::native_stream(stream, 0)} {}

  cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
