#pragma once

#include <optional>
#include <string>
#include <vector>

#include "occupancy.hpp"

namespace inspect {

struct gates {
  std::optional<std::int64_t> max_local_bytes;
  std::optional<std::int64_t> max_registers;
  std::optional<std::int64_t> max_shared_bytes;
  std::optional<double> min_occupancy;  ///< from 0 to 1
};

struct findings {
  std::vector<std::string> failures;
  std::vector<std::string> notes;

  void fail(const kernel& each, const std::string& complaint) {
    failures.push_back(each.name + " on " + each.target + ": " + complaint);
  }
};

/// Refuses a gate that it has no way to check.
void check_gates(const std::vector<kernel>& kernels, const launch& asked, const gates& limits,
                 findings& found);

/// Fails a kernel that has more local bytes than in the saved listing, or fewer blocks per SM.
void check_baseline(const std::vector<kernel>& kernels, const launch& asked,
                    const std::string& path, findings& found);

}  // namespace inspect
