#include <blockfit/tune.hpp>
#include <climits>

#include "../support/expect.hpp"
#include "../support/fake_gpu.hpp"

using namespace blockfit;
using namespace test;

namespace {

struct pair {
  int first;
  double second;
};

void many_types(const float*, std::int8_t, unsigned, std::int64_t, double, pair, bool) {}

void by_reference(pair&) {}

/// Like an array that moves to the GPU when it is copied.
struct mirrored {
  explicit mirrored(int* count) : live_copies{count} {}
  mirrored(const mirrored& other) : live_copies{other.live_copies}, is_copy{true} {
    ++*live_copies;
  }
  mirrored& operator=(const mirrored&) = delete;
  ~mirrored() { *live_copies -= is_copy ? 1 : 0; }

  int* live_copies;
  bool is_copy = false;
};

void takes_copy(mirrored) {}

struct converts_to_stream {
  operator cudaStream_t() const { return some_stream(); }
};
struct holds_stream {
  static cudaStream_t get() { return some_stream(); }
};

/// Neither a report nor a pinned plan is remembered.
auto planned_afresh(const work& problem) {
  const int best = usual_kernel().explain(problem).chosen()->candidate.block_size();
  return usual_kernel().plan(problem, pinned(best));
}

}  // namespace

TEST_CASE(
    "a launch passes on the plan, the stream and the attributes, and asks the driver only once") {
  fake_gpus gpus;
  const scale_kernel kernel = usual_kernel();
  kernel.prepare();
  const auto calls_when_prepared = gpus.calls;
  CHECK(gpus.calls["load"] == 7);

  cudaLaunchAttribute domain{};
  domain.id = cudaLaunchAttributeMemSyncDomain;
  const work problem = elements(1000)
                           .dynamic_shared(40)
                           .priority(-1)
                           .carveout(100)
                           .attribute(domain)
                           .programmatic_dependency()
                           .priority(-2);
  const auto plan = kernel.plan(problem);
  kernel.launch(problem, some_stream(), nullptr, 1);
  plan.launch(some_stream(), nullptr, 1);
  REQUIRE(gpus.launches.size() == 2);
  for (const launch_record& seen : gpus.launches) {
    CHECK((seen.grid.x == plan.grid().x && seen.threads == plan.block_size() &&
           seen.dynamic_bytes == 40));
    CHECK(seen.stream == some_stream());
    REQUIRE(seen.attributes.size() == 4);
    CHECK(seen.attributes[0].val.priority == -2);
    CHECK(seen.attributes[2].id == cudaLaunchAttributeMemSyncDomain);
  }
  gpus.calls.erase("launch");
  CHECK(gpus.calls == calls_when_prepared);
}

TEST_CASE("streams come in the types that people hold") {
  const fake_gpus gpus;
  // NOLINTNEXTLINE(modernize-use-nullptr): as people write it
  usual_kernel().launch(elements(1), 0, nullptr, 1);
  usual_kernel().launch(elements(1), converts_to_stream{}, nullptr, 1);
  usual_kernel().launch(elements(1), holds_stream{}, nullptr, 1);
  CHECK(gpus.launches[0].stream == cudaStreamLegacy);
  CHECK(gpus.launches[1].stream == some_stream());
  CHECK(gpus.launches[2].stream == some_stream());
}

TEST_CASE("arguments convert as in a call, and an integer that does not fit is refused") {
  fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<32>, [](auto) { return many_types; });
  const work one = elements(1);
  const float array[2] = {};
  gpus.inspect_arguments = [&](void** at) {
    CHECK(*static_cast<const float**>(at[0]) == array);
    CHECK(*static_cast<std::int8_t*>(at[1]) == -128);
    CHECK(*static_cast<unsigned*>(at[2]) == UINT_MAX);
    CHECK(*static_cast<std::int64_t*>(at[3]) == 0);
    CHECK(*static_cast<double*>(at[4]) == 3);
    CHECK(static_cast<pair*>(at[5])->second == 2.5);
  };
  kernel.launch(one, nullptr, array, -128, std::size_t{UINT_MAX}, {}, 3, {1, 2.5}, true);
  REQUIRE(gpus.launches.size() == 1);

  const auto refused = [&](auto small, auto positive, auto wide, const char* words) {
    expect_refusal(
        [&] { kernel.launch(one, nullptr, nullptr, small, positive, wide, 0, {}, false); },
        cudaErrorInvalidValue, {"many_types", words});
  };
  refused(128, 0, 0, "argument 2 is 128, which does not fit its 8-bit signed");
  refused(0, -1, 0, "argument 3 is -1");
  refused(0, std::int64_t{1} << 32, 0, "argument 3 is 4294967296");
  refused(0, 0, UINT64_MAX, "argument 4 is 18446744073709551615");
  refused(0, std::integral_constant<long, -2>{}, 0, "argument 3 is -2");
  refused(0, 5e9, 0, "argument 3 is 5000000000");
  CHECK(kernel.plan(one).try_launch(nullptr, nullptr, 300, 0, 0, 0, {}, false) ==
        cudaErrorInvalidValue);
  CHECK(gpus.launches.size() == 1);
}

