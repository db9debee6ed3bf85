#include "gates.hpp"

#include <set>

namespace inspect {

using namespace blockfit::detail;

static void list_incomplete(const scan_result& scanned, const gates& limits, findings& found) {
  std::set<std::string> listed;
  for (const unread_code& code : scanned.unread) {
    const std::string line =
        (code.kernel.empty() ? "" : code.kernel + " in ") + code.place + ": " + code.cause;
    if (listed.insert(line).second) found.unchecked.push_back(line);
  }
  std::set<std::pair<std::string, std::string>> linked;
  for (const kernel& each : scanned.kernels) {
    if (each.code.is_linked) linked.emplace(each.code.symbol, each.target);
  }
  for (const kernel& each : scanned.kernels) {
    if (!each.code.is_linked && linked.count({each.code.symbol, each.target}) == 0) {
      found.cannot_check(
          each,
          "it awaits the device link of -rdc, which adds what it calls. Inspect the linked file");
    } else if (each.code.is_linked && each.code.has_unknown_stack && limits.max_local_bytes) {
      found.cannot_check(each, "it recurses, so its stack has no known size");
    }
  }
}

void check_gates(const scan_result& scanned, const launch& asked, const gates& limits,
                 findings& found) {
  if (limits.min_occupancy && !asked.device)
    throw refusal{"--min-occupancy needs a GPU: add --device."};
  if (limits.any()) list_incomplete(scanned, limits, found);
  for (const kernel& each : scanned.kernels) {
    const auto at_most = [&](std::int64_t value, const std::optional<std::int64_t>& limit,
                             const char* what) {
      if (limit && value > *limit)
        found.fail(each, format("{} {}, over the limit of {}", {value, what, *limit}));
    };
    at_most(each.code.local_bytes, limits.max_local_bytes, "local bytes");
    at_most(each.code.registers, limits.max_registers, "registers");
    at_most(each.code.shared_bytes + asked.dynamic_bytes, limits.max_shared_bytes, "shared bytes");
    if (!limits.min_occupancy || !each.is_loaded) continue;
    const std::optional<occupancy> reached = occupancy_of(each, asked);
    if (!reached) {
      throw refusal{"--min-occupancy needs the block size of " + each.name +
                    ", which has no launch bounds: add --threads."};
    }
    if (reached->share + 1e-9 < *limits.min_occupancy) {
      found.fail(each, format("{}% occupancy, under the limit of {}%",
                              {decimal(100 * reached->share, 1),
                               decimal(100 * *limits.min_occupancy, 1)}));
    }
  }
}

}  // namespace inspect
