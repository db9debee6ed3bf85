#pragma once

#include "batch_build.hpp"
#include "observer.hpp"

namespace tune {

/// Decides what each build after the first one compiles.
class builder {
 public:
  builder(workshop& shop, observer& seen, const progress& shown_as)
      : shop_{shop}, seen_{seen}, progress_{shown_as} {}

  // The first build sets these.
  trial_note start{note_kind::starts};  ///< `starts_afresh` while stored results cannot be used
  double most_seconds = HUGE_VAL;

  note_list shipping_notes() const { return {{note_kind::starts, 0, {1}, 0, start.items}}; }

  static bool is_compiled(const pick& wanted) {
    const auto& tables = wanted.member->tables;
    return std::any_of(tables.begin(), tables.end(), [&](const tuned_table& each) {
      return each.compiled.count(wanted.candidate) != 0;
    });
  }

  /// Makes sure that the program contains the `wanted` candidates, except those that do not
  /// compile. If that takes a build, the `spare` candidates are compiled too.
  void provide(const pick_list& wanted, const pick_list& spare = {}) {
    if (std::all_of(wanted.begin(), wanted.end(), is_compiled) || !shop_.can_build()) return;
    pick_list all = leaders_of(seen_.members);
    add_picks(all, wanted);
    add_picks(all, spare);
    if (start.kind == note_kind::starts_afresh) {  // the header will not add what is needed
      for (tuned_member& member : seen_.members) {
        const tuned_table& table = member.tables.front();
        for (const point& each : table.needed)
          if (table.allows(each)) add_picks(all, {{&member, each}});
      }
    }
    build(all);
  }

  /// Builds the program with these candidates, and fails those that do not compile.
  void build(const pick_list& wanted) {
    note_list notes{start};
    pick_list sound;
    pick_list fresh;
    for (const pick& each : wanted)
      (each.member->known_to_compile.count(each.candidate) != 0 ? sound : fresh).push_back(each);
    for (tuned_member& member : seen_.members) {
      const auto is_own = [&](const pick& each) { return each.member == &member; };
      if (std::none_of(wanted.begin(), wanted.end(), is_own)) continue;
      notes.push_back(
          {note_kind::table, 0, {1}, 0, 0, detail::write_record(member.tables.front().built)});
      // A table whose candidates are all skipped would fall back to its starting set.
      if (std::none_of(sound.begin(), sound.end(), is_own))
        sound.push_back({&member, *member.known_to_compile.begin()});
    }
    batch_build building{shop_, progress_, notes, sound, most_seconds};
    for (const pick& each : building.build(fresh))
      each.member->fail(each.candidate, "the build failed");
    seen_.begin_build();
  }

  void build_to_ship() {
    if (shop_.can_build()) progress_.say("building with the winners");
    const step_outcome step = shop_.build(shipping_notes());
    if (!step.has_failed()) return;
    if (start.kind != note_kind::starts_afresh) throw dead_end{step};
    throw dead_end{step,
                   " An edit has outdated the stored results of a kernel that was not searched. "
                   "Tune that too, or delete its lines from the tuning file."};
  }

 private:
  workshop& shop_;
  observer& seen_;
  const progress& progress_;
};

}  // namespace tune
