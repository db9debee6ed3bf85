// Declarations that were edited after their baked headers were written. It prints what each runs.
#include <cuda_fp16.h>

#include <array>
#include <blockfit/baked.hpp>
#include <blockfit/family.hpp>
#include <cstdint>
#include <cstdio>

using namespace blockfit;

namespace shapes {
enum class activation { relu, gelu };
template <int SIZE, class = float>
struct tile {};
template <activation, bool, unsigned>
struct options {};
}  // namespace shapes

namespace {
struct hidden {};
}  // namespace

struct common_results {
  static constexpr int version = 2;
  static constexpr baked_axis axes[] = {{"block", "64,128"}};
  static constexpr baked_member members[] = {{0, ""}};
  static constexpr baked_gpu gpus[] = {{"NVIDIA H200", 90, 132}};
  static constexpr baked_name tables[] = {{0, "", "", ""}};
  static constexpr baked_region regions[] = {{0, 0, "elements", any_size, 1, 1, 0, 0}};
};

struct spelled_results : common_results {
  static constexpr baked_member members[] = {{0, "long, gelu"},
                                             {1, "unsigned long, gelu"},
                                             {2, "__half, gelu"},
                                             {3, "const float*, gelu"},
                                             {4, "hidden, gelu"},
                                             {5, "shapes::tile<8>, gelu"},
                                             {6, "shapes::tile<8, int>, gelu"},
                                             {7, "std::array<short, 4>, gelu"},
                                             {8, "shapes::options~0000, gelu"}};
  static constexpr long long kept[][2] = {{0, 64}, {1, 128}, {2, 64},  {3, 128}, {4, 64},
                                          {5, 64}, {6, 128}, {7, 128}, {8, 64}};
};

template <class T, int BLOCK_SIZE>
__global__ void typed() {}

// The switches and their cases are in another order, and tile<16> is new.
static const auto spelled = make_family(
    cases<shapes::activation::gelu>,
    types<std::array<std::int16_t, 4>, shapes::tile<8, int>, shapes::tile<8>, shapes::tile<16>,
          hidden, const float*, half, std::uint64_t, std::int64_t,
          shapes::options<shapes::activation::relu, true, 1>>,
    block_sizes<64, 128>, baked_table<spelled_results>{},
    [](auto, auto type, auto block) { return typed<typename decltype(type)::type, block>; });

struct axes_results : common_results {
  static constexpr baked_axis axes[] = {{"block", "64"}, {"rows", "1,2"}, {"width", "1,2"}};
  static constexpr long long kept[][4] = {{0, 64, 1, 2}};
};

constexpr auto swapped() {
  return make_kernel(block_sizes<64>, values<1, 2>.named("width"), values<1, 2>.named("rows"),
                     baked_table<axes_results>{}, [](auto...) { return typed<void, 64>; });
}

// The second build gets the names that the first, with the whole table, gave two of the loops.
#ifndef LOOP_RESULTS
#define LOOP_RESULTS not_tuned
#define FIRST_LOOP ""
#define SECOND_LOOP ""
#endif

struct loop_results : common_results {
  static constexpr baked_axis axes[] = {{"block", "64,128"}, {"", "0,1"}};
  static constexpr long long kept[][3] = {{0, 64, 1}, {0, 128, 1}};
  static constexpr baked_name tables[] = {
      {0, FIRST_LOOP, "", "each<_, _, __nv_dl_wrapper_t<__nv_dl...0123456789abcdef"},
      {0, SECOND_LOOP, "", "each<_, _, __nv_dl_wrapper_t<__nv_dl...fedcba9876543210"}};
  static constexpr baked_region regions[] = {{0, 0, "elements", any_size, 1, 1, 1, 0},
                                             {1, 0, "elements", any_size, 1, 1, 0, 0}};
};

template <int BLOCK_SIZE, bool IS_UNROLLED, class Body>
__global__ void each(Body body) {
  body();
}

template <class Body>
void loop(Body) {
  static const auto kernel =
      make_kernel(block_sizes<64, 128>, values<0, 1>, baked_table<LOOP_RESULTS>{},
                  [](auto block, auto unrolled) { return each<block, unrolled == 1, Body>; });
  const bool is_baked = kernel.explain(elements(9)).policy == "the baked table";
  std::printf("%s=%d\n", kernel.name().c_str(),
              is_baked ? kernel.plan(elements(9)).block_size() : 0);
}

void step() {
  loop([] __device__() {});
  loop([] __device__() {});
  loop([] __device__() {});
}

template <class Kernel>
void show(const Kernel& kernel) try {
  for (const auto& plan : kernel.plans(elements(9))) std::printf("%d ", plan.block_size());
  std::puts("");
} catch (const error& refusal) {
  std::puts(refusal.what());
}

int main() try {
  step();
  spelled.for_each([](auto, auto, const auto& member) { show(member); });
  show(swapped());
} catch (const error& refusal) {
  std::puts(refusal.what());
  return 1;
}

// The program links only if the linker drops this.
extern "C" void use_misnamed_constant() {
  static const auto kernel = swapped();
  kernel.prepare();
}
