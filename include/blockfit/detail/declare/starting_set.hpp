#pragma once

#include <blockfit/detail/declare/selection.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>

// Which points a table compiles when its baked header has no results for it.
namespace blockfit::detail {

/// Among a chunk's first few allowed points, the first that `describe` does not skip; or SIZE_MAX.
template <class Describe, class Space, std::size_t Walk, std::size_t Chunk, std::size_t Place = 0>
constexpr std::size_t start_in_chunk() {
  constexpr std::size_t most_described = 256;
  constexpr auto places = smaller<std::size_t>(most_described / chunk_count<Space>, 128);
  if constexpr (Place == smaller(allowed_in<Space, Walk, Chunk>.count, places)) {
    return SIZE_MAX;
  } else if constexpr (Space::template is_skipped<Describe,
                                                  allowed_in<Space, Walk, Chunk>.points[Place]>) {
    return start_in_chunk<Describe, Space, Walk, Chunk, Place + 1>();
  } else {
    return allowed_in<Space, Walk, Chunk>.points[Place];
  }
}

template <class Describe, class Space, std::size_t Walk, std::size_t First, std::size_t Chunks>
constexpr std::size_t start_in_chunks() {
  if constexpr (Chunks == 1) {
    return start_in_chunk<Describe, Space, Walk, First>();
  } else if constexpr (constexpr std::size_t early =
                           start_in_chunks<Describe, Space, Walk, First, Chunks / 2>();
                       early != SIZE_MAX) {
    return early;
  } else {
    return start_in_chunks<Describe, Space, Walk, First + Chunks / 2, Chunks - Chunks / 2>();
  }
}

/// The first attempt takes the first point if it can, since small values are the likeliest to
/// compile and to fit.
template <class Describe, class Space, std::size_t Attempt>
constexpr std::size_t find_start() {
  if constexpr (Attempt != 0) {
    return start_in_chunks<Describe, Space, Attempt, 0, chunk_count<Space>>();
  } else if constexpr (start_in_chunk<Describe, Space, 0, 0>() != SIZE_MAX) {
    return start_in_chunk<Describe, Space, 0, 0>();
  } else {
    return start_in_chunks<Describe, Space, most_scanned_points, 0, chunk_count<Space>>();
  }
}

template <class Describe, class Space, std::size_t Attempt>
struct BLOCKFIT_PER_LIBRARY starting_point : selection_in<Space> {
  static constexpr bool is_pruned = true;
  static constexpr constant_array<std::size_t, 1> points{{find_start<Describe, Space, Attempt>()}};
  static constexpr std::size_t count = points.items[0] != SIZE_MAX ? 1 : 0;
  static constexpr std::size_t point_at(std::size_t) { return points.items[0]; }
};

/// The whole table if it has up to `Most` points, and otherwise one of them.
template <std::size_t Most = most_compiled_points, std::size_t Attempt = 0>
struct unbaked : not_baked {
  template <class Describe, class Product, std::size_t Member, class Space, class... Axes>
  using selection = std::conditional_t<(count_allowed<Space, Most>() <= Most), every_point<Space>,
                                       starting_point<Describe, Space, Attempt>>;
};

/// The selection for attempt number `Attempt` at a first build. The previous attempt may have
/// failed on a starting point or on a candidate of a whole table, so attempts 2, 4, 6... compile no
/// whole table.
template <std::size_t Attempt>
using started = unbaked<Attempt == 0 || Attempt % 2 == 1 ? most_points_in_a_round : 0, Attempt>;

}  // namespace blockfit::detail
