// Holds every way of launching against `<<<>>>`, in every kind of stream and capture. Under
// BLOCKFIT_TUNE the kernels and the family are autotuned.
#include <doctest/doctest.h>

#include <array>
#include <blockfit/baked.hpp>
#include <blockfit/family.hpp>
#include <blockfit/tune.hpp>
#include <functional>
#include <numeric>

#include "../support/driver.hpp"

using namespace blockfit;
using example::check;

/// Each VARIANT is loaded by one case alone, so that its first use is really the first.
template <int VARIANT>
__global__ void count_visits(int* counts, int n) {
  if (global_index() < n) counts[global_index()] += 1;
}

namespace {

constexpr int item_count = 1000;
using function = void (*)(int*, int);
using launcher = std::function<cudaError_t(cudaStream_t, int*)>;

template <int... VARIANT>
function unused_function(std::integer_sequence<int, VARIANT...>) {
  static const std::array<function, sizeof...(VARIANT)> all{count_visits<VARIANT>...};
  static std::size_t used = 0;
  return all.at(used++);
}

function unused_function() { return unused_function(std::make_integer_sequence<int, 210>{}); }

struct results {
  static constexpr int version = 1;
  static constexpr int members = 1;
  static constexpr long long kept[][2] = {{0, 64}, {0, 256}};
  static constexpr baked_choice choices[] = {{0, 90, "elements", item_count, 1, 1}};
};

constexpr auto sizes = block_sizes<64, 128, 256>;

kernel_handle<int*, int> kernel_of(function body) {
  return make_kernel(sizes, [=](auto) { return body; });
}

template <class Launcher>
launcher launching(Launcher chooser, const work& problem) {
  return [=](cudaStream_t stream, int* counts) {
    return chooser.try_launch(problem, stream, counts, item_count);
  };
}

template <class Planner>
launcher planning(Planner planner) {
  return [=](cudaStream_t stream, int* counts) {
    typename Planner::plan_type plan;
    const cudaError_t status = planner.try_plan(elements(item_count), plan);
    return status != cudaSuccess ? status : plan.try_launch(stream, counts, item_count);
  };
}

launcher chevrons(function body) {
  return [=](cudaStream_t stream, int* counts) {
    body<<<(item_count + 127) / 128, 128, 0, stream>>>(counts, item_count);
    return cudaGetLastError();
  };
}

const std::pair<const char*, launcher (*)(function)> ways[] = {
    {"tuner",
     [](function body) { return launching(tuner{kernel_of(body)}, elements(item_count)); }},
    // The grid of grid_stride depends on the stream's context, so that is asked for at once.
    {"kernel", [](function body) { return launching(kernel_of(body), grid_stride(item_count)); }},
    {"plan", [](function body) { return planning(kernel_of(body)); }},
    {"tuner's plan", [](function body) { return planning(tuner{kernel_of(body)}); }},
    {"family",
     [](function body) {
       const auto members =
           make_family(cases<false, true>, sizes, [=](auto, auto) { return body; });
       return launching(members.select(true), elements(item_count));
     }},
    {"baked", [](function body) {
       return launching(make_kernel(sizes, baked_table<results>{}, [=](auto) { return body; }),
                        elements(item_count));
     }}};

cudaStream_t new_stream(unsigned flags, int priority = 0) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, flags, priority));
  return stream;
}

cudaStream_t stream_of_another_context() {
  CUcontext other = nullptr;
  DRIVER(cuCtxCreate, 12050, &other, nullptr, 0U, 0);
  cudaStream_t stream = new_stream(cudaStreamDefault);
  DRIVER(cuCtxPopCurrent, 4000, &other);
  return stream;
}

struct capture_kind {
  const char* name;
  enum { none, of_this_stream, of_another_stream } of;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
};

