#pragma once

#include <blockfit/detail/dispatch/decide.hpp>
#include <blockfit/detail/dispatch/launch.hpp>
#include <blockfit/detail/tuning/graph_capture.hpp>
#include <blockfit/detail/tuning/posing.hpp>
#include <blockfit/detail/tuning/state.hpp>
#include <blockfit/detail/tuning/warmed_tuners.hpp>
#include <cmath>
#include <optional>
#include <vector>

namespace blockfit::detail {

/// A launch that a tuner has just made.
struct tuned_launch {
  const keyed_tuner& tuner;
  const snapshot& loaded;
  const work_data& work;
  const choice& chosen;
  const advice& given;
  cudaStream_t stream;
};

/// A site keeps all that it needs to run another candidate, so it calls no user code after the
/// capture.
class BLOCKFIT_PER_LIBRARY tuned_site final : public graph_site {
 public:
  BLOCKFIT_COLD static void join(graph_capture& capture, const tuned_launch& launch) {
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t node = nullptr;
    cuda_graph_editing::read_capture(launch.stream, graph, node);
    if (graph == nullptr || launch.chosen.is_empty()) return;
    std::unique_ptr<graph_site> site{
        new tuned_site{launch, graph == capture.graph() ? node : nullptr, capture.context()}};
    capture.sites.push_back(std::move(site));
  }

  tuned_site(const tuned_launch& launch, cudaGraphNode_t node, std::uint64_t context)
      : graph_site{node},
        tuner_{launch.tuner},
        loaded_{&launch.loaded},
        problem_{launch.given.problem},
        shape_{launch.work.shape},
        captured_{launch.chosen.index},
        wanted_{captured_},
        running_{captured_},
        answer_{launch.given.answer} {
    if (shape_.has(is_batch_invariant)) {
      hold("it is batch-invariant");
    } else if (!loaded_->default_policy.pinned.empty()) {
      hold("it is pinned");
    } else if (problem_ == nullptr) {
      hold("its tuner has no room for another problem");
    }
    look();
    if (!is_learning_) return;
    if (node == nullptr) hold("it is in a conditional node or a child graph");
    if (loaded_->context != context) hold("its stream has a context of its own");
    if (is_learning_) plan_all(launch);
  }

  const void* tuner() const override { return tuner_.state.get(); }
  const void* problem() const override { return problem_; }

  std::string description() const override {
    return format("{} with {}",
                  {name_of(loaded_->kernel), label(*loaded_->profile.candidates[running_].spec)});
  }

  void hurry_tuner(bool hurries) override {
    tuner_.state->hurry(hurries ? 1 : -1);
    if (hurries) tuner_.state->collect();
  }

  void look() override {
    if (held_by_ != nullptr) return;
    // A site that had settled at its launch has planned no other candidates, so it cannot start
    // learning now.
    if (is_learning_) read_problem();
    if (tuner_.state->with_knowledge(
            [&](const knowledge& known) { return known.is_planned(*problem_->table); }))
      hold("its kernel is planned, and must agree with its plans");
  }

  double prepare(graph_timer& timer, bool may_try) override {
    // Once the problem has settled, this answer is the site's last.
    read_problem();
    advice given =
        consult(may_try && is_learning_ && has_events ? purpose::explore : purpose::launch);
    const bool is_timed = given.wants_timing && begin_timing(timer, index_of(given));
    if (!is_timed && given.is_trial) given.answer = problem_->answer;
    answer_ = given.answer;
    wanted_ = index_of(given);
    swap(timer);
    if (timing_ && running_ != wanted_) finish(nullptr, true);
    if (!timing_) timer.detach(events);
    // A failed timing ends this replay's trials, since a few such failures end a search.
    if (std::exchange(has_failed_, false)) return HUGE_VAL;
    if (!timing_ || !timing_->subject.trial) return 0;
    // Until a first timing comes, nothing says how slow the candidates can be.
    constexpr double blind_loss = 10;
    return (is_blind_ ? blind_loss : timing_->subject.trial->loss) * ns_;
  }

  void finish(cudaStream_t stream, bool has_failed) override {
    if (stream != nullptr && tuner_.state->is_for_program)
      tuner_.state->note_launch(*problem_, answer_);
    if (!timing_) return;
    timing_->stream = stream;
    has_failed_ = has_failed;
    stream != nullptr ? tuner_.state->await(std::move(*timing_), 0)
                      : tuner_.state->cancel(timing_->subject, has_failed);
    timing_.reset();
  }

  cudaError_t check_candidate() const override {
    if (is_all_banned_) return cudaErrorInvalidConfiguration;
    if (running_ == wanted_) return cudaSuccess;
    return tuner_.state->with_knowledge([&](const knowledge& known) {
      const tuned_table& table = *problem_->table;
      return known.is_planned(table) || table.bans[running_] >= ban::failed_elsewhere ? swap_status_
                                                                                      : cudaSuccess;
    });
  }

