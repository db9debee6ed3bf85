#pragma once

#include <blockfit/detail/records/fields.hpp>
#include <blockfit/device_limits.hpp>
#include <string>
#include <string_view>

// A model of GPU as records name it: "NVIDIA H200, sm_90, 132 SMs".
namespace blockfit::detail {

inline std::string gpu_of(const device_limits& device) {
  return format("{}, sm_{}, {} SMs", {device.name, device.architecture, device.sm_count});
}

/// Parses the name, architecture and SM count. A number that the text lacks is 0.
inline device_limits device_of(std::string_view gpu) {
  constexpr std::string_view mark = ", sm_";
  const std::size_t at = smaller(gpu.rfind(mark), gpu.size());
  device_limits device;
  device.name = gpu.substr(0, at);
  const auto parts = split(gpu.substr(smaller(at + mark.size(), gpu.size())), ',');
  if (!read_number(parts.front(), device.architecture)) device.architecture = 0;
  if (parts.size() < 2 || !read_number(split(trimmed(parts[1]), ' ').front(), device.sm_count))
    device.sm_count = 0;
  return device;
}

}  // namespace blockfit::detail
