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
  finding found;            ///< while there is a search, only its number of candidates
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

  finding so_far() const {
    return search != nullptr ? finding{search->leader(), search->times(), found.candidates,
                                       search->has_finished()}
                             : found;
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

/// Moves them to just behind the first, in their order.
inline void favour(std::vector<entrant>& ranked, const std::vector<std::size_t>& favourites) {
  auto place = ranked.begin() + 1;
  for (const std::size_t index : favourites) {
    const auto found =
        std::find_if(place, ranked.end(), [&](const entrant& each) { return each.index == index; });
    if (found == ranked.end()) continue;
    found->doubtful = false;
    found->is_favourite = true;
    std::rotate(place, found, found + 1);
    ++place;
  }
}

/// The first launch with a larger stack than any before blocks the host, and the driver keeps that
/// much for every thread of the GPU. So none may need more than the untuned choice, or than CUDA
/// starts with.
inline bool is_safe_to_try(const tuned_build& build, std::size_t index, std::size_t untuned) {
  constexpr std::size_t initial_stack_bytes = 1024;
  const auto& all = build.profile->candidates;
  return all[index].resources.local_bytes <=
         std::max(all[untuned].resources.local_bytes, initial_stack_bytes);
}

}  // namespace blockfit::detail
