#include "listing.hpp"

#include <blockfit/detail/explain/columns.hpp>
#include <blockfit/detail/explain/json.hpp>
#include <blockfit/detail/explain/phrases.hpp>
#include <map>

namespace inspect {
namespace {

using namespace blockfit::detail;

struct family {
  std::string lines;
  std::map<std::string, byte_line> growth;  ///< by target, over the launch bounds
};

void add_line(family& to, const kernel& each, const launch& asked) {
  const compiled_kernel& code = each.code;
  const int threads = threads_of(code, asked);
  append(
      to.lines, threads != 0 ? "{}\t{}\t{}\t{}\t{}\t{}\t" : "{}\t{}\t{}\t{}\t{}\t?\t",
      {each.target, code.registers, code.shared_bytes, code.local_bytes, code.barriers, threads});
  if (const std::optional<occupancy> found = occupancy_of(each, asked)) {
    append(to.lines, "{}\t{}%\t{}\t",
           {found->resident.blocks_per_sm, decimal(100 * found->share, 1),
            limiter_names(found->resident.limiters)});
  } else if (asked.device) {
    to.lines += "-\t-\t-\t";
  }
  append(to.lines, "{}\n", {each.name});
  if (code.launch_bound != 0) to.growth[each.target].add(code.launch_bound, code.shared_bytes);
}

std::string notes_on(const std::vector<kernel>& kernels, const launch& asked) {
  const auto any = [&](auto holds) { return std::any_of(kernels.begin(), kernels.end(), holds); };
  std::string notes =
      "Shared bytes are static and per block; registers and local bytes are per thread.\n";
  append(notes, "Dynamic shared bytes are not in the file: {}.\n",
         {asked.dynamic_bytes == 0 ? "add them with --shared"
                                   : format("{} are assumed", {asked.dynamic_bytes})});
  if (any([](const kernel& each) { return each.code.reserved_bytes != 0; })) {
    notes += "From sm_90 on, cuobjdump's SHARED adds the 1024 reserved bytes.\n";
  }
  if (any([](const kernel& each) { return !each.code.is_linked; })) {
    notes +=
        "Some code awaits the device link of -rdc, and leaves out what it calls: inspect the "
        "linked file.\n";
  }
  if (!asked.device) {
    notes += "For occupancy, name a GPU with --device.\n";
  } else if (any([&](const kernel& each) {
               return each.is_loaded && threads_of(each.code, asked) == 0;
             })) {
    notes +=
        "Kernels with ? threads have no launch bounds: give their block size with --threads.\n";
  }
  return notes;
}

std::string json_members(const occupancy& found) {
  return format(R"("threads": {}, "blocks_per_sm": {}, "occupancy": {}, "limiter": "{}")",
                {found.block.threads, found.resident.blocks_per_sm, decimal(found.share, 4),
                 limiter_names(found.resident.limiters)});
}

}  // namespace

std::string list_as_text(const std::vector<kernel>& kernels, const launch& asked) {
  std::map<std::string, family> families;
  for (const kernel& each : kernels) add_line(families[template_name(each.name)], each, asked);

  std::string out;
  if (asked.device)
    append(out, "Occupancy is for {} (sm_{}).\n\n",
           {asked.device->name, asked.device->architecture});
  const std::string heading = format("code\tregs\tshared\tlocal\tbarriers\tthreads\t{}kernel\n",
                                     {asked.device ? "blocks/SM\toccupancy\tlimiter\t" : ""});
  for (const auto& [name, members] : families) {
    append(out, "{}\n{}", {name, align_columns(heading + members.lines)});
    for (const auto& [target, line] : members.growth) {
      const std::string formula = line.formula();
      if (line.grows() && !formula.empty())
        append(out, "  On {}, shared bytes are {}.\n", {target, formula});
    }
    out += '\n';
  }
  return out + notes_on(kernels, asked);
}

std::string list_as_json(const std::vector<kernel>& kernels, const launch& asked) {
  std::string out = format(
      "{\n  \"format\": \"{}\",\n  \"version\": {},\n  \"device\": {},\n  "
      "\"dynamic_shared_bytes\": {},\n  \"kernels\": [",
      {listing_format, listing_version, asked.device ? json_of(*asked.device) : "null",
       asked.dynamic_bytes});
  for (const kernel& each : kernels) {
    const compiled_kernel& code = each.code;
    out += &each == kernels.data() ? "\n    " : ",\n    ";
    append(
        out,
        R"({"name": {}, "symbol": {}, "code": "{}", "architecture": {}, "linked": {}, "registers": {}, )"
        R"("static_shared_bytes": {}, "reserved_shared_bytes": {}, "local_bytes": {}, )"
        R"("parameter_bytes": {}, "barriers": {}, "launch_bound": {}, "copies": {})",
        {json_string(each.name), json_string(code.symbol), each.target, code.architecture,
         code.is_linked ? "true" : "false", code.registers, code.shared_bytes, code.reserved_bytes,
         code.local_bytes, code.parameter_bytes, code.barriers, code.launch_bound, each.copies});
    if (const std::optional<occupancy> found = occupancy_of(each, asked))
      out += ", " + json_members(*found);
    out += '}';
  }
  return out + "\n  ]\n}\n";
}

std::string calculation_as_text(const blockfit::device_limits& device, const occupancy& found) {
  const block_footprint& block = found.block;
  const int blocks = found.resident.blocks_per_sm;
  std::string out = format(
      "{} (sm_{}): {} threads, {} registers per thread, {} shared bytes per block\n",
      {device.name, device.architecture, block.threads, block.registers, block.shared_bytes});
  append(out, "{} {} per SM, {}% occupancy, limited by {}{}.\n",
         {blocks, blocks == 1 ? "block" : "blocks", decimal(100 * found.share, 1),
          limiter_names(found.resident.limiters), blocks == 0 ? ": it cannot launch" : ""});
  append(
      out, "A block may have {} shared bytes, and at {} registers {} threads.\n",
      {device.shared_bytes_per_block, block.registers, max_threads_by_registers(block.registers)});
  append_cliffs(out, cliffs_around(device, block, device.blocks_per_sm), blocks);
  return out;
}

std::string calculation_as_json(const blockfit::device_limits& device, const occupancy& found) {
  return format(
      R"({"format": "blockfit-occupancy", "version": 1, "device": {}, "registers": {}, "shared_bytes": {}, {}, "cliffs": {}})"
      "\n",
      {json_of(device), found.block.registers, found.block.shared_bytes, json_members(found),
       json_of(cliffs_around(device, found.block, device.blocks_per_sm))});
}

}  // namespace inspect
