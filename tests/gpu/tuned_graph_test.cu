// Learning inside a graph that is only replayed.
#include <blockfit/tune.hpp>
#include <blockfit/tuned_graph.hpp>
#include <memory>
#include <set>

#include "block_counts.cuh"

using namespace blockfit;
using namespace test;

/// For two candidates it is dynamic storage, of different sizes.
template <int BLOCK_SIZE>
struct padded {
  int cells[BLOCK_SIZE % 96 == 0 ? BLOCK_SIZE * 150 : BLOCK_SIZE];
};

/// Adds one, with a gap between the read and the write that shows any overlap. 128 threads are by
/// far the fastest.
template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) slow_add(int* counts, std::int64_t n, int* ran) {
#if __CUDA_ARCH__ >= 900
  if (ran != nullptr) atomicExch(ran + 1, 1);
  cudaGridDependencySynchronize();
#endif
  const std::int64_t i = global_index();
  if (i >= n) return;
  volatile int& kept = shared<padded<BLOCK_SIZE>>().cells[threadIdx.x];
  kept = counts[i];
  for (const long long began = clock64();
       clock64() - began < (BLOCK_SIZE == 128 ? 30'000 : 60'000);)
    continue;
  counts[i] = kept + 1;
  if (ran != nullptr) *ran = BLOCK_SIZE;
}

/// Lets the next kernel start, and notes whether it did.
__global__ void see_next_start([[maybe_unused]] int* ran) {
#if __CUDA_ARCH__ >= 900
  atomicExch(ran + 1, 0);
  __threadfence();
  cudaTriggerProgrammaticLaunchCompletion();
  for (const long long began = clock64(); clock64() - began < 1'000'000;) {
    if (atomicAdd(ran + 1, 0) != 0) break;
  }
  ran[2] = atomicAdd(ran + 1, 0);
#endif
}

/// Gives up after some seconds, so that a fault cannot hang the test.
__global__ void await_host(volatile int* flag) {
  for (const long long began = clock64(); *flag == 0 && clock64() - began < 20'000'000'000;)
    continue;
  flag[1] = *flag;
}

namespace {

constexpr std::int64_t n = 1000;
constexpr int most_replays = 40;

struct adding {
  void add(const work& problem = elements(n), int* ran = nullptr) const {
    learner.launch(problem, stream, counts.data(), n, ran);
  }

  void add_layers(int layers) const {
    for (int layer = 0; layer < layers; ++layer) add(elements(n), ran.data());
  }

  /// Returns how many replays that took.
  int settle(tuned_graph& graph) const {
    int replays = 0;
    for (; replays < 10 * most_replays && !graph.is_settled(); ++replays) {
      graph.launch(stream);
      check(cudaStreamSynchronize(stream));
    }
    CHECK(graph.is_settled());
    return replays;
  }

  /// It is plain from the start, says why, and runs its one launch once in each replay.
  void expect_plain(const std::function<void()>& step, const char* reason) const {
    counts.fill_bytes(0);
    tuned_graph graph{stream, step};
    CHECK(graph.is_settled());
    expect_words(graph.explain(), {reason});
    for (int replay = 0; replay < 3; ++replay) graph.launch(stream);
    CHECK(all_equal(counts, 3));
  }

  kernel_handle<int*, std::int64_t, int*> kernel =
      make_kernel(block_sizes<32, 64, 96, 128, 192, 256, 512, 1024>,
                  [](auto block) { return candidate(slow_add<block>, storage<padded<block>>); });
  tuner<int*, std::int64_t, int*> learner{kernel};
  owned_stream stream;
  device_array<int> counts{n};
  device_array<int> ran{3};
};

/// Puts a conditional node on the capturing stream, and captures `body` into it. It always runs.
template <class Body>
void capture_if(cudaStream_t stream, Body body) {
  cudaStreamCaptureStatus state{};
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* last = nullptr;
  std::size_t count = 0;
  cudaGraphNodeParams parameters{};
  cudaGraphNode_t node = nullptr;
  parameters.type = cudaGraphNodeTypeConditional;
  parameters.conditional.type = cudaGraphCondTypeIf;
  parameters.conditional.size = 1;
#if CUDART_VERSION >= 13000
  check(cudaStreamGetCaptureInfo(stream, &state, nullptr, &graph, &last, nullptr, &count));
#else
  check(cudaStreamGetCaptureInfo(stream, &state, nullptr, &graph, &last, &count));
#endif
  check(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&node, graph, last, nullptr, count, &parameters));
  check(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, 1));
#else
  check(cudaGraphAddNode(&node, graph, last, count, &parameters));
  check(cudaStreamUpdateCaptureDependencies(stream, &node, 1, 1));
#endif
  const owned_stream inner;
  check(cudaStreamBeginCaptureToGraph(inner, parameters.conditional.phGraph_out[0], nullptr,
                                      nullptr, 0, cudaStreamCaptureModeRelaxed));
  body(inner);
  check(cudaStreamEndCapture(inner, nullptr));
}

