#pragma once

#include <blockfit/detail/declare/build.hpp>
#include <blockfit/detail/declare/switches.hpp>
#include <boost/hana/at.hpp>
#include <boost/hana/basic_tuple.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

// The product of a family's switches, with a table for each member.
namespace blockfit::detail {


/// The family's `describe`, with one member's constants in front of the axes'.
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

  /// The case that a member has of one switch. The last switch varies fastest.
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

/// A family's members by their signatures, which is all that `select` and `visit` need of them.
template <class Product, class Members, class... Signatures>
struct member_list;

template <class Product, std::size_t... Member, class... Signatures>
struct member_list<Product, std::index_sequence<Member...>, Signatures...> {
  using product = Product;
  using indices = std::index_sequence<Member...>;

  template <std::size_t Index>
  using signature_at =
      std::decay_t<decltype(boost::hana::at_c<Index>(boost::hana::basic_tuple<Signatures...>{}))>;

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

/// The builder of each member's table. `Axes` are traits.
template <class Describe, class Constraint, class Baked, class Product, class... Axes>
struct BLOCKFIT_PER_LIBRARY member_builders {
  template <std::size_t Member>
  using cases = typename Product::template constants<Member>;

  template <std::size_t Member>
  using selection = typename Baked::template selection<
      Describe, Product, Member, space_of<Constraint, cases<Member>, Axes...>, Axes...>;

  template <std::size_t Member>
  using at = typename builder_of<member_describe<Describe, cases<Member>>, selection<Member>,
                                 Axes...>::type;

  static constexpr bool check_describe() {
    if constexpr (std::is_same_v<selection<0>, failed_selection>) {
      return false;
    } else {
      static_assert(takes_point<Describe, selection<0>>(),
                    "blockfit: describe must take one auto parameter for each switch, then one "
                    "for each axis.");
      return takes_point<Describe, selection<0>>();
    }
  }
};

/// Only the first flaw gets its sentence.
template <class Constraint, class Baked, class Product, class... Switches, class... Axes>
constexpr bool check_parts(signature<Switches...>, signature<Axes...>) {
  if constexpr (check_switches<Switches...>()) {
    return check_table<Constraint, Baked, Product, Axes...>();
  } else {
    return false;
  }
}

/// How many of a family's arguments are switches; 0 unless all are in order.
template <class... Parts>
constexpr std::size_t count_switches() {
  constexpr std::size_t count = sizeof...(Parts);
  constexpr bool is_switch[] = {(switch_traits<Parts>::kind != switch_kind::none)..., false};
  constexpr axis_role roles[] = {axis_traits<Parts>::role..., axis_role::none};
  constexpr bool is_baked[] = {baked_part<Parts>::is_one..., false};
  const std::size_t switches = first_false(is_switch);
  if (switches + 2 > count || roles[switches] != axis_role::blocks) return 0;
  constexpr bool constrains[] = {is_constraint<Parts>..., false};
  std::size_t last = switches + 1;
  while (roles[last] == axis_role::values) ++last;
  if (constrains[last]) ++last;
  if (is_baked[last]) ++last;
  return last + 1 == count && roles[last] == axis_role::none && !is_switch[last] &&
                 !constrains[last] && !is_baked[last]
             ? switches
             : 0;
}

}  // namespace blockfit::detail
