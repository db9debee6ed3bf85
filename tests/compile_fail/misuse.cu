// Each case must fail to compile, and its first error must hold the words after it.
#include <blockfit/baked.hpp>
#include <blockfit/blockfit.hpp>
#include <blockfit/family.hpp>
#ifdef TUNER_ARGUMENTS
#include <blockfit/tune.hpp>
#endif
#ifdef POINTER_OUTPUT
#include <blockfit/testing.hpp>
#endif

using namespace blockfit;

template <int BLOCK_SIZE, class T = float>
__global__ void fill(T* out, int n) {
  out[BLOCK_SIZE] = static_cast<T>(n);
}

__global__ void with_default(int = 1) {}

void misuse() {
  [[maybe_unused]] const auto usual = [](auto block) { return fill<block>; };
  [[maybe_unused]] constexpr auto eight = values<1, 2, 3, 4, 5, 6, 7, 8>;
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
  make_kernel(block_sizes<64>, eight, eight, eight, eight, eight, usual);
#elif defined(TOO_LARGE_A_SPACE)   // more than 2^30 points
  make_kernel(block_sizes<32, 64>, eight, eight, eight, eight, eight, eight, eight, eight, eight,
              eight, usual);
#elif defined(VALUES_FIRST)        // takes block_sizes<...>, then any values<...>, then describe
  make_kernel(values<1>, block_sizes<64>, usual).launch(elements(1), nullptr, nullptr, 1);
#elif defined(NO_DESCRIBE)         // takes block_sizes<...>, then any values<...>, then describe
  make_kernel(block_sizes<64>);
#elif defined(TOO_FEW_PARAMETERS)  // one auto parameter for each axis
  make_kernel(block_sizes<64>, values<1>, usual);
#elif defined(TOO_MANY_ALLOWED)    // let blockfit-tune write its header
  make_kernel(block_sizes<32>, eight, eight, eight, eight, eight,
              such_that([](auto...) { return true; }), usual);
#elif defined(TOO_MANY_MEMBERS_POINTS)  // let blockfit-tune write its header
  make_family(cases<1, 2>, block_sizes<32>, eight, eight, eight, eight, eight, usual);
#elif defined(NONE_ALLOWED)             // such_that allows none
  static const auto none =
      make_kernel(block_sizes<32>, such_that([](int) { return false; }), usual);
  none.named(std::string{"a"}).plan(elements(1)).launch(nullptr, nullptr, 1);
#elif defined(CONSTRAINT_ARITY)         // must take one value for each switch and each axis
  make_kernel(block_sizes<32>, such_that([](int, int) { return true; }), usual);
#elif defined(CONSTRAINT_CAPTURES)      // takes a lambda that captures nothing
  make_kernel(block_sizes<32>, such_that([most = 64](int block) { return block < most; }), usual);
#elif defined(CONSTRAINT_AT_RUN_TIME)   // must be able to run at compile time
  make_kernel(block_sizes<32, 64>,
              such_that([](int block) { return block == 32 || block < std::rand(); }), usual);
#elif defined(CONSTRAINT_FIRST)         // such_that and then a baked table go just before describe
  make_kernel(block_sizes<32>, such_that([](int, int) { return true; }), values<1>, usual);
#elif defined(ALL_SKIPPED)              // skips every point
  make_kernel(block_sizes<32, 64>, [](auto) { return skip; });
#elif defined(NOT_A_KERNEL)             // must return a kernel instantiation
  make_kernel(block_sizes<32>, [](auto) { return 5; });
#elif defined(RETURNS_NOTHING)          // must return a kernel instantiation
  make_kernel(block_sizes<32>, [](auto) {});
#elif defined(MIXED_SIGNATURES)         // must have the same signature
  make_kernel(block_sizes<32, 64>,
              [](auto block) { return fill<block, std::conditional_t<block == 32, int, float> >; });
#elif defined(NOT_AN_OPTION)            // as options
  make_kernel(block_sizes<32>, [](auto block) { return candidate(fill<block>, 4); });
#elif defined(TWO_STORAGES)             // a kernel has one storage<T>
  make_kernel(block_sizes<32>,
              [](auto block) { return candidate(fill<block>, storage<int>, storage<char>); });
#elif defined(TOO_FEW_ARGUMENTS)        // wrong number of arguments
  make_kernel(block_sizes<32>, usual).launch(elements(1), nullptr, nullptr);
#elif defined(DEFAULT_ARGUMENT)         // even those with a default argument
  make_kernel(block_sizes<32>, [](auto) { return with_default; }).launch(elements(1), nullptr);
#elif defined(TOO_MANY_ARGUMENTS)       // wrong number of arguments
  make_kernel(block_sizes<32>, usual).plan(elements(1)).launch(nullptr, nullptr, 1, 2);
#elif defined(NO_WORK)                  // launch takes a work such as elements(n), then a stream
  make_kernel(block_sizes<32>, usual).launch(1, nullptr, nullptr, 1);
#elif defined(NO_STREAM)                // launch takes a work such as elements(n), then a stream
  make_kernel(block_sizes<32>, usual).launch(elements(1), new float, 1);
#elif defined(POINTER_OUTPUT)           // only addresses would be compared
  compare_candidates(make_kernel(block_sizes<32>, usual), elements(1),
                     [](const auto&) { return new float; });
#elif defined(TUNER_ARGUMENTS)          // wrong number of arguments
  tuner{make_kernel(block_sizes<32>, usual)}.launch(elements(1), nullptr);
#endif
}

