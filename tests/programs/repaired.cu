// Tunes with a check, which 64 threads fail unless REPAIRED is 1. The two builds differ in one
// instruction. It prints the number of wrong candidates, and the name of a table over a lambda.
// usage: repaired FILE ITEMS
#include <blockfit/tune.hpp>
#include <cstdio>
#include <cstdlib>

#ifndef REPAIRED
#define REPAIRED 0
#endif

template <int BLOCK_SIZE, class Body>
__global__ void each(Body body) {
  body(BLOCK_SIZE + REPAIRED);
}

template <class Body>
void tune(const char* file, long items, Body body) {
  const auto kernel = blockfit::make_kernel(blockfit::block_sizes<64, 128>,
                                            [](auto block) { return each<block, Body>; });
  const blockfit::tuner tuner{kernel};
  blockfit::tune_options options;
  options.check = [](const auto& plan) { return REPAIRED != 0 || plan.block_size() != 64; };
  tuner.load(file);
  tuner.tune(
      blockfit::elements(items), nullptr, [&](const auto& plan) { plan.launch(nullptr, body); },
      options);
  tuner.save(file);
  std::printf("%zu %s", tuner.wrong_candidates().size(), kernel.name().c_str());
}

int main(int, char** words) try {
  int* out = nullptr;
  cudaMalloc(&out, sizeof *out);
  tune(words[1], std::strtol(words[2], nullptr, 10), [=] __device__(int value) { *out = value; });
} catch (const std::exception& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
