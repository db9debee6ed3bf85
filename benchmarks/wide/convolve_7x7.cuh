#pragma once

#include "parts/table.cuh"
#include "standalone/convolve_7x7.cuh"

namespace bench::wide {

inline void set_up_convolve_7x7(problem& p, size s) {
  const float* in = p.signed_floats((s.x + 6) * (s.y + 6));
  const float* filter = p.signed_floats(49);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) {
    const float* corner = in + i / s.x * (s.x + 6) + i % s.x;
    double total = 0;
    for (int k = 0; k < 49; ++k) total += double{filter[k]} * corner[k / 7 * (s.x + 6) + k % 7];
    return total;
  });
  p.per_item = {98, 8};
  const auto kernel = make_kernel(
      blocks<16, 32, 64>(), axis<4, 8, 16>("block_y"), axis<1, 2, 4>("columns"),
      axis<1, 2, 4, 8>("rows"), [](auto block_x, auto block_y, auto columns, auto lines) {
        constexpr std::size_t tile_floats = (block_x * columns + 6) * (block_y * lines + 6);
        if constexpr (tile_floats * sizeof(float) > most_static_bytes || columns * lines > 16) {
          return skip;
        } else {
          return candidate(convolve_7x7<block_x, block_y, columns, lines>,
                           threads(block_x, block_y), per_thread(columns, lines));
        }
      });
  p.launches(kernel, elements(s.x, s.y), in, filter, out, s.x, s.y);
}

static const auto convolve_7x7_entry = add_kernel(
    "convolve_7x7", set_up_convolve_7x7, {{301, 203}, {1280, 720}, {3840, 2160}, {6000, 4000}});

}  // namespace bench::wide
