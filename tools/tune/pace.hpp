#pragma once

#include <algorithm>
#include <blockfit/detail/search/space_search.hpp>

#include "workshop.hpp"

namespace tune {

/// Chooses the batch size. Small batches need fewer tries in all, but each round has a fixed cost.
/// A batch is therefore sized so that compiling it takes about as long as that fixed cost.
class pace {
 public:
  /// After the first build and run, which have few candidates.
  void begin(const workshop& shop) {
    constexpr double runs_per_round = 2;
    build_seconds_ = shop.builds.last_seconds;
    run_seconds_ = runs_per_round * shop.runs.last_seconds;
  }

  /// After the build of a batch.
  void note_build(const workshop& shop) {
    constexpr double most = 4 * usual;
    const double seconds = shop.builds.last_seconds;
    build_seconds_ = std::min(build_seconds_, seconds);
    const double each = std::max(seconds - build_seconds_, 1e-6) / static_cast<double>(batch_);
    batch_ = static_cast<std::size_t>(
        std::clamp((build_seconds_ + run_seconds_) / each, double{usual}, most));
  }

  std::size_t batch() const { return batch_; }

 private:
  static constexpr std::size_t usual = detail::space_search::usual_batch;

  double build_seconds_ = 0;  ///< with no new candidate
  double run_seconds_ = 0;
  std::size_t batch_ = usual;
};

}  // namespace tune
