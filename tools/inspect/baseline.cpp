#include "baseline.hpp"

#include <blockfit/detail/support/files.hpp>
#include <blockfit/detail/support/lines.hpp>
#include <boost/property_tree/json_parser.hpp>
#include <map>
#include <sstream>

#include "listing.hpp"

namespace inspect {
namespace {

using namespace blockfit::detail;
using tree = boost::property_tree::ptree;

/// The parser recurses, so depth is bounded before it starts.
void check_nesting(std::string_view json) {
  constexpr int deepest = 32;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char letter = json[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    depth += int{letter == '[' || letter == '{'} - int{letter == ']' || letter == '}'};
    if (depth > deepest) throw refusal{"it is nested too deeply to be a listing"};
  }
}

const tree& child_at(const tree& node, const char* key) {
  const auto found = node.find(key);
  if (found == node.not_found()) throw refusal{format("a \"{}\" is missing", {key})};
  return found->second;
}

int number_at(const tree& node, const char* key) {
  int number = 0;
  const std::string& text = child_at(node, key).data();
  if (!read_number(text, number))
    throw refusal{format("{} is \"{}\", and not a whole number", {key, text})};
  return number;
}

}  // namespace

baseline parse_baseline(const std::string& json) {
  line_reader lines{json};
  for (std::string_view line; lines.next(line);) {
    if (is_conflict_marker(line))
      throw refusal{format("line {}: {}", {lines.number(), conflict_advice})};
  }
  check_nesting(json);
  std::istringstream in{json};
  tree root;
  try {
    boost::property_tree::read_json(in, root);
  } catch (const boost::property_tree::json_parser_error& cause) {
    throw refusal{
        format("line {} is not valid JSON in UTF-8: {}", {cause.line(), cause.message()})};
  }
  if (root.get("format", "") != listing_format)
    throw refusal{"it is not a listing from blockfit-inspect --json"};
  if (number_at(root, "version") > listing_version)
    throw refusal{"a newer blockfit-inspect wrote it"};
  const auto number_or_zero = [](const tree& node, const char* key) {
    return node.count(key) != 0 ? number_at(node, key) : 0;
  };
  baseline read;
  read.dynamic_bytes = number_or_zero(root, "dynamic_shared_bytes");
  for (const auto& [unnamed, entry] : child_at(root, "kernels")) {
    compiled_kernel code;
    code.registers = number_at(entry, "registers");
    code.shared_bytes = static_cast<std::uint32_t>(number_at(entry, "static_shared_bytes"));
    code.local_bytes = static_cast<std::uint32_t>(number_at(entry, "local_bytes"));
    code.barriers = number_at(entry, "barriers");
    if (code.registers > 255) throw refusal{"a kernel in it has over 255 registers"};
    code.symbol = entry.get("symbol", "");
    const saved_kernel saved{code, number_or_zero(entry, "copies"),
                             number_or_zero(entry, "threads")};
    if (saved.threads > max_block_threads) throw refusal{"a kernel in it has over 1024 threads"};
    read.kernels[{child_at(entry, "name").data(), child_at(entry, "code").data()}].push_back(saved);
  }
  return read;
}

baseline read_baseline(const std::string& path) {
  constexpr std::size_t most_bytes = std::size_t{256} << 20;
  std::string json;
  std::string why;
  if (read_text_file(path, most_bytes, json, why) != cudaSuccess)
    throw refusal{"cannot read the baseline " + path + ": " + why};
  try {
    return parse_baseline(json);
  } catch (const refusal& cause) {
    throw refusal{"cannot read the baseline " + path + ": " + cause.what() +
                  ". Save one with --json."};
  }
}

}  // namespace inspect
