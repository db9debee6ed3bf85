#pragma once

#include "opening.hpp"
#include "pace.hpp"

namespace tune {

/// The rounds of the search: propose, build, race, verify.
class session {
 public:
  explicit session(const request& asked)
      : asked_{asked},
        stored_{asked.file()},
        shop_{asked},
        seen_{asked, shop_, stored_},
        builder_{shop_, seen_, progress_},
        trials_{shop_, stored_, seen_, builder_, progress_},
        deadline_{now_seconds() + asked.most_seconds} {}

  /// Runs the search. However it ends, the baked header is left fit to ship.
  int run() {
    try {
      search();
      return 0;
    } catch (const interruption&) {
      leave_header();
      std::fprintf(stderr, "%s: interrupted. The same command continues the search.\n",
                   command_name);
    } catch (const dead_end& end) {
      leave_header();
      std::fprintf(stderr, "%s%s: %s, and no new candidate is to blame.%s%s\n",
                   end.step.output.c_str(), command_name, end.step.failure.c_str(),
                   end.step.output.empty() ? "" : " Its output is above.", end.advice);
    } catch (const std::exception&) {
      leave_header();
      throw;
    }
    return command::failed;
  }

 private:
  void search() {
    opening first{shop_, seen_, builder_, trials_, progress_};
    first.build_first();
    first.run_first(asked_);
    pace_.begin(shop_);
    refuse_idle_search();
    trials_.save();
    shop_.refuse_to_lose_results();
    for (pick_list batch; !(batch = propose()).empty() && now_seconds() < deadline_;)
      try_batch(batch);
    verify_winners();
    trials_.save();
    builder_.build_to_ship();
    const std::set<std::string> unbaked = trials_.run_as_shipped();
    const bake::outcome baked = bakes() ? shop_.baked(builder_.shipping_notes()) : bake::outcome{};
    std::string report = results_of(seen_.members, baked.kept);
    if (bakes()) report += '\n' + baked.summary;
    report += failures_of(seen_.members) +
              advice_on(seen_.members, baked.kept, unbaked, trials_.unexplained) +
              progress_.costs(shop_.builds, shop_.runs);
    if (asked_.check.empty())
      report +=
          "There was no --check, so a wrong candidate was found only if the program tests its "
          "results.\n";
    std::fputs(report.c_str(), stdout);
    if (!asked_.plot.empty()) bake::write_text(asked_.plot, plot_of(seen_.members));
  }

  bool bakes() const { return shop_.can_build() || !asked_.baking.output.empty(); }

  void leave_header() {
    shop_.leave_header(builder_.shipping_notes(), !stored_.has_saved());
    if (shop_.has_built_trials || (bakes() && stored_.has_saved()))
      progress_.say("build the program again before you use it");
  }

  void refuse_idle_search() {
    bool has_times = false;
    for (tuned_member& member : seen_.members)
      member.for_each_problem(
          [&](tuned_table&, const tuned_problem& each) { has_times = has_times || each.leader; });
    if (has_times) return;
    if (seen_.members.empty()) {
      throw refusal{
          "the program launched no {} that is free to learn. BLOCKFIT_LOG=1 shows the kernels' "
          "names.",
          {asked_.baking.kernels.empty() ? "kernel" : bake::quoted_list(asked_.baking.kernels)}};
    }
    throw refusal{"no launch could be timed. {}", {untimed_advice}};
  }

  /// The next batch. While a fully compiled table has untried candidates, the batch has only
  /// compiled candidates, so that it needs no build.
  pick_list propose() {
    pick_list batch;
    for (tuned_member& member : seen_.members) {
      std::size_t open_count = 0;
      member.for_each_problem([&](tuned_table& table, tuned_problem& problem) {
        problem.is_open = problem.is_open && wants_more(table, problem);
        open_count += problem.is_open ? 1 : 0;
      });
      member.for_each_problem([&](tuned_table& table, tuned_problem& problem) {
        if (problem.is_open && stuck_.count(&problem) == 0)
          propose_for(member, table, problem, open_count, batch);
      });
    }
    pick_list compiled;
    std::copy_if(batch.begin(), batch.end(), std::back_inserter(compiled), builder::is_compiled);
    const bool has_whole_table =
        std::any_of(compiled.begin(), compiled.end(),
                    [](const pick& each) { return each.member->tables.front().is_whole(); });
    return has_whole_table ? compiled : batch;
  }

  static detail::space_search search_of(const tuned_table& table, const tuned_problem& problem) {
    detail::space_search search{table.space, {}};
    for (const point& each : problem.tried) {
      if (const auto place = table.place_of(each))
        search.tried.push_back({*place, problem.ns_of(each)});
    }
    for (const point& each : problem.favourites) {
      if (const auto place = table.place_of(each)) search.favourites.push_back(*place);
    }
    return search;
  }

