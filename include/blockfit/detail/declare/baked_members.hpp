#pragma once

#include <blockfit/baked_rows.hpp>
#include <blockfit/detail/declare/case_names.hpp>
#include <blockfit/detail/declare/selection.hpp>
#include <blockfit/detail/space/labels.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <cstddef>
#include <cstdint>
#include <utility>

// Matches a family's declared members to those of a baked header. Each name is parsed in a separate
// constant expression, since compilers limit the steps of one evaluation.
namespace blockfit::detail {

/// A declared case, as `append_case` would name it.
constexpr case_name declared_case(const switch_outline& outline, std::size_t position) {
  const std::int64_t number = outline.numbers[position];
  const char* text = number != 0 ? "true" : "false";
  if (outline.kind == switch_kind::types || outline.kind == switch_kind::enums) {
    text = outline.names[position]();
    while (*text != ' ' || !skip_text(text, " = ")) ++text;
  } else if (outline.kind != switch_kind::bools) {
    return number_case(number);
  }
  for (const char* at = text; outline.kind == switch_kind::enums && *at != '\0'; ++at) {
    if (*at == ':' || *at == ')') text = at + 1;
  }
  return *text == ']' ? number_case(number) : read_case(text);
}

template <class Product, std::size_t Switch, class Positions>
struct switch_names;

template <class Product, std::size_t Switch, std::size_t... Position>
struct BLOCKFIT_PER_LIBRARY switch_names<Product, Switch, std::index_sequence<Position...>> {
  template <std::size_t Each>
  static constexpr case_name at = declared_case(Product::outlines::all[Switch], Each);
  static constexpr case_name all[sizeof...(Position)] = {at<Position>...};
};

/// Hashes of a member's cases, in the header's order.
struct member_key {
  std::uint64_t outer = 0;
  std::uint64_t whole = 0;
  bool is_shortened = false;

