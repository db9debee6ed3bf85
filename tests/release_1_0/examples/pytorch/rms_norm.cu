// RMS norm through blockfit. Nothing here needs PyTorch's headers.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <blockfit/blockfit.hpp>
#include <cub/block/block_reduce.cuh>

#include "rms_norm.cuh"

template <class T, int WIDTH>
struct alignas(sizeof(T) * WIDTH) pack {
  T values[WIDTH];
};

/// One block a row, read in packs. The first HELD packs of each thread stay in its registers
/// between the two passes; the rest are read again.
template <int BLOCK_SIZE, int HELD, class T, int WIDTH>
__global__ void __launch_bounds__(BLOCK_SIZE)
    rms_norm(const T* __restrict__ in, const T* __restrict__ weight, T* __restrict__ out,
             int length, float epsilon) {
  using packed = pack<T, WIDTH>;
  using reduce = cub::BlockReduce<float, BLOCK_SIZE>;

  __shared__ typename reduce::TempStorage scratch;
  __shared__ float scale;
  const auto* row = reinterpret_cast<const packed*>(in + blockfit::tile_start(length));
  auto* out_row = reinterpret_cast<packed*>(out + blockfit::tile_start(length));
  const int packs = length / WIDTH;
  const auto first = static_cast<int>(threadIdx.x);

  packed kept[HELD] = {};
  float squares = 0;
  const auto add_squares = [&](packed read) {
    for (const T value : read.values)
      squares += static_cast<float>(value) * static_cast<float>(value);
  };
#pragma unroll
  for (int k = 0; k < HELD; ++k) {
    if (first + k * BLOCK_SIZE < packs) kept[k] = row[first + k * BLOCK_SIZE];
  }
  for (int at = first + HELD * BLOCK_SIZE; at < packs; at += BLOCK_SIZE) add_squares(row[at]);
  for (const packed& read : kept) add_squares(read);

  const float total = reduce{scratch}.Sum(squares);
  if (first == 0) scale = rsqrtf(total / static_cast<float>(length) + epsilon);
  __syncthreads();

  const auto write = [&](int at, packed read) {
    const packed weights = reinterpret_cast<const packed*>(weight)[at];
    for (int k = 0; k < WIDTH; ++k) {
      read.values[k] = static_cast<T>(static_cast<float>(read.values[k]) * scale *
                                      static_cast<float>(weights.values[k]));
    }
    out_row[at] = read;
  };
  for (int at = first + HELD * BLOCK_SIZE; at < packs; at += BLOCK_SIZE) write(at, row[at]);
#pragma unroll
  for (int k = 0; k < HELD; ++k) {
    if (first + k * BLOCK_SIZE < packs) write(first + k * BLOCK_SIZE, kept[k]);
  }
}

// [types]
template <class T, int WIDTH>
static const auto kernel =
    blockfit::make_kernel(blockfit::block_sizes<32, 64, 128, 256, 512, 1024>,
                          blockfit::values<2, 4, 8>, [](auto block, auto held) {
                            if constexpr (held > 2 && block < 1024) {
                              return blockfit::skip;
                            } else {
                              return blockfit::candidate(rms_norm<block, held, T, WIDTH>,
                                                         blockfit::per_thread(held * WIDTH));
                            }
                          });
// [end]

/// Reading a row twice costs more than any block size saves.
static blockfit::work rows_in_registers(std::int64_t rows, std::int64_t length) {
  return blockfit::rows(rows, length)
      .where(
          [=](auto candidate) { return candidate.tile().x >= length || candidate.value(0) == 8; },
          "a larger tile holds more of the row");
}

template <class T>
void launch_rms_norm(const T* in, const T* weight, T* out, std::int64_t rows, std::int64_t length,
                     float epsilon, cudaStream_t stream) {
  constexpr int wide = 16 / sizeof(T);
  const auto address = [](const T* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  const bool aligned =
      length % wide == 0 && (address(in) | address(weight) | address(out)) % 16 == 0;
  (aligned ? kernel<T, wide> : kernel<T, 1>)
      .launch(rows_in_registers(rows, length), stream, in, weight, out, length, epsilon);
}

template void launch_rms_norm(const float*, const float*, float*, std::int64_t, std::int64_t, float,
                              cudaStream_t);
template void launch_rms_norm(const __half*, const __half*, __half*, std::int64_t, std::int64_t,
                              float, cudaStream_t);
template void launch_rms_norm(const __nv_bfloat16*, const __nv_bfloat16*, __nv_bfloat16*,
                              std::int64_t, std::int64_t, float, cudaStream_t);
