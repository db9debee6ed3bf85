#include <array>

#include "../support/expect.hpp"
#include "../support/fake_gpu.hpp"

using namespace blockfit;
using namespace test;

namespace {

enum class layout : unsigned char { flat = 3, tiled = 7 };

template <int BLOCK_SIZE, int ITEMS, layout LAYOUT>
void never_at_64_tiled(float* data, int n) {
  static_assert(BLOCK_SIZE != 64 || LAYOUT != layout::tiled, "a skipped point was instantiated");
  scale<BLOCK_SIZE, ITEMS * 8 + static_cast<int>(LAYOUT)>(data, n);
}

struct alignas(128) aligned_tile {
  char bytes[40 * 1024];
};

template <int BLOCK_SIZE>
using tile = std::array<char, std::size_t{BLOCK_SIZE} * 128>;

/// What the compiler would give `shared<T>()` for each of `copies` types the size of `tile`.
kernel_resources static_tiles(const fake_gpus::spec& candidate, std::size_t copies) {
  const auto bytes = static_cast<std::size_t>(candidate.block_size) * 128;
  return {32, bytes <= 32768 ? copies * bytes : 0};
}

}  // namespace

TEST_CASE("the table is the product of its axes, with the last one fastest and skips left out") {
  const fake_gpus gpus;
  const auto kernel =
      fake_kernel(block_sizes<128, 64>, values<1, 4>, values<layout::flat, layout::tiled>,
                  [](auto block, auto items, auto shape) {
                    static_assert(std::is_same_v<decltype(shape()), layout>);
                    if constexpr (block == 64 && shape == layout::tiled) {
                      return skip;
                    } else {
                      return candidate(never_at_64_tiled<block, items, shape>, per_thread(items));
                    }
                  });
  CHECK(gpus.calls.empty());
  std::string labels;
  for (const auto& plan : kernel.plans(elements(1000))) {
    labels += plan.candidate().label() + " ";
    CHECK(plan.tile().x == plan.block_size() * plan.value(0));
  }
  CHECK(labels == "128:1:3 128:1:7 128:4:3 128:4:7 64:1:3 64:4:3 ");
  const auto plan = kernel.plan(elements(9), pinned(128, 4, layout::tiled));
  CHECK(plan.function() == reinterpret_cast<const void*>(never_at_64_tiled<128, 4, layout::tiled>));
  CHECK(kernel.plan(elements(9), pinned(64)).block_size() == 64);
  expect_refusal([&] { plan.value(2); }, cudaErrorInvalidValue, {"value(2)", "2 values<> axes"});
  expect_refusal([&] { kernel.plan(elements(9), pinned(64, 1, layout::tiled)); },
                 cudaErrorInvalidConfiguration, {"skipped"});
}

TEST_CASE("options shape the block, the tile and the dynamic bytes") {
  fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<8, 16, 64>, [](auto side) {
    return candidate(scale<side>, threads(side, side), per_thread(2, 3), dynamic_bytes(side * 10));
  });
  const auto plan = kernel.plan(elements(100, 100, 5), pinned(16));
  CHECK(extent{plan.threads()} == extent{16, 16});
  CHECK(plan.tile() == extent{32, 48});
  CHECK(extent{plan.grid()} == extent{4, 3, 5});
  CHECK(plan.dynamic_shared_bytes() == 160);
  expect_refusal([&] { kernel.plan(elements(9), pinned(64)); }, cudaErrorInvalidConfiguration,
                 {"64x64 threads", "1024"});

  const auto row_a_warp = fake_kernel(
      block_sizes<128>, [](auto block) { return candidate(scale<block>, per_block(block / 32)); });
  CHECK(row_a_warp.plan(elements(9)).grid().x == 3);
  CHECK(row_a_warp.plan(rows(9, 100)).grid().x == 9);
}

