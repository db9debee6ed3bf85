#pragma once

#include <blockfit/detail/declare/declaration.hpp>
#include <blockfit/detail/declare/switches.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

// The product of a family's switches, with a table for each member.
namespace blockfit::detail {

/// Wraps the family's `describe`, and passes one member's constants before those of the axes.
template <class Describe, class Constants, bool = is_stateless<Describe>>
struct member_describe;

template <class Describe, class... Constants>
struct member_describe<Describe, signature<Constants...>, true> {
  constexpr explicit member_describe(const Describe&) {}

  template <class... Points>
  constexpr auto operator()(Points... points) const {
    return stateless<Describe>::make()(Constants{}..., points...);
  }
};

template <class Describe, class... Constants>
struct member_describe<Describe, signature<Constants...>, false> {
  constexpr explicit member_describe(Describe& shared) : describe{&shared} {}

  template <class... Points>
  auto operator()(Points... points) const {
    return (*describe)(Constants{}..., points...);
  }

  Describe* describe;
};

template <class Describe, class Constants, bool IsStateless>
constexpr bool may_skip_all<member_describe<Describe, Constants, IsStateless>> = true;

template <class Positions, class... Switches>
struct switch_product;

template <std::size_t... Position, class... Switches>
struct switch_product<std::index_sequence<Position...>, Switches...> {
  static constexpr std::size_t switch_count = sizeof...(Switches);
  static constexpr std::size_t member_count = (switch_traits<Switches>::count * ...);

  /// The index of a member's case on one switch. The last switch varies fastest.
  static constexpr std::size_t case_of(std::size_t member, std::size_t position) {
    return position_on<switch_traits<Switches>...>(member, position);
  }

  template <std::size_t Member>
  using constants =
      signature<typename switch_traits<Switches>::template constant<case_of(Member, Position)>...>;

  struct BLOCKFIT_PER_LIBRARY outlines {
    static constexpr switch_outline all[] = {switch_traits<Switches>::outline()...};
  };

  /// Whether arguments of these types can select the member.
  template <class... Given>
  static constexpr bool can_reach(std::size_t member) {
    return (
        (switch_traits<Switches>::template fixed_position<Given>() == any_position ||
         switch_traits<Switches>::template fixed_position<Given>() == case_of(member, Position)) &&
        ...);
  }

  /// Says in one sentence what is wrong with the arguments of `select` or `visit`.
  template <bool IsVisit, class... Given>
  static constexpr bool check_given() {
    static_assert(sizeof...(Given) == switch_count,
                  "blockfit: pass one argument for each switch, in the order of their declaration; "
                  "visit then takes its callable.");
    if constexpr (sizeof...(Given) == switch_count) {
      constexpr bool is_types[] = {switch_traits<Switches>::kind == switch_kind::types...};
      constexpr std::size_t positions[] = {
          switch_traits<Switches>::template fixed_position<Given>()...};
      constexpr bool types_known =
          ((!is_types[Position] || positions[Position] != switch_traits<Switches>::count) && ...);
      static_assert(types_known,
                    "blockfit: a types<> switch takes type<T> for one of its own types.");
      constexpr bool values_suit =
          ((is_types[Position] || positions[Position] == any_position) && ...);
      static_assert(
          values_suit || !types_known,
          "blockfit: cases<> and up_to<> take a bool or an integer, or the enum of their cases.");
      constexpr bool types_fixed =
          IsVisit || ((!is_types[Position] || positions[Position] != any_position) && ...);
      static_assert(
          types_fixed || !types_known || !values_suit,
          "blockfit: select takes type<T>; for a type's position at run time, use visit.");
      return types_known && values_suit && types_fixed;
    } else {
      return false;
    }
  }
};

/// The signatures of a family's members, which are all that `select` and `visit` need.
template <class Product, class Members, class... Signatures>
struct member_list;

template <class Product, std::size_t... Member, class... Signatures>
struct member_list<Product, std::index_sequence<Member...>, Signatures...> {
  using product = Product;
  using indices = std::index_sequence<Member...>;

  template <std::size_t Index>
  using signature_at = type_at<Index, Signatures...>;

  struct BLOCKFIT_PER_LIBRARY outlines {
    static constexpr bool is_skipped[] = {std::is_same_v<Signatures, skipped_point>...};
    static constexpr family_outline whole{Product::outlines::all, Product::switch_count, is_skipped,
                                          Product::member_count};
  };

  template <class... Given>
  static constexpr bool is_reached(std::size_t member) {
    return !outlines::is_skipped[member] && Product::template can_reach<Given...>(member);
  }

  /// The first member that such arguments can select; `member_count` after a failed check.
  template <bool IsVisit, class... Given>
  static constexpr std::size_t first_reached() {
    if constexpr (Product::template check_given<IsVisit, Given...>()) {
      constexpr std::size_t first = first_false({!is_reached<Given...>(Member)...});
      static_assert(first < Product::member_count,
                    "blockfit: describe skips every member of these types.");
      using common = signature_at<first % Product::member_count>;
      constexpr bool uniform =
          IsVisit ||
          all_of({(!is_reached<Given...>(Member) || std::is_same_v<Signatures, common>)...});
      static_assert(
          uniform,
          "blockfit: select needs members of equal types to share a signature; use visit.");
      return uniform ? first : Product::member_count;
    } else {
      return Product::member_count;
    }
  }
};

template <class... Switches>
switch_product<std::index_sequence_for<Switches...>, Switches...> product_of(
    signature<Switches...>);

template <class Tables, class Product, std::size_t Member>
using member_builder = typename Tables::template builder<
    Member,
    member_describe<typename Tables::describe, typename Product::template constants<Member>>>;

}  // namespace blockfit::detail