  void count_launches(std::uint64_t count) const override {
    if (problem_ != nullptr) problem_->launches += count;
  }

  void write_back() override {
    if (wanted_ == captured_ || choices_[wanted_].is_empty()) return;
    const launch_request request = request_to_run(wanted_);
    if (cuda_graphs::update_in_place(node_, request) != cudaSuccess) return;
    captured_ = wanted_;
    arguments_ = cuda_graphs::arguments_of(node_, request);
  }

  void restore(graph_timer& timer) override {
    events.is_idle = true;
    running_ = captured_;
    swap(timer);
  }

 private:
  void read_problem() {
    tuner_.state->with_knowledge([&](const knowledge&) {
      is_learning_ = problem_->may_change();
      is_blind_ = problem_->search == nullptr || problem_->search->leader_ns() == 0;
      ns_ = problem_->ns;
    });
  }

  /// A node's attributes are fixed, so every candidate must be able to run with them.
  void plan_all(const tuned_launch& launch) {
    answered_work answered{*loaded_, launch.work};
    std::string why;
    if (!loaded_->is_whole || pose_work(answered, posed_, why) != cudaSuccess)
      return hold("its work could not be planned for every candidate");
    if (shape_.cooperative != 0) return hold("it is cooperative");
    choices_.resize(loaded_->profile.candidates.size());
    for (const entrant& each : posed_.ranked) {
      const candidate_profile& candidate = loaded_->profile.candidates[each.index];
      if (shape_.clustered != 0 || candidate.resources.cluster.x != 0)
        return hold("it can run in clusters");
      if (loaded_->functions[each.index].can_wait != loaded_->functions[captured_].can_wait)
        return hold("its candidates were built for different architectures");
      if (!fit_only(answered.input(), candidate, choices_[each.index]) ||
          choices_[each.index].is_empty())
        return hold("a candidate would have no blocks");
    }
    arguments_ = cuda_graphs::arguments_of(
        node_, request_for(*loaded_, launch.chosen, nullptr, {nullptr, nullptr}));
    if (arguments_ == nullptr) hold("its node could not be told from another");
  }

  advice consult(purpose aim) {
    advice given;
    bool is_counted = false;
    is_all_banned_ = false;
    const inquiry asked{tuner_, *loaded_, posed_.digest, nullptr, aim, is_counted};
    if (tuner_.state->consult(asked, &posed_, given) != tuner_state::outcome::done) {
      given.answer = answer_;
      is_learning_ = is_all_banned_ = true;
    }
    warmed_tuners::note_launch(tuner_.state, problem_);
    return given;
  }

  std::size_t index_of(const advice& given) const {
    const std::size_t index = given.index_for(loaded_->profile, shape_);
    return index != untuned_choice ? index : posed_.ranked.front().index;
  }

  bool begin_timing(graph_timer& timer, std::size_t index) {
    ticket timed{problem_, 0, index, posed_.key.items, false, {}};
    if (!tuner_.state->begin_timing(timed)) return false;
    timing_.emplace(timing{stopwatch{timer.context()}, loaded_->device, nullptr, timed});
    if (timer.attach(events, timing_->watch) != cudaSuccess) finish(nullptr, true);
    return timing_.has_value();
  }

  launch_request request_to_run(std::size_t index) const {
    return request_for(*loaded_, choices_[index], nullptr, {arguments_, nullptr});
  }

  /// If the update fails, the node keeps its previous candidate: see `check_candidate`.
  void swap(const graph_timer& timer) {
    if (wanted_ == running_ || choices_[wanted_].is_empty()) return;
    swap_status_ = cuda_graphs::update(timer.instantiated(), node_, request_to_run(wanted_));
    if (swap_status_ == cudaSuccess) running_ = wanted_;
  }

  using timing = stream_timer<ticket>::timing;

  keyed_tuner tuner_;
  const snapshot* loaded_;
  problem_state* problem_;
  work_shape shape_;
  posed_problem posed_;
  std::vector<choice> choices_;  ///< by index; empty for a candidate that does not fit
  void** arguments_ = nullptr;   ///< the node's own copies

  std::size_t captured_;  ///< the node's candidate in the graph, and so in a new instantiation
  std::size_t wanted_;
  std::size_t running_;
  cudaError_t swap_status_ = cudaSuccess;
  std::uint32_t answer_;  ///< `wanted_` as the tuner gave it; may be `untuned_choice`
  std::optional<timing> timing_;
  bool has_failed_ = false;  ///< the last timing failed
  bool is_all_banned_ = false;
  bool is_blind_ = true;
};

}  // namespace blockfit::detail
