#pragma once

#include <blockfit/detail/support/failure.hpp>
#include <blockfit/device_limits.hpp>
#include <string>
#include <string_view>

namespace blockfit::detail {

BLOCKFIT_PER_LIBRARY cudaError_t find_known_device(std::string_view id, device_limits& device,
                                                   std::string& why);
BLOCKFIT_PER_LIBRARY cudaError_t read_current_device(device_limits& device, std::string& why);
BLOCKFIT_PER_LIBRARY cudaError_t parse_device_text(std::string_view text, device_limits& device,
                                                   std::string& why);
BLOCKFIT_PER_LIBRARY cudaError_t load_device_file(const std::string& path, device_limits& device,
                                                  std::string& why);
BLOCKFIT_PER_LIBRARY cudaError_t save_device_file(const std::string& path,
                                                  const device_limits& device, std::string& why);

/// Calls one of the four readers above, and raises its failure.
template <class Read, class... Source>
BLOCKFIT_RAISES device_limits device_or_raise(Read read, const Source&... source) {
  device_limits device;
  std::string why;
  if (const cudaError_t status = read(source..., device, why)) detail::raise(status, "{}", {why});
  return device;
}

}  // namespace blockfit::detail
