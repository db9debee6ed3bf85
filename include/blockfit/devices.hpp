#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/devices.hpp>
#include <blockfit/device_limits.hpp>
#include <string>
#include <string_view>
#include <vector>

// Descriptions of GPUs, for <blockfit/offline.hpp> and blockfit-inspect.
//
//     blockfit::save_device("cluster.device", blockfit::current_device());   // where the GPU is
//     blockfit::offline(kernel, blockfit::load_device("cluster.device"));    // anywhere else
namespace blockfit {

struct known_gpu {
  const char* id;
  bool read_from_hardware;  ///< otherwise from NVIDIA's documents
  device_limits limits;
};

/// The GPUs that offline planning knows by name.
BLOCKFIT_PER_LIBRARY std::vector<known_gpu> known_gpus();

/// Looks a GPU up by its id in `known_gpus()` or its full name. An unknown name is an error that
/// lists the known ones.
BLOCKFIT_RAISES inline device_limits known_device(std::string_view id) {
  return detail::device_or_raise(detail::find_known_device, id);
}

/// The limits of the calling thread's GPU.
BLOCKFIT_RAISES BLOCKFIT_PER_LIBRARY inline device_limits current_device() {
  return detail::device_or_raise(detail::read_current_device);
}

/// The limits as the text of a device file: docs/formats.md.
BLOCKFIT_PER_LIBRARY std::string to_string(const device_limits& device);

/// Reads what `to_string` writes.
BLOCKFIT_RAISES inline device_limits parse_device(std::string_view text) {
  return detail::device_or_raise(detail::parse_device_text, text);
}

BLOCKFIT_RAISES inline device_limits load_device(const std::string& path) {
  return detail::device_or_raise(detail::load_device_file, path);
}

BLOCKFIT_RAISES inline void save_device(const std::string& path, const device_limits& device) {
  std::string why;
  if (const cudaError_t status = detail::save_device_file(path, device, why)) {
    detail::raise(status, "cannot save the device to {}: {}", {path, why});
  }
}

}  // namespace blockfit

#ifdef BLOCKFIT_INCLUDES_BODIES
#include <blockfit/detail/devices.ipp>
#endif

#include <blockfit/detail/support/restore_macros.inc>
