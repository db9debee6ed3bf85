#pragma once

#include <algorithm>
#include <blockfit/detail/records/tuning_text.hpp>
#include <blockfit/detail/tuning/agreement.hpp>
#include <blockfit/detail/tuning/problem_state.hpp>
#include <list>
#include <map>
#include <memory>
#include <vector>

namespace blockfit::detail {

/// A tuner's records, and the tables and problems that they describe. Not thread-safe.
class knowledge {
 public:
  std::list<tuned_table> tables;
  std::list<problem_state> problems;
  bool is_frozen = false;
  agreement* agreed = nullptr;     ///< only the program's tuner has one
  std::uint64_t record_count = 0;  ///< records that this process has made

  /// GPUs of the same model share a table, and therefore its results.
  tuned_table& table_for(const snapshot& loaded) {
    tuned_table*& known = entry(by_snapshot_, &loaded);
    if (known == nullptr) known = &find_or_add_table(loaded);
    if (loaded.is_whole && !known->is_whole()) known->complete(loaded);
    return *known;
  }

  bool has_met(const snapshot& loaded) const { return by_snapshot_.count(&loaded) != 0; }

  /// Makes the kernel use records without learning.
  void hold(const kernel_state* kernel) { held_.push_back(kernel); }

  /// From now on, all copies of the table use one candidate for each problem: the one that any copy
  /// last launched, or else the first that any copy chooses.
  void note_plan(std::uint64_t declaration) {
    if (std::count(heard_plans_.begin(), heard_plans_.end(), declaration) != 0) return;
    heard_plans_.push_back(declaration);
    agreed->add_plan(declaration);
    reopen([&](problem_state& each) {
      if (each.table->declaration != declaration) return false;
      if (each.by_runs != nullptr) each.by_runs->is_planned = true;
      if (const std::uint64_t last = each.last_launch; last != 0)
        agreed->note_launch(each.common_key(), last);
      return true;
    });
  }

  bool is_planned(const tuned_table& table) const {
    return agreed != nullptr && agreed->is_planned(table.declaration);
  }

  bool may_learn(const tuned_table& table) const {
    return !is_frozen && std::find(held_.begin(), held_.end(), table.kernel) == held_.end();
  }

  /// Stores a new record, dated after all that it must outrank, whatever this machine's clock says.
  shared_record keep(tuned_table& table, record added) {
    shared_record kept = dated(std::move(added), table);
    own_.add({kept});
    ++record_count;
    for (tuned_table& each : tables) {
      if (!kept->is_verdict() && each.declaration != table.declaration) continue;
      each.add(kept);
      if (kept->is_verdict()) each.judge();
    }
    return kept;
  }

  /// Records a check's verdict. A failure applies to every GPU.
  void note_check(tuned_table& table, record_kind verdict, const std::vector<std::size_t>& indices,
                  const work_class& work) {
    if (indices.empty()) return;
    record added = table.verdict_on(verdict, indices);
    added.work = work;
    const std::vector<ban> before = table.bans;
    keep(table, std::move(added));
    if (table.bans == before) return;
    reopen([&](const problem_state& each) {
      return each.table->own().table.function() == table.own().table.function();
    });
  }

  void note_starved(tuned_table& table, std::size_t index) {
    table.bans[index] = std::max(table.bans[index], ban::starved);
    reopen([&](const problem_state& each) {
      return each.table == &table && !each.key.is_invariant();
    });
  }

  /// Imports records, which replace this process's own times for the same problems.
  void adopt(const std::shared_ptr<const tuning_text>& given) {
    reopen([](const problem_state&) { return true; });
    own_.give_way_to(given->records);
    if (given_ == nullptr) {
      given_ = given;
    } else if (given_ != given) {
      const std::shared_ptr<tuning_text> both = share(new tuning_text{given_->records, {}, {}, {}});
      both->records.merge(given->records, true);
      given_ = both;
    }
    for (tuned_table& each : tables) read_into(each);
  }

  /// Saves the problem's best so far as a record, and makes its next launch consult the records
  /// again.
  void reopen_one(problem_state& problem) {
    if (std::optional<record> found = problem.so_far()) keep(*problem.table, std::move(*found));
    problem.probed.reset();
    problem.must_learn_again = false;
    problem.enter(phase::unresolved);
  }

  template <class Condition>
  void reopen(Condition condition) {
    for (problem_state& each : problems) {
      if (condition(each)) reopen_one(each);
    }
  }

  /// Describing a build is slow, so that is put off until the records are wanted.
  const record_set& own_records() {
    for (tuned_table& table : tables) {
      if (std::optional<record> build = table.describe_build()) keep(table, std::move(*build));
    }
    return own_;
  }

  record_set all_records() {
    record_set all = given_ != nullptr ? given_->records : record_set{};
    all.merge(own_records());
    return all;
  }

  /// Adds the best so far of unsettled problems, and the candidates that a baked table would need.
  void add_unfinished(record_set& all) {
    for (const problem_state& each : problems) {
      if (std::optional<record> found = each.so_far())
        all.add({dated(std::move(*found), *each.table)});
    }
    for (const auto& [met, table] : by_snapshot_) {
      for (const snapshot* each = met->kernel->snapshots; each != nullptr; each = each->next) {
        for (std::size_t index = 0; each->context == met->context && index < table->bans.size();
             ++index) {
          if (each->functions[index].was_pinned) table->is_needed[index] = 1;
        }
      }
    }
    for (tuned_table& table : tables) {
      std::vector<std::size_t> needed;
      for (std::size_t index = 0; table.is_whole() && index < table.bans.size(); ++index) {
        if (table.is_needed[index] != 0) needed.push_back(index);
      }
      if (std::optional<record> build = table.describe_build())
        all.add({keep(table, std::move(*build))});
      if (!needed.empty())
        all.add({share(new record{table.verdict_on(record_kind::needed, needed)})});
    }
  }

 private:
  tuned_table& find_or_add_table(const snapshot& loaded) {
    const std::string gpu = gpu_of(loaded.profile.device);
    for (tuned_table& each : tables) {
      if (each.kernel == loaded.kernel && each.own().gpu == gpu) return each;
    }
    tuned_table& fresh = tables.emplace_back(loaded);
    read_into(fresh);
    for (tuned_table& each : tables) {
      if (each.declaration == fresh.declaration && each.kernel != fresh.kernel)
        each.has_copies = fresh.has_copies = true;
    }
    return fresh;
  }

  void read_into(tuned_table& table) const {
    table.forget_records();
    const auto add = [&](const record_set::line& each) { table.add(each.facts); };
    if (given_ != nullptr) given_->records.for_each(add, table.own().table.function());
    own_.for_each(add, table.own().table.function());
    table.judge();
  }

  shared_record dated(record added, const tuned_table& table) const {
    const std::shared_ptr<record> fresh = share(new record{std::move(added)});
    const std::int64_t latest_ms =
        fresh->is_verdict() ? table.last_judged_ms()
                            : std::max({fresh->date_ms, own_.latest_ms(fresh),
                                        given_ != nullptr ? given_->records.latest_ms(fresh) : 0});
    fresh->date_ms = std::max(now_ms(), latest_ms + 1);
    return fresh;
  }

  record_set own_;
  std::shared_ptr<const tuning_text>
      given_;  ///< may be shared with other tuners; null until an import
  std::map<const snapshot*, tuned_table*> by_snapshot_;
  std::vector<const kernel_state*> held_;
  std::vector<std::uint64_t> heard_plans_;  ///< the declarations known to be planned
};

}  // namespace blockfit::detail
