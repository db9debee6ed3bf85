#pragma once

#include <blockfit/detail/dispatch/kernel_name.hpp>
#include <blockfit/detail/family.hpp>
#include <blockfit/detail/space/member_names.hpp>

namespace blockfit::detail {

BLOCKFIT_COLD_BODY std::string family_name(const kernel_state* any_member) {
  return name_table(*any_member, false).whole;
}

BLOCKFIT_COLD_BODY std::string absence_of(const family_outline& family, const switch_value* given) {
  std::string text;
  std::size_t member = 0;
  for (std::size_t index = 0; index < family.switch_count; ++index) {
    const switch_outline& outline = family.switches[index];
    const std::size_t position = position_in(outline, given[index]);
    member = member * outline.count + position;
    if (position != outline.count) continue;
    append(text, "switch {} is ", {index + 1});
    append_integer(text, given[index].number, given[index].is_huge);
    text += outline.kind == switch_kind::bounds ? ", which is over all its cases:"
            : outline.kind == switch_kind::types
                ? ", which is no position, from 0, among its types:"
                : ", which is none of its cases:";
    for (std::size_t each = 0; each < outline.count; ++each) {
      text += each == 0 ? " " : ", ";
      append_case(text, outline, each);
    }
    text += ".";
    return text;
  }

  constexpr int most_members_listed = 32;
  int listed = 0;
  const auto cases = [&](std::size_t each) {
    return short_arguments(cases_of(family, each).c_str());
  };
  append(text, "such_that or describe skips the member [{}]. The members are:", {cases(member)});
  for (std::size_t each = 0; each < family.member_count; ++each) {
    if (!family.is_skipped[each] && ++listed <= most_members_listed)
      append(text, " [{}]", {cases(each)});
  }
  if (listed > most_members_listed) text += " ...";
  return text;
}

}  // namespace blockfit::detail