  /// If a table fits in one round, all its candidates are tried.
  static bool is_small(const tuned_table& table) {
    return table.allowed_count <= detail::most_points_in_a_round;
  }

  bool wants_more(const tuned_table& table, const tuned_problem& problem) const {
    const auto tried = static_cast<std::size_t>(
        std::count_if(problem.tried.begin(), problem.tried.end(),
                      [&](const point& each) { return table.allows(each); }));
    return !problem.is_fixed() && tried < table.allowed_count &&
           (is_small(table) || problem.tried.size() < asked_.fewest_tries ||
            search_of(table, problem).is_promising(asked_.batch.value_or(pace_.batch())));
  }

  /// A member's problems share its batch, and each problem also times the others' candidates.
  void propose_for(tuned_member& member, const tuned_table& table, const tuned_problem& problem,
                   std::size_t open_count, pick_list& batch) const {
    if (!problem.leader && problem.tried.empty()) return;
    std::vector<std::size_t> excluded;
    for (const pick& each : batch) {
      const auto place = each.member == &member ? table.place_of(each.candidate) : std::nullopt;
      if (place && problem.times.count(each.candidate) == 0) excluded.push_back(*place);
    }
    const std::size_t size =
        asked_.batch.value_or(is_small(table) ? table.allowed_count : pace_.batch());
    const std::size_t share =
        is_small(table) && !asked_.batch ? size : (size + open_count - 1) / open_count;
    const std::size_t room =
        asked_.most_tries - std::min(asked_.most_tries, problem.tried.size() + excluded.size());
    for (const std::size_t place : search_of(table, problem).ask(std::min(share, room), excluded))
      add_picks(batch, {{&member, detail::point_at(table.built.values, place)}});
  }

  void try_batch(const pick_list& batch) {
    std::map<const tuned_problem*, std::size_t> left_before;
    const auto left_of = [](const tuned_table& table, const tuned_problem& problem) {
      return table.allowed_count - problem.tried.size();
    };
    for (const pick& each : batch) {
      each.member->for_each_problem([&](tuned_table& table, const tuned_problem& problem) {
        if (table.allows(each.candidate) && problem.times.count(each.candidate) == 0)
          left_before[&problem] = left_of(table, problem);
      });
    }
    const bool builds = !std::all_of(batch.begin(), batch.end(), builder::is_compiled);
    builder_.provide(batch, builds ? unverified_winners() : pick_list{});
    if (builds) pace_.note_build(shop_);
    trials_.race(batch, deadline_);
    for (pick_list rising; !(rising = challengers(builder::is_compiled)).empty();)
      trials_.verify(rising);
    for (tuned_member& member : seen_.members) {
      bool was_tried = false;
      member.for_each_problem([&](tuned_table& table, const tuned_problem& problem) {
        const auto before = left_before.find(&problem);
        if (before == left_before.end()) return;
        was_tried = true;
        // The program did not launch this problem in this round.
        if (before->second == left_of(table, problem)) stuck_.insert(&problem);
      });
      if (was_tried) progress_.say(standing_of(member));
    }
  }

  /// For each problem, the fastest candidate that would lead if it were verified.
  template <class Condition>
  pick_list challengers(Condition qualifies) {
    pick_list rising;
    for (tuned_member& member : seen_.members) {
      member.for_each_problem([&](tuned_table&, const tuned_problem& problem) {
        const auto is_eligible = [&](const point& each) { return qualifies(pick{&member, each}); };
        if (const auto found = problem.challenger(is_eligible))
          add_picks(rising, {{&member, *found}});
      });
    }
    return rising;
  }

  /// The leaders, and the candidates that baking would keep if all were verified, that have not yet
  /// passed a run alone.
  pick_list unverified_winners() {
    pick_list winners = challengers([](const pick&) { return true; });
    for (tuned_member& member : seen_.members) {
      member.for_each_problem([&](tuned_table&, const tuned_problem& problem) {
        if (problem.leader && problem.verified.count(*problem.leader) == 0)
          add_picks(winners, {{&member, *problem.leader}});
      });
    }
    if (!bakes()) return winners;
    auto kept = shop_.baked({}, true).kept;
    for (tuned_member& member : seen_.members) {
      for (const point& each : kept[member.name]) {
        if (!member.has_verified(each)) add_picks(winners, {{&member, each}});
      }
    }
    return winners;
  }

  /// Repeats until all winners are verified, because each failure changes what baking keeps.
  void verify_winners() {
    trials_.save();
    for (pick_list winners; !(winners = unverified_winners()).empty();) {
      builder_.provide(winners);
      progress_.say(format("running {} alone", {counted(winners.size(), "candidate")}));
      trials_.verify(winners);
      trials_.save();
    }
  }

  const request& asked_;
  progress progress_;
  archive stored_;
  workshop shop_;
  observer seen_;
  builder builder_;
  trials trials_;
  pace pace_;
  double deadline_;
  std::set<const tuned_problem*> stuck_;
};

}  // namespace tune
