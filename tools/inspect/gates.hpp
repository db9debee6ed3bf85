#pragma once

#include <optional>
#include <string>
#include <vector>

#include "baseline.hpp"
#include "occupancy.hpp"

namespace inspect {

struct gates {
  std::optional<std::int64_t> max_local_bytes;
  std::optional<std::int64_t> max_registers;
  std::optional<std::int64_t> max_shared_bytes;
  std::optional<double> min_occupancy;  ///< from 0 to 1
  std::optional<std::string> baseline_path;

  bool any() const {
    return max_local_bytes || max_registers || max_shared_bytes || min_occupancy || baseline_path;
  }
};

struct findings {
  std::vector<std::string> failures;
  std::vector<std::string> unchecked;  ///< what could not be checked, each with a remedy
  std::vector<std::string> notes;

  void fail(const kernel& each, const std::string& complaint) {
    failures.push_back(each.name + " on " + each.target + ": " + complaint);
  }
  void cannot_check(const kernel& each, const std::string& cause) {
    unchecked.push_back(each.name + " on " + each.target + ": " + cause);
  }
};

/// Applies the limits, and lists the code whose figures are missing or not final.
void check_gates(const scan_result& scanned, const launch& asked, const gates& limits,
                 findings& found);

/// Fails a kernel that has more local bytes than in the saved listing, or fewer blocks per SM.
void check_baseline(const std::vector<kernel>& kernels, const launch& asked, const baseline& saved,
                    findings& found);

}  // namespace inspect
