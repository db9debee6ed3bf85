#pragma once

// Loads and stores of 1, 2 or 4 floats in one instruction. The address is aligned to that many.
namespace bench::wide {

template <int WIDTH>
struct alignas(WIDTH * sizeof(float)) pack {
  float at[WIDTH];
};

/// STREAMING tells the caches that the value is used once.
template <bool STREAMING, class T>
__device__ T read(const T* from) {
  if constexpr (STREAMING) {
    return __ldcs(from);
  } else {
    return *from;
  }
}

template <int WIDTH, bool STREAMING = false>
__device__ pack<WIDTH> load(const float* from) {
  if constexpr (WIDTH == 4) {
    const float4 loaded = read<STREAMING>(reinterpret_cast<const float4*>(from));
    return {{loaded.x, loaded.y, loaded.z, loaded.w}};
  } else if constexpr (WIDTH == 2) {
    const float2 loaded = read<STREAMING>(reinterpret_cast<const float2*>(from));
    return {{loaded.x, loaded.y}};
  } else {
    return {{read<STREAMING>(from)}};
  }
}

template <int WIDTH>
__device__ void store(float* to, const pack<WIDTH>& stored) {
  *reinterpret_cast<pack<WIDTH>*>(to) = stored;
}

}  // namespace bench::wide
