#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/detail/search/margin.hpp>
#include <cstdint>

namespace blockfit {

/// How a `tuner` learns from launches.
///
///     blockfit::learning_options options;
///     options.recheck_every = 256;
///     const blockfit::tuner tuner{kernel, options};
struct learning_options {
  /// The fraction, from 0 to 1, by which trials may slow a problem's launches. At start-up, a
  /// kernel may also spend this fraction of the time of 1,400 launches.
  double exploring_share = detail::default_exploring_share;

  /// Once a problem has settled, about one launch in this many is timed, and the problem is tuned
  /// again if its time has shifted by a fifth. With 0, a settled choice never changes.
  std::uint32_t recheck_every = 0;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
