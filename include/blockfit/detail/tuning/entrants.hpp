#pragma once

#include <algorithm>
#include <blockfit/detail/search/live_search.hpp>
#include <blockfit/detail/tuning/recall.hpp>
#include <tuple>
#include <vector>

// Which candidates enter a search, and in which order.
namespace blockfit::detail {

/// The recalled choice, the winners at the sizes that an estimate is based on, and the fastest few.
inline std::vector<std::size_t> favourites_in(const recollection& known) {
  constexpr std::size_t most_favoured = 2;
  std::vector<std::size_t> favourites{known.index};
  if (known.basis == evidence::none) return {};
  for (const estimate_source& each : known.expected.sources) {
    if (favourites.size() <= most_favoured && !each.seen->winners.empty())
      favourites.push_back(each.seen->winners.front());
  }
  for (std::size_t rank = 0; rank < std::min(known.times.size(), most_favoured); ++rank)
    favourites.push_back(known.times[rank].index);
  return favourites;
}

/// Moves the favourites, in order, to just behind the first entrant.
inline void favour(std::vector<entrant>& ranked, const std::vector<std::size_t>& favourites) {
  auto place = ranked.begin() + 1;
  for (const std::size_t index : favourites) {
    const auto found =
        std::find_if(place, ranked.end(), [&](const entrant& each) { return each.index == index; });
    if (found == ranked.end()) continue;
    found->is_favourite = true;
    std::rotate(place, found, found + 1);
    ++place;
  }
}

/// A launch with a larger stack than any before blocks the host, and the driver then reserves that
/// much for every thread of the GPU. A trial may therefore need no more than the untuned choice
/// does, or than CUDA's initial stack size.
inline bool is_safe_to_try(const tuned_table& table, std::size_t index, std::size_t untuned) {
  constexpr std::size_t initial_stack_bytes = 1024;
  const auto& all = table.profile().candidates;
  return all[index].resources.local_bytes <=
         std::max(all[untuned].resources.local_bytes, initial_stack_bytes);
}

/// Whether an earlier run has finished its survey, so that only the race is left.
inline bool has_finalists(const recollection& known) {
  return known.basis == evidence::unfinished && known.source->stage == search_stage::finalists &&
         !known.times.empty();
}

/// Reduces `entrants` to the fastest few of an earlier run's survey, and the untuned choice, which
/// shows the gain. The first entrant stays first.
inline void keep_finalists(std::vector<entrant>& entrants, const recollection& earlier,
                           std::size_t untuned) {
  // Uses the first time and not that of `best`, which may have been edited.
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

inline bool is_among(const std::vector<std::size_t>& indices, std::size_t index) {
  return std::find(indices.begin(), indices.end(), index) != indices.end();
}

/// Replaces the model's costs with the estimate. If the estimate is based on this build's finished
/// searches at nearby sizes, only its best few and the `favourites` are worth timing.
inline void follow_estimate(std::vector<entrant>& usable, const expectation& expected,
                            const std::vector<std::size_t>& favourites, const record& own) {
  constexpr double least_trusted_share = 0.6;
  constexpr std::size_t most_shortlisted = 5;
  constexpr double hopeless_ratio = 1.25;
  constexpr double doubtful_ratio = 1.1;
  const auto unknown = [&](const entrant& each) { return std::isinf(expected.ns[each.index]); };
  if (expected.sources.empty() || std::any_of(usable.begin(), usable.end(), unknown)) return;
  for (entrant& each : usable) each.model_ns = expected.ns[each.index];
  std::sort(usable.begin(), usable.end(), [](const entrant& a, const entrant& b) {
    return std::pair{a.model_ns, a.index} < std::pair{b.model_ns, b.index};
  });
  const double least = usable.front().model_ns;
  for (entrant& each : usable) each.doubtful = each.model_ns > doubtful_ratio * least;

  double trusted_share = 0;
  for (const estimate_source& each : expected.sources) {
    const record& facts = *each.seen->leading;
    if (facts.is_settled() && facts.code == own.code && facts.gpu == own.gpu)
      trusted_share += each.share;
  }
  if (trusted_share < least_trusted_share) return;
  std::size_t place = 0;
  const auto is_left_out = [&](const entrant& each) {
    ++place;
    return (place > most_shortlisted || each.model_ns > hopeless_ratio * least) && place > 2 &&
           !is_among(favourites, each.index);
  };
  usable.erase(std::remove_if(usable.begin(), usable.end(), is_left_out), usable.end());
}

/// The entrants for learning from launches, starting with `first`. The untuned choice, which is
/// first in `usable`, is timed early, and so are the neighbours of any best so far.
inline std::vector<entrant> live_entrants(tuned_table& table, std::vector<entrant> usable,
                                          std::size_t first, const recollection& known) {
  const std::size_t untuned = usable.front().index;
  const auto is_unsafe = [&](const entrant& each) {
    return each.index != first && !is_safe_to_try(table, each.index, untuned);
  };
  usable.erase(std::remove_if(usable.begin(), usable.end(), is_unsafe), usable.end());
  std::vector<std::size_t> favourites = favourites_in(known);
  favourites.insert(favourites.begin(), {first, untuned});
  if (table.last_winner && known.expected.sources.empty()) favourites.push_back(*table.last_winner);
  for (entrant& each : usable) each.doubtful = each.doubtful && !is_among(favourites, each.index);
  if (!known.expected.sources.empty()) table.code();
  follow_estimate(usable, known.expected, favourites, table.own());
  const auto leader = std::find_if(usable.begin(), usable.end(),
                                   [&](const entrant& each) { return each.index == first; });
  leader->doubtful = false;
  std::rotate(usable.begin(), leader, leader + 1);
  if (known.basis == evidence::unfinished && known.times.size() > 1) {
    const lattice places{usable, layout_of(*table.kernel->table)};
    for (std::size_t place = 1; place < usable.size(); ++place) {
      if (places.between(0, place).steps == 1) favourites.push_back(usable[place].index);
    }
  }
  favour(usable, favourites);
  if (has_finalists(known)) keep_finalists(usable, known, untuned);
  return usable;
}

}  // namespace blockfit::detail
