#pragma once

#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include "parts/table.cuh"

namespace bench::wide {

/// The running sums of each row. TRANSPOSED makes a warp's accesses contiguous, through shared
/// memory.
template <int BLOCK_SIZE, int ITEMS, cub::BlockScanAlgorithm ALGORITHM, bool TRANSPOSED>
__global__ void __launch_bounds__(BLOCK_SIZE)
    row_scan(const unsigned* in, unsigned* out, int length) {
  constexpr auto loading = TRANSPOSED ? cub::BLOCK_LOAD_WARP_TRANSPOSE : cub::BLOCK_LOAD_DIRECT;
  constexpr auto storing = TRANSPOSED ? cub::BLOCK_STORE_WARP_TRANSPOSE : cub::BLOCK_STORE_DIRECT;
  using loader = cub::BlockLoad<unsigned, BLOCK_SIZE, ITEMS, loading>;
  using storer = cub::BlockStore<unsigned, BLOCK_SIZE, ITEMS, storing>;
  using scanner = cub::BlockScan<unsigned, BLOCK_SIZE, ALGORITHM>;
  __shared__ union {
    typename loader::TempStorage load;
    typename scanner::TempStorage scan;
    typename storer::TempStorage store;
  } scratch;
  in += tile_start(length);
  out += tile_start(length);
  unsigned carried = 0;
  for (int start = 0; start < length; start += BLOCK_SIZE * ITEMS) {
    unsigned items[ITEMS];
    unsigned tile_total = 0;
    loader{scratch.load}.Load(in + start, items, length - start, 0U);
    __syncthreads();
    scanner{scratch.scan}.InclusiveSum(items, items, tile_total);
    __syncthreads();
    for (unsigned& item : items) item += carried;
    carried += tile_total;
    storer{scratch.store}.Store(out + start, items, length - start);
    __syncthreads();
  }
}

inline void set_up_row_scan(problem& p, size s) {
  const unsigned* in = p.random_integers(s.x * s.y, 1000);
  auto* out = p.output<unsigned>(s.x * s.y);
  p.expect_from(s.x, [=] __device__(index_t row, double* want) {
    double total = 0;
    for (index_t i = row * s.y; i < (row + 1) * s.y; ++i) want[i] = total += in[i];
  });
  p.per_item = {1, 8};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512>(), axis<2, 4, 8, 16>("items"),
      axis<cub::BLOCK_SCAN_RAKING, cub::BLOCK_SCAN_RAKING_MEMOIZE, cub::BLOCK_SCAN_WARP_SCANS>(
          "algorithm"),
      axis<false, true>("transposed"), [](auto block, auto items, auto algorithm, auto transposed) {
        return candidate(row_scan<block, items, algorithm, transposed>, per_thread(items));
      });
  p.launches(kernel, rows(s.x, s.y), in, out, s.y);
}

static const auto row_scan_entry = add_kernel(
    "row_scan", set_up_row_scan, {{100, 1501}, {64, 30'000}, {16'384, 512}, {4096, 10'000}});

}  // namespace bench::wide
