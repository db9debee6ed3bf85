#pragma once

#include <blockfit/cliffs.hpp>
#include <blockfit/detail/hardware/occupancy.hpp>
#include <cstdint>

namespace blockfit::detail {

/// Bisects along `step`, a change of one byte or one register, up to `reach` steps away.
inline cliff nearest_cliff(const device_limits& device, const block_footprint& block, int ceiling,
                           const block_footprint& step, std::int64_t reach) {
  const auto blocks_at = [&](std::int64_t steps) {
    block_footprint changed = block;
    changed.shared_bytes += step.shared_bytes * steps;
    changed.registers += step.registers * static_cast<int>(steps);
    return smaller(calculate_residency(device, changed).blocks_per_sm, ceiling);
  };
  const int now = blocks_at(0);
  if (reach <= 0 || blocks_at(reach) == now) return {};
  for (std::int64_t same = 0; reach - same > 1;) {
    const std::int64_t middle = (same + reach) / 2;
    (blocks_at(middle) == now ? same : reach) = middle;
  }
  return {reach, blocks_at(reach)};
}

/// `ceiling` is a limit on blocks per SM that the calculator does not know of.
inline occupancy_cliffs cliffs_around(const device_limits& device, const block_footprint& block,
                                      int ceiling) {
  constexpr int fewest_registers = 16;  // ptxas goes no lower when asked
  constexpr int most_registers = 255;
  const std::int64_t room = device.shared_bytes_per_block + 1 - block.shared_bytes;
  return {nearest_cliff(device, block, ceiling, {0, 0, -1}, block.shared_bytes),
          nearest_cliff(device, block, ceiling, {0, 0, 1}, room),
          nearest_cliff(device, block, ceiling, {0, -1}, block.registers - fewest_registers),
          nearest_cliff(device, block, ceiling, {0, 1}, most_registers - block.registers)};
}

}  // namespace blockfit::detail
