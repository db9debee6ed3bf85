// Tables over lambdas and over a traits type, behind generic launchers, for tuning and baking. Only
// the launch whose number is the argument runs.
#include <blockfit/autotune.hpp>
#include <cstdlib>
#include <map>
#include <vector>

#include "../../examples/support.hpp"
#include "loops_baked.hpp"

template <int HEAD, int BLOCK_SIZE, int KEYS>
struct traits {};

template <class Traits>
__global__ void attend(float* out) {
  *out = sizeof(Traits);
}

// [launcher]
template <int BLOCK_SIZE, class Body>
__global__ void each(std::int64_t n, Body body) {
  if (const std::int64_t i = blockfit::global_index(); i < n) body(i);
}

constexpr auto sizes = blockfit::block_sizes<64, 256, 1024>;

template <class Body>
void parallel_for(const char* name, std::int64_t n, Body body) {
  const auto describe = [](auto block) { return each<block, Body>; };
  static const auto loop = blockfit::make_kernel(sizes, blockfit_baked::each, describe).named(name);
  loop.launch(blockfit::elements(n), nullptr, n, body);
}
// [end]

template <int HEAD>
void attention(float* out) {
  static const auto kernel = blockfit::make_kernel(
      sizes, blockfit::values<32, 128>, blockfit_baked::attend, [](auto block, auto keys) {
        return blockfit::candidate(attend<traits<HEAD, block, keys>>,
                                   blockfit::dynamic_bytes(8 * HEAD * keys));
      });
  kernel.launch(blockfit::rows(4096, 4096), nullptr, out);
}

/// Its parameters make the lambdas' signatures longer than a tuning file keeps.
void advance(int which, float* out,
             const std::map<std::string, std::vector<std::vector<double>>>&) {
  constexpr std::int64_t n = 1 << 24;
  if (which == 0) parallel_for("", n, [=] __device__(std::int64_t i) { out[i] = 0; });
  if (which == 1) parallel_for("", n, [=] __device__(std::int64_t i) { out[i] = 1; });
  if (which == 2) parallel_for("halo", n, [=] __device__(std::int64_t i) { out[i] = 2; });
  if (which == 3) attention<64>(out);
  if (which == 4) attention<256>(out);
}

int main(int count, char** words) {
  return count != 3 ? 2 : example::run([&] {
    const example::device_array<float> data{1 << 24};
    for (int step = 0; step < std::stoi(words[2]); ++step)
      advance(std::stoi(words[1]), data.data(), {});
  });
}
