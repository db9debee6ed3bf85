#pragma once

#include "parts/table.cuh"
#include "standalone/transpose_tiles.cuh"

namespace bench::wide {

inline void set_up_transpose_tiles(problem& p, size s) {
  const float* in = p.random_floats(s.x * s.y);
  auto* out = p.output<float>(s.x * s.y);
  p.expect([=] __device__(index_t i) { return in[i % s.y * s.x + i / s.y]; });
  p.tolerance = 0;
  p.per_item = {0, 8};
  const auto kernel =
      make_kernel(blocks<16, 32, 64>(), axis<2, 4, 8, 16>("block_y"), axis<32, 64>("tile_x"),
                  axis<32, 64>("tile_y"), axis<0, 1>("padding"),
                  [](auto block_x, auto block_y, auto tile_x, auto tile_y, auto padding) {
                    if constexpr (block_x > tile_x || block_x > tile_y) {
                      return skip;
                    } else {
                      return candidate(transpose_tiles<block_x, block_y, tile_x, tile_y, padding>,
                                       threads(block_x, block_y), per_block(tile_x, tile_y));
                    }
                  });
  p.launches(kernel, elements(s.x, s.y), in, out, s.x, s.y);
}

static const auto transpose_tiles_entry =
    add_kernel("transpose_tiles", set_up_transpose_tiles,
               {{403, 301}, {1920, 1080}, {100'000, 96}, {8192, 6144}});

}  // namespace bench::wide
