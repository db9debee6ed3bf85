#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>

namespace blockfit {

struct warm_up_options {
  /// No further step starts after this.
  std::chrono::duration<double> budget = std::chrono::seconds{60};

  /// The warm-up continues until this many consecutive steps have launched no new problem. The
  /// default is 16, except that the warm-up ends at once if its first step uses no learning tuner.
  std::optional<std::size_t> horizon{};

  /// Returns whether every rank has passed true, as an `MPI_Allreduce` with `MPI_LAND` does. It is
  /// called twice after each step, so that all ranks run the same steps and get the same result.
  std::function<bool(bool)> vote{};

  /// Returns the strings that all ranks have passed, including this rank's, joined in any order, as
  /// an `MPI_Allgatherv` does. It is called once after each step, and needs a `vote`. Ranks with
  /// equal GPUs then divide the search of each problem that they have in common, and agree on one
  /// winner.
  std::function<std::string(const std::string&)> exchange{};
};

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
