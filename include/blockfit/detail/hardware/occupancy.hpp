#pragma once

#include <blockfit/detail/hardware/limits.hpp>
#include <blockfit/detail/hardware/sharing.hpp>
#include <blockfit/detail/hardware/toolkit_calculator.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/device_limits.hpp>
#include <cstddef>
#include <cstdint>

namespace blockfit::detail {

/// What one block asks of an SM.
struct block_footprint {
  int threads = 0;
  int registers = 0;
  std::int64_t shared_bytes = 0;  ///< static and dynamic, without the reserved bytes
  int barriers = 1;
  int carveout_percent = no_carveout;
};

struct residency {
  bool known = false;  ///< false on an architecture newer than the toolkit's calculator
  int blocks_per_sm = 0;
  unsigned limiters = 0;  ///< `cudaOccLimitingFactor` bits
};

/// The toolkit's own calculation, with the shared-memory opt-in made. It ignores launch bounds.
BLOCKFIT_COLD inline residency calculate_residency(const device_limits& device,
                                                   const block_footprint& block) {
  if (block.shared_bytes > device.shared_bytes_per_block) return {true, 0, OCC_LIMIT_SHARED_MEMORY};
  cudaOccDeviceProp limits;
  limits.computeMajor = device.architecture / 10;
  limits.computeMinor = device.architecture % 10;
  limits.maxThreadsPerBlock = max_block_threads;
  limits.maxThreadsPerMultiprocessor = device.threads_per_sm;
  limits.regsPerBlock = max_block_registers;
  limits.regsPerMultiprocessor = device.registers_per_sm;
  limits.warpSize = warp_size;
  limits.sharedMemPerBlock = default_block_shared_bytes;
  limits.sharedMemPerMultiprocessor = static_cast<std::size_t>(device.shared_bytes_per_sm);
  limits.numSms = device.sm_count;
  limits.sharedMemPerBlockOptin = static_cast<std::size_t>(device.shared_bytes_per_block);
  limits.reservedSharedMemPerBlock = static_cast<std::size_t>(device.reserved_shared_bytes);

  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = max_block_threads;
  kernel.numRegs = block.registers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = limits.sharedMemPerBlockOptin;
  kernel.numBlockBarriers = block.barriers;

  cudaOccDeviceState state;
  state.carveoutConfig = block.carveout_percent;

  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &limits, &kernel, &state, block.threads,
                                              static_cast<std::size_t>(block.shared_bytes)) !=
      CUDA_OCC_SUCCESS) {
    return {};
  }
  if (result.activeBlocksPerMultiprocessor > device.blocks_per_sm) {
    return {true, device.blocks_per_sm, OCC_LIMIT_BLOCKS};
  }
  // The calculator also flags blocks when barriers are the limit, and barriers when one would do.
  if (result.activeBlocksPerMultiprocessor < device.blocks_per_sm)
    result.limitingFactors &= ~unsigned{OCC_LIMIT_BLOCKS};
  if (block.barriers <= 1) result.limitingFactors &= ~unsigned{OCC_LIMIT_BARRIERS};
  return {true, result.activeBlocksPerMultiprocessor, result.limitingFactors};
}

}  // namespace blockfit::detail
