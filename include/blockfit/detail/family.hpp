#pragma once

#include <blockfit/detail/declare/members.hpp>
#include <blockfit/detail/make_kernel.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

// From a family's arguments to its members, and from run-time values to one of those.
namespace blockfit::detail {

/// Any integer of up to 64 bits, signed or not.
struct switch_value {
  std::int64_t number = 0;
  bool is_huge = false;  ///< 2^63 or more, so `number` has wrapped

  friend constexpr bool operator<(switch_value a, switch_value b) {
    return a.is_huge != b.is_huge ? b.is_huge : a.number < b.number;
  }
};

/// `outline.count` if the value selects no case.
constexpr std::size_t position_in(const switch_outline& outline, switch_value given) {
  std::size_t found = outline.count;
  switch_value least;
  for (std::size_t position = 0; position < outline.count; ++position) {
    const std::int64_t number = outline.numbers[position];
    const switch_value each{number, outline.is_unsigned && number < 0};
    if (each < given || (outline.kind != switch_kind::bounds && given < each)) continue;
    if (found != outline.count && least < each) continue;
    found = position;
    least = each;
  }
  return found;
}

/// `family.member_count` if the values, one for each switch, select none or a skipped one.
constexpr std::size_t member_for(const family_outline& family, const switch_value* given) {
  std::size_t member = 0;
  for (std::size_t index = 0; index < family.switch_count; ++index) {
    const std::size_t position = position_in(family.switches[index], given[index]);
    if (position == family.switches[index].count) return family.member_count;
    member = member * family.switches[index].count + position;
  }
  return family.is_skipped[member] ? family.member_count : member;
}

/// The kernel's name without a member's cases.
BLOCKFIT_PER_LIBRARY std::string family_name(const kernel_state* any_member);

/// A message that says why `member_for` found no member, and lists those that exist.
BLOCKFIT_PER_LIBRARY std::string absence_of(const family_outline& family,
                                            const switch_value* given);

template <class Switch, class Given>
constexpr switch_value value_for([[maybe_unused]] const Given& given) {
  constexpr std::size_t fixed = switch_traits<Switch>::template fixed_position<Given>();
  if constexpr (fixed != any_position) {
    return {static_cast<std::int64_t>(fixed)};
  } else if constexpr (std::is_class_v<Given> && !std::is_convertible_v<Given, std::int64_t>) {
    return {
        static_cast<std::int64_t>(static_cast<typename switch_traits<Switch>::case_type>(given))};
  } else {
    const auto number = static_cast<std::int64_t>(given);
    return {number, std::is_unsigned_v<Given> && number < 0};
  }
}

template <std::size_t Count>
struct switch_values {
  switch_value all[Count];
};

template <class Positions, class... Switches, class... Given>
constexpr switch_values<sizeof...(Given)> values_for(switch_product<Positions, Switches...>,
                                                     const Given&... given) {
  return {{detail::value_for<Switches>(given)...}};
}

struct member_source {
  const kernel_state* state = nullptr;
  state_finder find_state = nullptr;
};

/// What a `family` holds. Both of a skipped member's pointers are null.
template <std::size_t Count>
struct family_data {
  table_labels labels;
  member_source members[Count];

  constexpr kernel_reference reference(std::size_t member) const {
    kernel_reference kernel{members[member].state, members[member].find_state, labels};
    kernel.labels.member = member;
    return kernel;
  }

  family_data named(const char* text) const {
    family_data copy{labels, {}};
    for (std::size_t member = 0; member < Count; ++member)
      copy.members[member].state = name_kernel(reference(member).get(), text);
    return copy;
  }

  const kernel_state* any_member() const { return reference(first_present()).get(); }

  constexpr std::size_t first_present() const {
    std::size_t member = 0;
    while (labels.family->is_skipped[member]) ++member;
    return member;
  }
};

template <std::size_t Count>
[[noreturn]] BLOCKFIT_RAISES BLOCKFIT_COLD void raise_absent(const family_data<Count>& family,
                                                             const switch_value* given) {
  detail::raise(cudaErrorInvalidValue, "family {}: {}",
                {family_name(family.any_member()), absence_of(*family.labels.family, given)});
}

template <bool IsInvocable>
constexpr bool report_visitor() {
  static_assert(
      IsInvocable,
      "blockfit: visit's callable must take one auto parameter for each switch, then the member.");
  return IsInvocable;
}

template <class Members, std::size_t Member, class Visitor, class... Constants>
decltype(auto) visit_with(Visitor& visitor, const kernel_reference& kernel,
                          signature<Constants...>) {
  const auto member = detail::handle_of(typename Members::template signature_at<Member>{}, kernel);
  if constexpr (report_visitor<
                    std::is_invocable_v<Visitor&, Constants..., const decltype(member)&>>())
    return visitor(Constants{}..., member);
}

template <class Members, std::size_t Member, class Visitor>
decltype(auto) visit_member(Visitor& visitor, const kernel_reference& kernel) {
  return detail::visit_with<Members, Member>(
      visitor, kernel, typename Members::product::template constants<Member>{});
}

/// Instantiates the visitor only for the members that arguments of these types can select.
template <class Members, std::size_t First, class Visitor, class... Given>
struct BLOCKFIT_PER_LIBRARY visit_table {
  using function = decltype(&visit_member<Members, First, Visitor>);

