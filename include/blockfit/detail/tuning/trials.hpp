#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <blockfit/detail/records/trial_notes.hpp>
#include <blockfit/detail/search/trial_race.hpp>
#include <blockfit/detail/support/replace_file.hpp>
#include <blockfit/detail/tuning/tuned_table.hpp>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

// The program's side of blockfit-tune. The program times what the command orders, at any cost, and
// decides nothing itself. Nothing here is thread-safe.
namespace blockfit::detail {

/// Each note is written at once, so that it survives a crash. The file is never closed.
class trial_journal {
 public:
  explicit trial_journal(const std::string& folder) {
    std::string path = folder + journal_file + "XXXXXX";
    file_ = ::mkostemp(path.data(), O_APPEND | O_CLOEXEC);
  }

  bool is_open() const { return file_ >= 0; }

  /// A failed write is ignored, since blockfit-tune notices missing notes.
  void write(const trial_note& note) const {
    const std::string line = write_note(note);
    [[maybe_unused]] const auto written = ::write(file_, line.data(), line.size());
  }

 private:
  int file_;
};

/// One problem in one run.
struct trial {
  trial_race race;
  const trial_journal* journal;
  const tuned_table* table;
  std::uint64_t id;
  bool is_held;
  std::size_t last_run = SIZE_MAX;

  void note_run(std::size_t index) {
    if (std::exchange(last_run, index) != index)
      journal->write({note_kind::ran, id, table->point_at(index)});
  }

  /// Records a GPU error, which the program may ignore and still exit with success.
  void note_fault(std::size_t index) const {
    journal->write({note_kind::faulted, id, table->point_at(index)});
  }

  void tell(std::size_t index, double ns, double items) {
    journal->write({note_kind::timed, id, table->point_at(index), std::llround(std::max(ns, 1.0)),
                    std::llround(items)});
    race.tell(index, ns, items);
  }
};

class trial_orders {
 public:
  /// Null, with a message, if the folder cannot be used.
  static trial_orders* open(const std::string& folder) {
    std::string text;
    std::string why = "no file can be made there.";
    if (read_text_file(folder + orders_file, most_trial_file_bytes, text, why) == cudaSuccess) {
      if (const trial_journal journal{folder}; journal.is_open())
        return new trial_orders{folder, journal, text};
    }
    std::fprintf(stderr, "blockfit: %s names %s, which cannot be used: %s\n", trials_variable,
                 folder.c_str(), why.c_str());
    return nullptr;
  }

  /// Sets `answer` to the candidate for launches that are not trials. `usable` starts with the
  /// untuned choice. If the problem `must_hold` one candidate, `agree(index)` gives that candidate.
  template <class Agree>
  std::unique_ptr<trial> begin(tuned_table& table, const posed_problem& posed, std::uint64_t id,
                               const std::vector<entrant>& usable, bool must_hold, Agree agree) {
    const std::vector<std::size_t> entrants = entrants_among(table, usable);
    describe(table, posed, id, usable, entrants);

    std::unique_ptr<trial> begun{new trial{trial_race{entrants}, &journal_, &table, id, must_hold}};
    for (const trial_note& each : entry(by_problem_, id)) {
      begun->is_held = begun->is_held || each.kind == note_kind::held;
      if (each.kind != note_kind::timed) continue;
      for (const std::size_t index : table.indices_of(each.candidate, table.own()))
        begun->race.tell(index, static_cast<double>(each.ns), static_cast<double>(each.items));
    }
    if (!begun->is_held) {
      begun->note_run(agree(entrants.front()));
      return begun;
    }
    journal_.write({note_kind::held, id});
    begun->note_run(agree(begun->race.ask().value_or(entrants.front())));
    begun->race = trial_race{{begun->last_run}};
    return begun;
  }

  /// Tells blockfit-tune to compile more candidates. `table` must have every candidate's resources.
  void note_nothing_fits(tuned_table& table) {
    describe(table);
    journal_.write({note_kind::starves, 0, {1}, 0, 0, member_name(table.own().table)});
  }

