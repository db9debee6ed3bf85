// Twelve transformer layers read three prompts, again and again. With --decode they extend a batch
// of sequences one token at a time, by replaying a graph, and a pass is 128 such steps. Every
// output is checked against a reference, so every candidate that a tuner tries is checked too.
// usage: transformer [--decode] [PASSES]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "decoder.cuh"
#include "prompt.cuh"
#include "reference.cuh"

constexpr float tolerance = 1e-3F;
constexpr long most_learning_steps = 2000;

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

void read_prompts(const std::vector<layer>& layers, long passes, cudaStream_t stream,
                  float* worst_error) {
  const std::vector<prompt> prompts{{70}, {300}, {1100}};
  std::vector<reference::doubles> expected;
  expected.reserve(prompts.size());
  for (const prompt& each : prompts)
    expected.push_back(reference::forward(layers, each.input, each.tokens));

  const auto pass = [&] {
    const double time = milliseconds_of([&] {
      for (const prompt& each : prompts) each.forward(layers, stream);
    });
    for (std::size_t i = 0; i < prompts.size(); ++i) {
      reference::track_error<<<dim3{head_count, prompts[i].tokens}, head_size, 0, stream>>>(
          prompts[i].memory.state.data(), expected[i].data(), 1, worst_error);
    }
    return time;
  };
  std::printf("first pass: %.3f ms\n", pass());
  double total = 0;
  for (long i = 0; i < passes; ++i) total += pass();
  std::printf("later passes: %.3f ms each\n", total / static_cast<double>(passes));
}

void decode(const std::vector<layer>& layers, long passes, cudaStream_t stream,
            float* worst_error) {
  const decoder batch;
  const reference::doubles expected =
      reference::forward(layers, batch.inputs, context_length, batch_size);
  batch.read_prompts(layers, stream);
  step_graph graph;
  const auto capture_step = [&] { graph = capture(stream, [&] { batch.step(layers, stream); }); };
  std::printf("capture: %.3f ms\n", milliseconds_of(capture_step));

  // The host counts the steps for itself, so a replay that ran twice, or not at all, fails the
  // check.
  long steps = 0;
  const auto step = [&] {
    const double time = milliseconds_of(graph.replay);
    const long position = prompt_length + steps++ % decoded_length;
    reference::track_error<<<dim3{head_count, batch_size}, head_size, 0, stream>>>(
        batch.memory.state.data(), expected.data() + position * model_width, context_length,
        worst_error);
    return time;
  };

  double slowest = 0;
  const double settling = milliseconds_of([&] {
    do {
      if (steps == most_learning_steps) throw std::runtime_error{"the graph did not settle"};
      slowest = std::max(slowest, step());
    } while (!graph.is_settled());
  });
  std::printf("steps until settled: %ld\n", steps);
  std::printf("time until settled: %.3f ms\n", settling);
  std::printf("slowest of those steps: %.3f ms\n", slowest);

  double total = 0;
  for (long pass = 0; pass < passes; ++pass) {
    for (unsigned i = 0; i < decoded_length; ++i) total += step();
  }
  std::printf("later steps: %.4f ms each\n", total / static_cast<double>(passes) / decoded_length);
}

void run_passes(bool decodes, long passes) {
  const std::vector<layer> layers(layer_count);
  cudaStream_t stream = nullptr;
  example::check(cudaStreamCreate(&stream));
  const floats worst_error{1};
  (decodes ? decode : read_prompts)(layers, passes, stream, worst_error.data());

  const float error = worst_error.read()[0];
  example::check(cudaGetLastError());
  std::printf("worst error: %.1e\n", error);
  if (error > tolerance) throw std::runtime_error{"the output differs from the reference"};
}

int main(int argc, char** argv) {
  const bool decodes = argc > 1 && std::strcmp(argv[1], "--decode") == 0;
  const int passes_index = decodes ? 2 : 1;
  char* end = nullptr;
  const long passes = argc > passes_index ? std::strtol(argv[passes_index], &end, 10) : 10;
  if (argc > passes_index + 1 || passes < 1 || (end != nullptr && *end != '\0')) {
    std::fputs("usage: transformer [--decode] [PASSES]\n", stderr);
    return 2;
  }
  return example::run_on_gpu([=] { run_passes(decodes, passes); });
}
