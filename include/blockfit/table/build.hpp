#pragma once

#include <blockfit/model/table.hpp>
#include <blockfit/table/axes.hpp>
#include <blockfit/table/options.hpp>
#include <blockfit/table/type_name.hpp>
#include <boost/hana/range.hpp>
#include <boost/hana/unpack.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

// One `hana::unpack` over a range of indices, each decoded by arithmetic. Hana's
// `cartesian_product`, or a fold over all points, compiles ten times slower on large tables.
namespace blockfit::detail {

#if defined(__CUDACC_DEBUG__)
constexpr bool built_for_debugging = true;
#else
constexpr bool built_for_debugging = false;
#endif

#if defined(NDEBUG)
constexpr bool built_with_assertions = false;
#else
constexpr bool built_with_assertions = true;
#endif

template <class... Parameters>
struct signature {};

struct not_a_candidate {};

/// The signature of what `describe` returned.
template <class... Parameters>
signature<Parameters...> signature_returned(void (*)(Parameters...));
template <class... Parameters>
signature<Parameters...> signature_returned(const described_candidate<Parameters...>&);
skipped_point signature_returned(skipped_point);
not_a_candidate signature_returned(...);

template <class Returned>
using signature_in = decltype(signature_returned(
    std::declval<std::conditional_t<std::is_void_v<Returned>, int, Returned>>()));

template <class... Parameters>
constexpr std::size_t parameter_bytes(signature<Parameters...>) {
  std::size_t end = 0;
  ((end = (end + alignof(Parameters) - 1) / alignof(Parameters) * alignof(Parameters) +
          sizeof(Parameters)),
   ...);
  return end;
}

template <class... Parameters>
void define_point(candidate_table& table, std::size_t index, void (*function)(Parameters...),
                  const char* type_name) {
  table.define(index, reinterpret_cast<const void*>(function), type_name);
}

template <class... Parameters>
void define_point(candidate_table& table, std::size_t index,
                  const described_candidate<Parameters...>& described, const char* type_name) {
  table.define(index, reinterpret_cast<const void*>(described.function), type_name,
               described.options);
}

inline void define_point(candidate_table&, std::size_t, skipped_point, const char*) {}

/// A table, and the signature of its candidates; `not_a_candidate` after a failed check.
template <class Signature>
struct typed_table {
  candidate_table* table;
};

template <class Describe, class Positions, class... Axes>
struct table_builder;

template <class Describe, std::size_t... Position, class... Axes>
struct table_builder<Describe, std::index_sequence<Position...>, Axes...> {
  static constexpr std::size_t point_count = (Axes::count * ...);

  /// The last axis varies fastest.
  static constexpr std::size_t stride(std::size_t position) {
    const std::size_t counts[] = {Axes::count...};
    std::size_t product = 1;
    while (++position < sizeof...(Axes)) product *= counts[position];
    return product;
  }
  static constexpr std::size_t strides[] = {stride(Position)...};

  template <std::size_t Index>
  struct point {
    using returned = signature_in<decltype(std::declval<Describe&>()(
        typename Axes::template constant<Index / strides[Position] % Axes::count>{}...))>;

    static int define(candidate_table& table, Describe& describe) {
      define_point(
          table, Index,
          describe(typename Axes::template constant<Index / strides[Position] % Axes::count>{}...),
          type_name_at(
              &describe,
              typename Axes::template constant<Index / strides[Position] % Axes::count>{}...));
      return 0;
    }
  };

  template <std::size_t Count>
  static constexpr std::size_t first_false(const bool (&facts)[Count]) {
    std::size_t index = 0;
    while (index < Count && facts[index]) ++index;
    return index;
  }

  template <class... Index>
  auto operator()(Index...) const {
    constexpr std::size_t first =
        first_false({std::is_same_v<typename point<Index::value>::returned, skipped_point>...});
    static_assert(first < point_count, "blockfit: describe skips every point; keep at least one.");
    using common = typename point<first % point_count>::returned;

    constexpr bool recognised =
        all_of({!std::is_same_v<typename point<Index::value>::returned, not_a_candidate>...});
    static_assert(recognised,
                  "blockfit: describe must return a kernel instantiation, candidate(...) or skip.");
    constexpr bool uniform = all_of(
        {times_among<typename point<Index::value>::returned, common, skipped_point> > 0 ...});
    static_assert(uniform || !recognised,
                  "blockfit: all candidates must have the same signature; put element types in a "
                  "variable template around the kernel.");

    if constexpr (first < point_count && recognised && uniform) {
      const axis_points axes[] = {{Axes::numbers, Axes::count}...};
      const table_facts facts{parameter_bytes(common{}), built_for_debugging,
                              built_with_assertions};
      auto* table = new candidate_table{axes, sizeof...(Axes), facts};
      [[maybe_unused]] const int defined[] = {point<Index::value>::define(*table, describe)...};
      return typed_table<common>{table};
    } else {
      return typed_table<not_a_candidate>{};
    }
  }

  Describe& describe;
};

/// Sorts `make_kernel`'s arguments into axes and the last one, and builds the table. The caller
/// owns it.
template <class... Axes, class Next, class... Rest>
auto build_table(signature<Axes...>, [[maybe_unused]] Next next, Rest... rest) {
  if constexpr (sizeof...(Rest) > 0) {
    return build_table(signature<Axes..., axis_traits<Next>>{}, rest...);
  } else if constexpr (sizeof...(Axes) == 0 || axis_traits<Next>::role != axis_role::none) {
    static_assert(
        sizeof(Next) == 0,
        "blockfit: make_kernel takes block_sizes<...>, then any values<...>, then describe.");
    return typed_table<not_a_candidate>{};
  } else if constexpr (!check_axes<Axes...>()) {
    return typed_table<not_a_candidate>{};
  } else if constexpr (!std::is_invocable_v<Next&, typename Axes::template constant<0>...>) {
    static_assert(sizeof(Next) == 0,
                  "blockfit: describe must take one auto parameter for each axis.");
    return typed_table<not_a_candidate>{};
  } else {
    using builder = table_builder<Next, std::index_sequence_for<Axes...>, Axes...>;
    return boost::hana::unpack(boost::hana::range_c<std::size_t, 0, builder::point_count>,
                               builder{next});
  }
}

}  // namespace blockfit::detail