void order(cudaStream_t first, cudaStream_t then) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  check(cudaEventRecord(event, first));
  check(cudaStreamWaitEvent(then, event));
  check(cudaEventDestroy(event));
}

}  // namespace

TEST_CASE_FIXTURE(adding, "a tuned_graph runs its step once a replay, and ends with the fastest" *
                              doctest::test_suite("long")) {
  tuned_graph graph{stream, [&] { add_layers(32); }};
  CHECK(all_equal(counts, 0));
  expect_words(graph.explain(), {"Learning", "32 x slow_add", "still learning"});
  const int replays = settle(graph);
  CHECK(replays <= most_replays);
  graph.launch(stream);
  CHECK(all_equal(counts, 32 * (replays + 1)));
  CHECK(ran.read()[0] == 128);
  expect_words(graph.explain(), {"A plain graph", "32 x slow_add with 128\n"});

  const std::string results = learner.export_results();
  learner = tuner{kernel};
  learner.import_results(results);
  ran.fill_bytes(0);
  expect_plain([&] { add_layers(1); }, "with 128\n");
  CHECK(ran.read()[0] == 128);
}

TEST_CASE_FIXTURE(adding, "a tuned_graph outlives its step's locals, and never leaves their rule") {
  int asked = 0;
  tuned_graph graph{stream, [&] {
                      const tuner own{kernel};
                      const auto least = std::make_unique<int>(192);
                      const auto allows = [&](auto choice) {
                        ++asked;
                        return choice.block_size() >= *least;
                      };
                      own.launch(elements(n).where(allows, "large"), stream, counts.data(), n,
                                 ran.data());
                    }};
  asked = 0;
  std::set<int> seen;
  int replays = 0;
  for (; replays < 20; ++replays) {
    graph.launch(stream);
    seen.insert(ran.read()[0]);
  }
  CHECK(seen == std::set{192, 256, 512, 1024});
  CHECK(asked == 0);
  CHECK(all_equal(counts, replays));
}

TEST_CASE_FIXTURE(adding, "a tuned_graph never waits for the GPU, and keeps its replays in order" *
                              doctest::test_suite("long")) {
  int* flag = nullptr;
  check(cudaMallocHost(&flag, 2 * sizeof(int)));
  flag[0] = flag[1] = 0;
  const owned_stream others[2];
  {
    tuned_graph graph{stream, [&] { add_layers(8); }};
    await_host<<<1, 1, 0, others[0]>>>(flag);
    for (int replay = 0; replay < 10; ++replay) graph.launch(others[replay % 2]);
    learner.freeze();
    for (int replay = 0; replay < 10; ++replay) graph.launch(others[replay % 2]);
    CHECK(graph.is_settled());
  }
  *static_cast<volatile int*>(flag) = 1;
  CHECK(all_equal(counts, 8 * 20));
  CHECK(flag[1] == 1);
  check(cudaFreeHost(flag));
}

