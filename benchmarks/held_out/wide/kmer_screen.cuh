#pragma once

#include "../../wide/parts/table.cuh"

namespace bench::wide {

constexpr int kmer_length = 21;
constexpr int kmer_window = 256;

/// A Bloom filter with three probes.
struct kmer_filter {
  const unsigned* words;
  unsigned word_count;

  /// EAGER makes all the probes at once, where it could stop at the first that misses.
  template <bool EAGER>
  __device__ bool contains(std::uint64_t kmer) const {
    unsigned mixed = hash(kmer);
    unsigned found = 1;
#pragma unroll
    for (int probe = 0; probe < 3; ++probe) {
      if (EAGER || found != 0) found &= words[__umulhi(mixed, word_count)] >> (mixed % 32);
      mixed = mixed * 0x9E3779B1U + 0x7F4A7C15U;
    }
    return found != 0;
  }
};

/// Counts the k-mers in the filter that start in each window of the genome. A thread rolls through
/// RUN of them, which divides the window. The last of the `n` k-mers ends at the last base.
template <int BLOCK_SIZE, int RUN, int EAGER, int STAGED>
__global__ void kmer_screen(const unsigned char* __restrict__ genome, kmer_filter filter,
                            unsigned* counts, index_t n) {
  constexpr int overlap = kmer_length - 1;
  const index_t start = tile_start(BLOCK_SIZE * RUN);
  const unsigned char* bases = genome + start;
  if constexpr (STAGED) {
    __shared__ unsigned char copy[BLOCK_SIZE * RUN + overlap];
    const auto length = static_cast<unsigned>(min(n - start, index_t{BLOCK_SIZE} * RUN) + overlap);
    for (unsigned i = threadIdx.x; i < length; i += BLOCK_SIZE) copy[i] = bases[i];
    __syncthreads();
    bases = copy;
  }
  const index_t first = start + threadIdx.x * RUN;
  if (first >= n) return;
  bases += threadIdx.x * RUN;
  std::uint64_t kmer = 0;
  for (int i = 0; i < overlap; ++i) kmer = (kmer << 2) | bases[i];
  const auto run = static_cast<int>(min(n - first, index_t{RUN}));
  unsigned found = 0;
#pragma unroll 2
  for (int i = 0; i < run; ++i) {
    kmer = ((kmer << 2) | bases[overlap + i]) & ((1ULL << (2 * kmer_length)) - 1);
    if (filter.contains<EAGER != 0>(kmer)) ++found;
  }
  if (found != 0) atomicAdd(&counts[first / kmer_window], found);
}

/// K-mers, then the filter's words.
inline void set_up_kmer_screen(problem& p, size s) {
  const auto* genome = p.input<unsigned char>(s.x + kmer_length - 1, [] __device__(index_t i) {
    return static_cast<unsigned char>(hash(i) % 4);
  });
  const kmer_filter filter{p.random_integers(s.y), static_cast<unsigned>(s.y)};
  auto* counts = p.accumulator<unsigned>((s.x + kmer_window - 1) / kmer_window);
  p.expect_from(s.x, [=] __device__(index_t i, double* want) {
    std::uint64_t kmer = 0;
    for (int k = 0; k < kmer_length; ++k) kmer = kmer * 4 + genome[i + k];
    if (filter.contains<true>(kmer)) atomicAdd(&want[i / kmer_window], 1.0);
  });
  // Half of the filter's bits are set, so an answer needs 1.75 probes on average.
  p.per_item = {10 + 1.75 * 6, 1 + 4.0 / kmer_window + 4 * 1.75 * share_touched(s.y, s.x * 7 / 4)};
  const auto kernel = make_kernel(
      blocks<64, 128, 256, 512, 1024>(), axis<2, 8, 32, 128>("run"), axis<1, 0>("eager"),
      axis<0, 1>("staged"), [](auto block, auto run, auto eager, auto staged) {
        if constexpr (staged == 1 && block * run > 32'768) {
          return skip;
        } else {
          return candidate(kmer_screen<block, run, eager, staged>, per_thread(run));
        }
      });
  p.launches(kernel, elements(s.x), genome, filter, counts, s.x);
}

static const auto kmer_screen_entry = add_kernel("kmer_screen", set_up_kmer_screen,
                                                 {{48'503, 4096},
                                                  {1'200'000, 65'536},
                                                  {4'600'000, 1'000'000},
                                                  {12'000'000, 48'000'000},
                                                  {100'000'000, 2'000'000}});

}  // namespace bench::wide
