#pragma once

#include <blockfit/detail/search/race.hpp>
#include <cstddef>
#include <optional>
#include <vector>

namespace blockfit::detail {

/// The race among the candidates of one blockfit-tune build. A race may span many runs of the
/// program, so the command and each run replay the timings so far, and agree on what is left.
class trial_race {
 public:
  /// The incumbent comes first.
  explicit trial_race(const std::vector<std::size_t>& indices)
      : race_{entrants_of(indices), default_margin, timing_noise::high},
        first_{indices.front()},
        is_alone_{indices.size() == 1} {}

  /// The candidate that most needs a timing. A sole entrant is timed too.
  std::optional<std::size_t> ask() const {
    if (is_alone_) return started_ < timings_alone ? std::optional{first_} : std::nullopt;
    const std::vector<entrant> waiting = race_.waiting();
    return waiting.empty() ? std::nullopt : std::optional{waiting.front().index};
  }

  /// Whether this timing is wanted. If so, `tell` or `cancel` must follow.
  bool start(std::size_t index) {
    const bool is_wanted = is_alone_ ? ask() == index : race_.start(index);
    started_ += is_wanted ? 1 : 0;
    return is_wanted;
  }

  void cancel(std::size_t index) {
    --started_;
    race_.cancel(index);
  }

  void tell(std::size_t index, double ns, double items) {
    race_.finish(index, ns, items);
    race_.judge();
  }

  bool is_over() const { return is_alone_ ? race_.has_timed_all(timings_alone) : race_.is_over(); }

  /// Whether there are enough timings that another run of the program is not worthwhile.
  bool has_enough() const {
    constexpr std::size_t enough_timings = 3;
    return is_over() || race_.has_timed_all(is_alone_ ? 1 : enough_timings);
  }

  /// 0 if the candidate was never timed.
  double typical_ns(std::size_t index) const { return race_.typical_ns(index); }

 private:
  static constexpr std::size_t timings_alone = 7;

  static std::vector<entrant> entrants_of(const std::vector<std::size_t>& indices) {
    std::vector<entrant> entrants;
    entrants.reserve(indices.size());
    for (const std::size_t index : indices) entrants.push_back({index, index != indices.front()});
    return entrants;
  }

  race race_;
  std::size_t first_;
  bool is_alone_;
  std::size_t started_ = 0;
};

}  // namespace blockfit::detail