TEST_CASE("a reference parameter gets the object's address") {
  fake_gpus gpus;
  pair object{};
  gpus.inspect_arguments = [&](void** at) { CHECK(*static_cast<pair**>(at[0]) == &object); };
  const auto kernel = fake_kernel(block_sizes<32>, [](auto) { return by_reference; });
  kernel.launch(elements(1), nullptr, object);
  CHECK(gpus.launches.size() == 1);
  CHECK(kernel.explain(elements(1)).parameter_bytes == 8);
}

TEST_CASE("empty work launches nothing and succeeds") {
  fake_gpus gpus;
  for (const work& nothing : {elements(0), elements(70000, 70000, 0), rows(0, 9), grid_stride(0),
                              work{[](auto) { return 0; }}}) {
    usual_kernel().launch(nothing, nullptr, nullptr, 0);
    usual_kernel().plan(nothing).launch(nullptr, nullptr, 0);
    CHECK(usual_kernel().plan(nothing).block_count() == 0);
  }
  CHECK(gpus.calls["launch"] == 0);
}

TEST_CASE("no driver, no device and no code are each said as such, and not remembered") {
  fake_gpus gpus;
  const auto fails = [&](const char* call, cudaError_t status, const char* words) {
    gpus.faults = {{call, status}};
    expect_refusal([] { usual_kernel().launch(elements(1), nullptr, nullptr, 0); }, status,
                   {"test::scale", words});
    CHECK(usual_kernel().try_launch(elements(1), nullptr, nullptr, 0) == status);
  };
  fails("context", cudaErrorInsufficientDriver, "no NVIDIA driver");
  fails("context", cudaErrorNoDevice, "no CUDA device");
  fails("device", cudaErrorUnknown, "a fake fault");
  fails("load", cudaErrorNoKernelImageForDevice, "no code for this GPU");
  fails("occupancy", cudaErrorMemoryAllocation, "out of memory");
  fails("context", cudaErrorInitializationError, "forked");
  fails("load", cudaErrorNoKernelImageForDevice, "The GPU is sm_90");
  fails("launch", cudaErrorIllegalAddress, "an earlier kernel has faulted");
  fails("launch", cudaErrorInvalidValue, "CUDA refused candidate");
  gpus.faults.clear();
  usual_kernel().launch(elements(1), nullptr, nullptr, 0);
  CHECK(gpus.launches.size() == 1);
}

TEST_CASE("unlike GPUs each get their own choice, and a plan refuses the other") {
  const fake_gpus gpus{"h100-sxm", "t4"};
  const work problem = elements(1 << 20).dynamic_shared(0, 200).where(
      [](auto c) { return c.block_size() >= 256; }, "large");
  const auto on_h100 = usual_kernel().plan(problem, pinned(1024));
  CHECK(usual_kernel().plan(grid_stride(1 << 30)).block_count() % 132 == 0);
  cudaSetDevice(1);
  CHECK(usual_kernel().plans(problem).size() == 1);
  CHECK(usual_kernel().plan(grid_stride(1 << 30)).block_count() % 40 == 0);
  expect_refusal([&] { on_h100.launch(nullptr, nullptr, 0); }, cudaErrorInvalidDevice,
                 {"device 0 (NVIDIA H100", "device 1 (Tesla T4)"});
  CHECK(gpus.launches.empty());
}