  template <bool ReturnsAlike>
  static constexpr bool report() {
    static_assert(ReturnsAlike,
                  "blockfit: visit's callable must return the same type for every member.");
    return ReturnsAlike;
  }

  template <std::size_t Member>
  static constexpr function entry() {
    if constexpr (Members::template is_reached<Given...>(Member)) {
      if constexpr (report<std::is_same_v<function,
                                          decltype(&visit_member<Members, Member, Visitor>)>>()) {
        return &visit_member<Members, Member, Visitor>;
      }
    }
    return nullptr;
  }

  template <std::size_t... Member>
  static function at(std::size_t member, std::index_sequence<Member...>) {
    static constexpr function entries[] = {entry<Member>()...};
    return entries[member];
  }
};

/// Has hidden visibility for the same reason as `constant_kernel`.
template <class Family>
struct BLOCKFIT_PER_LIBRARY constant_family : Family {
  constexpr explicit constant_family(const Family& plain) : Family{plain} {}
};

template <class Builder, bool IsConstant, class Describe>
BLOCKFIT_PER_LIBRARY constexpr member_source source_of([[maybe_unused]] Describe& describe,
                                                       [[maybe_unused]] table_labels labels,
                                                       [[maybe_unused]] std::size_t member) {
  if constexpr (std::is_same_v<typename Builder::type::signature, skipped_point>) {
    return {};
  } else if constexpr (IsConstant) {
    return {nullptr, Builder::selection::finder(labels, build_once<Builder, true>)};
  } else {
    labels.member = member;
    return {detail::build_now<true>(Builder{typename Builder::describe_type{describe}}, labels)};
  }
}

template <template <class> class Family, class Tables, class Product, class Describe,
          std::size_t... Member>
BLOCKFIT_PER_LIBRARY constexpr auto declare_members(Describe describe,
                                                    [[maybe_unused]] table_labels labels,
                                                    std::index_sequence<Member...> indices) {
  using members = member_list<Product, decltype(indices),
                              typename member_builder<Tables, Product, Member>::type::signature...>;
  constexpr bool is_valid =
      all_of({!std::is_same_v<typename member_builder<Tables, Product, Member>::type::signature,
                              not_a_candidate>...});
  if constexpr (!is_valid || !report_points<!all_of(members::outlines::is_skipped), true, true>()) {
    return failed_declaration{};
  } else {
    constexpr bool is_constant =
        all_of({(members::outlines::is_skipped[Member] ||
                 member_builder<Tables, Product, Member>::type::is_constant)...});
    labels.family = &members::outlines::whole;
    const auto declared = access::make<Family<members>>(family_data<sizeof...(Member)>{
        labels,
        {detail::source_of<member_builder<Tables, Product, Member>, is_constant>(describe, labels,
                                                                                 Member)...}});
    if constexpr (is_constant) {
      return constant_family<Family<members>>{declared};
    } else {
      return declared;
    }
  }
}

template <template <class> class Family, class... Parts>
BLOCKFIT_PER_LIBRARY constexpr auto declare_family([[maybe_unused]] Parts... parts) {
  using declared = declaration<Parts...>;
  constexpr bool is_in_order =
      declared::is_in_order() && declared::template count<role::a_switch> != 0;
  static_assert(
      is_in_order,
      "blockfit: make_family takes switches (types, cases, up_to), then block_sizes<...>, then any "
      "values<...>, then describe; such_that and then a baked table go just before describe.");
  if constexpr (!is_in_order) {
    return failed_declaration{};
  } else {
    using switches = typename declared::template parts<role::a_switch, role::blocks>;
    using product = decltype(detail::product_of(switches{}));
    using tables = tables_of<declared, product>;
    // NOLINTNEXTLINE(bugprone-branch-clone): `||` would instantiate the later check too
    if constexpr (!detail::check_switches(switches{})) {
      return failed_declaration{};
    } else if constexpr (!tables::check()) {
      return failed_declaration{};
    } else {
      return detail::declare_members<Family, tables, product>(
          detail::last_of(parts...), detail::labels_of(parts...),
          std::make_index_sequence<product::member_count>{});
    }
  }
}

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/family.ipp>
#endif
