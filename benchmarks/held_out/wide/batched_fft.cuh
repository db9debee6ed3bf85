#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

constexpr int fft_length = 256;

__device__ inline float2 complex_product(float2 a, float2 b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

/// Transforms up to 16 points in registers, and leaves them in order.
template <int POINTS>
__device__ __forceinline__ void small_fft(float2 (&points)[POINTS]) {
  if constexpr (POINTS > 1) {
    // Of sixteenths of a turn.
    constexpr float cosines[] = {1, 0.92387953F,  0.70710678F,  0.38268343F,
                                 0, -0.38268343F, -0.70710678F, -0.92387953F};
    constexpr int half = POINTS / 2;
    float2 even[half];
    float2 odd[half];
#pragma unroll
    for (int k = 0; k < half; ++k) {
      even[k] = points[2 * k];
      odd[k] = points[2 * k + 1];
    }
    small_fft(even);
    small_fft(odd);
#pragma unroll
    for (int k = 0; k < half; ++k) {
      const int angle = k * 16 / POINTS;
      const float2 root{cosines[angle], -cosines[angle < 4 ? 4 - angle : angle - 4]};
      const float2 turned = k == 0 ? odd[k] : complex_product(odd[k], root);
      points[k] = {even[k].x + turned.x, even[k].y + turned.y};
      points[k + half] = {even[k].x - turned.x, even[k].y - turned.y};
    }
  }
}

/// Shared memory leaves a gap after every PERIOD points, and none when that is 0.
template <int PERIOD>
__host__ __device__ constexpr int fft_slot(int point) {
  if constexpr (PERIOD == 0) {
    return point;
  } else {
    return point + point / PERIOD;
  }
}

template <int LOOKS_UP>
__device__ float2 fft_root(const float2* roots, int power) {
  if constexpr (LOOKS_UP) {
    return roots[power];
  } else {
    const float angle = static_cast<float>(power) * (-6.2831853F / fft_length);
    return {__cosf(angle), __sinf(angle)};
  }
}

/// Stockham's forward transform of each row. A thread holds RADIX points, and trades them through
/// shared memory between passes.
template <int BLOCK_SIZE, int RADIX, int PERIOD, int LOOKS_UP>
__global__ void __launch_bounds__(BLOCK_SIZE)
    batched_fft(const float2* __restrict__ in, const float2* __restrict__ roots,
                float2* __restrict__ out, index_t count) {
  constexpr int team = fft_length / RADIX;
  const index_t row = tile_start(BLOCK_SIZE / team) + threadIdx.y;
  const auto thread = static_cast<int>(threadIdx.x);
  float2* traded = dynamic_shared<float2>() + threadIdx.y * fft_slot<PERIOD>(fft_length);
  float2 points[RADIX];
  for (int r = 0; r < RADIX; ++r)
    points[r] = in[min(row, count - 1) * fft_length + thread + r * team];
  small_fft(points);
#pragma unroll
  for (int span = 1; span < team; span *= RADIX) {
    const int first = thread / span * span * RADIX + thread % span;
    if (span > 1) __syncthreads();
    for (int r = 0; r < RADIX; ++r) traded[fft_slot<PERIOD>(first + r * span)] = points[r];
    __syncthreads();
    const int power = thread % (span * RADIX) * (team / (span * RADIX));
    points[0] = traded[fft_slot<PERIOD>(thread)];
#pragma unroll
    for (int r = 1; r < RADIX; ++r) {
      points[r] = complex_product(traded[fft_slot<PERIOD>(thread + r * team)],
                                  fft_root<LOOKS_UP>(roots, r * power));
    }
    small_fft(points);
  }
  if (row >= count) return;
  for (int r = 0; r < RADIX; ++r) out[row * fft_length + thread + r * team] = points[r];
}

inline void set_up_batched_fft(problem& p, size s) {
  const auto* in = reinterpret_cast<const float2*>(p.signed_floats(s.x * fft_length * 2));
  const float2* roots = p.input<float2>(fft_length, [] __device__(index_t i) {
    const double half_turns = -2 * static_cast<double>(i) / fft_length;
    return float2{static_cast<float>(cospi(half_turns)), static_cast<float>(sinpi(half_turns))};
  });
  auto* out = p.output<float>(s.x * fft_length * 2);
  p.expect_from(s.x * fft_length, [=] __device__(index_t i, double* want) {
    const auto frequency = static_cast<int>(i % fft_length);
    double real = 0;
    double imaginary = 0;
    for (int k = 0; k < fft_length; ++k) {
      const float2 term = complex_product(in[i - frequency + k], roots[k * frequency % fft_length]);
      real += term.x;
      imaginary += term.y;
    }
    want[2 * i] = real;
    want[2 * i + 1] = imaginary;
  });
  p.tolerance = 1e-3;
  p.per_item = {5 * 8, 16};  // an item is a complex point
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512>(), axis<2, 4, 16>("radix"), axis<0, 16, 32>("gap_period"),
      axis<1, 0>("looks_up"), [](auto block, auto radix, auto period, auto looks_up) {
        constexpr int team = fft_length / radix;
        if constexpr (team > block) {
          return skip;
        } else {
          return candidate(batched_fft<block, radix, period, looks_up>, threads(team, block / team),
                           per_thread(radix), rows_per_block(block / team),
                           dynamic_bytes(block / team * fft_slot<period>(fft_length) * 8));
        }
      });
  p.launches(kernel, rows(s.x, fft_length), in, roots, reinterpret_cast<float2*>(out), s.x);
}

static const auto batched_fft_entry =
    add_kernel("batched_fft", set_up_batched_fft, {{101}, {1500}, {8192}, {90'000}});

}  // namespace bench::wide
