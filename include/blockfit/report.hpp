#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/candidate_view.hpp>
#include <blockfit/cliffs.hpp>
#include <blockfit/cost_terms.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/device_limits.hpp>
#include <blockfit/resources.hpp>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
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

  // Shared bytes per block, beside resources.static_shared_bytes.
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

/// What `explain` returns: why each candidate won, lost or cannot run. <blockfit/formats.hpp> adds
/// JSON and SVG.
///
///     std::cout << kernel.explain(blockfit::elements(n));
struct report {
  std::string kernel;
  device_limits device;
  std::string work;
  std::string policy;
  std::size_t parameter_bytes = 0;
  std::vector<report_row> rows;  ///< in table order
  std::string advice;            ///< one remark per line

  /// Null when nothing fits.
  const report_row* chosen() const {
    for (const report_row& row : rows) {
      if (row.outcome == verdict::chosen) return &row;
    }
    return nullptr;
  }
};

/// The report as the text that `<<` prints.
BLOCKFIT_PER_LIBRARY std::string to_string(const report& explained);

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const report& explained) {
  return out << blockfit::to_string(explained).c_str();
}

}  // namespace blockfit

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/explain/text.ipp>
#endif

#include <blockfit/detail/support/restore_macros.inc>