void misuse_a_family() {
  [[maybe_unused]] const auto usual = [](auto type, auto, auto block) {
    return fill<block, typename decltype(type)::type>;
  };
  [[maybe_unused]] const auto of_cases = [](auto, auto block) { return fill<block>; };
  [[maybe_unused]] const auto members =
      make_family(types<float, int>, cases<1, 2>, block_sizes<32>, usual);

#if defined(NO_SWITCH)  // make_family takes switches
  make_family(block_sizes<32>, usual);
#elif defined(SWITCH_AFTER_AXIS)       // make_family takes switches
  make_family(types<int>, block_sizes<32>, cases<1>, usual)
      .select(type<int>, 1)
      .launch(elements(1), nullptr);
#elif defined(SWITCH_IN_KERNEL)        // switches belong to make_family
  make_kernel(cases<1>, block_sizes<32>, of_cases);
#elif defined(NO_CASES)                // a switch needs at least one case
  make_family(types<>, cases<>, block_sizes<32>, usual);
#elif defined(MIXED_CASES)             // cases<> holds bools, integers or enums of one type
  make_family(cases<true, 2>, block_sizes<32>, of_cases);
#elif defined(DUPLICATE_TYPE)          // lists the same case twice
  make_family(types<int, int>, cases<1>, block_sizes<32>, usual).visit(0, 1, [](auto...) {});
#elif defined(TOO_MANY_MEMBERS)        // more than 1024 members
  constexpr auto six = cases<1, 2, 3, 4, 5, 6>;
  make_family(six, six, six, six, block_sizes<32>, usual);
#elif defined(SWITCH_LEFT_OUT)         // one auto parameter for each switch, then one for each axis
  make_family(types<int>, cases<1>, block_sizes<32>, of_cases);
#elif defined(ALL_MEMBERS_SKIPPED)     // skips every point
  make_family(cases<1, 2>, block_sizes<32>, [](auto, auto) { return skip; });
#elif defined(MEMBERS_NOT_KERNELS)     // must return a kernel instantiation
  make_family(cases<1, 2>, block_sizes<32>, [](auto, auto) { return 5; });
#elif defined(SELECT_TOO_FEW)          // pass one argument for each switch
  members.select(type<int>);
#elif defined(VISIT_WITHOUT_CALLABLE)  // visit then takes its callable
  members.visit(0, 1);
#elif defined(VISITOR_PARAMETERS)      // one auto parameter for each switch, then the member
  members.visit(0, 1, [](const auto&) {});
#elif defined(UNKNOWN_TYPE)            // takes type<T> for one of its own types
  members.select(type<char>, 1).launch(elements(1), nullptr, nullptr, 1);
#elif defined(FRACTIONAL_CASE)         // take a bool or an integer
  members.select(type<int>, 1.5);
#elif defined(SELECT_BY_POSITION)      // for a type's position at run time, use visit
  members.select(0, 1);
#elif defined(SELECT_MIXED_SIGNATURES)  // to share a signature; use visit
  make_family(cases<false, true>, block_sizes<32>, [](auto whole, auto block) {
    return fill<block, std::conditional_t<whole, int, float> >;
  }).select(true);
#elif defined(SELECT_SKIPPED_TYPE)      // skips every member of these types
  make_family(types<int, char>, block_sizes<32>, [](auto element, auto block) {
    if constexpr (sizeof(typename decltype(element)::type) == 1) {
      return skip;
    } else {
      return fill<block>;
    }
  }).select(type<char>);
#elif defined(VISITOR_RESULTS)          // must return the same type for every member
  members.visit(0, 1,
                [](auto element, auto, const auto&) { return typename decltype(element)::type{}; });
#elif defined(TOO_MANY_NAMES)           // only the first eight values<> axes can have names
  constexpr auto one = values<1>;
  make_kernel(block_sizes<32>, one, one, one, one, one, one, one, one, one.named("ninth"),
              [](auto block, auto...) { return fill<block>; });
#endif
}

