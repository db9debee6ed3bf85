#pragma once

#include <blockfit/detail/declare/baked_points.hpp>
#include <blockfit/detail/declare/this_file.hpp>
#include <type_traits>

// Makes a baked table known to `make_kernel` and `make_family`.
namespace blockfit {

struct not_tuned;

template <class Results, const char* File>
struct baked_table;

}  // namespace blockfit

namespace blockfit::detail {

template <class Results, const char* File>
struct baked_part<baked_table<Results, File>> {
#ifdef BLOCKFIT_IGNORE_BAKED
  using pruning = not_baked;
#else
  using pruning = std::conditional_t<std::is_same_v<Results, not_tuned>, not_baked,
                                     baked_from<typename baked_table<Results, File>::results>>;
#endif
  static constexpr bool is_one = true;
};

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/baked.ipp>
#endif
