#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <cstddef>
#include <string>
#include <vector>

namespace blockfit {

/// The outcome of reading tuning results.
///
///     for (const std::string& line : tuner.load(path).damaged) std::cerr << line << '\n';
struct load_report {
  bool found = true;  ///< false for a missing file, which is no error: a first run has none
  std::size_t results = 0;
  std::vector<std::string> damaged;  ///< "line 7: ...", for each line that was skipped
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
