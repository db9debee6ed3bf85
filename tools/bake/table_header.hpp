#pragma once

#include "summary.hpp"

// The header that <blockfit/baked.hpp> reads. It is a stored format: docs/baking.md.
namespace bake {

constexpr int table_version = 1;

inline std::string kept_rows(const baked_kernel& kernel) {
  std::string text = "  // member, block";
  for (std::size_t axis = 1; axis < kernel.axes.size(); ++axis) {
    append(text, ", {}",
           {kernel.axes[axis].empty() ? format("value {}", {axis - 1}) : shown(kernel.axes[axis])});
  }
  append(text, "\n  static constexpr long long kept[][{}] = {\n", {kernel.axes.size() + 1});
  for (const baked_member& member : kernel.members) {
    for (const kept_candidate& kept : member.kept) {
      append(text, "      {{}, {}},  // {}\n",
             {member.index, joined(kept.values, ", ", number_literal), use_of(kept)});
    }
  }
  return text + "  };\n";
}

inline std::string choice_rows(const baked_kernel& kernel) {
  std::string text =
      "  // kept, architecture, work, sizes\n"
      "  static constexpr blockfit::baked_choice choices[] = {\n";
  std::size_t first_row = 0;
  for (const baked_member& member : kernel.members) {
    for (const choice& each : member.distinct_choices()) {
      const result& problem = *each.problem;
      const bool names_table = member.tables.size() > 1 && problem.knows_table();
      append(text, "      {{}, {}, \"{}\", {}{}},\n",
             {first_row + each.kept, problem.architecture, problem.work,
              joined(problem.sizes, ", ", number_literal),
              names_table ? ", " + string_literal(problem.table) : ""});
    }
    first_row += member.kept.size();
  }
  return text + "  };\n";
}

inline std::string table_header(const std::vector<baked_kernel>& kernels) {
  std::string text =
      "// Written by blockfit-bake. Give a table to make_kernel or make_family, before describe.\n"
      "// clang-format off\n"
      "#pragma once\n"
      "#include <blockfit/baked.hpp>\n\n"
      "namespace blockfit_baked {\n\n";
  for (const baked_kernel& kernel : kernels) {
    for (const baked_member& member : kernel.members) text += comment_on(kernel, member);
    if (const std::string line = untuned_members(kernel, "keeps its whole table"); !line.empty())
      append(text, "// {}.\n", {line});
    const std::string type = suffixed(kernel.identifier, "results");
    append(text,
           "struct {} {\n"
           "  static constexpr int version = {};\n"
           "  static constexpr int members = {};\n"
           "{}{}};\n\n"
           "constexpr blockfit::baked_table<{}> {}",
           {type, table_version, kernel.member_count, kept_rows(kernel), choice_rows(kernel), type,
            kernel.identifier});
    text += "{};\n\n";
  }
  return text + "}  // namespace blockfit_baked\n";
}

}  // namespace bake
