#pragma once

#include <blockfit/detail/hardware/occupancy.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <blockfit/detail/support/lines.hpp>
#include <blockfit/device_limits.hpp>
#include <set>
#include <string>
#include <string_view>

// A GPU's limits as text: docs/formats.md.
namespace blockfit::detail {

constexpr char device_format[] = "blockfit-device";
constexpr int device_version = 1;

struct device_field {
  using member = int device_limits::*;
  const char* name;
  member value;
  int least;
  int most;
};

constexpr device_field device_fields[] = {
    {"architecture", &device_limits::architecture, 50, 999},
    {"sm_count", &device_limits::sm_count, 1, 1 << 16},
    {"threads_per_sm", &device_limits::threads_per_sm, max_block_threads, 1 << 16},
    {"blocks_per_sm", &device_limits::blocks_per_sm, 1, 1 << 10},
    {"registers_per_sm", &device_limits::registers_per_sm, max_block_registers, 1 << 24},
    {"shared_bytes_per_sm", &device_limits::shared_bytes_per_sm, default_block_shared_bytes,
     1 << 24},
    {"shared_bytes_per_block", &device_limits::shared_bytes_per_block, default_block_shared_bytes,
     1 << 24},
    {"reserved_shared_bytes", &device_limits::reserved_shared_bytes, 0, 1 << 16},
};

/// Validates limits that did not come from a driver.
inline cudaError_t check_device(const device_limits& device, std::string& why) {
  for (const device_field& field : device_fields) {
    const int value = device.*field.value;
    if (value >= field.least && value <= field.most) continue;
    return detail::fail(why, cudaErrorInvalidValue, "{} is {}. Give a value from {} to {}.",
                        {field.name, value, field.least, field.most});
  }
  if (allocated_shared_bytes(device, device.shared_bytes_per_block) > device.shared_bytes_per_sm) {
    return detail::fail(why, cudaErrorInvalidValue,
                        "shared_bytes_per_block and reserved_shared_bytes come to more than "
                        "shared_bytes_per_sm. Correct one of them.");
  }
  if (calculate_residency(device, {warp_size}).known) return cudaSuccess;
  return detail::fail(
      why, cudaErrorNotSupported,
      "this CUDA toolkit's occupancy calculator knows no sm_{} with {} shared bytes per SM. "
      "Check both, or build with a newer toolkit.",
      {device.architecture, device.shared_bytes_per_sm});
}

/// One `key = value`. A name runs to the end of its line; after a number, `#` starts a comment.
inline cudaError_t read_device_line(std::string_view line, device_limits& device,
                                    std::set<std::string>& seen, std::string& why) {
  if (is_conflict_marker(line))
    return detail::fail(why, cudaErrorInvalidValue, "{}.", {conflict_advice});
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos)
    return detail::fail(why, cudaErrorInvalidValue, "write key = value.");
  const std::string key{trimmed(line.substr(0, equals))};
  const std::string_view value = trimmed(line.substr(equals + 1));
  if (!seen.insert(key).second)
    return detail::fail(why, cudaErrorInvalidValue, "{} is given twice.", {key});
  if (key == "name") {
    device.name = value;
    return cudaSuccess;
  }
  for (const device_field& field : device_fields) {
    if (key != field.name) continue;
    if (read_number(trimmed(value.substr(0, value.find('#'))), device.*field.value))
      return cudaSuccess;
    return detail::fail(why, cudaErrorInvalidValue,
                        "{} is \"{}\". Write a whole number in digits alone.",
                        {key, std::string{value}});
  }
  append(why, "\"{}\" is no key. The keys are name", {key});
  for (const device_field& field : device_fields) append(why, ", {}", {field.name});
  return detail::fail(why, cudaErrorInvalidValue, ".");
}

inline cudaError_t read_device(std::string_view text, device_limits& device, std::string& why) {
  std::set<std::string> seen;
  bool has_header = false;
  line_reader lines{text};
  for (std::string_view line; lines.next(line);) {
    if (line.empty() || line.front() == '#') continue;
    const cudaError_t status = has_header
                                   ? read_device_line(line, device, seen, why)
                                   : check_format_line(line, device_format, device_version, why);
    if (status != cudaSuccess) {
      why.insert(0, format("line {}: ", {lines.number()}));
      return status;
    }
    has_header = true;
  }
  if (!has_header) return check_format_line({}, device_format, device_version, why);
  if (seen.count("name") == 0)
    return detail::fail(why, cudaErrorInvalidValue, "name is missing. Add it.");
  for (const device_field& field : device_fields) {
    if (seen.count(field.name) != 0) continue;
    return detail::fail(why, cudaErrorInvalidValue, "{} is missing. Add it.", {field.name});
  }
  return check_device(device, why);
}

inline std::string write_device(const device_limits& device) {
  std::string name = device.name;
  for (char& letter : name) {
    if (letter == '\n' || letter == '\r') letter = ' ';
  }
  std::string text = format("{} {}\nname = {}\n", {device_format, device_version, name});
  for (const device_field& field : device_fields) {
    append(text, "{} = {}\n", {field.name, device.*field.value});
  }
  return text;
}

}  // namespace blockfit::detail
