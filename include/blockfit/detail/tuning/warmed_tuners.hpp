#pragma once

#include <blockfit/detail/tuning/rank_exchange.hpp>
#include <blockfit/detail/tuning/state.hpp>
#include <blockfit/detail/tuning/warming.hpp>
#include <map>
#include <memory>
#include <string>

namespace blockfit::detail {

/// The tuners and problems that one warm-up has used. Their trials are not limited by the budget
/// while it runs.
class BLOCKFIT_PER_LIBRARY warmed_tuners final : public warming::tuner_side {
 public:
  explicit warmed_tuners(bool has_ranks) : exchange_{has_ranks ? new rank_exchange : nullptr} {}

  ~warmed_tuners() override {
    for_each_shared(rank_exchange::leave);
    for (const auto& each : tuners_) each.first->hurry(-1);
  }

  /// `problem` may be null.
  static void note_launch(const std::shared_ptr<tuner_state>& tuner, problem_state* problem) {
    if (warming::is_any_active()) spread(tuner, problem);
  }

  bool is_empty() const override { return tuners_.empty(); }

  void collect() override {
    for (const auto& each : tuners_) each.first->collect();
  }

  std::string report() override {
    std::string text;
    for_each_shared(
        [&](knowledge& known, problem_state& each) { text += exchange_->line_for(known, each); });
    return text;
  }

  void hear(const std::string& reports) override {
    exchange_->read(reports);
    for_each_shared([&](knowledge& known, problem_state& each) { exchange_->follow(known, each); });
  }

  /// Checks each problem's phase, since a launch may not have taken the tuner's lock.
  warming::standing end_step() override {
    warming::standing now{true, std::exchange(has_news_, false), 0};
    for_each([&](knowledge&, const problem_state& each, bool) {
      if (!each.may_change()) return;
      now.is_settled = false;
      now.unsettled_launches += each.launches;
    });
    return now;
  }

 private:
  /// For each problem, whether this warm-up reports it to the other ranks.
  using problem_set = std::map<problem_state*, bool>;

  BLOCKFIT_COLD static void spread(const std::shared_ptr<tuner_state>& tuner,
                                   problem_state* problem) {
    warming::for_each_concerned([&](std::unique_ptr<warming::tuner_side>& side, bool has_ranks) {
      if (side == nullptr) side = std::make_unique<warmed_tuners>(has_ranks);
      static_cast<warmed_tuners&>(*side).meet(tuner, problem);
    });
  }

  void meet(const std::shared_ptr<tuner_state>& tuner, problem_state* problem) {
    if (tuners_.count(tuner) == 0) {
      if (tuner->with_knowledge([](knowledge& known) { return known.is_frozen; })) return;
      tuner->hurry(1);
    }
    problem_set& problems = entry(tuners_, tuner);
    if (problem == nullptr || problems.count(problem) != 0) return;
    has_news_ = true;
    const auto join = [&](knowledge& known) { return rank_exchange::join(known, *problem); };
    problems.emplace(problem, exchange_ != nullptr && tuner->with_knowledge(join));
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (const auto& tuner : tuners_) {
      tuner.first->with_knowledge([&](knowledge& known) {
        for (const auto& [problem, is_shared] : tuner.second) visit(known, *problem, is_shared);
      });
    }
  }

  template <class Visit>
  void for_each_shared(Visit visit) {
    for_each([&](knowledge& known, problem_state& each, bool is_shared) {
      if (is_shared) visit(known, each);
    });
  }

  std::unique_ptr<rank_exchange> exchange_;  ///< null unless ranks share the search
  std::map<std::shared_ptr<tuner_state>, problem_set> tuners_;
  bool has_news_ = false;
};

}  // namespace blockfit::detail
