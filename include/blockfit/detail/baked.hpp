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
constexpr role role_of<baked_table<Results, File>> = role::baked;

template <class Results, const char* File>
struct pruning_of<baked_table<Results, File>> {
#ifdef BLOCKFIT_IGNORE_BAKED
  using type = unbaked<>;
#else
  using type = baked_from<typename baked_table<Results, File>::results>;
#endif
};

template <const char* File>
struct pruning_of<baked_table<not_tuned, File>> {
  using type = unbaked<>;
};

#ifndef BLOCKFIT_IGNORE_BAKED
template <std::size_t Attempt, const char* File>
struct pruning_of<baked_table<starting_set<Attempt>, File>> {
  using type = started<Attempt>;
};
#endif

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/baked.ipp>
#endif
