#pragma once

#include <blockfit/detail/records/values.hpp>
#include <climits>

#include "baker.hpp"
#include "summary.hpp"

// The header of `--plain`: C++11 that includes nothing.
namespace bake {

inline void check_plain(const baked_member& member, const request& asked) {
  const std::string name = shown(member_of(member.newest()));
  std::set<std::string> names;
  for (const table_records& table : member.tables) names.insert(table.newest->table.name);
  if (names.size() < member.tables.size()) {
    throw refusal{
        "a plain header cannot tell the tables of {} apart: {}. Bake each with --table and --name.",
        {name, quoted_list(table_texts(member))}};
  }
  const unsigned rules = member.rules.value_or(0) & detail::rules_of_fit;
  if (asked.is_unchecked || (member.rules && rules == 0)) return;
  throw refusal{
      "{}, which a plain header cannot apply. If the caller tests each choice itself, add "
      "--unchecked.",
      {rules != 0
           ? format("the work of {} had rules of fit ({})", {name, detail::rules_text(rules)})
           : format("the results of {} do not say whether its work had rules of fit", {name})}};
}

inline std::string choice_struct(const std::string& type, const baked_kernel& kernel,
                                 const baked_member& member) {
  scope fields;
  for (const char* taken : {"block_size", "index", type.c_str()}) fields.claim(taken);
  std::string text = format("struct {} {\n  int block_size;\n", {type});
  const text_list& axes = kernel.newest->table.axes;
  for (std::size_t axis = 1; axis < axes.size(); ++axis) {
    const bool is_wide = std::any_of(member.kept.begin(), member.kept.end(), [&](const auto& kept) {
      return kept.values[axis] < INT_MIN || kept.values[axis] > INT_MAX;
    });
    append(text, "  {} {};\n",
           {is_wide ? "long long" : "int",
            fields.claim(identifier_for(axes[axis], format("value_{}", {axis - 1})))});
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
    R"(// The choice for the nearest architecture (90 for sm_90) and number of SMs (0 for the most).
// {}
inline {} {}(int architecture, long long x, long long y = 1, long long z = 1, int sm_count = 0) {
  const long long any = 9223372036854775807;
  static const struct { int gpu, architecture, sm_count; long long x, y, z; int kept; } regions[] = {
{}  };
  int gpu = -1;
  long long least_gap = 0;
  double least_ratio = 0;
  double own_x = 0;
  for (const auto& each : regions) {
    const long long lead = static_cast<long long>(each.architecture) - architecture;
    const long long gap = lead > 0 ? 2 * lead + 1 : -2 * lead;
    const bool scales = sm_count > 0 && each.sm_count > 0 && each.sm_count != sm_count;
    const double share = scales ? static_cast<double>(each.sm_count) / sm_count : 1;
    const double ratio = share < 1 ? static_cast<double>(sm_count) / each.sm_count : share;
    if (gpu >= 0 && (gap > least_gap || (gap == least_gap && ratio >= least_ratio))) continue;
    gpu = each.gpu;
    least_gap = gap;
    least_ratio = ratio;
    own_x = scales ? static_cast<double>(x) * each.sm_count / sm_count : static_cast<double>(x);
  }
  for (const auto& each : regions) {
    if (each.gpu == gpu && own_x <= static_cast<double>(each.x) && y <= each.y && z <= each.z)
      return {}()[each.kept];
  }
  return {}()[0];
}

)";

inline const char* meaning_of_sizes(const std::string& work) {
  if (work == "rows") return "x is the number of rows, and y their length.";
  if (work == "invariant_rows") return "y is the rows' length. Their number, x, has no effect.";
  if (work == "grid_stride") return "x is the number of items, and y of batches.";
  return "x, y and z are the work's sizes.";
}

/// `STEM_pick`; with several kinds of work, `STEM_pick_rows` and the like in its place. The kept
/// candidates are those of `shared_stem`.
inline std::string pick_functions(const std::string& stem, const std::string& shared_stem,
                                  const baked_member& member, std::size_t table) {
  const auto bound = [](std::int64_t size) {
    return size == any_size ? "any" : format("{}", {size});
  };
  std::map<std::string, std::string> rows_by_work;
  for (const baked_chart& served : member.charts) {
    if (served.table != table) continue;
    const blockfit::device_limits device = detail::device_of(served.gpu);
    for (const region& each : served.regions) {
      append(rows_by_work[served.work], "      {{}, {}, {}, {}, {}},\n",
             {&served - member.charts.data(), device.architecture, device.sm_count,
              joined(each.bounds, ", ", bound), member.row_of(each.number)});
    }
  }
  std::string text;
  for (const auto& [work, rows] : rows_by_work) {
    append(text, pick_pattern,
           {meaning_of_sizes(work), suffixed(shared_stem, "choice"),
            suffixed(stem, rows_by_work.size() == 1 ? "pick" : "pick_" + work), rows,
            suffixed(shared_stem, "kept"), suffixed(shared_stem, "kept")});
  }
  return text;
}

/// A family's member is named with its cases, as in `norm_float_true_pick`, and one of several
/// tables with its brackets, as in `each_halo_pick`.
inline std::string plain_header(const std::vector<baked_kernel>& kernels, const request& asked) {
  const text_list suffixes{
      "choice",        "list",      "kept",        "CANDIDATES",          "pick",
      "pick_elements", "pick_rows", "pick_custom", "pick_invariant_rows", "pick_grid_stride"};
  scope names;
  std::string body;
  for (const baked_kernel& kernel : kernels) {
    const auto stem_for = [&](const std::string& name) {
      const std::string brackets = name.substr(std::min(name.find('['), name.size()));
      return names.claim(identifier_for(kernel.identifier + spelt_out(brackets), "kernel"),
                         suffixes);
    };
    for (const baked_member& member : kernel.members) {
      check_plain(member, asked);
      const std::string stem = stem_for(member_of(member.newest()));
      body += comment_on(member) + choice_struct(suffixed(stem, "choice"), kernel, member) +
              kept_lists(stem, member);
      for (std::size_t table = 0; table < member.tables.size(); ++table) {
        const record& newest = *member.tables[table].newest;
        const bool shares_stem =
            member.tables.size() == 1 || newest.table.name == member_of(newest);
        body +=
            pick_functions(shares_stem ? stem : stem_for(newest.table.name), stem, member, table);
      }
    }
  }
  const std::string unique =
      "blockfit_plain_" +
      blockfit::detail::hash_text(blockfit::detail::stable_hash{}.add_text(body).value());
  const std::string guard = upper_case(unique);
  return format(
      "{}. Nothing here checks that a choice fits the work.\n"
      "// clang-format off\n"
      "#ifndef {}\n#define {}\n\n"
      "// Keeps these apart from namesakes in other headers, which a linker would merge.\n"
      "inline namespace {} {\n\n{}}  // namespace {}\n\n#endif\n",
      {plain_header_mark(), guard, guard, unique, body, unique});
}

}  // namespace bake
