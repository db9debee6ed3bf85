#pragma once

#include <blockfit/detail/binary/own_code.hpp>
#include <blockfit/detail/dispatch/kernel_name.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/records/fields.hpp>
#include <blockfit/detail/records/table_id.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <functional>
#include <optional>
#include <string>

// What tells one table, and one build of it, from another. Tuning files hold all this, so a change
// here is a change of their format: see docs/formats.md.
namespace blockfit::detail {

/// Shortens long text to its start and a hash of the whole.
inline std::string cut_to(std::size_t most_bytes, const std::string& text) {
  if (text.size() <= most_bytes) return text;
  return text.substr(0, most_bytes) + "..." + hash_text(stable_hash{}.add_text(text).value());
}

inline table_id identify(const kernel_state& kernel) {
  constexpr std::size_t most_axis_bytes = 64;
  const candidate_table& table = *kernel.table;
  const candidate_spec& first = table.first();
  const table_name name = name_table(kernel);
  table_id id{name.whole,
              kernel.given_name,
              name.cases,
              cut_to(table_id::most_signature_bytes, name.signature),
              {"block"},
              static_cast<int>(table.member()),
              static_cast<int>(table.member_count())};
  for (std::size_t axis = 0; axis < first.value_count; ++axis)
    id.axes.push_back(first.names != nullptr ? cut_to(most_axis_bytes, first.names[axis]) : "");
  return id;
}

/// Without `-rdc`, each file that includes a table from a header has its own copy, perhaps with
/// different resources. This hash is the same for all the copies.
inline std::uint64_t declaration_of(const candidate_table& table, const table_id& id) {
  stable_hash hash;
  hash.add(static_cast<std::int64_t>(std::hash<std::string>{}(id.name + id.signature)));
  for (const candidate_spec& spec : table.candidates()) {
    for (std::size_t axis = 0; axis < id.axes.size(); ++axis) hash.add(spec.point_on(axis));
    if (spec.is_compiled()) hash.add(spec.threads).add(spec.tile).add(spec.dynamic_bytes);
  }
  return hash.value();
}

/// The hash that identifies a build of the table. `profile` must have every candidate's resources.
/// `pattern` receives what all their signatures share.
inline std::uint64_t code_of(const kernel_state& kernel, const table_profile& profile,
                             std::string& pattern) {
  const table_facts& facts = profile.table->facts();
  stable_hash code;
  code.add(std::int64_t{facts.device_debug}).add(std::int64_t{facts.assertions});
  for (const candidate_profile& candidate : profile.candidates) {
    const candidate_spec& spec = *candidate.spec;
    const kernel_resources& used = candidate.resources;
    if (!spec.is_compiled()) continue;
    const std::string signature = signature_of(kernel, spec);
    if (pattern.empty()) pattern = signature;
    merge_signatures(pattern, signature.c_str());
    code.add_text(label(spec))
        .add_text(signature)
        .add(spec.threads)
        .add(spec.tile)
        .add(candidate.dynamic_bytes)
        .add(candidate.static_bytes())
        .add(used.cluster)
        .add(extent{used.registers, used.local_bytes, used.max_threads});
  }
  return code.value();
}

/// A hash of all the device code of the executable or library with this table, which changes with
/// any instruction; 0 if it cannot be read.
inline std::uint64_t binary_of(const candidate_table& table) {
  std::string path;
  std::string why;
  mapped_file file;
  elf_file host;
  if (file_holding(table.first().function, path, why) != cudaSuccess ||
      file.open(path, why) != cudaSuccess || read_elf(file.bytes(), host, why) != cudaSuccess)
    return 0;
  const elf_section* code = host.find(".nv_fatbin");
  return code != nullptr ? std::hash<std::string_view>{}(code->bytes) : 0;
}

/// Whether the kernel is `static` or in an unnamed namespace, so that a namesake in another file is
/// a different kernel. Only the machine code shows this; returns nothing if it cannot be read.
inline std::optional<bool> is_private_kernel(const kernel_state& kernel, int architecture) {
  const candidate_spec& first = kernel.table->first();
  const std::string signature = signature_of(kernel, first);
  if (signature.find("(anonymous namespace)") != std::string::npos) return true;
  std::string path;
  std::string why;
  own_code code;
  if (file_holding(first.function, path, why) != cudaSuccess ||
      code.read(path, architecture, why) != cudaSuccess)
    return {};
  return code.is_private(signature);
}

}  // namespace blockfit::detail
