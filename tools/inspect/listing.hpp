#pragma once

#include <string>
#include <vector>

#include "occupancy.hpp"

namespace inspect {

/// The JSON listing is also the baseline's format.
constexpr char listing_format[] = "blockfit-inspect";
constexpr int listing_version = 1;

std::string list_as_text(const std::vector<kernel>& kernels, const launch& asked);
std::string list_as_json(const std::vector<kernel>& kernels, const launch& asked);

std::string calculation_as_text(const blockfit::device_limits& device, const occupancy& found);
std::string calculation_as_json(const blockfit::device_limits& device, const occupancy& found);

}  // namespace inspect