template <int VERSION>
struct baked_results {
  static constexpr int version = VERSION;
  static constexpr int members = 1;
  static constexpr long long kept[][2] = {{0, 64}};
  static constexpr baked_choice choices[] = {{0, 90, "elements", 1, 1, 1}};
};

struct named_results {
  static constexpr int version = 2;
  static constexpr baked_axis axes[] = {{"block", "64"}, {"", "1,2"}, {"", "1,2,4"}};
  static constexpr baked_member members[] = {{0, "1"}, {1, "2"}};
  static constexpr long long kept[][4] = {{0, 64, 2, 1}, {1, 64, 2, 2}};
  static constexpr baked_gpu gpus[] = {{"", 90, 132}};
  static constexpr baked_name tables[] = {{0, "", "", ""}};
  static constexpr baked_region regions[] = {{0, 0, "elements", 1, 1, 1, 0, 0}};
};

void misuse_a_baked_table() {
  [[maybe_unused]] const baked_table<baked_results<1> > baked;
  [[maybe_unused]] const auto usual = [](auto...) { return fill<64>; };

#if defined(BAKED_AXES)  // the baked header has another number of axes
  make_kernel(block_sizes<64>, values<1>, baked, usual);
#elif defined(BAKED_VALUE_GONE)          // keeps a value that is gone from its axis
  make_kernel(block_sizes<32, 128>, baked, usual);
#elif defined(BAKED_MEMBERS)             // is for another number of members
  make_family(cases<1, 2>, block_sizes<64>, baked, usual);
#elif defined(BAKED_VERSION)             // is of a newer version
  make_kernel(block_sizes<64>, baked_table<baked_results<3> >{}, usual);
#elif defined(BAKED_AXIS_MOVED)          // an axis without a name seems to have moved
  make_family(cases<1, 2>, block_sizes<64>, values<1, 2, 4>, values<1, 2>,
              baked_table<named_results>{}, usual);
#elif defined(BAKED_MEMBERS_VALUE_GONE)  // keeps a value that is gone from its axis
  make_family(cases<1, 2>, block_sizes<64>, values<1, 3>, values<1, 2, 4>,
              baked_table<named_results>{}, usual);
#elif defined(BAKED_LAST)                // a baked table go just before describe
  make_kernel(block_sizes<64>, usual, baked);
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
