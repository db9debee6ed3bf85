// A program that knows nothing of tuning; scripts/test_autotune.py runs it. Under mpirun each rank
// has its own size. With an argument it kills itself at the end.
#include <blockfit/family.hpp>
#include <csignal>
#include <cstdlib>

#include "../../examples/support.hpp"

template <class T, int BLOCK_SIZE, int ITEMS>
__global__ void count_up(T* counts, std::int64_t n) {
  for (int k = 0; k < ITEMS; ++k) {
    const std::int64_t i = blockfit::tile_start(std::int64_t{BLOCK_SIZE} * ITEMS) +
                           std::int64_t{k} * BLOCK_SIZE + threadIdx.x;
    if (i < n) counts[i] += 1;
  }
}

static const auto counters = blockfit::make_family(
    blockfit::types<int, float>, blockfit::block_sizes<64, 256>,
    blockfit::values<1, 4>.named("items"), [](auto type, auto block, auto items) {
      return blockfit::candidate(count_up<typename decltype(type)::type, block, items>,
                                 blockfit::per_thread(items));
    });

template <class T>
void count(std::size_t n) {
  constexpr int launches = 2000;
  const example::device_array<T> counts{n};
  for (int launch = 1; launch <= launches; ++launch) {
    counters.select(blockfit::type<T>).launch(blockfit::elements(n), nullptr, counts.data(), n);
    if (launch % 20 == 0) example::check(cudaDeviceSynchronize());
  }
  example::expect_near(counts.read(), std::vector<T>(n, launches), 0);
}

int main(int count_of_words, char**) {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  const int status = example::run_on_gpu([&] {
    count<int>(1 << 21);
    count<float>(std::size_t{1} << (20 + (rank != nullptr ? std::strtol(rank, nullptr, 10) : 0)));
  });
  if (count_of_words > 1) std::raise(SIGKILL);
  return status;
}