TEST_CASE("kernels and plans survive a context that was destroyed and made again") {
  fake_gpus gpus;
  const auto plan = usual_kernel().plan(elements(9).dynamic_shared(100'000).cluster(16));
  usual_kernel().launch(elements(9), nullptr, nullptr, 0);
  gpus.recreate_context(0);
  plan.launch(nullptr, nullptr, 0);
  usual_kernel().launch(elements(9), nullptr, nullptr, 0);
  CHECK(gpus.launches.size() == 3);
  CHECK(gpus.calls["load"] == 14);
}

TEST_CASE("empty handles and plans are refused, and try_plan leaves its output on failure") {
  const fake_gpus gpus;
  expect_refusal([] { scale_kernel{}.launch(elements(1), nullptr, nullptr, 0); },
                 cudaErrorInvalidValue, {"before its initialiser"});
  scale_kernel::plan_type plan;
  CHECK(plan.block_size() == 0);
  CHECK(plan.try_launch(nullptr, nullptr, 0) == cudaErrorInvalidValue);
  CHECK(usual_kernel().try_plan(elements(1), pinned(64), plan) == cudaSuccess);
  CHECK(usual_kernel().try_plan(elements(1), pinned(65), plan) == cudaErrorInvalidConfiguration);
  CHECK(plan.block_size() == 64);
}

TEST_CASE("a remembered choice is never given to other work") {
  const fake_gpus gpus;
  const auto kernel = usual_kernel();
  const auto frozen = tuner(kernel);
  frozen.freeze();
  for (int round = 0; round < 3; ++round) {
    for (const work& problem :
         {elements(5000), elements(5000, 1, 9), rows(5000, 0), grid_stride(5000),
          elements(5000).dynamic_shared(60000), elements(5000).dynamic_shared(0, 9),
          elements(5000).max_shared_bytes(200), elements(5000).cluster(7)}) {
      const auto expected = planned_afresh(problem);
      CHECK(kernel.plan(problem) == expected);
      CHECK(frozen.best(problem) == expected);
    }
  }
}

TEST_CASE("work of one shape follows its callables, whatever they said before") {
  const fake_gpus gpus;
  const auto kernel = usual_kernel();
  const auto frozen = tuner(kernel);
  frozen.freeze();
  for (const int most : {1024, 64, 96, 1024, 32}) {
    const auto is_small = [most](auto each) { return each.block_size() <= most; };
    const work plain = rows(5000, 9000).where(is_small, "small");
    for (const work& problem : {plain, plain.dynamic_shared([most](auto) { return most; })}) {
      const auto expected = planned_afresh(problem);
      for (int repeat = 0; repeat < 4; ++repeat) {
        CHECK(kernel.plan(problem) == expected);
        CHECK(frozen.best(problem) == expected);
      }
    }
  }
}

TEST_CASE("a settled result is not given to work whose where() lets others through") {
  fake_gpus gpus;
  gpus.duration_ns = [](const launch_record& each) { return 1e8 / each.threads; };
  const auto learner = tuner(usual_kernel());
  const auto up_to = [](int most) {
    return elements(1 << 20).where([most](auto each) { return each.block_size() <= most; },
                                   "small");
  };
  for (const int most : {512, 96}) {
    CHECK_FALSE(learner.is_settled(up_to(most)));
    learner.tune(up_to(most), nullptr, [](const auto& plan) { plan.launch(nullptr, nullptr, 0); });
  }
  for (const int most : {512, 512, 96, 96, 512})
    CHECK(learner.best(up_to(most)).block_size() == most);
}

TEST_CASE("an argument is copy-constructed, and its copy lasts until the launch has been made") {
  fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<32>, [](auto) { return takes_copy; });
  int live = 0;
  const mirrored array{&live};
  gpus.inspect_arguments = [&](void** at) {
    CHECK((static_cast<mirrored*>(at[0])->is_copy && live == 1));
  };
  kernel.launch(elements(1), nullptr, array);
  CHECK(kernel.plan(elements(1)).try_launch(nullptr, array) == cudaSuccess);
  tuner{kernel}.launch(elements(1), nullptr, array);
  tuner{kernel}.plan(elements(1)).launch(nullptr, array);
  CHECK((gpus.launches.size() == 4 && live == 0));
}

TEST_CASE("code that was built below sm_90 gets no programmatic dependency") {
  for (const int version : {80, 90}) {
    fake_gpus gpus;
    gpus.ptx_version = version;
    const work problem = elements(1).programmatic_dependency().priority(-1).attribute({});
    usual_kernel().launch(problem, nullptr, nullptr, 0);
    usual_kernel().plan(problem).launch(nullptr, nullptr, 0);
    for (const launch_record& seen : gpus.launches) {
      CHECK(seen.attributes.size() == (version == 80 ? 1 : 2));
      CHECK(seen.attributes.back().id == cudaLaunchAttributePriority);
    }
  }
}
