#pragma once

#include <blockfit/detail/declare/baked_axes.hpp>
#include <blockfit/detail/declare/baked_members.hpp>
#include <blockfit/detail/space/baked_source.hpp>
#include <cstddef>

// Run-time code reads a copy of a baked header's data. The header's own arrays would be shared
// between libraries, and would keep them from unloading.
namespace blockfit::detail {

template <class Row, std::size_t Count>
constexpr constant_array<Row, Count> copy_rows(const Row (&rows)[Count]) {
  constant_array<Row, Count> copy{};
  for (std::size_t row = 0; row < Count; ++row) copy.items[row] = rows[row];
  return copy;
}

template <class Row, std::size_t Count>
constexpr row_list<Row> list_of(const Row (&rows)[Count]) {
  return {rows, Count};
}

template <class Results, class Product, class Axes, int Version = Results::version>
struct BLOCKFIT_PER_LIBRARY baked_copy {
  static constexpr auto gpus = detail::copy_rows(Results::gpus);
  static constexpr auto tables = detail::copy_rows(Results::tables);
  static constexpr auto regions = detail::copy_rows(Results::regions);

  static constexpr row_list<std::size_t> switch_order() {
    if constexpr (Product::switch_count == 0) {
      return {};
    } else {
      return detail::list_of(baked_members<Results, Product>::switch_order.items);
    }
  }

  static constexpr baked_header header{
      {detail::list_of(gpus.items), detail::list_of(tables.items), detail::list_of(regions.items)},
      {},
      detail::list_of(Axes::order.names),
      switch_order()};
};

template <class Results, class Product, class Axes>
struct BLOCKFIT_PER_LIBRARY baked_copy<Results, Product, Axes, 1> {
  static constexpr auto choices = detail::copy_rows(Results::choices);
  static constexpr baked_header header{{}, detail::list_of(choices.items), {}, {}};
};

}  // namespace blockfit::detail
