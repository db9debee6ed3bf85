#pragma once

#include <blockfit/detail/declare/axes.hpp>
#include <blockfit/detail/declare/constant.hpp>
#include <blockfit/detail/declare/options.hpp>
#include <blockfit/detail/declare/selection.hpp>
#include <blockfit/detail/space/table_source.hpp>
#include <boost/hana/range.hpp>
#include <boost/hana/unpack.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

// Builds a table with one `hana::unpack` over a range of indices, each decoded by arithmetic.
// Hana's `cartesian_product`, or a fold over all points, compiles ten times slower on large tables.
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

#ifdef __CUDA_ARCH_LIST__
constexpr int built_architectures[] = {__CUDA_ARCH_LIST__, 0};
#else
constexpr int built_architectures[] = {0};
#endif

#ifdef __BASE_FILE__
constexpr char built_source[] = __BASE_FILE__;
#else
constexpr char built_source[] = "";
#endif

struct not_a_candidate {};

/// The signature of what `describe` returned.
template <class... Parameters>
signature<Parameters...> signature_returned(void (*)(Parameters...));
template <class... Parameters>
signature<Parameters...> signature_returned(const described_candidate<Parameters...>&);
skipped_point signature_returned(skipped_point);
not_a_candidate signature_returned(...);

template <class Returned>
using signature_in = decltype(detail::signature_returned(
    std::declval<std::conditional_t<std::is_void_v<Returned>, int, Returned>>()));

template <class T>
using as_passed = std::conditional_t<std::is_reference_v<T>, void*, T>;

template <class... Parameters>
constexpr std::size_t parameter_bytes(signature<Parameters...>) {
  std::size_t end = 0;
  ((end = (end + alignof(as_passed<Parameters>) - 1) / alignof(as_passed<Parameters>) *
              alignof(as_passed<Parameters>) +
          sizeof(as_passed<Parameters>)),
   ...);
  return end;
}

/// Whatever `describe` returned for a point, in one form.
template <class Signature>
struct table_entry;

template <class... Parameters>
struct table_entry<signature<Parameters...>> {
  using described = described_candidate<Parameters...>;

  constexpr table_entry(const described& given, const std::type_info* type)
      : point{given}, tag{type} {}
  constexpr table_entry(void (*function)(Parameters...), const std::type_info* type)
      : point{function, {}}, tag{type} {}
  constexpr table_entry(skipped_point, const std::type_info*) {}

  BLOCKFIT_COLD void define(candidate_table& table, std::size_t place) const {
    detail::define_point(table, place, reinterpret_cast<const void*>(point.function),
                         tag != nullptr ? tag->name() : nullptr, point.options);
  }

  BLOCKFIT_COLD static void define_all(candidate_table& table, const table_entry* entries,
                                       std::size_t count, std::size_t (*point_at)(std::size_t)) {
    for (std::size_t place = 0; place < count; ++place)
      entries[place].define(table, point_at(place));
  }

  described point{};
  const std::type_info* tag = nullptr;
};

/// What is known of a table at compile time. `Signature` is `not_a_candidate` after a failed check.
template <class Signature, bool IsConstant>
struct table_type {
  using signature = Signature;
  static constexpr bool is_constant = IsConstant;
};

struct failed_builder {
  using type = table_type<not_a_candidate, false>;
};

template <std::size_t Count>
constexpr std::size_t first_false(const bool (&facts)[Count]) {
  std::size_t index = 0;
  while (index < Count && facts[index]) ++index;
  return index;
}

/// Only a family's member may skip every point. Its signature is then `skipped_point`.
template <class Describe>
constexpr bool may_skip_all = false;

/// Independent of any table, so that a family reports the error once and not for each member.
template <bool HasPoints, bool IsRecognised, bool IsUniform>
constexpr bool report_points() {
  static_assert(HasPoints,
                "blockfit: describe skips every point, or such_that allows none; keep at least "
                "one, and in a space of over 65536 points, enough for a sample to find.");
  static_assert(IsRecognised,
                "blockfit: describe must return a kernel instantiation, candidate(...) or skip.");
  static_assert(IsUniform || !IsRecognised,
                "blockfit: all candidates must have the same signature; make element types a "
                "switch of a family.");
  return HasPoints && IsRecognised && IsUniform;
}

