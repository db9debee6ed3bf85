// Counts the bytes of a file: file_histogram FILE
#include <blockfit/blockfit.hpp>
#include <cerrno>
#include <cstring>
#include <string>

#include "support.hpp"

using count_t = unsigned long long;
constexpr unsigned bin_count = 256;

template <int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE)
    count_bytes(const unsigned char* bytes, count_t* bins, std::int64_t n) {
  __shared__ unsigned counts[bin_count];
  for (unsigned bin = threadIdx.x; bin < bin_count; bin += BLOCK_SIZE) counts[bin] = 0;
  __syncthreads();
  for (auto i = blockfit::global_index(); i < n; i += blockfit::grid_threads())
    atomicAdd(&counts[bytes[i]], 1);
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bin_count; bin += BLOCK_SIZE)
    atomicAdd(&bins[bin], count_t{counts[bin]});
}

static const auto kernel = blockfit::make_kernel(blockfit::block_sizes<128, 256, 512, 1024>,
                                                 [](auto block) { return count_bytes<block>; });

/// In pieces, so that a file or a pipe of any length fits the GPU.
void print_histogram(std::FILE* file, const std::string& path) {
  std::vector<unsigned char> piece(std::size_t{64} << 20);
  const example::device_array<unsigned char> bytes{piece.size()};
  const example::device_array<count_t> bins{bin_count};
  std::vector<count_t> expected(bin_count);
  count_t total = 0;
  for (std::size_t n = piece.size(); n == piece.size(); total += n) {
    n = std::fread(piece.data(), 1, piece.size(), file);
    if (std::ferror(file) != 0)
      throw std::runtime_error{"cannot read " + path + ": " + std::strerror(errno)};
    example::check(cudaMemcpy(bytes.data(), piece.data(), n, cudaMemcpyHostToDevice));
    kernel.launch(blockfit::grid_stride(n), nullptr, bytes.data(), bins.data(), n);
    for (std::size_t i = 0; i < n; ++i) ++expected[piece[i]];
  }
  const std::vector<count_t> counts = bins.read();
  example::expect_near(counts, expected, 0);
  for (unsigned byte = 0; byte < bin_count; ++byte) {
    if (counts[byte] != 0) std::printf("0x%02X %llu\n", byte, counts[byte]);
  }
  std::printf("%llu bytes; the counts equal the CPU's.\n", total);
}

int main(int count, char** words) {
  if (count != 2) {
    std::fputs("usage: file_histogram FILE\n", stderr);
    return 2;
  }
  std::FILE* file = std::fopen(words[1], "rb");
  if (file == nullptr) {
    std::fprintf(stderr, "cannot open %s: %s\n", words[1], std::strerror(errno));
    return 2;
  }
  const int status = example::run_on_gpu([&] { print_histogram(file, words[1]); });
  std::fclose(file);
  return status;
}
