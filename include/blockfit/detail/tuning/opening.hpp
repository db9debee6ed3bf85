#pragma once

#include <algorithm>
#include <blockfit/detail/tuning/bucket.hpp>
#include <memory>
#include <tuple>
#include <vector>

// A new bucket's first choice, and who enters its search.
namespace blockfit::detail {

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

/// Only a measurement of the problem itself outranks a preference. Another build's is a mere
/// guess, so it needs a search to confirm it.
inline bool can_start_from(const recalled_result& stored, const bucket& fresh,
                           bool has_first_choice, bool may_learn) {
  if (stored.kin < kinship::nearest) return true;
  if (fresh.problem.follows_preference && has_first_choice) return false;
  return (may_learn || stored.kin == kinship::nearest) &&
         is_safe_to_try(*fresh.build, stored.index, fresh.found.winner);
}

inline void start_from(bucket& fresh, const recalled_result& stored) {
  fresh.recalled = stored;
  fresh.found.winner = stored.index;
  if (stored.kin < kinship::nearest) fresh.found.times = stored.times;
  if (stored.details && fresh.resumes_final())
    fresh.found.timed_before = stored.details->timed_count();
}

/// Of `entrants`, the close finishers of an earlier run's survey, and the untuned choice, which
/// shows the gain. The first keeps its place.
inline std::vector<entrant> earlier_finalists(const bucket& fresh, std::vector<entrant> entrants) {
  const finding& earlier = fresh.found;
  // Not the winner's time by name: `best` may have been edited.
  const double slowest_ns = earlier.times.front().ns * std::exp(survey::finalists_reach);
  const auto rank = [&](const entrant& each) {
    const double ns = earlier.ns_of(each.index);
    return each.index == fresh.untuned ? 0 : ns > 0 ? ns : HUGE_VAL;
  };
  std::sort(entrants.begin() + 1, entrants.end(), [&](const entrant& a, const entrant& b) {
    return std::tuple{rank(a), a.model_ns, a.index} < std::tuple{rank(b), b.model_ns, b.index};
  });
  // A race needs two.
  while (entrants.size() > live_search::most_racers ||
         (entrants.size() > 2 && rank(entrants.back()) > slowest_ns))
    entrants.pop_back();
  for (entrant& each : entrants) {
    each.is_finalist = rank(each) <= slowest_ns;
    each.doubtful = earlier.ns_of(each.index) == 0;
  }
  return entrants;
}

/// The first choice leads. The untuned one is among the first to be timed, and so are the
/// neighbours of a best so far. `beside` is what was measured one size up or down, or null.
inline void begin_search(bucket& fresh, std::vector<entrant> entrants,
                         std::vector<std::size_t> favourites, const finding* beside) {
  const std::size_t first = fresh.found.winner;
  const bool is_narrow = entrants.size() <= live_search::most_racers;
  const auto is_left_out = [&](const entrant& each) {
    constexpr double hopeless_ratio = 2;
    return each.index != first && each.index != fresh.untuned &&
           (!is_safe_to_try(*fresh.build, each.index, fresh.untuned) ||
            (beside != nullptr && is_narrow &&
             beside->ns_of(each.index) > hopeless_ratio * beside->ns_of(beside->winner)));
  };
  entrants.erase(std::remove_if(entrants.begin(), entrants.end(), is_left_out), entrants.end());
  const auto leader = std::find_if(entrants.begin(), entrants.end(),
                                   [&](const entrant& each) { return each.index == first; });
  leader->doubtful = false;
  std::rotate(entrants.begin(), leader, leader + 1);
  favourites.insert(favourites.begin(), fresh.untuned);
  const axis_lengths lengths = lengths_of(*fresh.build->profile->table);
  if (fresh.is_resumed()) {
    const lattice places{entrants, lengths};
    for (std::size_t place = 1; place < entrants.size(); ++place) {
      if (places.between(0, place).steps == 1) favourites.push_back(entrants[place].index);
    }
  }
  favour(entrants, favourites);
  if (fresh.resumes_final()) entrants = earlier_finalists(fresh, std::move(entrants));
  if (entrants.size() > 1)
    fresh.search = std::make_unique<live_search>(entrants, lengths, fresh.untuned,
                                                 fresh.build->budget, fresh.resumes_final());
}

}  // namespace blockfit::detail
