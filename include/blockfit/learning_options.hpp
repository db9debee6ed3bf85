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
  /// Trials may add this share to the time of a problem's launches, from 0 to 1. At first a kernel
  /// may also borrow that share of 1,400 launches.
  double exploring_share = detail::default_exploring_share;

  /// Times about one in this many settled launches, and learns that problem again if its time has
  /// shifted by a fifth. With 0, a settled choice stays.
  std::uint32_t recheck_every = 0;
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
