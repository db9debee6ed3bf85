#pragma once

#include "../../suite/wide_suite.cuh"

// How a wide kernel declares its axes. Without BENCH_WHOLE_TABLES they keep two block sizes and the
// middle of each other axis, which compiles in a moment.
namespace bench::wide {
using namespace blockfit;

#ifdef BENCH_WHOLE_TABLES
constexpr bool is_whole = true;
#else
constexpr bool is_whole = false;
#endif

template <auto First, auto... Rest>
constexpr auto middle_point(std::size_t places_before = 0) {
  const decltype(First) points[] = {First, Rest...};
  return points[std::size(points) / 2 - places_before];
}

template <int... Sizes>
constexpr auto blocks() {
  if constexpr (is_whole) {
    return block_sizes<Sizes...>;
  } else {
    return block_sizes<middle_point<Sizes...>(1), middle_point<Sizes...>()>;
  }
}

template <auto... Points>
constexpr auto axis(const char* name) {
  if constexpr (is_whole) {
    return values<Points...>.named(name);
  } else {
    return values<middle_point<Points...>()>.named(name);
  }
}

/// The first size is no multiple of any tile, since `--check` runs that one alone.
inline wide_entry add_kernel(const char* name, void (*set_up)(problem&, size),
                             const std::vector<size>& sizes) {
  return {{name, set_up, sizes}, is_whole};
}

constexpr std::size_t most_static_bytes = std::size_t{48} * 1024;

}  // namespace bench::wide
