#pragma once

#include <blockfit/detail/declare/space.hpp>
#include <blockfit/detail/space/table_source.hpp>
#include <cstddef>

// Which points of a table are instantiated: all that are allowed, unless <blockfit/baked.hpp> says
// otherwise.
namespace blockfit::detail {

template <class T, std::size_t Count>
struct constant_array {
  T items[Count];
};

/// The switches of a plain kernel, which is treated as a family with one member.
struct no_switches {
  static constexpr std::size_t switch_count = 0;
  static constexpr std::size_t member_count = 1;

  template <std::size_t Member>
  using constants = signature<>;
};

using state_finder = const kernel_state* (*)(const table_labels&);

/// The base of the selections. Each adds a `count` of points, and `point_at(place)` in ascending
/// order. `points.items` lists them too, unless the selection is the whole of a dense space.
template <class Space>
struct BLOCKFIT_PER_LIBRARY selection_in {
  using space = Space;
  static constexpr bool is_pruned = false;
  static constexpr const baked_outline* outline() { return nullptr; }

  /// The function that a constant kernel with these labels calls on its first use.
  static constexpr state_finder finder(const table_labels&, state_finder usual) { return usual; }
};

template <class Space, bool = Space::is_dense>
struct BLOCKFIT_PER_LIBRARY every_point : selection_in<Space> {
  static constexpr std::size_t count = Space::size;
  static constexpr std::size_t point_at(std::size_t place) { return place; }
};

template <class Space>
struct BLOCKFIT_PER_LIBRARY every_point<Space, false> : selection_in<Space> {
  static constexpr std::size_t count = count_allowed<Space, most_compiled_points>();

  template <std::size_t... Chunk>
  static constexpr auto join(std::index_sequence<Chunk...>) {
    constant_array<std::size_t, count + 1> all{};
    std::size_t next = 0;
    const allowed_chunk* const chunks[] = {&allowed_in<Space, 0, Chunk>...};
    for (const allowed_chunk* chunk : chunks) {
      for (std::size_t place = 0; place < chunk->count; ++place)
        all.items[next++] = chunk->points[place];
    }
    return all;
  }

  static constexpr auto points = join(std::make_index_sequence<chunk_count<Space>>{});
  static constexpr std::size_t point_at(std::size_t place) { return points.items[place]; }
};

/// The selection after a failed check.
struct failed_selection {
  static constexpr std::size_t count = 0;
};

/// Independent of any table, so that a family reports the error once and not for each member.
template <bool IsSmall>
constexpr bool report_size() {
  static_assert(IsSmall,
                "blockfit: the space has more than 4096 points to compile, or 65536 to test; put a "
                "blockfit_baked table before describe, and let blockfit-tune write its header.");
  return IsSmall;
}

struct not_baked {
  template <std::size_t Members, class... Axes>
  static constexpr bool check() {
    return true;
  }

  template <class Describe, class Product, std::size_t Member, class Space, class... Axes>
  using selection = std::conditional_t<
      report_size<count_allowed<Space, most_compiled_points>() <= most_compiled_points>(),
      every_point<Space>, failed_selection>;
};

/// How a declaration's baked table prunes its points. `Part` is void if there is no such table.
template <class Part>
struct pruning_of {
  using type = not_baked;
};

}  // namespace blockfit::detail
