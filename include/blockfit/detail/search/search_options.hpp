#pragma once

#include <blockfit/detail/search/margin.hpp>
#include <cstddef>
#include <cstdint>

namespace blockfit::detail {

enum class timing_noise {
  low,   ///< each launch is timed alone, so one timing is evidence
  high,  ///< launches are timed beside whatever the program runs
};

/// The defaults are those for learning from a program's own launches.
struct search_options {
  /// If false, the survey stops when no candidate looks promising, and a small table skips it.
  bool tries_all = false;
  std::size_t most_tries = 200;  ///< in the survey, not counting excluded candidates
  std::size_t most_finalists = 12;
  double margin = default_margin;
  timing_noise noise = timing_noise::high;

  static search_options for_tune(double margin, std::size_t most_tries = SIZE_MAX) {
    constexpr std::size_t most_finalists = 32;
    return {true, most_tries, most_finalists, margin, timing_noise::low};
  }

  bool is_noisy() const { return noise == timing_noise::high; }
};

/// A timing that a search wants.
struct proposal {
  std::size_t index;
  double expected_ns = 0;    ///< 0 if unknown
  bool is_new = false;       ///< nothing suggests its time yet, so it may be very slow
  bool is_doubtful = false;  ///< expected to lose
};

}  // namespace blockfit::detail
