#pragma once

#include <blockfit/blockfit.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "gpu.hpp"
#include "item_cost.hpp"

namespace bench {

using index_t = std::int64_t;

__host__ __device__ inline std::uint32_t hash(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return static_cast<std::uint32_t>(x >> 32);
}

/// From 0 up to 1.
__host__ __device__ inline float unit_hash(std::uint64_t x) {
  return static_cast<float>(hash(x) >> 8) * 0x1p-24F;
}

template <class Body>
__global__ void each_index(index_t count, Body body) {
  for (index_t i = blockfit::global_index(); i < count; i += blockfit::grid_threads()) body(i);
}

/// Set-up and references run through this plain launch, never through blockfit.
template <class Body>
void for_each(index_t count, Body body) {
  each_index<<<2048, 256>>>(count, body);
  check(cudaGetLastError());
}

/// One kernel at one size: its buffers, its arguments, and the answer it must give.
class problem {
 public:
  template <class T, class Value>
  T* input(index_t count, Value value_at) {
    T* data = static_cast<T*>(allocate(count, sizeof(T)));
    for_each(count, [=] __device__(index_t i) { data[i] = value_at(i); });
    return data;
  }

  /// Uniform from 0 up to 1.
  const float* random_floats(index_t count);
  /// Uniform from `-bound` up to `bound`.
  const float* signed_floats(index_t count, float bound = 1);
  /// Uniform from 0 up to `bound`; over all 32 bits when that is 0.
  const unsigned* random_integers(index_t count, unsigned bound = 0);

  /// The kernel's result, for float or unsigned. Poisoned before each check.
  template <class T>
  T* output(index_t count) {
    return static_cast<T*>(add_output(count, std::is_same_v<T, float>, poison_byte));
  }
  /// The same, but zeroed.
  template <class T>
  T* accumulator(index_t count) {
    return static_cast<T*>(add_output(count, std::is_same_v<T, float>, 0));
  }

  /// Output `i` must be `value_at(i)`.
  template <class Value>
  void expect(Value value_at) {
    double* expected = expected_;
    for_each(output_count_, [=] __device__(index_t i) { expected[i] = value_at(i); });
  }

  /// `contribute(i, expected)` adds item `i` to the expected output, which starts as zeros.
  template <class Contribute>
  void expect_from(index_t items, Contribute contribute) {
    double* expected = expected_;
    for_each(items, [=] __device__(index_t i) { contribute(i, expected); });
  }

  /// For output that depends on the tile: `fill(tile_index, first, last, expected)` gives each
  /// tile's part. With `one_per_tile`, only that many outputs are compared.
  template <class Fill>
  void expect_tiles(index_t items, bool one_per_tile, Fill fill) {
    double* expected = expected_;
    const index_t all = output_count_;
    per_tile_ = [=](index_t tile) {
      const index_t tiles = (items + tile - 1) / tile;
      fill_tiles(tiles, tile, items, expected, fill);
      return one_per_tile ? tiles : all;
    };
  }

  template <class... Parameters, class... Given>
  void launches(const blockfit::kernel_handle<Parameters...>& typed, const blockfit::work& over,
                Given... given) {
    kernel = blockfit::detail::access::make<blockfit::kernel_handle<>>(
        blockfit::detail::access::data(typed));
    work = over;
    auto held = std::make_shared<std::tuple<Parameters...>>(static_cast<Parameters>(given)...);
    std::apply([&](auto&... each) { addresses_ = {static_cast<void*>(&each)...}; }, *held);
    owned_.push_back(held);
  }

  blockfit::detail::argument_list arguments() { return {addresses_.data(), nullptr}; }
  void launch(const blockfit::launch_plan<>& plan, cudaStream_t stream);

  /// Runs the plan on fresh output, and counts the values that miss the reference or lie past it.
  index_t count_wrong(const blockfit::launch_plan<>& plan);

  template <class Fill>
  static void fill_tiles(index_t tiles, index_t tile, index_t items, double* expected, Fill fill) {
    for_each(tiles, [=] __device__(index_t t) {
      fill(t, t * tile, min((t + 1) * tile, items), expected);
    });
  }

  /// The signature is erased, so that one harness serves every kernel.
  blockfit::kernel_handle<> kernel;
  blockfit::work work = blockfit::elements(0);
  double tolerance = 1e-4;  ///< for floats; relative above 1, absolute below
  item_cost per_item;

 private:
  static constexpr int poison_byte = 0xFF;
  static constexpr index_t guard_count = 4096;  ///< values after the output, which must not change

  void* allocate(index_t count, std::size_t item_bytes);
  void* add_output(index_t count, bool is_float, int fill_byte);

  std::vector<std::shared_ptr<void>> owned_;
  std::vector<void*> addresses_;
  void* output_ = nullptr;
  index_t output_count_ = 0;
  bool output_is_float_ = false;
  int output_fill_ = 0;
  double* expected_ = nullptr;
  unsigned long long* wrong_count_ = nullptr;
  std::function<index_t(index_t)> per_tile_;
  std::uint64_t seed_ = 0;
};

}  // namespace bench
