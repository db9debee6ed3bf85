// One launcher as a nest of macros, and as a family. They give the same bits.

#include <cuda_fp16.h>

#include <blockfit/family.hpp>
#include <blockfit/testing.hpp>
#include <blockfit/tune.hpp>
#include <iostream>

#include "support.hpp"

/// Multiplies each of a row's heads by the same scales, which a block keeps in shared memory.
template <class T, bool CLAMPS, int MOST_HEAD, int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    scale_heads(void* data, const float* scales, int head, int length) {
  __shared__ float kept[MOST_HEAD];
  for (auto k = static_cast<int>(threadIdx.x); k < head; k += BLOCK_SIZE) kept[k] = scales[k];
  __syncthreads();
  T* row = static_cast<T*>(data) + blockfit::tile_start(length);
  for (auto k = static_cast<int>(threadIdx.x); k < length; k += BLOCK_SIZE) {
    const float scaled = static_cast<float>(row[k]) * kept[k % head];
    row[k] = static_cast<T>(CLAMPS ? fminf(scaled, 0.25F) : scaled);
  }
}

struct heads {
  int type;  ///< 0 for float, 1 for half
  bool clamps;
  void* data;
  const float* scales;
  unsigned rows;
  int head;
  int length;
};

// [before]
#define LAUNCH(T, CLAMPS, HEAD, BLOCK) \
  scale_heads<T, CLAMPS, HEAD, BLOCK>  \
      <<<h.rows, BLOCK, 0, stream>>>(h.data, h.scales, h.head, h.length)
#define BY_LENGTH(T, CLAMPS, HEAD) \
  if (h.length < 1024) {           \
    LAUNCH(T, CLAMPS, HEAD, 128);  \
  } else {                         \
    LAUNCH(T, CLAMPS, HEAD, 512);  \
  }
#define BY_HEAD(T, CLAMPS)                                \
  if (h.head <= 64) {                                     \
    BY_LENGTH(T, CLAMPS, 64)                              \
  } else if (h.head <= 256) {                             \
    BY_LENGTH(T, CLAMPS, 256)                             \
  } else {                                                \
    throw std::invalid_argument{"the head is too large"}; \
  }
#define BY_CLAMPING(T) \
  if (h.clamps) {      \
    BY_HEAD(T, true)   \
  } else {             \
    BY_HEAD(T, false)  \
  }

void by_macros(const heads& h, cudaStream_t stream) {
  if (h.rows == 0) return;
  switch (h.type) {
    case 0: BY_CLAMPING(float) break;
    case 1: BY_CLAMPING(__half) break;
    default: throw std::invalid_argument{"no such type"};
  }
  example::check(cudaGetLastError());
}
// [end]

// [after]
static const auto scalers = blockfit::make_family(
    blockfit::types<float, __half>, blockfit::cases<false, true>, blockfit::up_to<64, 256>,
    blockfit::block_sizes<128, 512>, [](auto type, auto clamps, auto head, auto block) {
      return scale_heads<typename decltype(type)::type, clamps, head, block>;
    });

void by_family(const heads& h, cudaStream_t stream) {
  const auto work = blockfit::rows(h.rows, h.length).prefer(h.length < 1024 ? 128 : 512);
  scalers.visit(h.type, h.clamps, h.head, [&](auto, auto, auto, const auto& kernel) {
    kernel.launch(work, stream, h.data, h.scales, h.head, h.length);
  });
}
// [end]

int main() {
  return example::run_on_gpu([] {
    constexpr unsigned rows = 70;
    constexpr std::size_t most_values = std::size_t{rows} * 2000;
    const example::device_array<float> scales{example::random_floats(256)};
    // Bytes of 0x3C are a small positive number in both types.
    const example::device_array<unsigned> data{most_values};
    const auto output_of = [&](auto launch) {
      data.fill_bytes(0x3C);
      launch();
      return data.read();
    };
    for (int each = 0; each < 16; ++each) {
      const heads h{each % 2,
                    (each & 2) != 0,
                    data.data(),
                    scales.data(),
                    rows,
                    (each & 4) != 0 ? 40 : 200,
                    (each & 8) != 0 ? 600 : 2000};
      example::expect_near(output_of([&] { by_family(h, nullptr); }),
                           output_of([&] { by_macros(h, nullptr); }), 0);
    }

    const auto work = blockfit::rows(rows, 2000);
    // [compare]
    const auto found =
        blockfit::compare_candidates(scalers, work, [&](auto, auto, auto head, const auto& plan) {
          return output_of([&] { plan.launch(nullptr, data.data(), scales.data(), head, 2000); });
        });
    // [end]
    std::cout << found << '\n';
    if (!found.all_agree()) throw std::runtime_error{"the candidates disagree"};

    // [tuner]
    const blockfit::tuner tuner{scalers};
    tuner.select(blockfit::type<float>, true, 40)
        .launch(work, nullptr, data.data(), scales.data(), 40, 2000);
    // [end]
    example::check(cudaDeviceSynchronize());
  });
}
