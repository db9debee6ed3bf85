#pragma once

#include <blockfit/detail/hardware/limits.hpp>
#include <blockfit/detail/hardware/toolkit_calculator.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/device_limits.hpp>
#include <cstddef>
#include <cstdint>

// How blocks share an SM: the few rules that planning a launch needs. The toolkit's whole
// calculator, in occupancy.hpp, would be generated in every file that launches a kernel.
namespace blockfit::detail {

inline std::int64_t shared_allocation_unit(const device_limits& device) {
  return device.architecture < 80 ? 256 : 128;
}

/// The shared bytes that an SM sets aside for a block: its own, the reserved ones, and rounding.
inline std::int64_t allocated_shared_bytes(const device_limits& device, std::int64_t shared_bytes) {
  const std::int64_t unit = shared_allocation_unit(device);
  return (shared_bytes + device.reserved_shared_bytes + unit - 1) & -unit;
}

/// The limit that shared memory alone puts on the blocks per SM.
inline int blocks_by_shared_memory(const device_limits& device, std::int64_t shared_bytes) {
  const auto allocated = static_cast<int>(allocated_shared_bytes(device, shared_bytes));
  return allocated == 0 ? device.blocks_per_sm : device.shared_bytes_per_sm / allocated;
}

/// The most shared bytes per block at which an SM still holds this many.
inline std::int64_t shared_bytes_for_blocks(const device_limits& device, int blocks) {
  const std::int64_t allocated =
      device.shared_bytes_per_sm / blocks & -shared_allocation_unit(device);
  return smaller<std::int64_t>(allocated - device.reserved_shared_bytes,
                               device.shared_bytes_per_block);
}

/// `blocks_by_shared_memory` at a carve-out. An SM rounds the carve-out up to a supported size that
/// holds a block. If the toolkit does not know those sizes, the result errs low.
BLOCKFIT_COLD inline int blocks_at_carveout(const device_limits& device, std::int64_t shared_bytes,
                                            int percent) {
  const std::int64_t allocated = allocated_shared_bytes(device, shared_bytes);
  if (allocated == 0) return device.blocks_per_sm;
  cudaOccDeviceProp limits;
  limits.computeMajor = device.architecture / 10;
  limits.computeMinor = device.architecture % 10;
  auto bytes = static_cast<std::size_t>(
      larger(std::int64_t{device.shared_bytes_per_sm} * percent / 100, allocated));
  ::cudaOccAlignUpShmemSizeVoltaPlus(&bytes, &limits);
  return static_cast<int>(static_cast<std::int64_t>(bytes) / allocated);
}

/// The largest block, in whole warps, that this many registers per thread allow. Each quarter of an
/// SM hands out its registers in units of 256.
inline int max_threads_by_registers(int registers) {
  const auto per_warp = static_cast<int>(round_up(larger(registers, 1) * warp_size, 256));
  return smaller(max_block_registers / 4 / per_warp * 4 * warp_size, max_block_threads);
}

inline double occupancy_of(const device_limits& device, std::int64_t threads, int blocks_per_sm) {
  return static_cast<double>(round_up(threads, warp_size) * blocks_per_sm) / device.threads_per_sm;
}

}  // namespace blockfit::detail
