// The undocumented calls in the code that nvcc writes: they register kernels, and carry out
// `<<<>>>`.
#include <blockfit/detail/binary/cubin.hpp>
#include <blockfit/detail/binary/fatbin.hpp>

#include "state.hpp"

namespace {

struct fatbin_wrapper {
  int magic;
  int version;
  const char* fatbin;
};

struct registered_kernel {
  const fatbin_wrapper* file;
  const char* symbol;
};

std::map<const void*, registered_kernel>& registered() {
  static auto* const known = new std::map<const void*, registered_kernel>;
  return *known;
}

std::vector<blockfit::detail::compiled_kernel> kernels_in(const fatbin_wrapper& file,
                                                          int architecture) {
  using namespace blockfit::detail;
  constexpr std::size_t header_bytes = 16;
  const std::size_t bytes = header_bytes + byte_reader{{file.fatbin, header_bytes}}.u64(8);
  std::vector<fatbin> read;
  std::vector<compiled_kernel> kernels;
  std::string why;
  if (read_fatbins(std::string_view{file.fatbin, bytes}, read, why) != cudaSuccess) return {};
  if (const fatbin_image* image = image_for(read.at(0), architecture))
    read_cubin(image->bytes, kernels, why);
  return kernels;
}

thread_local cudaLaunchConfig_t pushed;

}  // namespace

stand_in::function_traits stand_in::registered_traits(const void* function) {
  static auto* const files =
      new std::map<const fatbin_wrapper*, std::vector<blockfit::detail::compiled_kernel>>;
  const auto kernel = registered().find(function);
  if (kernel == registered().end()) return {};
  const auto [file, is_new] = files->try_emplace(kernel->second.file);
  if (is_new) file->second = kernels_in(*file->first, host().devices[0].architecture);
  for (const auto& code : file->second) {
    if (code.symbol == kernel->second.symbol)
      return {resources_of(code), code.symbol, code.most_cluster_blocks, code.has_block_size};
  }
  return {};
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): nvcc's names
extern "C" {

void** __cudaRegisterFatBinary(void* binary) { return static_cast<void**>(binary); }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
char __cudaInitModule(void**) { return 1; }
void __cudaRegisterVar(void**, char*, char*, const char*, int, std::size_t, int, int) {}

void __cudaRegisterFunction(void** file, const char* function, char*, const char* symbol, int,
                            uint3*, uint3*, dim3*, dim3*, int*) {
  registered()[function] = {reinterpret_cast<const fatbin_wrapper*>(file), symbol};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 threads, std::size_t bytes,
                                     CUstream_st* stream) {
  pushed = {grid, threads, bytes, stream, nullptr, 0};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* threads, std::size_t* bytes,
                                       void* stream) {
  *grid = pushed.gridDim;
  *threads = pushed.blockDim;
  *bytes = pushed.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(stream) = pushed.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(function));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 threads, void** arguments,
                               std::size_t bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, threads, arguments, bytes, stream);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
