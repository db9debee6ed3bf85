#pragma once

#include <driver_types.h>

#include <type_traits>

namespace blockfit::detail {

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool default_stream_is_per_thread = true;
#else
constexpr bool default_stream_is_per_thread = false;
#endif

template <class Stream,
          std::enable_if_t<std::is_convertible_v<const Stream&, cudaStream_t>, int> = 0>
cudaStream_t native_stream(const Stream& stream, int /*preferred*/) {
  return stream;
}

template <class Stream>
auto native_stream(const Stream& stream, long /*fallback*/)
    -> decltype(static_cast<cudaStream_t>(stream.get())) {
  return stream.get();
}

}  // namespace blockfit::detail
