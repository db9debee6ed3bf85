#pragma once

#include <blockfit/detail/records/values.hpp>

#include "baker.hpp"
#include "summary.hpp"

// The header that <blockfit/baked.hpp> reads. It is a stored format: docs/formats.md.
namespace bake {

constexpr int table_version = 2;

/// The candidate's occupancy in percent, or 0 if unknown.
inline int occupancy_of(const baked_chart& served, const point& candidate) {
  const detail::table_profile* profile = served.source->profile();
  if (profile == nullptr) return 0;
  const detail::candidate_profile& found =
      profile->candidates[served.source->indices.at(candidate)];
  return static_cast<int>(std::min(
      100.0 * found.threads * found.blocks_per_sm / profile->device.threads_per_sm, 100.0));
}

/// The arrays of one kernel's struct.
class table_writer {
 public:
  explicit table_writer(const baked_kernel& kernel) {
    const text_list& axes = kernel.newest->table.axes;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      row(axes_, "{}, \"{}\"",
          {string_literal(axes[axis]),
           kernel.values.empty() ? "" : detail::values_text(kernel.values[axis])});
    }
    for (const baked_member& member : kernel.members) {
      for (const baked_chart& each : member.charts) gpu_places_.emplace(each.gpu, 0);
    }
    std::size_t count = 0;
    for (auto& [gpu, place] : gpu_places_) {
      const blockfit::device_limits device = detail::device_of(gpu);
      row(gpus_, "{}, {}, {}", {string_literal(device.name), device.architecture, device.sm_count});
      place = count++;
    }
    for (const baked_member& member : kernel.members) add(member);
    columns_ = axes.size() + 1;
    if (!regions_.empty()) return;
    // A placeholder row, since C++ has no empty arrays and only candidates on trial are kept.
    row(gpus_, R"("", 0, 0)", {});
    row(regions_, R"(0, 0, "", 0, 0, 0, 0, 0)", {});
  }

  std::string text() const {
    return format(
        "  // name, values\n"
        "  static constexpr blockfit::baked_axis axes[] = {\n{}  };\n"
        "  // place, cases\n"
        "  static constexpr blockfit::baked_member members[] = {\n{}  };\n"
        "  // member, then its value on each axis\n"
        "  static constexpr long long kept[][{}] = {\n{}  };\n"
        "  // name, architecture, SMs\n"
        "  static constexpr blockfit::baked_gpu gpus[] = {\n{}  };\n"
        "  // member, name, named(), signature\n"
        "  static constexpr blockfit::baked_name tables[] = {\n{}  };\n"
        "  // table, GPU, work, the greatest x, y and z, kept, occupancy, perhaps dynamic bytes\n"
        "  static constexpr blockfit::baked_region regions[] = {\n{}  };\n",
        {axes_, members_, columns_, kept_, gpus_, tables_, regions_});
  }

 private:
  static void row(std::string& rows, const char* pattern, detail::text_arguments fields,
                  const std::string& comment = {}) {
    rows += "      {" + format(pattern, fields) +
            (comment.empty() ? "},\n" : "},  // " + comment + '\n');
  }

  /// A table whose name has nothing that distinguishes it from another matches any table, so that
  /// its choices survive an edit of the kernel's parameters.
  void add(const baked_member& member) {
    row(members_, "{}, {}", {member.place, string_literal(member.newest().table.cases)});
    for (const kept_candidate& kept : member.kept)
      row(kept_, "{}, {}", {member.place, joined(kept.values, ", ", number_literal)}, use_of(kept));
    for (const table_records& table : member.tables) {
      const bool serves_any =
          member.tables.size() == 1 && table.newest->table.name == member_of(*table.newest);
      const detail::table_id id = serves_any ? detail::table_id{} : table.newest->table;
      row(tables_, "{}, {}, {}, {}",
          {member.place, string_literal(id.name), string_literal(id.given),
           string_literal(id.signature)});
    }
    const auto bound = [](std::int64_t size) {
      return size == any_size ? "blockfit::any_size" : format("{}", {size});
    };
    for (const baked_chart& served : member.charts) {
      for (const region& each : served.regions) {
        const std::size_t kept_row = member.row_of(each.number);
        const point& candidate = member.kept[kept_row].values;
        row(regions_, "{}, {}, \"{}\", {}, {}, {}{}",
            {table_count_ + served.table, gpu_places_[served.gpu], served.work,
             joined(each.bounds, ", ", bound), kept_count_ + kept_row,
             occupancy_of(served, candidate),
             each.dynamic_bytes == any_size ? "" : format(", {}", {each.dynamic_bytes})},
            label(candidate));
      }
    }
    kept_count_ += member.kept.size();
    table_count_ += member.tables.size();
  }

  std::string axes_;
  std::string members_;
  std::string kept_;
  std::string gpus_;
  std::string tables_;
  std::string regions_;
  std::map<std::string, std::size_t, decltype(&gpu_comes_before)> gpu_places_{gpu_comes_before};
  std::size_t columns_ = 0;
  std::size_t kept_count_ = 0;
  std::size_t table_count_ = 0;
};

inline std::string table_header(const std::vector<baked_kernel>& kernels) {
  std::string text = std::string{header_mark} +
                     ". Give a table to make_kernel or make_family, before describe.\n"
                     "// clang-format off\n"
                     "#pragma once\n"
                     "#include <blockfit/baked.hpp>\n\n"
                     "namespace blockfit_baked {\n\n";
  for (const baked_kernel& kernel : kernels) {
    for (const baked_member& member : kernel.members) text += comment_on(member);
    if (const std::string line = untuned_members(kernel); !line.empty())
      append(text, "// {}.\n", {line});
    const int start = kernel.start.value_or(0);
    const std::string type = !kernel.members.empty() ? suffixed(kernel.identifier, "results")
                             : kernel.start          ? format("blockfit::starting_set<{}>", {start})
                                                     : "blockfit::not_tuned";
    if (!kernel.members.empty()) {
      append(text, "struct {} {\n  static constexpr int version = {};\n", {type, table_version});
      if (kernel.start) append(text, "  static constexpr int start = {};\n", {start});
      append(text, "{}};\n\n", {table_writer{kernel}.text()});
    }
    append(text, "constexpr blockfit::baked_table<{}> {}", {type, kernel.identifier});
    text += "{};\n\n";
  }
  return text + "}  // namespace blockfit_baked\n";
}

}  // namespace bake
