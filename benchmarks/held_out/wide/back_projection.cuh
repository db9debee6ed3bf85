#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

/// Parallel-beam views, laid out by slice, then angle, then detector. Every ray through the square
/// of `side` values meets the detectors.
struct sinogram {
  const float* readings;
  const float2* directions;
  int side;
  int slices;
  int angles;
  int detectors;
};

/// A thread works out where a ray falls once, and uses it for SLICES slices.
template <int BLOCK_SIZE, int ACROSS, int SLICES, int UNROLL>
__global__ void back_projection(sinogram views, float* __restrict__ out) {
  const auto x = static_cast<int>(blockIdx.x * ACROSS + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * (BLOCK_SIZE / ACROSS) + threadIdx.y);
  const auto front = static_cast<int>(blockIdx.z * SLICES);
  if (x >= views.side || y >= views.side) return;
  const float u = static_cast<float>(x) - 0.5F * static_cast<float>(views.side);
  const float v = static_cast<float>(y) - 0.5F * static_cast<float>(views.side);
  float totals[SLICES] = {};
#pragma unroll UNROLL
  for (int angle = 0; angle < views.angles; ++angle) {
    const float2 direction = __ldg(views.directions + angle);
    const float place =
        u * direction.x + v * direction.y + 0.5F * static_cast<float>(views.detectors);
    const auto detector = static_cast<int>(place);
    const float share = place - static_cast<float>(detector);
#pragma unroll
    for (int k = 0; k < SLICES; ++k) {
      const int slice = min(front + k, views.slices - 1);
      const float* pair =
          views.readings + (slice * views.angles + angle) * views.detectors + detector;
      totals[k] += (1 - share) * __ldg(pair) + share * __ldg(pair + 1);
    }
  }
#pragma unroll
  for (int k = 0; k < SLICES; ++k) {
    if (front + k < views.slices)
      out[((front + k) * views.side + y) * views.side + x] =
          totals[k] / static_cast<float>(views.angles);
  }
}

/// The side, slices, then angles.
inline void set_up_back_projection(problem& p, size s) {
  const index_t detectors = s.x * 3 / 2 + 4;
  const float2* directions = p.input<float2>(s.z, [=] __device__(index_t i) {
    const double half_turns = static_cast<double>(i) / static_cast<double>(s.z);
    return float2{static_cast<float>(cospi(half_turns)), static_cast<float>(sinpi(half_turns))};
  });
  const sinogram views{p.random_floats(s.y * s.z * detectors),
                       directions,
                       static_cast<int>(s.x),
                       static_cast<int>(s.y),
                       static_cast<int>(s.z),
                       static_cast<int>(detectors)};
  auto* out = p.output<float>(s.x * s.x * s.y);
  p.expect([=] __device__(index_t i) {
    const double u = static_cast<int>(i % s.x) - 0.5 * views.side;
    const double v = static_cast<int>(i / s.x % s.x) - 0.5 * views.side;
    const float* view = views.readings + i / (s.x * s.x) * s.z * detectors;
    double total = 0;
    for (int angle = 0; angle < views.angles; ++angle, view += detectors) {
      const double place =
          u * directions[angle].x + v * directions[angle].y + 0.5 * views.detectors;
      const auto detector = static_cast<int>(place);
      total += view[detector] + (place - detector) * (double{view[detector + 1]} - view[detector]);
    }
    return total / views.angles;
  });
  p.tolerance = 1e-3;
  p.per_item = {views.angles * (4 + 7.0 / views.slices),
                4 + 4 * static_cast<double>(s.z * detectors) / static_cast<double>(s.x * s.x)};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512, 1024>(), axis<8, 32>("across"), axis<1, 2, 4, 8, 16>("slices"),
      axis<4, 1>("unroll"), [](auto block, auto across, auto slices, auto unroll) {
        return candidate(back_projection<block, across, slices, unroll>,
                         threads(across, block / across), per_thread(1, 1, slices));
      });
  p.launches(kernel, elements(s.x, s.x, s.y), views, out);
}

static const auto back_projection_entry =
    add_kernel("back_projection", set_up_back_projection,
               {{75, 5, 45}, {256, 16, 180}, {1024, 3, 360}, {512, 160, 64}});

}  // namespace bench::wide