/// `Selection` lists the points to instantiate.
template <class Describe, class Selection, class Positions, class... Axes>
struct BLOCKFIT_PER_LIBRARY table_builder;

template <class Describe, class Selection, std::size_t... Position, class... Axes>
struct BLOCKFIT_PER_LIBRARY
table_builder<Describe, Selection, std::index_sequence<Position...>, Axes...> {
  using describe_type = Describe;
  using selection = Selection;
  using space = typename Selection::space;
  static constexpr std::size_t point_count = Selection::count;
  using indices = boost::hana::range<std::size_t, 0, point_count>;

  template <class... Constants>
  struct point {
    using returned = signature_in<decltype(std::declval<Describe&>()(Constants{}...))>;
    using tag = decltype(detail::tag_at(static_cast<Describe*>(nullptr), Constants{}...));

    static constexpr auto describe(Describe& callable) { return callable(Constants{}...); }
    static constexpr auto describe() { return stateless<Describe>::make()(Constants{}...); }
  };

  template <std::size_t Place>
  using point_in = point<typename Axes::template constant<position_on<Axes...>(
      Selection::point_at(Place), Position)>...>;

  struct check_points {
    template <class... Index>
    auto operator()(Index...) const {
      return check<point_in<Index::value>...>();
    }

    template <class... Points>
    static auto check() {
      constexpr std::size_t first =
          first_false({std::is_same_v<typename Points::returned, skipped_point>...});
      using common = typename point_in<first % point_count>::returned;

      constexpr bool recognised =
          all_of({!std::is_same_v<typename Points::returned, not_a_candidate>...});
      constexpr bool uniform =
          all_of({times_among<typename Points::returned, common, skipped_point> != 0 ...});
      constexpr bool valid =
          report_points<(first < point_count || may_skip_all<Describe>), recognised, uniform>();
      return table_type<std::conditional_t<valid, common, not_a_candidate>,
                        valid && all_of({!std::is_void_v<typename Points::tag>...})>{};
    }
  };

  using type = decltype(boost::hana::unpack(indices{}, check_points{}));

  /// The caller owns the table.
  candidate_table* build() {
    static constexpr axis_points axes[] = {{Axes::numbers, Axes::count}...};
    static constexpr table_facts facts{detail::parameter_bytes(typename type::signature{}),
                                       built_for_debugging,
                                       built_with_assertions,
                                       built_architectures,
                                       built_source,
                                       Selection::outline(),
                                       type::is_constant,
                                       Selection::is_pruned,
                                       space::is_constrained ? &space::allows : nullptr};
    point_list listed;
    if constexpr (!space::is_dense) listed = {Selection::points.items, point_count};
    candidate_table* table = detail::new_table(axes, sizeof...(Axes), facts, listed);
    // Avoids the object `hana::unpack`, whose unique symbol keeps a shared library from unloading.
    boost::hana::unpack_t{}(indices{}, define_points{*table, describe});
    return table;
  }

  struct define_points {
    template <class... Index>
    void operator()(Index...) const {
      using entry = table_entry<typename type::signature>;
      if constexpr (type::is_constant) {
        // A constant array compiles faster than calls, and the dynamic linker cannot bind it to
        // another library's lambda.
        static constexpr entry entries[] = {
            {point_in<Index::value>::describe(), type_of<typename point_in<Index::value>::tag>}...};
        entry::define_all(table, entries, point_count, Selection::point_at);
      } else {
        [[maybe_unused]] const int defined[] = {
            (entry{point_in<Index::value>::describe(describe), nullptr}.define(
                 table, Selection::point_at(Index::value)),
             0)...};
      }
    }

    candidate_table& table;
    Describe& describe;
  };

  Describe describe;
};

/// For a table whose every point `such_that` rules out.
template <class Describe>
struct empty_builder {
  using type = table_type<std::conditional_t<report_points<may_skip_all<Describe>, true, true>(),
                                             skipped_point, not_a_candidate>,
                          true>;
};

template <class Describe, class Selection, class... Axes>
struct builder_of {
  using type = std::conditional_t<
      Selection::count == 0, empty_builder<Describe>,
      table_builder<Describe, Selection, std::index_sequence_for<Axes...>, Axes...>>;
};
template <class Describe, class... Axes>
struct builder_of<Describe, failed_selection, Axes...> {
  using type = failed_builder;
};

}  // namespace blockfit::detail