TEST_CASE("options that make no sense are refused on first use") {
  const fake_gpus gpus;
  const auto refused = [](auto option) {
    const auto kernel =
        fake_kernel(block_sizes<32>, [=](auto block) { return candidate(scale<block>, option); });
    expect_refusal([&] { kernel.prepare(); }, cudaErrorInvalidValue,
                   {"candidate 32", "from 1 to 2^62"});
  };
  refused(per_thread(0));
  refused(per_block(4, -1));
  refused(threads(0, 4));
  refused(dynamic_bytes(-8));
  const auto nothing = fake_kernel(block_sizes<32>, [](auto) -> void (*)(int) { return nullptr; });
  expect_refusal([&] { nothing.prepare(); }, cudaErrorInvalidValue, {"null pointers"});
}

TEST_CASE("an equal table is the same kernel, and a different one is not") {
  const auto with_bytes = [](int bytes) {
    return fake_kernel(block_sizes<32>,
                       [=](auto block) { return candidate(scale<block>, dynamic_bytes(bytes)); });
  };
  CHECK(state_of(with_bytes(8)) == state_of(with_bytes(8)));
  CHECK(state_of(with_bytes(8)) != state_of(with_bytes(16)));
  static_assert(std::is_trivially_destructible_v<scale_kernel>,
                "it must be usable in static destructors");
}

TEST_CASE("a kernel is named by its table, or else by the driver") {
  const fake_gpus gpus;
  CHECK(usual_kernel().name() == "test::scale[0]");
  const int bytes = static_cast<int>(gpus.devices.size());
  CHECK(fake_kernel(block_sizes<32>, [=](auto block) {
          return candidate(scale<block, 1>, dynamic_bytes(bytes));
        }).name() == "from_driver");
}

TEST_CASE("a constant kernel keeps its names beside an equal table that has none") {
  const fake_gpus gpus;
  const int bytes = static_cast<int>(gpus.devices.size());
  const auto capturing = fake_kernel(block_sizes<32>, [=](auto block) {
    return candidate(scale<block, 2>, dynamic_bytes(bytes));
  });
  const auto constant = fake_kernel(
      block_sizes<32>, [](auto block) { return candidate(scale<block, 2>, dynamic_bytes(1)); });
  CHECK(capturing.name() == "from_driver");
  CHECK(constant.name() == "test::scale[2]");
}

TEST_CASE("per_block overrides per_thread, in either order") {
  const fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<32>, values<0, 1>, [](auto block, auto order) {
    if constexpr (order == 0) {
      return candidate(scale<block>, per_block(5), per_thread(9));
    } else {
      return candidate(scale<block>, per_thread(9), per_block(5));
    }
  });
  for (const auto& plan : kernel.plans(elements(1))) CHECK(plan.tile() == extent{5});
}

TEST_CASE("storage is static up to 32 KB, and above that follows the kernel's own dynamic bytes") {
  fake_gpus gpus;
  gpus.resources = [](const auto& candidate) { return static_tiles(candidate, 1); };
  const auto kernel = fake_kernel(block_sizes<256, 512>, [](auto block) {
    return candidate(scale<block>, storage<tile<block>>);
  });
  CHECK(kernel.plan(elements(1).dynamic_shared(5), pinned(256)).dynamic_shared_bytes() == 5);
  CHECK(kernel.plan(elements(1).dynamic_shared(5), pinned(512)).dynamic_shared_bytes() ==
        28 + 3 + 65536);

  const auto aligned = fake_kernel(
      block_sizes<512>, [](auto block) { return candidate(scale<block>, storage<aligned_tile>); });
  CHECK(aligned.plan(elements(1).dynamic_shared(5)).dynamic_shared_bytes() ==
        140 + 3 + sizeof(aligned_tile));
  static_assert(dynamic_bytes_with<aligned_tile>(5) == 140 + 3 + sizeof(aligned_tile) &&
                dynamic_bytes_with<tile<1>>(5) == 5);
}

TEST_CASE("a static storage<T> that the code does not have is refused") {
  const fake_gpus gpus;
  const auto kernel = fake_kernel(block_sizes<64, 128, 512>, [](auto block) {
    return candidate(scale<block>, storage<tile<block>>);
  });
  expect_refusal([&] { kernel.prepare(); }, cudaErrorInvalidValue,
                 {"8192 bytes", "does not call shared<T>()"});
}

