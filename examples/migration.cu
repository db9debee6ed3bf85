// The same kernel launched three ways, and a test that all its candidates agree.
#include <blockfit/testing.hpp>
#include <iostream>

#include "add_one.cuh"
#include "support.hpp"

void by_switch(int block_size, float* data, std::int64_t n, cudaStream_t stream) {
  // [switch]
  const auto blocks = static_cast<unsigned>((n + block_size - 1) / block_size);
  switch (block_size) {
    case 128: add_one<128><<<blocks, 128, 0, stream>>>(data, n); break;
    case 256: add_one<256><<<blocks, 256, 0, stream>>>(data, n); break;
    default: throw std::invalid_argument{"no such block size"};
  }
  // [end]
}

void by_blockfit(float* data, std::int64_t n, cudaStream_t stream) {
  // [table]
  static const auto table = blockfit::make_kernel(blockfit::block_sizes<128, 256, 512>,
                                                  [](auto block) { return add_one<block>; });
  table.launch(blockfit::elements(n), stream, data, n);
  // [end]
}

// [plain]
__global__ void add_one_at_any_size(float* data, std::int64_t n) {
  for (auto i = blockfit::global_index(); i < n; i += blockfit::grid_threads()) data[i] += 1;
}

void without_a_template(float* data, std::int64_t n, cudaStream_t stream) {
  static const auto plain = blockfit::make_kernel(blockfit::block_sizes<64, 128, 256, 512, 1024>,
                                                  [](auto) { return add_one_at_any_size; });
  plain.launch(blockfit::grid_stride(n), stream, data, n);
}
// [end]

int main() {
  return example::run_on_gpu([] {
    constexpr std::size_t n = 100'003;
    const example::device_array<float> data{n};
    by_switch(256, data.data(), n, nullptr);
    by_blockfit(data.data(), n, nullptr);
    without_a_template(data.data(), n, nullptr);
    example::expect_near(data.read(), std::vector<float>(n, 3), 0);

    // [compare]
    const auto found =
        blockfit::compare_candidates(kernel, blockfit::elements(n), [&](const auto& plan) {
          data.fill_bytes(0);
          plan.launch(nullptr, data.data(), n);
          return data.read();
        });
    std::cout << found << '\n';
    // [end]
    if (!found.all_agree()) throw std::runtime_error{"the candidates disagree"};
  });
}
