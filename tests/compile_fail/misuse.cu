// Each case must fail to compile, and its first error must hold the words after it.
#include <blockfit/blockfit.hpp>
#ifdef TUNER_ARGUMENTS
#include <blockfit/tune.hpp>
#endif

using namespace blockfit;

template <int BLOCK_SIZE, class T = float>
__global__ void fill(T* out, int n) {
  out[BLOCK_SIZE] = static_cast<T>(n);
}

__global__ void with_default(int = 1) {}

void misuse() {
  [[maybe_unused]] const auto usual = [](auto block) { return fill<block>; };
#if defined(NO_SIZES)  // block_sizes<> needs at least one size
  make_kernel(block_sizes<>, usual);
#elif defined(NO_VALUES)           // values<> needs at least one value
  make_kernel(block_sizes<32>, values<>, usual);
#elif defined(DUPLICATE)           // lists the same value twice
  make_kernel(block_sizes<32, 64, 32>, usual);
#elif defined(ZERO_THREADS)        // must be from 1 to 1024 threads
  make_kernel(block_sizes<0, 64>, usual);
#elif defined(TOO_MANY_THREADS)    // must be from 1 to 1024 threads
  make_kernel(block_sizes<64, 2048>, usual);
#elif defined(MIXED_VALUE_TYPES)   // values of one integer or enum type
  make_kernel(block_sizes<64>, values<1, 2U>, usual);
#elif defined(TOO_MANY_POINTS)     // more than 4096 points
  constexpr auto nine = values<1, 2, 3, 4, 5, 6, 7, 8, 9>;
  make_kernel(block_sizes<64>, nine, nine, nine, nine,
              [](auto block, auto...) { return fill<block>; });
#elif defined(VALUES_FIRST)        // takes block_sizes<...>, then any values<...>, then describe
  make_kernel(values<1>, block_sizes<64>, usual);
#elif defined(NO_DESCRIBE)         // takes block_sizes<...>, then any values<...>, then describe
  make_kernel(block_sizes<64>);
#elif defined(TOO_FEW_PARAMETERS)  // one auto parameter for each axis
  make_kernel(block_sizes<64>, values<1>, usual);
#elif defined(ALL_SKIPPED)         // skips every point
  make_kernel(block_sizes<32, 64>, [](auto) { return skip; });
#elif defined(NOT_A_KERNEL)        // must return a kernel instantiation
  make_kernel(block_sizes<32>, [](auto) { return 5; });
#elif defined(RETURNS_NOTHING)     // must return a kernel instantiation
  make_kernel(block_sizes<32>, [](auto) {});
#elif defined(MIXED_SIGNATURES)    // must have the same signature
  make_kernel(block_sizes<32, 64>,
              [](auto block) { return fill<block, std::conditional_t<block == 32, int, float> >; });
#elif defined(NOT_AN_OPTION)       // as options
  make_kernel(block_sizes<32>, [](auto block) { return candidate(fill<block>, 4); });
#elif defined(TWO_STORAGES)        // a kernel has one storage<T>
  make_kernel(block_sizes<32>,
              [](auto block) { return candidate(fill<block>, storage<int>, storage<char>); });
#elif defined(TOO_FEW_ARGUMENTS)   // wrong number of arguments
  make_kernel(block_sizes<32>, usual).launch(elements(1), nullptr, nullptr);
#elif defined(DEFAULT_ARGUMENT)    // even those with a default argument
  make_kernel(block_sizes<32>, [](auto) { return with_default; }).launch(elements(1), nullptr);
#elif defined(TOO_MANY_ARGUMENTS)  // wrong number of arguments
  make_kernel(block_sizes<32>, usual).plan(elements(1)).launch(nullptr, nullptr, 1, 2);
#elif defined(TUNER_ARGUMENTS)     // wrong number of arguments
  tuner{make_kernel(block_sizes<32>, usual)}.launch(elements(1), nullptr);
#endif
}

#if defined(OVER_ALIGNED)  // dynamic_shared<U>() is aligned to 16 bytes
struct alignas(32) wide {};
__global__ void over_aligned() { dynamic_shared<wide>(); }
#endif

#if defined(IN_DEVICE_CODE)  // only_in_host_code_not_in_device_code
__host__ __device__ void either_side(const kernel_handle<int>& kernel) {
  kernel.launch(elements(9), nullptr, 1);
}
__global__ void parent(kernel_handle<int> kernel) { either_side(kernel); }
#endif
