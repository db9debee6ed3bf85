// RMS norm through blockfit. Nothing here needs PyTorch's headers.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <blockfit/autotune.hpp>
#include <blockfit/family.hpp>
#include <blockfit/warm_up.hpp>
#include <cub/block/block_reduce.cuh>

#include "rms_norm.cuh"

template <class T, int WIDTH>
struct alignas(sizeof(T) * WIDTH) pack {
  T values[WIDTH];
};

/// The sum over the LANES threads that share a row, for each of them.
template <int BLOCK_SIZE, int LANES>
__device__ float row_sum(float part) {
  if constexpr (LANES <= 32) {
    for (int distance = LANES / 2; distance > 0; distance /= 2)
      part += __shfl_xor_sync(~0U, part, distance);
    return part;
  } else {
    static_assert(LANES == BLOCK_SIZE);
    using reduce = cub::BlockReduce<float, BLOCK_SIZE>;
    __shared__ typename reduce::TempStorage scratch;
    __shared__ float total;
    part = reduce{scratch}.Sum(part);
    if (threadIdx.x == 0) total = part;
    __syncthreads();
    return total;
  }
}

/// A block takes ROWS rows, read in packs. The first HELD packs of each thread stay in its
/// registers between the two passes; the rest are read again.
template <class T, int WIDTH, int BLOCK_SIZE, int ROWS, int HELD>
__global__ void __launch_bounds__(BLOCK_SIZE)
    rms_norm(const T* __restrict__ in, const T* __restrict__ weight, T* __restrict__ out,
             std::int64_t rows, int length, float epsilon) {
  using packed = pack<T, WIDTH>;
  constexpr int lanes = BLOCK_SIZE / ROWS;
  const std::int64_t index = blockfit::tile_start(ROWS) + (ROWS == 1 ? 0 : threadIdx.x / lanes);
  const auto* row = reinterpret_cast<const packed*>(in + index * length);
  auto* out_row = reinterpret_cast<packed*>(out + index * length);
  const int packs = ROWS == 1 || index < rows ? length / WIDTH : 0;
  const auto first = static_cast<int>(ROWS == 1 ? threadIdx.x : threadIdx.x % lanes);

  packed kept[HELD] = {};
  float squares = 0;
  const auto add_squares = [&](packed read) {
    for (const T value : read.values)
      squares += static_cast<float>(value) * static_cast<float>(value);
  };
#pragma unroll
  for (int k = 0; k < HELD; ++k) {
    if (first + k * lanes < packs) kept[k] = row[first + k * lanes];
  }
  for (int at = first + HELD * lanes; at < packs; at += lanes) add_squares(row[at]);
  for (const packed& read : kept) add_squares(read);

  const float scale =
      rsqrtf(row_sum<BLOCK_SIZE, lanes>(squares) / static_cast<float>(length) + epsilon);

  const auto write = [&](int at, packed read) {
    const packed weights = reinterpret_cast<const packed*>(weight)[at];
    for (int k = 0; k < WIDTH; ++k) {
      read.values[k] = static_cast<T>(static_cast<float>(read.values[k]) * scale *
                                      static_cast<float>(weights.values[k]));
    }
    out_row[at] = read;
  };
  for (int at = first + HELD * lanes; at < packs; at += lanes) write(at, row[at]);
#pragma unroll
  for (int k = 0; k < HELD; ++k) {
    if (first + k * lanes < packs) write(first + k * lanes, kept[k]);
  }
}

// [family]
static const auto norms = blockfit::make_family(
    blockfit::types<float, __half, __nv_bfloat16>, blockfit::cases<false, true>,
    blockfit::block_sizes<32, 64, 128, 256, 512, 1024>,
    blockfit::values<1, 8, 16, 32, 64>.named("rows"), blockfit::values<2, 4, 8>.named("held"),
    [](auto type, auto aligned, auto block, auto rows, auto held) {
      using element = typename decltype(type)::type;
      constexpr int width = aligned ? 16 / sizeof(element) : 1;
      if constexpr ((rows > 1 && block != 256) || (held > 2 && block != 1024)) {
        return blockfit::skip;
      } else {
        return blockfit::candidate(rms_norm<element, width, block, rows, held>,
                                   blockfit::rows_per_block(rows),
                                   blockfit::per_thread(held * width));
      }
    });
// [end]

void launch_rms_norm(const rms_norm_call& call, cudaStream_t stream) {
  const auto address = [](const void* pointer) { return reinterpret_cast<std::intptr_t>(pointer); };
  const bool aligned = (address(call.in) | address(call.weight) | address(call.out) |
                        call.length * call.element_bytes) %
                           16 ==
                       0;
  const auto work =
      blockfit::rows(call.rows, call.length)
          .where([&](auto each) { return each.tile().x >= call.length || each.value("held") == 8; },
                 "reading a row twice costs more than any block size saves");
  // [visit]
  norms.visit(call.type, aligned, [&](auto type, auto, const auto& kernel) {
    using element = typename decltype(type)::type;
    kernel.launch(work, stream, static_cast<const element*>(call.in),
                  static_cast<const element*>(call.weight), static_cast<element*>(call.out),
                  call.rows, call.length, call.epsilon);
  });
  // [end]
}

bool warm_up_norms(cudaStream_t stream, const std::function<void()>& step) {
  return blockfit::warm_up(stream, step);
}
