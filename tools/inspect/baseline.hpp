#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "scan.hpp"

// A saved `--json` listing, read back.
namespace inspect {

struct saved_kernel {
  blockfit::detail::compiled_kernel code;
  int copies = 0;   ///< 0 in listings that do not say
  int threads = 0;  ///< that its occupancy was given for; 0 if it has none
};

struct baseline {
  std::int64_t dynamic_bytes = 0;

  /// By name and target. Static kernels of several files can share both.
  std::map<std::pair<std::string, std::string>, std::vector<saved_kernel>> kernels;
};

baseline parse_baseline(const std::string& json);
baseline read_baseline(const std::string& path);

}  // namespace inspect
