// Learning from real launches, measuring at once, keeping the results, and tuning graphs.
// usage: tuning RESULTS_FILE
#include <blockfit/tune.hpp>
#include <blockfit/tuned_graph.hpp>
#include <blockfit/warm_up.hpp>
#include <iostream>

#include "add_one.cuh"
#include "support.hpp"

void learn_and_tune(const std::string& path) {
  constexpr std::size_t n = 4'000'000;
  const example::device_array<float> array{n};
  float* data = array.data();
  cudaStream_t stream = nullptr;

  // [learn]
  const blockfit::tuner tuner{kernel};
  for (const std::string& line : tuner.load(path).damaged) std::cerr << line << '\n';
  for (int step = 0; step < 500; ++step) tuner.launch(blockfit::elements(n), stream, data, n);
  tuner.save(path);
  // [end]
  example::expect_near(array.read(), std::vector<float>(n, 500), 0);

  // [tune]
  const auto work = blockfit::elements(n / 10);
  const auto winner = tuner.tune(
      work, stream, [&](const auto& plan) { plan.launch(stream, data, n / 10); },
      [&] { cudaMemsetAsync(data, 0, n * sizeof(float), stream); });
  std::cout << tuner.explain(work);
  // [end]
  example::expect_near(array.read(), std::vector<float>(n, 0), 0);
  std::cout << "\nEvery launch ran once, and " << winner.block_size() << " won the smaller size.\n";
}

void learn_in_a_graph() {
  constexpr std::size_t n = 4'000'000;
  const example::device_array<float> data{n};
  cudaStream_t stream = cudaStreamPerThread;

  // [tuned_graph]
  const blockfit::tuner tuner{kernel};
  const auto forward = [&] {
    for (int layer = 0; layer < 32; ++layer)
      tuner.launch(blockfit::elements(n), stream, data.data(), n);
  };
  blockfit::tuned_graph step{stream, forward};
  for (int token = 0; token < 100; ++token) {
    step.launch(stream);
    example::check(cudaStreamSynchronize(stream));
  }
  std::cout << step.explain();
  // [end]
  if (!step.is_settled()) throw std::runtime_error{"the graph has not settled"};
  example::expect_near(data.read(), std::vector<float>(n, 3200), 0);
}

void tune_then_capture() {
  constexpr std::size_t n = 4'000'000;
  const example::device_array<float> data{n};
  cudaStream_t stream = cudaStreamPerThread;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;

  // [graph]
  const blockfit::tuner tuner{kernel};
  const auto step = [&] {
    for (const std::size_t part : {n, n / 100})
      tuner.launch(blockfit::elements(part), stream, data.data(), part);
  };
  blockfit::warm_up(stream, step);
  example::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  step();
  example::check(cudaStreamEndCapture(stream, &graph));
  // [end]
  if (!tuner.is_settled(blockfit::elements(n / 100)))
    throw std::runtime_error{"it has not settled"};

  data.fill_bytes(0);
  example::check(cudaGraphInstantiate(&ready, graph));
  example::check(cudaGraphLaunch(ready, stream));
  std::vector<float> expected(n, 1);
  std::fill_n(expected.begin(), n / 100, 2);
  example::expect_near(data.read(), expected, 0);
  example::check(cudaGraphExecDestroy(ready));
  example::check(cudaGraphDestroy(graph));
}

int main(int count, char** words) {
  if (count != 2) {
    std::fputs("usage: tuning RESULTS_FILE\n", stderr);
    return 2;
  }
  return example::run_on_gpu([&] {
    learn_and_tune(words[1]);
    learn_in_a_graph();
    tune_then_capture();
  });
}
