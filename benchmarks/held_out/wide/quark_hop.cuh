#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

/// A periodic lattice of four dimensions. Each array holds one plane of `sites` values after
/// another.
struct gauge_lattice {
  const float2* links;   ///< for each direction, a complex 3 × 3 matrix
  const float2* quarks;  ///< three colours
  int side;              ///< of the first three dimensions
  int sites;
};

/// Adds the hops along one direction to COLOURS colours: the link times the quark ahead, less the
/// adjoint of the link behind times the quark there.
template <int COLOURS, class Real>
__device__ void add_hops(const gauge_lattice& lattice, int site, int direction, int first_colour,
                         Real (&sums)[COLOURS][2]) {
  int stride = 1;
  for (int d = 0; d < direction; ++d) stride *= lattice.side;
  const int period = direction == 3 ? lattice.sites : stride * lattice.side;
  const int place = site % period;
  const int ahead = site + stride - (place + stride >= period ? period : 0);
  const int behind = site - stride + (place < stride ? period : 0);
  const float2* links = lattice.links + direction * 9 * lattice.sites;
#pragma unroll
  for (int j = 0; j < 3; ++j) {
    const float2 from_ahead = lattice.quarks[j * lattice.sites + ahead];
    const float2 from_behind = lattice.quarks[j * lattice.sites + behind];
#pragma unroll
    for (int c = 0; c < COLOURS; ++c) {
      const float2 forward = links[((first_colour + c) * 3 + j) * lattice.sites + site];
      const float2 back = links[(j * 3 + first_colour + c) * lattice.sites + behind];
      sums[c][0] += Real{forward.x} * from_ahead.x - Real{forward.y} * from_ahead.y -
                    Real{back.x} * from_behind.x - Real{back.y} * from_behind.y;
      sums[c][1] += Real{forward.x} * from_ahead.y + Real{forward.y} * from_ahead.x -
                    Real{back.x} * from_behind.y + Real{back.y} * from_behind.x;
    }
  }
}

/// SPLIT threads share a site's three colours.
template <int BLOCK_SIZE, int SPLIT, int MIN_BLOCKS, int UNROLL>
__global__ void __launch_bounds__(BLOCK_SIZE, MIN_BLOCKS)
    quark_hop(gauge_lattice lattice, float2* out) {
  constexpr int colours = 3 / SPLIT;
  const auto site = static_cast<int>(blockIdx.x * (BLOCK_SIZE / SPLIT) + threadIdx.x);
  if (site >= lattice.sites) return;
  const int first_colour = SPLIT == 1 ? 0 : static_cast<int>(threadIdx.y);
  float sums[colours][2] = {};
#pragma unroll UNROLL
  for (int direction = 0; direction < 4; ++direction)
    add_hops(lattice, site, direction, first_colour, sums);
  for (int c = 0; c < colours; ++c)
    out[(first_colour + c) * lattice.sites + site] = float2{sums[c][0], sums[c][1]};
}

/// The side in space, then in time.
inline void set_up_quark_hop(problem& p, size s) {
  const index_t sites = s.x * s.x * s.x * s.y;
  const gauge_lattice lattice{reinterpret_cast<const float2*>(p.signed_floats(sites * 72)),
                              reinterpret_cast<const float2*>(p.signed_floats(sites * 6)),
                              static_cast<int>(s.x), static_cast<int>(sites)};
  auto* out = p.output<float>(sites * 6);
  p.expect([=] __device__(index_t i) {
    double sums[1][2] = {};
    for (int direction = 0; direction < 4; ++direction)
      add_hops(lattice, static_cast<int>(i / 2 % sites), direction, static_cast<int>(i / 2 / sites),
               sums);
    return sums[0][i % 2];
  });
  p.per_item = {8 * 9 * 8, 4 * (72 + 6 + 6)};
  const auto kernel = make_kernel(
      blocks<96, 192, 384, 768>(), axis<1, 3>("split"), axis<1, 2, 4, 8>("min_blocks"),
      axis<1, 2, 4>("unroll"), [](auto block, auto split, auto min_blocks, auto unroll) {
        if constexpr (block * min_blocks > 1536) {
          return skip;
        } else {
          return candidate(quark_hop<block, split, min_blocks, unroll>,
                           threads(block / split, split), per_block(block / split));
        }
      });
  p.launches(kernel, elements(sites), lattice, reinterpret_cast<float2*>(out));
}

static const auto quark_hop_entry =
    add_kernel("quark_hop", set_up_quark_hop, {{7, 9}, {12, 24}, {16, 32}, {24, 48}, {32, 64}});

}  // namespace bench::wide