 private:
  trial_orders(std::string folder, trial_journal journal, const std::string& text)
      : folder_{std::move(folder)}, journal_{journal} {
    for (trial_note& each : read_notes(text))
      (each.problem != 0 ? entry(by_problem_, each.problem) : entry(by_member_, each.text))
          .push_back(std::move(each));
  }

  std::vector<std::size_t> entrants_among(const tuned_table& table,
                                          const std::vector<entrant>& usable) {
    std::vector<char> is_usable(table.bans.size());
    for (const entrant& each : usable) is_usable[each.index] = 1;
    std::vector<std::size_t> entrants;
    for (const trial_note& order : entry(by_member_, member_name(table.own().table))) {
      if (order.kind != note_kind::enters && !entrants.empty()) break;
      for (const std::size_t index : table.indices_of(order.candidate, table.own())) {
        if (std::exchange(is_usable[index], 0) != 0 && order.kind != note_kind::avoided)
          entrants.push_back(index);
      }
    }
    if (!entrants.empty()) return entrants;
    const auto untuned = std::find_if(usable.begin(), usable.end(), [&](const entrant& each) {
      return is_usable[each.index] != 0;
    });
    return {(untuned != usable.end() ? *untuned : usable.front()).index};
  }

  void describe(tuned_table& table, const posed_problem& posed, std::uint64_t id,
                const std::vector<entrant>& usable, const std::vector<std::size_t>& entrants) {
    describe(table);
    record facts = table.problem_record(posed.key, {});
    facts.best = table.point_at(entrants.front());
    for (const std::size_t index : entrants) facts.candidates.push_back({table.point_at(index), 1});
    std::size_t first = SIZE_MAX;
    for (const entrant& each : usable) {
      first = std::min(first, each.index);
      if (std::count(entrants.begin(), entrants.end(), each.index) == 0)
        facts.candidates.push_back({table.point_at(each.index), 1});
    }
    journal_.write({note_kind::problem, id, table.point_at(first), 0,
                    static_cast<std::int64_t>(entrants.size()), write_record(facts)});
    if (!posed.preferred.empty())
      journal_.write({note_kind::prefers, id, {posed.preferred.begin(), posed.preferred.end()}});
  }

  void describe(tuned_table& table) {
    if (std::exchange(entry(is_described_, &table), true)) return;
    const record built = table.build_record();
    const candidate_table& listed = *table.kernel->table;
    save_space(listed, folder_ + space_file(built));
    journal_.write({note_kind::table, 0, {1}, 0, 0, write_record(built)});
    const auto is_skipped = [](const auto& each) { return each.state == candidate_state::skipped; };
    if (std::any_of(listed.candidates().begin(), listed.candidates().end(), is_skipped))
      journal_.write({note_kind::skips, 0, {1}, 0, 0, member_name(built.table)});
  }

  /// Saves which points `such_that` allows, because only the program can run the predicate.
  static void save_space(const candidate_table& table, const std::string& path) {
    const auto allows = table.facts().allows;
    if (allows == nullptr || ::access(path.c_str(), F_OK) == 0) return;
    std::string bits((table.point_count() + 7) / 8, '\0');
    for (std::size_t place = 0; place < table.point_count(); ++place) {
      if (allows(place)) bits[place / 8] = static_cast<char>(bits[place / 8] | 1 << place % 8);
    }
    std::string why;
    if (save_file(path, bits, why) != cudaSuccess)
      std::fprintf(stderr, "blockfit: cannot save %s: %s\n", path.c_str(), why.c_str());
  }

  std::string folder_;
  trial_journal journal_;
  std::map<std::string, std::vector<trial_note>> by_member_;  ///< `enters` notes come first
  std::map<std::uint64_t, std::vector<trial_note>> by_problem_;
  std::map<const tuned_table*, bool> is_described_;
};

}  // namespace blockfit::detail
