#pragma once

#include <blockfit/detail/binary/own_code.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/store/key.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <optional>
#include <string>
#include <vector>

// What tells one table, and one build of it, from another. Tuning files hold all this, so a change
// here is a change of their format: see docs/tuning-file.md.
namespace blockfit::detail {

constexpr char tool_suffix[] = ", under a tool";

/// The signature cut at each comma and bracket of its template's own arguments.
inline std::vector<std::string> signature_parts(const std::string& signature) {
  std::vector<std::string> parts(1);
  int depth = 0;
  bool has_ended = false;
  for (const char letter : signature) {
    const bool opens = letter == '<' || (letter == '(' && depth > 0);
    const bool closes = depth > 0 && (letter == '>' || letter == ')');
    depth += opens ? 1 : closes ? -1 : 0;
    const bool cuts = !has_ended && depth == (closes ? 0 : 1) &&
                      (letter == '<' || letter == ',' || letter == '>');
    has_ended = has_ended || (cuts && closes);
    if (cuts) parts.emplace_back(1, letter);
    if (cuts) parts.emplace_back();
    if (!cuts && (letter != ' ' || !parts.back().empty())) parts.back() += letter;
  }
  return parts;
}

/// "norm<_, float>(float*)": the signatures with all that differs between them left out.
inline std::string common_signature(const std::vector<std::string>& signatures) {
  std::vector<std::string> common = signature_parts(signatures.front());
  for (const std::string& signature : signatures) {
    const std::vector<std::string> parts = signature_parts(signature);
    for (std::size_t part = 0; part < common.size(); ++part) {
      if (part >= parts.size() || parts[part] != common[part]) common[part] = "_";
    }
  }
  std::string text;
  for (const std::string& part : common) text += part == "," ? ", " : part;
  return text;
}

/// Long text keeps its start, and a hash of the whole.
inline std::string shortened(const std::string& text, std::size_t most_bytes) {
  return text.size() <= most_bytes ? text
                                   : text.substr(0, most_bytes) + "..." +
                                         hash_field(stable_hash{}.add_text(text).value());
}

/// `"block:tile:"`, where the last axis has no name.
inline std::string axes_field(const candidate_spec& spec) {
  std::string axes = "\"block";
  for (std::size_t axis = 0; axis < spec.value_count; ++axis)
    axes +=
        ':' + (spec.names != nullptr ? escaped_field(shortened(spec.names[axis], 64), ':') : "");
  return axes + '"';
}

struct table_identity {
  build_fields fields;
  /// Without `-rdc`, a table in a header is another one in each file, perhaps with other resources.
  /// This hash of its name, its axes and its candidates is the same for them all.
  std::uint64_t declaration;
};

/// `signature_of(spec)` gives an instantiation's name with its types.
template <class SignatureOf>
table_identity identify(const table_profile& profile, const std::string& kernel_name,
                        bool is_under_tool, SignatureOf signature_of) {
  constexpr std::size_t most_name_bytes = 1024;  // as in version 1; the code hash covers the rest
  const table_facts& facts = profile.table->facts();
  const std::string axes = axes_field(profile.table->first());
  std::vector<std::string> signatures;
  stable_hash code;
  stable_hash declaration;

  code.add(std::int64_t{facts.device_debug}).add(std::int64_t{facts.assertions});
  declaration.add_text(kernel_name)
      .add_text(axes)
      .add(static_cast<std::int64_t>(profile.candidates.size()));

  for (const candidate_profile& candidate : profile.candidates) {
    const candidate_spec& spec = *candidate.spec;
    if (!spec.is_compiled()) continue;
    const kernel_resources& used = candidate.resources;
    const std::string& signature = signatures.emplace_back(signature_of(spec));
    declaration.add(static_cast<std::int64_t>(spec.index));
    for (stable_hash* hash : {&code, &declaration})
      hash->add_text(label(spec))
          .add_text(signature)
          .add(spec.threads)
          .add(spec.tile)
          .add(candidate.dynamic_bytes);
    code.add(candidate.static_bytes())
        .add(used.cluster)
        .add(extent{used.registers, used.local_bytes, used.max_threads});
  }
  const device_limits& device = profile.device;
  const std::string path = facts.source;
  const build_fields fields{
      quoted_field(kernel_name.substr(0, most_name_bytes)),
      quoted_field(format("{}, sm_{}, {} SMs{}", {device.name, device.architecture, device.sm_count,
                                                  is_under_tool ? tool_suffix : ""})),
      hash_field(code.value()),
      axes,
      quoted_field(signatures.empty() ? "" : shortened(common_signature(signatures), 512)),
      quoted_field(path.substr(path.rfind('/') + 1))};
  return {fields, declaration.value()};
}

/// Whether the kernel is `static` or in an unnamed namespace, so that another file's namesake is
/// another kernel. Only its machine code tells; nothing where that cannot be read.
inline std::optional<bool> is_private_kernel(const table_profile& profile,
                                             const std::string& signature) {
  if (signature.find("(anonymous namespace)") != std::string::npos) return true;
  std::string path;
  std::string why;
  own_code code;
  if (file_holding(profile.table->first().function, path, why) != cudaSuccess ||
      code.read(path, profile.device.architecture, why) != cudaSuccess)
    return {};
  return code.is_private(signature);
}

}  // namespace blockfit::detail
