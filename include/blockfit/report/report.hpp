#pragma once

#include <blockfit/model/candidate.hpp>
#include <blockfit/model/cliffs.hpp>
#include <blockfit/model/cost.hpp>
#include <blockfit/model/device_limits.hpp>
#include <blockfit/model/resources.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace blockfit {

enum class verdict { chosen, lost, cannot_run, skipped };

/// One candidate in a report. Figures from `blocks_per_sm` on are set only if it can run.
struct report_row {
  candidate_view candidate;
  verdict outcome = verdict::skipped;
  std::string reason{};
  kernel_resources resources{};

  // Shared bytes a block, beside resources.static_shared_bytes.
  std::int64_t dynamic_bytes = 0;
  std::int64_t reserved_bytes = 0;
  std::int64_t rounding_bytes = 0;

  int blocks_per_sm = 0;
  double occupancy = 0;
  std::string limiter{};
  extent grid{0, 0, 0};
  cost_terms cost{};
  occupancy_cliffs cliffs{};
  double measured_ns = 0;  ///< 0 unless a tuner has timed it

  bool can_run() const { return outcome == verdict::chosen || outcome == verdict::lost; }
};

/// What `explain` returns. It prints with `<<`; <blockfit/formats.hpp> adds JSON and SVG.
struct report {
  std::string kernel;
  device_limits device;
  std::string work;
  std::string policy;
  std::size_t parameter_bytes = 0;
  std::vector<report_row> rows;  ///< in table order
  std::string advice;            ///< a line a remark

  /// Null when nothing fits.
  const report_row* chosen() const {
    for (const report_row& row : rows) {
      if (row.outcome == verdict::chosen) return &row;
    }
    return nullptr;
  }
};

namespace detail {

constexpr const char* name_of(verdict outcome) {
  switch (outcome) {
    case verdict::chosen: return "chosen";
    case verdict::lost: return "lost";
    case verdict::cannot_run: return "cannot run";
    case verdict::skipped: break;
  }
  return "skipped";
}

}  // namespace detail
}  // namespace blockfit