constexpr capture_kind captures[] = {
    {"global capture", capture_kind::of_this_stream},
    {"thread-local capture", capture_kind::of_this_stream, cudaStreamCaptureModeThreadLocal},
    {"relaxed capture", capture_kind::of_this_stream, cudaStreamCaptureModeRelaxed},
    {"another stream's capture", capture_kind::of_another_stream},
    {"no capture", capture_kind::none}};

/// All that a program can see of `times` launches. A graph is replayed twice.
std::string outcome(const launcher& launch, int times, cudaStream_t stream,
                    const capture_kind& capture) {
  static auto* const another = new_stream(cudaStreamDefault);
  static int* const counts = [] {
    void* memory = nullptr;  // on the host, so that every context can use it
    check(cudaHostAlloc(&memory, item_count * sizeof(int), cudaHostAllocPortable));
    return static_cast<int*>(memory);
  }();
  std::fill_n(counts, item_count, 0);
  std::string seen;
  const auto note = [&](const char* what, auto number) {
    seen += what + (' ' + std::to_string(number)) + "; ";
  };
  const auto note_counts = [&] {
    check(cudaStreamSynchronize(stream));
    note("first", counts[0]);
    note("sum", std::accumulate(counts, counts + item_count, 0));
  };

  cudaStream_t captured = capture.of == capture_kind::of_this_stream ? stream : another;
  const bool is_capturing = capture.of != capture_kind::none &&
                            cudaStreamBeginCapture(captured, capture.mode) == cudaSuccess;
  static_cast<void>(cudaGetLastError());
  for (int time = 0; time < times; ++time) note("launch", int{launch(stream, counts)});
  note("last error", int{cudaGetLastError()});
  cudaGraph_t graph = nullptr;
  if (is_capturing) note("end", int{cudaStreamEndCapture(captured, &graph)});
  static_cast<void>(cudaGetLastError());
  note_counts();
  if (graph == nullptr) return seen;

  std::size_t nodes = 0;
  cudaGraphExec_t ready = nullptr;
  check(cudaGraphGetNodes(graph, nullptr, &nodes));
  note("nodes", nodes);
  check(cudaGraphInstantiate(&ready, graph, 0));
  for (int replay = 0; replay < 2; ++replay) check(cudaGraphLaunch(ready, stream));
  note_counts();
  check(cudaGraphExecDestroy(ready));
  check(cudaGraphDestroy(graph));
  return seen;
}

}  // namespace

TEST_CASE("a launch does what <<<>>> does") {
  // NOLINTBEGIN(performance-no-int-to-ptr): CUDA's own constants
  const std::pair<const char*, cudaStream_t> streams[] = {
      {"blocking", new_stream(cudaStreamDefault)},
      {"legacy", cudaStreamLegacy},
      {"per-thread", cudaStreamPerThread},
      {"non-blocking", new_stream(cudaStreamNonBlocking)},
      {"priority", new_stream(cudaStreamDefault, -1)},
      {"another context's", stream_of_another_context()}};
  // NOLINTEND(performance-no-int-to-ptr)
  constexpr int warm_launches = 30;
  int cases_with_results = 0;
  for (const auto& stream : streams) {
    for (const capture_kind& capture : captures) {
      const launcher reference = chevrons(unused_function());
      const std::string first = outcome(reference, 1, stream.second, capture);
      const std::string warm = outcome(reference, warm_launches, stream.second, capture);
      cases_with_results +=
          first.find("sum 1000") != std::string::npos || first.find("sum 2000") != std::string::npos
              ? 1
              : 0;
      for (const auto& way : ways) {
        INFO(std::string{way.first}, ", ", std::string{stream.first}, " stream, ",
             std::string{capture.name});
        const launcher launch = way.second(unused_function());
        CHECK(outcome(launch, 1, stream.second, capture) == first);
        CHECK(outcome(launch, warm_launches, stream.second, capture) == warm);
      }
    }
  }
  // All but the legacy stream beside a blocking stream's capture, which CUDA forbids.
  CHECK(cases_with_results == 29);
}
