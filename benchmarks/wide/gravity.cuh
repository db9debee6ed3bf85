#pragma once

#include "parts/table.cuh"
#include "standalone/gravity.cuh"

namespace bench::wide {

inline void set_up_gravity(problem& p, size s) {
  const float* random = p.random_floats(4 * s.x);
  const float* bodies = p.input<float>(4 * s.x, [=] __device__(index_t i) {
    return i % 4 == 3 ? random[i] / static_cast<float>(s.x) : random[i];
  });
  auto* out = p.output<float>(3 * s.x);
  p.expect([=] __device__(index_t i) {
    const float* on = bodies + i / 3 * 4;
    double total = 0;
    for (const float* from = bodies; from != bodies + 4 * s.x; from += 4) {
      double square = 0.01;
      for (int k = 0; k < 3; ++k) square += (double{from[k]} - on[k]) * (double{from[k]} - on[k]);
      total += from[3] * (double{from[i % 3]} - on[i % 3]) / (square * sqrt(square));
    }
    return total;
  });
  p.per_item = {19 * static_cast<double>(s.x), 28};
  const auto kernel =
      make_kernel(blocks<32, 64, 128, 256>(), axis<1, 2, 4, 8>("block_y"), axis<1, 2, 4>("bodies"),
                  axis<2, 8>("unroll"), [](auto block_x, auto block_y, auto each, auto unroll) {
                    if constexpr (block_x * block_y > 1024) {
                      return skip;
                    } else {
                      return candidate(gravity<block_x, block_y, each, unroll>,
                                       threads(block_x, block_y), per_block(block_x * each));
                    }
                  });
  p.launches(kernel, elements(s.x), reinterpret_cast<const float4*>(bodies),
             reinterpret_cast<float3*>(out), s.x);
}

static const auto gravity_entry =
    add_kernel("gravity", set_up_gravity, {{251}, {2000}, {6000}, {16'384}});

}  // namespace bench::wide
