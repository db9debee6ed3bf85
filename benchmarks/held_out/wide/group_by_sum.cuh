#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

constexpr int group_by_keys = 512;

/// Sums the amounts of each key. A block spreads its atomics over COPIES tables in shared memory,
/// which it deals out either by warp or by lane.
template <int BLOCK_SIZE, int COPIES, int BY_WARP, int BATCH>
__global__ void __launch_bounds__(BLOCK_SIZE)
    group_by_sum(const unsigned short* __restrict__ keys, const unsigned* __restrict__ amounts,
                 unsigned* sums, index_t n) {
  auto* tables = dynamic_shared<unsigned>();
  const auto slot = [](unsigned key, unsigned copy) {
    return BY_WARP ? copy * group_by_keys + key : key * COPIES + copy;
  };
  for (unsigned i = threadIdx.x; i < COPIES * group_by_keys; i += BLOCK_SIZE) tables[i] = 0;
  __syncthreads();
  const unsigned own_copy = (BY_WARP ? threadIdx.x / 32 : threadIdx.x) % COPIES;
  for (index_t first = tile_start(BLOCK_SIZE * BATCH) + threadIdx.x; first < n;
       first += grid_threads() * BATCH) {
    unsigned key[BATCH];
    unsigned amount[BATCH];
    for (int k = 0; k < BATCH; ++k) {
      const index_t i = first + k * BLOCK_SIZE;
      key[k] = i < n ? keys[i] : 0;
      amount[k] = i < n ? amounts[i] : 0;
    }
    for (int k = 0; k < BATCH; ++k) atomicAdd(&tables[slot(key[k], own_copy)], amount[k]);
  }
  __syncthreads();
  for (unsigned key = threadIdx.x; key < group_by_keys; key += BLOCK_SIZE) {
    unsigned total = 0;
    for (unsigned copy = 0; copy < COPIES; ++copy)
      total += tables[slot(key, (copy + key) % COPIES)];
    if (total != 0) atomicAdd(&sums[key], total);
  }
}

inline void set_up_group_by_sum(problem& p, size s) {
  // The keys are skewed: the commonest has an eighth of the rows.
  const auto* keys = p.input<unsigned short>(s.x, [] __device__(index_t i) {
    const double uniform = unit_hash(i);
    return static_cast<unsigned short>(group_by_keys * uniform * uniform * uniform);
  });
  const unsigned* amounts = p.random_integers(s.x, 100);
  auto* sums = p.accumulator<unsigned>(group_by_keys);
  p.expect_from(s.x, [=] __device__(index_t i, double* want) {
    atomicAdd(&want[keys[i]], static_cast<double>(amounts[i]));
  });
  p.per_item = {1, 6 + 4 * group_by_keys / static_cast<double>(s.x)};
  const auto kernel = make_kernel(
      blocks<128, 256, 512, 1024>(), axis<1, 2, 4, 32>("copies"), axis<0, 1>("by_warp"),
      axis<1, 3, 8>("batch"), [](auto block, auto copies, auto by_warp, auto batch) {
        if constexpr (by_warp == 1 && (copies == 1 || copies > block / 32)) {
          return skip;
        } else {
          return candidate(group_by_sum<block, copies, by_warp, batch>, per_thread(batch),
                           dynamic_bytes(copies * group_by_keys * 4));
        }
      });
  p.launches(kernel, grid_stride(s.x), keys, amounts, sums, s.x);
}

static const auto group_by_sum_entry = add_kernel("group_by_sum", set_up_group_by_sum,
                                                  {{40'009}, {750'000}, {6'000'000}, {60'000'000}});

}  // namespace bench::wide
