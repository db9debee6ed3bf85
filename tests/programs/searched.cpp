// A program for blockfit-tune to search. Its kernels are host functions, which the stand-in runtime
// calls, so that they can really crash, hang and be wrong, and so that it builds in a moment.
//
// usage: searched MODE LAUNCHES [ARGUMENT...]
#include <unistd.h>

#include <blockfit/autotune.hpp>
#include <blockfit/family.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "../stand_in/machine.hpp"
#include "searched_baked.hpp"

#ifndef BROKEN
#define BROKEN false
#endif
#ifndef SKIPPED
#define SKIPPED false
#endif
#ifndef EXCLUDED
#define EXCLUDED false
#endif
#ifndef BLOCKS
#define BLOCKS 64, 128, 192, 256, 320, 384
#endif

struct launched {
  double ns = 0;
  bool is_right = true;
  int block = 0;
};

int number_in(const char* variable, int usual) {
  const char* text = std::getenv(variable);
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : usual;
}

/// Whether the variable lists the candidate, as in "64:2:1,128:2:1".
bool is_listed(const char* variable, const std::string& label) {
  const char* list = std::getenv(variable);
  return list != nullptr &&
         (',' + std::string{list} + ',').find(',' + label + ',') != std::string::npos;
}

void behave(launched* out, int block, const std::string& label, double ns) {
  if (const char* log = std::getenv("LAUNCH_LOG"))
    std::ofstream{log, std::ios::app} << label << '\n';
  if (is_listed("CRASHES", label)) std::abort();
  if (is_listed("HANGS", label)) ::pause();
  if (is_listed("CHANGED", label)) ns = number_in("CHANGED_NS", 0);
  *out = {is_listed("WRONG", label) ? ns / 2 : ns,
          !is_listed("WRONG", label) && !is_listed("SLYLY_WRONG", label), block};
}

/// The fastest is 256:5:7.
template <int BLOCK, int ROWS, int DEPTH>
void product(launched* out) {
  static_assert(!(BROKEN), "this candidate does not build");
  const double distance = std::abs(BLOCK - 256) / 64.0 + std::abs(ROWS - 5) + std::abs(DEPTH - 7);
  behave(out, BLOCK,
         std::to_string(BLOCK) + ':' + std::to_string(ROWS) + ':' + std::to_string(DEPTH),
         1e5 * (1 + 0.1 * distance));
}

/// The fastest is 512:2 for a float, and 64:2 for a double.
template <class T, int BLOCK, int ITEMS>
void scale(launched* out) {
  const double distance =
      std::abs(BLOCK - (sizeof(T) == 4 ? 512 : 64)) / 64.0 + std::abs(ITEMS - 2);
  behave(out, BLOCK, std::to_string(BLOCK) + ':' + std::to_string(ITEMS),
         1e5 * (1 + 0.1 * distance));
}

namespace {

constexpr auto sixteen = blockfit::values<1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16>;

const auto products = blockfit::make_kernel(
    blockfit::block_sizes<BLOCKS>, sixteen.named("rows"), sixteen.named("depth"),
    blockfit::such_that([](int, int rows, int depth) { return rows <= depth && !(EXCLUDED); }),
    blockfit_baked::product, [](auto block, auto rows, auto depth) {
      if constexpr (SKIPPED) {
        return blockfit::skip;
      } else {
        return product<block, rows, depth>;
      }
    });

const auto scales = blockfit::make_family(
    blockfit::types<float, double>, blockfit::block_sizes<64, 128, 256, 512>,
    blockfit::values<1, 2>, blockfit_baked::scale, [](auto type, auto block, auto items) {
      return scale<typename decltype(type)::type, block, items>;
    });

struct host_machine : stand_in::machine {
  stand_in::function_traits traits_of(const void*) override {
    return {{number_in("REGISTERS", 32), 0, 0, 1024}, "kernel"};
  }

  std::function<double()> submit(const stand_in::launch& started, void** arguments) override {
    const auto kernel = reinterpret_cast<void (*)(launched*)>(const_cast<void*>(started.function));
    return [kernel, out = *static_cast<launched**>(arguments[0])] {
      kernel(out);
      return out->ns;
    };
  }
};

}  // namespace

int main(int count, char** words) try {
  static auto* const gpu = new host_machine;  // it outlasts the last save
  const std::string mode = words[1];
  for (int place = 3; place < count; ++place) std::printf("[%s]\n", words[place]);
  blockfit::work work = blockfit::elements(number_in("SIZE", 1 << 20));
  if (mode == "narrow")
    work = work.where([](const auto& each) { return each.block_size() == 320; }, "too narrow");
  if (mode == "preferring") work = work.prefer(384, 16);
  const bool is_large = mode == "large" || mode == "narrow" || mode == "preferring";
  launched outs[3];
  const int planned_block =
      mode == "planned" ? scales.select(blockfit::type<float>).plan(work).candidate().block_size()
                        : 0;
  for (long left = std::strtol(words[2], nullptr, 10); left > 0; --left) {
    if (is_large || mode == "all") products.launch(work, nullptr, &outs[0]);
    if (!is_large) scales.select(blockfit::type<float>).launch(work, nullptr, &outs[1]);
    if (mode == "all") scales.select(blockfit::type<double>).launch(work, nullptr, &outs[2]);
    if (planned_block != 0 && planned_block != outs[1].block) std::abort();
  }
  gpu->finish();
  // As many programs do, it checks only its last results.
  const bool is_right = outs[0].is_right && outs[1].is_right && outs[2].is_right;
  std::puts(is_right ? "right" : "wrong");
  return is_right || mode == "unchecked" ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
