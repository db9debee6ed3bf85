#pragma once

#include <algorithm>
#include <blockfit/detail/search/live_search.hpp>
#include <blockfit/detail/tuning/recall.hpp>
#include <tuple>
#include <vector>

// Who enters a search, and in which order.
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
inline bool is_safe_to_try(const tuned_table& table, std::size_t index, std::size_t untuned) {
  constexpr std::size_t initial_stack_bytes = 1024;
  const auto& all = table.profile().candidates;
  return all[index].resources.local_bytes <=
         std::max(all[untuned].resources.local_bytes, initial_stack_bytes);
}

/// Whether an earlier run's survey has left only a race.
inline bool has_finalists(const recollection& known) {
  return known.basis == evidence::unfinished && known.source->stage == search_stage::finalists &&
         !known.times.empty();
}

/// Of `entrants`, the close finishers of an earlier run's survey, and the untuned choice, which
/// shows the gain. The first keeps its place.
inline void keep_finalists(std::vector<entrant>& entrants, const recollection& earlier,
                           std::size_t untuned) {
  // Not the winner's time by name: `best` may have been edited.
  const double slowest_ns = earlier.times.front().ns * std::exp(survey::finalists_reach);
  const auto rank = [&](const entrant& each) {
    const double ns = ns_of(earlier.times, each.index);
    return each.index == untuned ? 0 : ns > 0 ? ns : HUGE_VAL;
  };
  std::size_t kept = 1;
  for (; kept < std::min(entrants.size(), std::size_t{live_search::most_racers}); ++kept) {
    const auto place = entrants.begin() + static_cast<std::ptrdiff_t>(kept);
    const auto next = std::min_element(
        place, entrants.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    if (kept >= 2 && rank(*next) > slowest_ns) break;  // a race needs two
    std::rotate(place, next, next + 1);
  }
  entrants.resize(kept);
  for (entrant& each : entrants) {
    each.is_finalist = rank(each) <= slowest_ns;
    const double ns = ns_of(earlier.times, each.index);
    each.doubtful = ns == 0 || ns > slowest_ns;
  }
}

/// For learning. `first` leads. The untuned choice, which leads `usable`, is among the first to be
/// timed, and so are the neighbours of a best so far.
inline std::vector<entrant> live_entrants(const tuned_table& table, std::vector<entrant> usable,
                                          std::size_t first, const recollection& known) {
  constexpr double hopeless_ratio = 2;

  const std::size_t untuned = usable.front().index;
  const bool knows_losers = usable.size() <= live_search::most_racers &&
                            known.basis == evidence::nearest && known.is_of_next_size();
  const auto is_left_out = [&](const entrant& each) {
    return each.index != first && each.index != untuned &&
           (!is_safe_to_try(table, each.index, untuned) ||
            (knows_losers &&
             ns_of(known.times, each.index) > hopeless_ratio * known.times.front().ns));
  };
  usable.erase(std::remove_if(usable.begin(), usable.end(), is_left_out), usable.end());
  const auto leader = std::find_if(usable.begin(), usable.end(),
                                   [&](const entrant& each) { return each.index == first; });
  leader->doubtful = false;
  std::rotate(usable.begin(), leader, leader + 1);
  std::vector<std::size_t> favourites{untuned};
  favourites.insert(favourites.end(), known.favourites.begin(), known.favourites.end());
  if (table.last_winner) favourites.push_back(*table.last_winner);
  if (known.basis == evidence::unfinished && known.times.size() > 1) {
    const lattice places{usable, lengths_of(*table.kernel->table)};
    for (std::size_t place = 1; place < usable.size(); ++place) {
      if (places.between(0, place).steps == 1) favourites.push_back(usable[place].index);
    }
  }
  favour(usable, favourites);
  if (has_finalists(known)) keep_finalists(usable, known, untuned);
  return usable;
}

}  // namespace blockfit::detail
