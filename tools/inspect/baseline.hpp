#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "scan.hpp"

// A saved `--json` listing, read back.
namespace inspect {

/// By name and target. Static kernels of several files can share both.
using baseline =
    std::map<std::pair<std::string, std::string>, std::vector<blockfit::detail::compiled_kernel>>;

baseline parse_baseline(const std::string& json);
baseline read_baseline(const std::string& path);

}  // namespace inspect
