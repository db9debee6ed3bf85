#pragma once

#include <blockfit/detail/search/live_search.hpp>
#include <blockfit/detail/search/shift_watch.hpp>
#include <blockfit/detail/tuning/finding.hpp>
#include <blockfit/detail/tuning/recall.hpp>
#include <cstdint>
#include <memory>
#include <optional>

namespace blockfit::detail {

/// In place of a candidate's index: the untuned choice, which may differ between a bucket's sizes.
constexpr std::size_t whatever_best_fit_says = 0x1FFF;

/// A class of problems in one tuner.
struct bucket {
  tuned_build* build = nullptr;
  tuning_problem problem;

  /// Where the first choice came from; nothing for the model or a preference.
  std::optional<recalled_result> recalled;
  std::string passed_over;

  std::size_t untuned = 0;  ///< what would run with no tuner
  finding found;            ///< while there is a search, what it started from
  std::unique_ptr<live_search> search;
  bool is_measured = false;     ///< by this tuner
  bool follows_model = false;   ///< it has no result and will get none
  bool wants_to_learn = false;  ///< but there was no room to keep it
  bool has_shifted = false;     ///< so it is to be learnt again
  bool is_forgotten = false;    ///< only plans and timings in flight still hold it
  std::optional<shift_watch> watch;
  int failed_timings = 0;
  std::uint64_t last_use = 0;

  bool is_learning() const {
    constexpr int most_failures = 8;
    return search != nullptr && !search->is_over() && failed_timings < most_failures;
  }

  bool has_stored_answer() const { return recalled && recalled->kin == kinship::exact; }
  bool has_own_timings() const {
    return is_measured || (search != nullptr && !search->times().empty());
  }

  std::size_t choice() const { return search != nullptr ? search->leader() : found.winner; }
  std::size_t answer() const { return follows_model ? whatever_best_fit_says : choice(); }

  /// The choice's time at this bucket's first size; 0 if it was measured at another, or never.
  double settled_ns() const {
    const bool is_this_size = is_measured || (recalled && recalled->details &&
                                              read_size(recalled->details->size) == problem.size);
    return is_this_size ? found.ns_of(choice()) : 0;
  }

  bool is_resumed() const { return recalled && recalled->kin == kinship::unfinished; }
  bool resumes_final() const {
    return is_resumed() && recalled && recalled->details &&
           recalled->details->state == "finalists" && !recalled->times.empty();
  }

  finding so_far() const {
    if (search == nullptr) return found;
    finding now{search->leader(),
                search->times(),
                found.candidates,
                search->has_finished(),
                search->has_finalists(is_resumed() && search->leader() == found.winner),
                found.timed_before};
    // The earlier run may have had another size of this bucket, so its times are scaled.
    const double scale = resumes_final() ? now.ns_of(found.winner) / found.ns_of(found.winner) : 0;
    for (const timed_candidate& earlier : found.times) {
      if (std::isnormal(scale) && now.ns_of(earlier.index) == 0)
        now.times.push_back({earlier.index, scale * earlier.ns});
    }
    return now;
  }
};

/// The candidates that fit and that the tuner may use, in their order.
inline std::vector<entrant> without_bans(const tuned_build& build, std::vector<entrant> ranked,
                                         ban forgiven = ban::none) {
  const auto is_banned = [&](const entrant& each) {
    return build.bans[each.index] != ban::none && build.bans[each.index] != forgiven;
  };
  ranked.erase(std::remove_if(ranked.begin(), ranked.end(), is_banned), ranked.end());
  return ranked;
}

}  // namespace blockfit::detail
