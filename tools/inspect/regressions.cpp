#include <blockfit/devices.hpp>

#include "baseline.hpp"
#include "gates.hpp"

namespace inspect {
namespace {

using namespace blockfit::detail;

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
    return format("{} blocks per SM at {} threads, down from the baseline's {} ({})",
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
