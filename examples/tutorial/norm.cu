// The program of docs/tutorial.md, at each of its steps. -DBAKED selects steps 3 and 4.
// usage: norm [check]
#include <blockfit/testing.hpp>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <string_view>

#include "../support.hpp"
#include "../transformer/kernels/rms_norm.cuh"

struct batch {
  unsigned count;
  unsigned length;
  example::device_array<float> in{example::random_floats(count * length)};
  example::device_array<float> weights{example::random_floats(length, 2)};
  example::device_array<float> out{count * length};
};

// [before]
void normalise_by_hand(const batch& b, cudaStream_t stream) {
  rms_norm<256, 1, 4>
      <<<b.count, 256, 0, stream>>>(b.in.data(), b.weights.data(), b.out.data(), b.count, b.length);
}
// [end]

// [axes]
constexpr auto sizes = blockfit::block_sizes<64, 128, 256, 512, 1024>;
constexpr auto row_counts = blockfit::values<1, 2, 4, 8>.named("rows");
constexpr auto widths = blockfit::values<1, 2, 4>.named("width");
constexpr auto warp_per_row =
    blockfit::such_that([](int block, int rows, int /*width*/) { return block / rows >= 32; });

constexpr auto describe = [](auto block, auto rows, auto width) {
  return blockfit::candidate(rms_norm<block, rows, width>, blockfit::per_thread(width),
                             blockfit::rows_per_block(rows));
};
// [end]

#ifndef BAKED
// [table]
static const auto kernel = blockfit::make_kernel(sizes, row_counts, widths, warp_per_row, describe);
// [end]
#else
// [baked]
#include <blockfit/autotune.hpp>

#include "norm_baked.hpp"

static const auto kernel = blockfit::make_kernel(sizes, row_counts, widths, warp_per_row,
                                                 blockfit_baked::rms_norm, describe);
// [end]
#endif

// [launch]
void normalise(const batch& b, cudaStream_t stream) {
  kernel.launch(blockfit::rows(b.count, b.length), stream, b.in.data(), b.weights.data(),
                b.out.data(), b.count, b.length);
}
// [end]

std::vector<double> reference(const batch& b) {
  const std::vector<float> in = b.in.read();
  const std::vector<float> weights = b.weights.read();
  std::vector<double> out(in.size());
  for (std::size_t row = 0; row < in.size(); row += b.length) {
    double squares = 0;
    for (std::size_t i = row; i < row + b.length; ++i) squares += double{in[i]} * in[i];
    const double scale = 1 / std::sqrt(squares / b.length + 1e-6);
    for (std::size_t i = 0; i < b.length; ++i) out[row + i] = in[row + i] * scale * weights[i];
  }
  return out;
}

bool are_close(const std::vector<float>& a, const std::vector<float>& b) {
  return std::equal(a.begin(), a.end(), b.begin(),
                    [](float x, float y) { return std::abs(x - y) < 1e-5F; });
}

void check_candidates() {
  // [compare]
  const batch b{203, 4100};  // a multiple of no tile
  const auto output_of = [&](const auto& plan) {
    b.out.fill_bytes(0xFF);  // NaNs, which show what is left unwritten
    plan.launch(nullptr, b.in.data(), b.weights.data(), b.out.data(), b.count, b.length);
    return b.out.read();
  };
  const auto found =
      blockfit::compare_candidates(kernel, blockfit::rows(b.count, b.length), output_of, are_close);
  std::cout << found << '\n';
  if (!found.all_agree()) throw std::runtime_error{"a candidate is wrong"};
  example::expect_near(b.out.read(), reference(b), 1e-5);
  // [end]
}

double microseconds_each(void (*launch)(const batch&, cudaStream_t), const batch& b) {
  constexpr int launches = 2000;
  launch(b, nullptr);
  example::check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i) launch(b, nullptr);
  example::check(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count() / launches;
}

void time_launches() {
  for (const batch& b : {batch{131'072, 128}, batch{16'384, 768}, batch{2048, 8192}}) {
    const double by_hand = microseconds_each(normalise_by_hand, b);
    // [checked]
    b.out.fill_bytes(0xFF);
    const double by_table = microseconds_each(normalise, b);
    example::expect_near(b.out.read(), reference(b), 1e-5);  // a mismatch ends in exit status 1
    // [end]
    std::printf("%6u rows of %4u: %5.1f us by hand, %5.1f us with blockfit\n", b.count, b.length,
                by_hand, by_table);
  }
}

int main(int argc, char** argv) {
  if (argc == 1) return example::run_on_gpu(time_launches);
  if (argc == 2 && argv[1] == std::string_view{"check"})
    return example::run_on_gpu(check_candidates);
  std::fputs("usage: norm [check]\n", stderr);
  return 2;
}