TEST_CASE_FIXTURE(adding, "a step may fork, copy, branch and use other kernels") {
  const device_array<int> beside{n};
  const device_array<int> copied{n};
  const owned_stream fork;
  tuned_graph graph{stream, [&] {
                      order(stream, fork);
                      learner.with_key(1).launch(elements(n), fork, beside.data(), n, nullptr);
                      add_layers(4);
                      visitor().launch(elements(n), stream, counts.data(), n);
                      capture_if(stream, [&](cudaStream_t inner) {
                        learner.launch(elements(n), inner, counts.data(), n, nullptr);
                      });
                      add_layers(4);
                      order(fork, stream);
                      check(cudaMemcpyAsync(copied.data(), beside.data(), n * sizeof(int),
                                            cudaMemcpyDeviceToDevice, stream));
                    }};
  const int replays = settle(graph) + 1;
  graph.launch(stream);
  CHECK(all_equal(counts, 10 * replays));
  CHECK(all_equal(copied, replays));
  expect_words(graph.explain(), {"in a conditional node", "1 x a kernel that stays"});
}

TEST_CASE_FIXTURE(adding, "a settled tuned_graph has its programmatic edges" *
                              doctest::test_suite("long") * needs_clusters()) {
  tuned_graph graph{stream, [&] {
                      see_next_start<<<1, 1, 0, stream>>>(ran.data());
                      add(elements(n).programmatic_dependency(), ran.data());
                    }};
  const int replays = settle(graph) + 1;
  CHECK(ran.read()[2] == 0);
  graph.launch(stream);
  CHECK(ran.read() == std::vector{128, 1, 1});
  CHECK(all_equal(counts, replays));
}

TEST_CASE_FIXTURE(adding, "what a tuned_graph cannot swap runs as it was captured" *
                              doctest::test_suite("provokes") * needs_clusters()) {
  expect_plain([&] { kernel.launch(elements(n), stream, counts.data(), n, nullptr); }, "no tuner");
  expect_plain([&] { learner.best(elements(n)).launch(stream, counts.data(), n, nullptr); },
               "through a plan");
  expect_plain([&] { add(rows(n, 1).batch_invariant()); }, "batch-invariant");
  expect_plain([&] { add(elements(n).cooperative()); }, "cooperative");
  expect_plain([&] { add(elements(n).cluster(2)); }, "clusters");
  cudaGraphDeviceNode_t handle = nullptr;
  expect_plain([&] { add(elements(n).device_updatable(&handle)); }, "device-updatable");
  expect_plain(
      [&] {
        void* scratch = nullptr;
        check(cudaMallocAsync(&scratch, 1024, stream));
        add();
        check(cudaFreeAsync(scratch, stream));
      },
      "allocates");
}

TEST_CASE_FIXTURE(adding, "a capture that fails says why, and leaves its stream usable" *
                              doctest::test_suite("provokes")) {
  const auto capturing = [&](const std::function<void()>& step) {
    return [this, step] { const tuned_graph graph{stream, step}; };
  };
  const owned_stream fork;
  expect_refusal([] { const tuned_graph graph{cudaStreamLegacy, [] {}}; },
                 cudaErrorStreamCaptureUnsupported, {"Create a stream"});
  expect_refusal(capturing([&] { cudaStreamSynchronize(stream); }),
                 cudaErrorStreamCaptureInvalidated, {"cannot be captured"});
  expect_refusal(capturing([&] {
                   order(stream, fork);
                   learner.launch(elements(n), fork, counts.data(), n, nullptr);
                 }),
                 cudaErrorStreamCaptureUnjoined, {"did not join"});
  expect_refusal(capturing([&] {
                   add();
                   add(elements(-1));
                 }),
                 cudaErrorInvalidValue, {"negative"});
  expect_refusal(capturing(capturing([] {})), cudaErrorIllegalState, {"capturing already"});
  cudaGetLastError();
  add();
  CHECK(all_equal(counts, 1));
}
