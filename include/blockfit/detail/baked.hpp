#pragma once

#include <blockfit/detail/declare/baked_points.hpp>
#include <blockfit/detail/declare/this_file.hpp>
#include <cstddef>

// Makes a baked table known to `make_kernel` and `make_family`.
namespace blockfit {

struct not_tuned;

template <std::size_t Attempt>
struct starting_set;

template <class Results, const char* File>
struct baked_table;

}  // namespace blockfit

namespace blockfit::detail {

template <class Results, const char* File>
struct pruning_by {
  using type = baked_from<typename baked_table<Results, File>::results>;
};
template <const char* File>
struct pruning_by<not_tuned, File> {
  using type = unbaked<>;
};
template <std::size_t Attempt, const char* File>
struct pruning_by<starting_set<Attempt>, File> {
  using type = started<Attempt>;
};

template <class Results, const char* File>
struct baked_part<baked_table<Results, File>> {
#ifdef BLOCKFIT_IGNORE_BAKED
  using pruning = unbaked<>;
#else
  using pruning = typename pruning_by<Results, File>::type;
#endif
  static constexpr bool is_one = true;
};

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/baked.ipp>
#endif