TEST_CASE("only a candidate with dynamic storage is launched with an odd number of bytes") {
  fake_gpus gpus;
  gpus.resources = [](const auto& candidate) { return static_tiles(candidate, 1); };
  const auto kernel =
      fake_kernel(block_sizes<128, 512>, values<0, 1>, [](auto block, auto declares) {
        return candidate(scale<block, declares>,
                         storage<std::conditional_t<declares == 1, tile<block>, void>>);
      });
  for (const unsigned bytes : {70'000U, 70'001U}) {
    const auto launched = [&](int block, int declares) {
      kernel.plan(elements(1).dynamic_shared(bytes), pinned(block, declares))
          .launch(some_stream(), nullptr, 0);
      return gpus.launches.back().dynamic_bytes;
    };
    CHECK(launched(128, 0) == bytes + bytes % 2);
    CHECK(launched(128, 1) == bytes + bytes % 2);
    CHECK(launched(512, 1) == (bytes == 70'000 ? 70'001 : 70'029) + 65'536);
  }
}

TEST_CASE("in graphs, functions with equal storage get different numbers of bytes, at no cost") {
  fake_gpus gpus;
  gpus.resources = [](const auto&) { return kernel_resources{32, 64}; };
  const auto kernel = fake_kernel(block_sizes<32, 64, 96, 128>, [](auto block) {
    return candidate(scale<block>, storage<tile<768>>);
  });
  REQUIRE(cudaStreamBeginCapture(some_stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  std::vector<unsigned> extra;
  for (const int block : {32, 64, 32, 96, 128}) {
    kernel.plan(elements(1), pinned(block)).launch(some_stream(), nullptr, 0);
    extra.push_back(gpus.launches.back().dynamic_bytes - 768 * 128);
  }
  CHECK(extra == std::vector<unsigned>{1, 29, 1, 57, 3});  // 85 would start another 128 bytes
}

TEST_CASE("a describe whose captures keep changing is refused, and its earlier tables still work") {
  const fake_gpus gpus;
  const auto with_bytes = [](int bytes) {
    return fake_kernel(block_sizes<32>, values<1>.named("one"), [=](auto block, auto) {
      return candidate(scale<block, 99>, dynamic_bytes(bytes));
    });
  };
  for (int bytes = 0; bytes < 1024; ++bytes)
    REQUIRE(with_bytes(bytes).plans(elements(1)).size() == 1);
  expect_refusal([&] { with_bytes(5000).prepare(); }, cudaErrorInvalidValue,
                 {"over 1024 different tables", "dynamic_shared"});
  CHECK(state_of(with_bytes(5001)) == state_of(with_bytes(5002)));
  CHECK(with_bytes(7).plan(elements(1)).dynamic_shared_bytes() == 7);
  CHECK(fake_kernel(block_sizes<32, 64>, [](auto block) { return scale<block, 99>; })
            .plans(elements(1))
            .size() == 2);
}

TEST_CASE("plain arrays lose no candidate") {
  fake_gpus gpus;
  SUBCASE("where axes trade threads for items") {
    gpus.resources = [](const auto& c) {
      return kernel_resources{32, static_cast<std::size_t>(4 * c.tile.volume())};
    };
    const auto kernel = fake_kernel(
        block_sizes<32>, values<8, 16, 32>, values<1, 32>, [](auto x, auto y, auto items) {
          if constexpr (y * items > 256) {
            return skip;
          } else {
            return candidate(scale<x, y * 64 + items>, threads(x, y), per_thread(items));
          }
        });
    CHECK(kernel.plans(elements(9)).size() == 4);
  }
  SUBCASE("where larger blocks divide them") {
    gpus.resources = [](const auto& c) {
      return kernel_resources{32, static_cast<std::size_t>((32 << 15) / c.block_size)};
    };
    CHECK(usual_kernel().plans(elements(9)).size() == 7);
  }
  SUBCASE("however they vanish") {
    gpus.resources = [](const auto& candidate) { return static_tiles(candidate, 1); };
    CHECK(usual_kernel().plans(elements(9)).size() == 7);
  }
}
