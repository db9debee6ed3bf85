// Each kernel's table, and its launch. As it stands this compiles only the candidates that
// baked.hpp names; -DBLOCKFIT_IGNORE_BAKED brings the whole tables back.
#include <blockfit/blockfit.hpp>
#include <blockfit/tuned_graph.hpp>
#include <memory>

#include "baked.hpp"
#include "kernels/attention.cuh"
#include "kernels/cached_attention.cuh"
#include "kernels/elementwise.cuh"
#include "kernels/matmul.cuh"
#include "kernels/rms_norm.cuh"
#include "launches.hpp"

using blockfit::block_sizes;
using blockfit::candidate;
using blockfit::make_kernel;
using blockfit::per_block;
using blockfit::per_thread;
using blockfit::values;

void launch_rms_norm(cudaStream_t stream, const float* in, const float* weights, float* out,
                     unsigned tokens) {
  static const auto kernel =
      make_kernel(block_sizes<64, 128, 256, 512, 1024>, values<1, 2, 4, 8>.named("rows"),
                  values<1, 2, 4>.named("width"), blockfit_baked::rms_norm,
                  [](auto block, auto rows, auto width) {
                    if constexpr (block / rows < 32) {
                      return blockfit::skip;
                    } else {
                      return candidate(rms_norm<block, rows, width>, per_thread(width),
                                       blockfit::rows_per_block(rows));
                    }
                  });
  kernel.launch(blockfit::rows(tokens, model_width), stream, in, weights, out, tokens, model_width);
}

void launch_matmul(cudaStream_t stream, const product& m) {
  static const auto kernel = make_kernel(
      block_sizes<64, 128, 256>, values<8, 16, 32>.named("across"), values<2, 4, 8>.named("rows"),
      values<4, 8>.named("columns"), values<8, 16, 32>.named("k_tile"), blockfit_baked::matmul,
      [](auto block, auto across, auto rows, auto columns, auto k_tile) {
        constexpr int height = block / across * rows;
        constexpr int width = across * columns;
        if constexpr (height < 16 || height > 128) {
          return blockfit::skip;
        } else {
          return candidate(matmul<block, across, rows, columns, k_tile>, per_block(width, height));
        }
      });
  const blockfit::work tiles{[=](auto choice) {
    return dim3{blocks_for(m.width, choice.tile().x), blocks_for(m.height, choice.tile().y)};
  }};
  // Unlike elements(), this lets products that differ only in depth be tuned apart.
  kernel.launch(tiles.size(m.width, m.height, m.depth), stream, m);
}

void launch_attention(cudaStream_t stream, const float* qkv, float* out, unsigned tokens) {
  static const auto kernel =
      make_kernel(block_sizes<64, 128, 256>, values<2, 4, 8, 16>.named("lanes"),
                  values<1, 2>.named("queries"), values<32, 64>.named("keys"),
                  blockfit_baked::attention, [](auto block, auto lanes, auto queries, auto keys) {
                    return candidate(attention<block, lanes, queries, keys>,
                                     per_block(block / lanes * queries));
                  });
  kernel.launch(blockfit::elements(tokens, head_count), stream, qkv, out, tokens);
}

void launch_cached_attention(cudaStream_t stream, const float* qkv, sequence_cache* caches,
                             const unsigned* position, float* out) {
  static const auto kernel =
      make_kernel(block_sizes<64, 128, 256, 512, 1024>, values<4, 8, 16>.named("lanes"),
                  blockfit_baked::cached_attention, [](auto block, auto lanes) {
                    if constexpr (block / lanes > 128) {
                      return blockfit::skip;
                    } else {
                      return candidate(cached_attention<block, lanes>, per_block(1));
                    }
                  });
  kernel.launch(blockfit::elements(head_count, batch_size), stream, qkv, caches, position, out);
}

constexpr auto elementwise_blocks = block_sizes<128, 256, 512, 1024>;
constexpr auto elementwise_packs = values<1, 2, 4>.named("packs");

void launch_rotary(cudaStream_t stream, float* qkv, const float* turns, unsigned tokens) {
  static const auto kernel =
      make_kernel(elementwise_blocks, values<2, 4>.named("width"), elementwise_packs,
                  blockfit_baked::rotary, [](auto block, auto width, auto packs) {
                    return candidate(rotary<block, width, packs>, per_thread(width * packs));
                  });
  const unsigned count = tokens * 2 * model_width;
  kernel.launch(blockfit::elements(count), stream, qkv, turns, count);
}

void launch_swiglu(cudaStream_t stream, const float* in, float* out, unsigned tokens) {
  static const auto kernel =
      make_kernel(elementwise_blocks, values<1, 2, 4>.named("width"), elementwise_packs,
                  blockfit_baked::swiglu, [](auto block, auto width, auto packs) {
                    return candidate(swiglu<block, width, packs>, per_thread(width * packs));
                  });
  const unsigned count = tokens * hidden_width;
  kernel.launch(blockfit::elements(count), stream, in, out, count);
}

void launch_residual(cudaStream_t stream, float* state, const float* update, unsigned tokens) {
  static const auto kernel =
      make_kernel(elementwise_blocks, values<1, 2, 4>.named("width"), elementwise_packs,
                  blockfit_baked::residual, [](auto block, auto width, auto packs) {
                    return candidate(residual<block, width, packs>, per_thread(width * packs));
                  });
  const unsigned count = tokens * model_width;
  kernel.launch(blockfit::elements(count), stream, state, update, count);
}

// Under BLOCKFIT_TUNE the replays try candidates. Otherwise this is a plain graph.
step_graph capture(cudaStream_t stream, const std::function<void()>& step) {
  const auto graph = std::make_shared<blockfit::tuned_graph>(stream, step);
  return {[=] { graph->launch(stream); }, [=] { return graph->is_settled(); }};
}
