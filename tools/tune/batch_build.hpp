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
      halve(left, true);
      if (culprits_.size() == known) throw dead_end{step};
    }
  }

 private:
  step_outcome build_with(const pick_list& fresh) {
    note_list notes = notes_;
    for (const pick& each : fresh) notes.push_back(each.as(note_kind::compiles));
    return shop_.build(notes, most_seconds_);
  }

  /// Bisects suspects that are thought to include a failure. `is_seen` says that a build of exactly
  /// these has failed; without it, a lone suspect is built before it is blamed.
  void halve(const pick_list& suspects, bool is_seen) {
    if (suspects.size() == 1) {
      if (is_seen || build_with(suspects).has_failed()) culprits_.push_back(suspects.front());
      return;
    }
    const auto [first, second] = halves_of(suspects);
    if (!build_with(first).has_failed()) return halve(second, false);
    halve(first, true);
    if (build_with(second).has_failed()) halve(second, true);
  }

  workshop& shop_;
  const progress& progress_;
  note_list notes_;
  double most_seconds_;
  pick_list culprits_;  ///< found by halving
};

}  // namespace tune
