#include <blockfit/model/known_devices.hpp>
#include <blockfit/model/lines.hpp>
#include <boost/property_tree/json_parser.hpp>
#include <map>
#include <sstream>

#include "gates.hpp"
#include "listing.hpp"

namespace inspect {
namespace {

using namespace blockfit::detail;
using tree = boost::property_tree::ptree;

/// By name and target. Static kernels of several files can share both.
using baseline = std::map<std::pair<std::string, std::string>, std::vector<compiled_kernel>>;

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

baseline parse_baseline(const std::string& json) {
  if (starts_with(json, "\xFF\xFE") || starts_with(json, "\xFE\xFF"))
    throw refusal{"it is UTF-16, and must be UTF-8"};
  check_nesting(json);
  std::istringstream in{json};
  tree root;
  try {
    boost::property_tree::read_json(in, root);
  } catch (const boost::property_tree::json_parser_error& cause) {
    throw refusal{format("line {} is not valid JSON: {}", {cause.line(), cause.message()})};
  }
  if (root.get("format", "") != listing_format)
    throw refusal{"it is not a listing from blockfit-inspect --json"};
  if (number_at(root, "version") > listing_version)
    throw refusal{"a newer blockfit-inspect wrote it"};
  baseline read;
  for (const auto& [unnamed, entry] : child_at(root, "kernels")) {
    compiled_kernel code;
    code.registers = number_at(entry, "registers");
    code.shared_bytes = static_cast<std::uint32_t>(number_at(entry, "static_shared_bytes"));
    code.local_bytes = static_cast<std::uint32_t>(number_at(entry, "local_bytes"));
    code.barriers = number_at(entry, "barriers");
    if (code.registers > 255) throw refusal{"a kernel in it has over 255 registers"};
    read[{child_at(entry, "name").data(), child_at(entry, "code").data()}].push_back(code);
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

/// An SM's limits follow its architecture, so any GPU of that architecture will do.
std::optional<blockfit::device_limits> device_for(const kernel& each, const launch& asked) {
  if (asked.device && each.is_loaded) return asked.device;
  for (const blockfit::known_gpu& gpu : blockfit::known_gpus()) {
    if (gpu.limits.architecture == each.code.architecture) return gpu.limits;
  }
  return std::nullopt;
}

/// Empty if the kernel is no worse. With no block size known, every one counts.
std::string regression(const kernel& each, const compiled_kernel& before, const launch& asked) {
  const compiled_kernel& now = each.code;
  if (now.local_bytes > before.local_bytes) {
    return format("{} local bytes, up from the baseline's {}",
                  {now.local_bytes, before.local_bytes});
  }
  if (now.registers <= before.registers && now.shared_bytes <= before.shared_bytes &&
      now.barriers <= before.barriers) {
    return {};
  }
  const std::string change =
      format("registers {} to {}, shared bytes {} to {}",
             {before.registers, now.registers, before.shared_bytes, now.shared_bytes});
  const std::optional<blockfit::device_limits> device = device_for(each, asked);
  if (!device) return change + ", and no known GPU to judge that by: add --device";
  const int known = threads_of(now, asked);
  for (int threads = known != 0 ? known : warp_size;
       threads <= (known != 0 ? known : max_block_threads); threads += warp_size) {
    const int blocks_now =
        occupancy_on(*device, footprint_of(now, threads, asked)).resident.blocks_per_sm;
    const int blocks_before =
        occupancy_on(*device, footprint_of(before, threads, asked)).resident.blocks_per_sm;
    if (blocks_now >= blocks_before) continue;
    return format("{} blocks an SM at {} threads, down from the baseline's {} ({})",
                  {blocks_now, threads, blocks_before, change});
  }
  return {};
}

}  // namespace

void check_baseline(const std::vector<kernel>& kernels, const launch& asked,
                    const std::string& path, findings& found) {
  const baseline saved = read_baseline(path);
  std::size_t compared = 0;
  for (const kernel& each : kernels) {
    const auto earlier = saved.find({each.name, each.target});
    if (earlier == saved.end()) {
      found.notes.push_back(each.name + " on " + each.target + " is not in the baseline");
      continue;
    }
    ++compared;
    std::string complaint;
    for (const compiled_kernel& before : earlier->second) {
      complaint = regression(each, before, asked);
      if (complaint.empty()) break;
    }
    if (!complaint.empty()) found.fail(each, complaint);
  }
  if (compared == 0)
    throw refusal{"the baseline " + path +
                  " has none of these kernels. Save a new one with --json."};
}

}  // namespace inspect
