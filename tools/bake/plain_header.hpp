#pragma once

#include <blockfit/detail/support/stable_hash.hpp>
#include <climits>

#include "summary.hpp"

// The header of `--plain`: C++11 that includes nothing.
namespace bake {

inline void check_plain(const baked_kernel& kernel, const baked_member& member,
                        const request& asked) {
  const std::string name = shown(kernel.name + member.cases);
  if (member.tables.size() > 1) {
    throw refusal{
        "a plain header cannot tell the tables of {} apart: {}. Bake each with --table and --name.",
        {name, quoted_list(member.tables)}};
  }
  std::set<std::string> rules;
  for (const choice& each : member.choices)
    rules.insert(each.problem->rules_of_fit.begin(), each.problem->rules_of_fit.end());
  if (!rules.empty() && !asked.is_unchecked) {
    throw refusal{
        "the work of {} had rules of fit ({}), which a plain header cannot apply. If the caller "
        "tests each choice itself, add --unchecked.",
        {name, joined(rules, ", ", shown)}};
  }
}

inline std::string choice_struct(const std::string& type, const baked_kernel& kernel,
                                 const baked_member& member) {
  scope fields;
  for (const char* taken : {"block_size", "index", type.c_str()}) fields.claim(taken);
  std::string text = format("struct {} {\n  int block_size;\n", {type});
  for (std::size_t axis = 1; axis < kernel.axes.size(); ++axis) {
    const bool is_wide = std::any_of(member.kept.begin(), member.kept.end(), [&](const auto& kept) {
      return kept.values[axis] < INT_MIN || kept.values[axis] > INT_MAX;
    });
    append(text, "  {} {};\n",
           {is_wide ? "long long" : "int",
            fields.claim(identifier_for(kernel.axes[axis], format("value_{}", {axis - 1})))});
  }
  return text + "  int index;  // among the kept candidates\n};\n\n";
}

inline std::string kept_lists(const std::string& stem, const baked_member& member) {
  std::string macro;
  std::string rows;
  for (std::size_t index = 0; index < member.kept.size(); ++index) {
    const std::string values = joined(member.kept[index].values, ", ", number_literal);
    append(macro, " \\\n  X({}, {})", {index, values});
    append(rows, "      {{}, {}},  // {}\n", {values, index, use_of(member.kept[index])});
  }
  const std::string list = suffixed(stem, "list");
  return format(
      "// X(index, block size, values...) for each kept candidate, as for the cases of a switch.\n"
      "#define {}(X){}\n\n"
      "// The kept candidates, the most used first.\n"
      "typedef {} {}[{}];\n"
      "inline const {}& {}() {\n"
      "  static const {} kept = {\n{}  };\n"
      "  return kept;\n"
      "}\n\n",
      {upper_case(suffixed(stem, "candidates")), macro, suffixed(stem, "choice"), list,
       member.kept.size(), list, suffixed(stem, "kept"), list, rows});
}

/// It must pick as the library does at every size, so its arithmetic is the same, step by step.
constexpr char pick_pattern[] =
    R"(// The choice for the nearest architecture (90 for sm_90) and size.
// {}
inline {} {}(int architecture, long long x, long long y = 1, long long z = 1) {
  static const struct { int kept; int architecture; long long sizes[3]; } tuned[] = {
{}  };
  const long long sizes[3] = {{}};
  int kept = 0;
  long long least_gap = -1;
  int nearest = 0;
  double least_ratio = 0;
  for (const auto& each : tuned) {
    const long long difference = static_cast<long long>(each.architecture) - architecture;
    const long long gap = difference < 0 ? -difference : difference;
    double ratio = 1;
    for (int side = 0; side < 3; ++side) {
      const double a = static_cast<double>(sizes[side] < 1 ? 1 : sizes[side]);
      const double b = static_cast<double>(each.sizes[side]);
      ratio *= a < b ? b / a : a / b;
    }
    if (least_gap < 0 || gap < least_gap ||
        (each.architecture == nearest && ratio < 0.999999999 * least_ratio)) {
      kept = each.kept;
      least_gap = gap;
      nearest = each.architecture;
      least_ratio = ratio;
    }
  }
  return {}()[kept];
}

)";

inline const char* meaning_of_sizes(const std::string& work) {
  if (work == "rows") return "x is the number of rows, and y their length.";
  if (work == "invariant_rows") return "y is the rows' length. Their number, x, has no effect.";
  if (work == "grid_stride") return "x is the number of items, and y of batches.";
  return "x, y and z are the work's sizes.";
}

/// `STEM_pick`; with several kinds of work, `STEM_pick_rows` and the like in its place.
inline std::string pick_functions(const std::string& stem, const baked_member& member) {
  std::map<std::string, std::string> rows_by_work;
  for (const choice& each : member.distinct_choices()) {
    append(
        rows_by_work[each.problem->work], "      {{}, {}, {{}}},\n",
        {each.kept, each.problem->architecture, joined(each.problem->sizes, ", ", number_literal)});
  }
  std::string text;
  for (const auto& [work, rows] : rows_by_work) {
    append(text, pick_pattern,
           {meaning_of_sizes(work), suffixed(stem, "choice"),
            suffixed(stem, rows_by_work.size() == 1 ? "pick" : "pick_" + work), rows,
            work == "invariant_rows" ? "(static_cast<void>(x), 1), y, z" : "x, y, z",
            suffixed(stem, "kept")});
  }
  return text;
}

/// A family's member is named with its cases, as in `norm_float_true_pick`.
inline std::string plain_header(const std::vector<baked_kernel>& kernels, const request& asked) {
  const text_list suffixes{
      "choice",        "list",      "kept",        "CANDIDATES",          "pick",
      "pick_elements", "pick_rows", "pick_custom", "pick_invariant_rows", "pick_grid_stride"};
  scope names;
  std::string body;
  for (const baked_kernel& kernel : kernels) {
    for (const baked_member& member : kernel.members) {
      check_plain(kernel, member, asked);
      const std::string stem =
          names.claim(identifier_for(kernel.identifier + member.cases, "kernel"), suffixes);
      body += comment_on(kernel, member) + choice_struct(suffixed(stem, "choice"), kernel, member) +
              kept_lists(stem, member) + pick_functions(stem, member);
    }
  }
  const std::string unique =
      "blockfit_plain_" +
      blockfit::detail::hash_text(blockfit::detail::stable_hash{}.add_text(body).value());
  const std::string guard = upper_case(unique);
  return format(
      "// Written by blockfit-bake --plain. Nothing here checks that a choice fits the work.\n"
      "// clang-format off\n"
      "#ifndef {}\n#define {}\n\n"
      "// Keeps these apart from namesakes in other headers, which a linker would merge.\n"
      "inline namespace {} {\n\n{}}  // namespace {}\n\n#endif\n",
      {guard, guard, unique, body, unique});
}

}  // namespace bake
