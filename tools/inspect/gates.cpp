#include "gates.hpp"

namespace inspect {

using namespace blockfit::detail;

void check_gates(const std::vector<kernel>& kernels, const launch& asked, const gates& limits,
                 findings& found) {
  if (limits.min_occupancy && !asked.device)
    throw refusal{"--min-occupancy needs a GPU: add --device."};
  for (const kernel& each : kernels) {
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
