#pragma once

#include <blockfit/detail/declare/build.hpp>
#include <blockfit/detail/declare/parts.hpp>
#include <boost/hana/range.hpp>
#include <boost/hana/unpack.hpp>
#include <cstddef>
#include <type_traits>

// The arguments of `make_kernel` or `make_family`, sorted by their roles, and the tables that they
// declare. A kernel is a family with no switches, and so with one member.
namespace blockfit::detail {

template <class... Parts>
struct declaration {
  /// The index of the first part with this role, provided that the parts are in order.
  template <role Role>
  static constexpr std::size_t first = (0U + ... + (role_of<Parts> < Role ? 1U : 0U));
  template <role Role>
  static constexpr std::size_t count = (0U + ... + (role_of<Parts> == Role ? 1U : 0U));

  static constexpr bool is_in_order() {
    const role roles[] = {role::a_switch, role_of<Parts>...};
    for (std::size_t place = 1; place <= sizeof...(Parts); ++place) {
      if (roles[place] < roles[place - 1]) return false;
    }
    return count<role::blocks> == 1 && count<role::constraint> <= 1 && count<role::baked> <= 1 &&
           count<role::describe> == 1;
  }

  struct take_parts {
    template <class... Place>
    signature<type_at<Place::value, Parts...>...> operator()(Place...) const {
      return {};
    }
  };

  /// The parts with roles from `From` up to, but not including, `To`.
  template <role From, role To>
  using parts = decltype(boost::hana::unpack(
      boost::hana::range<std::size_t, first<From>, first<To>>{}, take_parts{}));

  /// The part with this role, or `IfAbsent`.
  template <role Role, class IfAbsent = void>
  using part = type_at<count<Role> != 0 ? first<Role> : sizeof...(Parts), Parts..., IfAbsent>;
};

/// The parts of `Declared` must be in order. `Product` is the product of its switches.
template <class Declared, class Product,
          class Axes = typename Declared::template parts<role::blocks, role::constraint>>
struct tables_of;

template <class Declared, class Product, class... Axes>
struct BLOCKFIT_PER_LIBRARY tables_of<Declared, Product, signature<Axes...>> {
  using rule = typename Declared::template part<role::constraint, constraint<void>>;
  using baked = typename pruning_of<typename Declared::template part<role::baked>>::type;
  using describe = typename Declared::template part<role::describe>;

  template <std::size_t Member>
  using space = space_of<rule, typename Product::template constants<Member>, axis_traits<Axes>...>;

  /// A class and not an alias, because nvcc would evaluate an alias before the checks have run.
  template <std::size_t Member>
  struct selection {
    using type = typename baked::template selection<describe, Product, Member, space<Member>,
                                                    axis_traits<Axes>...>;
  };

  /// `Describe` takes only the axes' constants, with any switches already bound.
  template <std::size_t Member, class Describe = describe>
  using builder =
      typename builder_of<Describe, typename selection<Member>::type, axis_traits<Axes>...>::type;

  /// Only the first mistake is reported.
  static constexpr bool check() {
    // NOLINTNEXTLINE(bugprone-branch-clone): `||` would instantiate the later checks too
    if constexpr (!check_axes<axis_traits<Axes>...>()) {
      return false;
    } else if constexpr (!check_constraint<space<0>>(rule{})) {
      return false;
    } else if constexpr (!baked::template check<Product::member_count, axis_traits<Axes>...>()) {
      return false;
    } else if constexpr (selection<0>::type::count == 0) {
      return true;
    } else {
      // Tested on a selected point, because the call instantiates a kernel.
      constexpr bool is_called =
          space<0>::template is_described<describe, selection<0>::type::point_at(0)>;
      static_assert(is_called || Product::switch_count != 0,
                    "blockfit: describe must take one auto parameter for each axis.");
      static_assert(is_called || Product::switch_count == 0,
                    "blockfit: describe must take one auto parameter for each switch, then one "
                    "for each axis.");
      return is_called;
    }
  }
};

/// The type that builds the table, or `failed_builder` after a failed check.
template <class... Parts>
constexpr auto kernel_builder_for() {
  using declared = declaration<Parts...>;
  constexpr bool is_in_order =
      declared::is_in_order() && declared::template count<role::a_switch> == 0;
  static_assert(
      is_in_order,
      "blockfit: make_kernel takes block_sizes<...>, then any values<...>, then describe; "
      "such_that and then a baked table go just before describe, and switches belong to "
      "make_family.");
  if constexpr (!is_in_order) {
    return boost::hana::basic_type<failed_builder>{};
  } else if constexpr (!tables_of<declared, no_switches>::check()) {
    return boost::hana::basic_type<failed_builder>{};
  } else {
    return boost::hana::basic_type<
        typename tables_of<declared, no_switches>::template builder<0>>{};
  }
}

}  // namespace blockfit::detail