  constexpr void add(const case_name& name) {
    outer = mixed(outer, name.outer);
    whole = mixed(whole, name.whole);
    is_shortened = is_shortened || name.is_shortened;
  }
};

template <std::size_t Switches>
struct stored_member {
  std::uint64_t outers[Switches] = {};
  member_key key;  ///< matches no member if the number of cases differs
};

template <std::size_t Switches>
constexpr stored_member<Switches> read_member(const char* cases) {
  stored_member<Switches> member;
  for (std::size_t column = 0; column < Switches; ++column) {
    const case_name name = read_case(cases);
    member.outers[column] = name.outer;
    member.key.add(name);
    if (skip_text(cases, ",") != (column + 1 < Switches)) return {};
  }
  return member;
}

struct member_match {
  int place = -1;                     ///< index in the header; -1 if the member is absent
  const char* unverified_cases = "";  ///< the header's cases, if the match is only approximate
};

template <class Results, class Product,
          class Switches = std::make_index_sequence<Product::switch_count>,
          class Rows = std::make_index_sequence<sizeof(Results::members) / sizeof(baked_member)>>
struct baked_members;

template <class Results, class Product, std::size_t... Switch, std::size_t... Row>
struct BLOCKFIT_PER_LIBRARY
baked_members<Results, Product, std::index_sequence<Switch...>, std::index_sequence<Row...>> {
  static constexpr std::size_t switch_count = sizeof...(Switch);
  static constexpr std::size_t row_count = sizeof...(Row);
  static constexpr std::size_t case_counts[switch_count] = {
      Product::outlines::all[Switch].count...};
  static constexpr const case_name* declared[switch_count] = {
      switch_names<Product, Switch, std::make_index_sequence<case_counts[Switch]>>::all...};

  template <std::size_t Each>
  static constexpr stored_member<switch_count> stored =
      read_member<switch_count>(Results::members[Each].cases);
  static constexpr const std::uint64_t* outers[row_count] = {stored<Row>.outers...};
  static constexpr member_key keys[row_count] = {stored<Row>.key...};

  /// For each declared switch, counts the cases that it shares with the header's switch `column`.
  /// Only the first few of the header's cases are compared.
  static constexpr auto count_shared_cases(std::size_t column) {
    constexpr std::size_t most_cases = 16;
    std::uint64_t seen[most_cases] = {};
    std::size_t seen_count = 0;
    constant_array<int, switch_count> shared{};
    for (std::size_t row = 0; row < row_count && seen_count < most_cases; ++row) {
      const std::uint64_t outer = outers[row][column];
      std::size_t at = 0;
      while (at < seen_count && seen[at] != outer) ++at;
      if (at < seen_count) continue;
      seen[seen_count++] = outer;
      for (std::size_t each = 0; each < switch_count; ++each) {
        at = 0;
        while (at < case_counts[each] && declared[each][at].outer != outer) ++at;
        if (at < case_counts[each]) ++shared.items[each];
      }
    }
    return shared;
  }

  /// Switches have no names, so two count as swapped if more of their cases match that way.
  static constexpr auto order_switches() {
    const constant_array<int, switch_count> shared[] = {count_shared_cases(Switch)...};
    constant_array<std::size_t, switch_count> order{{Switch...}};
    for (bool has_changed = true; has_changed;) {
      has_changed = false;
      for (std::size_t one = 0; one < switch_count; ++one) {
        for (std::size_t other = 0; other < one; ++other) {
          const std::size_t first = order.items[one];
          const std::size_t second = order.items[other];
          if (shared[one].items[second] + shared[other].items[first] <=
              shared[one].items[first] + shared[other].items[second])
            continue;
          order.items[one] = second;
          order.items[other] = first;
          has_changed = true;
        }
      }
    }
    return order;
  }

  static constexpr constant_array<std::size_t, switch_count> switch_order = order_switches();

  /// For each declared member, 1 + the header's row with the same index, or 0 if there is none.
  static constexpr auto list_rows() {
    constant_array<std::size_t, Product::member_count> rows{};
    for (std::size_t row = 0; row < row_count; ++row) {
      const auto place = static_cast<std::size_t>(Results::members[row].place);
      if (place < Product::member_count) rows.items[place] = 1 + row;
    }
    return rows;
  }

  static constexpr constant_array<std::size_t, Product::member_count> rows_by_place = list_rows();

  static constexpr const case_name& case_of(std::size_t member, std::size_t column) {
    const std::size_t position = switch_order.items[column];
    return declared[position][Product::case_of(member, position)];
  }

  static constexpr bool may_be(std::size_t member, std::size_t row) {
    if (member >= Product::member_count || keys[row].whole == 0) return false;
    const char* cases = Results::members[row].cases;
    for (std::size_t column = 0; column < switch_count; ++column) {
      if (!resembles(read_case(cases), case_of(member, column))) return false;
      skip_text(cases, ",");
    }
    return true;
  }

  /// Finds the row with exactly the member's cases. Failing that, takes a row that resembles the
  /// member: the one at the member's index, or else the only one that does not also resemble the
  /// member now at its own index.
  static constexpr member_match find(std::size_t member) {
    member_key own;
    for (std::size_t column = 0; column < switch_count; ++column) own.add(case_of(member, column));
    const std::size_t at_place = rows_by_place.items[member];
    if (at_place != 0 && keys[at_place - 1].whole == own.whole) return {static_cast<int>(member)};
    for (std::size_t row = 0; row < row_count; ++row) {
      if (keys[row].whole == own.whole) return {Results::members[row].place};
    }
    if (at_place != 0 && may_be(member, at_place - 1))
      return {static_cast<int>(member), Results::members[at_place - 1].cases};
    member_match found;
    for (std::size_t row = 0; row < row_count; ++row) {
      if (keys[row].outer != own.outer && !keys[row].is_shortened) continue;
      const baked_member each = Results::members[row];
      if (!may_be(member, row) || may_be(static_cast<std::size_t>(each.place), row)) continue;
      if (found.place >= 0) return {};
      found = {each.place, each.cases};
    }
    return found;
  }
};

/// A version 1 header has no names, so its members are matched by index.
template <class Results, class Product>
constexpr member_match match_member([[maybe_unused]] std::size_t member) {
  if constexpr (Results::version == 1) {
    return {static_cast<int>(member)};
  } else if constexpr (Product::switch_count == 0) {
    return {*Results::members[0].cases == '\0' ? Results::members[0].place : -1};
  } else {
    return baked_members<Results, Product>::find(member);
  }
}

}  // namespace blockfit::detail
