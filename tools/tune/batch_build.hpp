#pragma once

#include "diagnostics.hpp"
#include "report.hpp"

namespace tune {

/// Builds the program with new candidates, and finds those that do not compile: from the compiler's
/// errors if it can, and otherwise by halving.
class batch_build {
 public:
  /// The `sound` candidates have compiled before. `notes` are the other instructions for the
  /// header.
  batch_build(workshop& shop, const progress& shown_as, note_list notes, const pick_list& sound,
              double most_seconds)
      : shop_{shop}, progress_{shown_as}, notes_{std::move(notes)}, most_seconds_{most_seconds} {
    for (const pick& each : sound) notes_.push_back(each.as(note_kind::compiles));
  }

  /// Returns the candidates that do not compile, once a build has passed without them.
  pick_list build(const pick_list& fresh) {
    progress_.say(format("building with {}", {counted(fresh.size(), "new candidate")}));
    for (accusations errors;;) {
      pick_list out = errors.accused();
      add_picks(out, culprits_);
      if (!out.empty())
        progress_.say(format("building again without {}", {counted(out.size(), "candidate")}));
      const pick_list left = without(fresh, out);
      const step_outcome step = build_with(left);
      if (!step.has_failed()) return out;
      if (errors.hear(step.output, without(fresh, culprits_))) continue;
      const std::size_t known = culprits_.size();
      if (left.empty() || build_with({}).has_failed()) throw dead_end{step};
      halve(left);
      if (culprits_.size() == known) throw dead_end{step};
    }
  }

 private:
  step_outcome build_with(const pick_list& fresh) {
    note_list notes = notes_;
    for (const pick& each : fresh) notes.push_back(each.as(note_kind::compiles));
    shop_.has_built_trials = true;
    return shop_.build(notes, most_seconds_);
  }

  /// For suspects that have failed together. One is blamed only when it has failed alone.
  void halve(const pick_list& suspects) {
    for (std::vector<pick_list> failing{suspects}; !failing.empty();) {
      const pick_list group = std::move(failing.back());
      failing.pop_back();
      if (group.size() == 1) {
        culprits_.push_back(group.front());
        continue;
      }
      const auto [first, second] = halves_of(group);
      const bool first_fails = build_with(first).has_failed();
      if (first_fails) failing.push_back(first);
      if ((!first_fails && second.size() > 1) || build_with(second).has_failed())
        failing.push_back(second);
    }
  }

  workshop& shop_;
  const progress& progress_;
  note_list notes_;
  double most_seconds_;
  pick_list culprits_;  ///< found by halving
};

}  // namespace tune
