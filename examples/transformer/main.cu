// Twelve transformer layers read three prompts, again and again. Every pass is checked against a
// reference, so every candidate that a tuner tries is checked too.
// usage: transformer [PASSES]
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "prompt.cuh"
#include "reference.cuh"

constexpr float tolerance = 1e-3F;

/// The wall time of `run`, with all that it launches.
template <class Run>
double milliseconds_of(Run run) {
  example::check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  run();
  example::check(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  example::check(cudaGetLastError());
  return time.count();
}

void run_passes(long passes) {
  const std::vector<layer> layers(layer_count);
  const std::vector<prompt> prompts{{70}, {300}, {1100}};
  std::vector<reference::doubles> expected;
  expected.reserve(prompts.size());
  for (const prompt& each : prompts)
    expected.push_back(reference::forward(layers, each.input, each.tokens));
  cudaStream_t stream = nullptr;
  example::check(cudaStreamCreate(&stream));
  const floats worst_error{1};

  const auto pass = [&] {
    const double time = milliseconds_of([&] {
      for (const prompt& each : prompts) each.forward(layers, stream);
    });
    for (std::size_t i = 0; i < prompts.size(); ++i) {
      reference::track_error<<<dim3{head_count, prompts[i].tokens}, head_size, 0, stream>>>(
          prompts[i].state.data(), expected[i].data(), worst_error.data());
    }
    return time;
  };
  std::printf("first pass: %.3f ms\n", pass());
  double total = 0;
  for (long i = 0; i < passes; ++i) total += pass();
  std::printf("later passes: %.3f ms each\n", total / static_cast<double>(passes));

  const float error = worst_error.read()[0];
  example::check(cudaGetLastError());
  std::printf("worst error: %.1e\n", error);
  if (error > tolerance) throw std::runtime_error{"the output differs from the reference"};
}

int main(int argc, char** argv) {
  char* end = nullptr;
  const long passes = argc > 1 ? std::strtol(argv[1], &end, 10) : 10;
  if (argc > 2 || passes < 1 || (end != nullptr && *end != '\0')) {
    std::fputs("usage: transformer [PASSES]\n", stderr);
    return 2;
  }
  return example::run_on_gpu([=] { run_passes(passes); });
}
