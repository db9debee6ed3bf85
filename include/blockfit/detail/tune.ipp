#pragma once

#include <blockfit/detail/dispatch/stream_context.hpp>
#include <blockfit/detail/store/results_file.hpp>
#include <blockfit/detail/tune.hpp>
#include <blockfit/detail/tuning/explain.hpp>
#include <blockfit/detail/tuning/learn.hpp>
#include <blockfit/detail/tuning/measure.hpp>

namespace blockfit::detail {

BLOCKFIT_BODY cudaError_t start_tuner(keyed_tuner& tuner, const learning_options& options,
                                      std::string& why) {
  if (tuner.kernel == nullptr) return refuse_empty_handle(why);
  const bool is_a_share = options.exploring_share >= 0 && options.exploring_share <= 1;
  if (!is_a_share)
    return detail::fail(why, cudaErrorInvalidValue,
                        "learning_options needs an exploring_share from 0 to 1.");
  tuner.state = share(new tuner_state{options});
  return cudaSuccess;
}

BLOCKFIT_BODY cudaError_t set_key(keyed_tuner& tuner, const std::string& key, std::string& why) {
  if (key.size() > most_tag_bytes) {
    return detail::fail(why, cudaErrorInvalidValue,
                        "a tuner's key has {} bytes, over the limit of {}. Shorten it.",
                        {key.size(), most_tag_bytes});
  }
  tuner.tag = key;
  tuner.tag_hash = hash_of_tag(key);
  return cudaSuccess;
}

BLOCKFIT_WARM BLOCKFIT_BODY cudaError_t launch_tuned(const keyed_tuner& tuner,
                                                     const work_data& work, cudaStream_t stream,
                                                     argument_list arguments, std::string& why) {
  if (is_empty(work.shape)) return launch_nothing(work.shape, arguments, why);
  tuner_state& state = *tuner.state;
  const snapshot* current = nullptr;
  if (const cudaError_t status = current_snapshot(tuner.kernel, current, why)) return status;
  const auto may_explore = [&] { return detail::can_time(stream); };
  const bool must_look = depends_on_sms(work.shape);
  return detail::launch_in_context(current, stream, must_look, why, [&](const snapshot* loaded) {
    choice chosen;
    timing_target target;
    stream_scope scope;
    for (bool has_looked = must_look;;) {
      if (const cudaError_t status =
              detail::decide_tuned(tuner, loaded, work, may_explore, chosen, target, why))
        return status;
      // A timing belongs to the stream's context, so while learning that is always asked for.
      if (target.teaches != nullptr && !std::exchange(has_looked, true)) {
        const snapshot* decided_on = loaded;
        if (const cudaError_t status = scope.follow(stream, loaded, why)) return status;
        if (loaded != decided_on) continue;
      }
      const cudaError_t status =
          detail::launch_and_time(state, *loaded, chosen, target, stream, [&] {
            return detail::launch_choice(*loaded, chosen, work.attributes, stream, arguments, why);
          });
      if (!detail::is_starvation(status) || !ban_starved(tuner, *loaded, work, chosen.index))
        return status;
      why.clear();
    }
  });
}

BLOCKFIT_BODY cudaError_t launch_teaching(const stored_plan& plan, const plan_teaching& teaching,
                                          cudaStream_t stream, argument_list arguments,
                                          std::string& why) {
  const auto launch = [&] { return detail::launch_stored(plan, stream, arguments, why); };
  if (teaching.target.teaches == nullptr) return launch();
  const snapshot* loaded = nullptr;
  stream_scope scope;
  if (const cudaError_t status = snapshot_for(plan, loaded, why)) return status;
  if (const cudaError_t status = scope.follow(stream, loaded, why)) return status;
  // A timing on other SMs than the plan's says nothing of its problem.
  if (loaded->profile.device.sm_count != plan.made_on->profile.device.sm_count) return launch();
  return detail::launch_and_time(*teaching.tuner, *loaded, plan.summary.chosen, teaching.target,
                                 stream, launch);
}

BLOCKFIT_BODY cudaError_t plan_tuned(const keyed_tuner& tuner, const work_data& work,
                                     cudaStream_t stream, bool explores, stored_plan& plan,
                                     plan_teaching& teaching, std::string& why) {
  const snapshot* loaded = nullptr;
  stream_scope scope;
  if (const cudaError_t status = current_snapshot(tuner.kernel, loaded, why)) return status;
  if (stream != nullptr) {
    if (const cudaError_t status = scope.follow(stream, loaded, why)) return status;
  }
  const bool may_time = explores && (stream == nullptr || detail::can_time(stream));
  choice chosen;
  if (const cudaError_t status =
          decide_tuned(tuner, loaded, work, [=] { return may_time; }, chosen, teaching.target, why))
    return status;
  plan = store_plan(*loaded, chosen, work);
  if (teaching.target.teaches != nullptr) teaching.tuner = tuner.state;
  return cudaSuccess;
}

BLOCKFIT_BODY cudaError_t tune_now(const keyed_tuner& tuner, const work_data& work,
                                   cudaStream_t stream, const trial_runner& run,
                                   const std::function<void()>& reset, const tune_options& options,
                                   std::string& why) {
  const snapshot* loaded = nullptr;
  stream_scope scope;
  if (const cudaError_t status = current_snapshot(tuner.kernel, loaded, why)) return status;
  if (const cudaError_t status = scope.follow(stream, loaded, why)) return status;

  if (tuner_is_frozen(tuner) || !loaded->default_policy.pinned.empty() || is_empty(work.shape))
    return cudaSuccess;
  if (const cudaError_t status = look_again(loaded, why)) return status;
  return measurement{tuner, *loaded, work, stream, run, reset, options}.perform(why);
}

BLOCKFIT_BODY bool was_starved(const stored_plan& trial) {
  return last_starved_function() == trial.summary.spec->function;
}

BLOCKFIT_BODY cudaError_t warm_up_tuner(const keyed_tuner& tuner, cudaStream_t stream,
                                        const std::function<void()>& step,
                                        std::chrono::duration<double> budget, bool& has_settled,
                                        std::string& why) {
  tuner_state& state = *tuner.state;
  const snapshot* loaded = nullptr;
  if (const cudaError_t status = current_snapshot(tuner.kernel, loaded, why)) return status;
  if (const cudaError_t status = detail::check_can_wait(stream, "warm_up", why)) return status;
  const double began_ns = cuda_timing::now_ns();
  const auto end_hurry = [](tuner_state* hurried) { hurried->hurry(-1); };
  state.hurry(1);
  const std::unique_ptr<tuner_state, decltype(end_hurry)> hurrying{&state, end_hurry};
  while (!has_settled && cuda_timing::now_ns() - began_ns < budget.count() * 1e9) {
    const std::uint64_t before = state.learning_launches();
    step();
    if (const cudaError_t status = cuda_timing::synchronize(stream)) return status;
    has_settled = state.learning_launches() == before;
  }
  return cudaSuccess;
}

BLOCKFIT_BODY cudaError_t explain_tuner(const keyed_tuner& tuner, const work_data& work,
                                        report& explained, std::string& why) {
  const snapshot* loaded = nullptr;
  if (const cudaError_t status = fresh_snapshot(tuner.kernel, loaded, why)) return status;
  const cudaError_t status = explain_tuned(tuner, *loaded, work, explained, why);
  explained.kernel = name_of(tuner.kernel);
  return status;
}

BLOCKFIT_BODY void freeze_tuner(const keyed_tuner& tuner) {
  tuner.state->collect();
  tuner.state->revise([](knowledge& known) { known.freeze(); });
}

BLOCKFIT_BODY bool tuner_is_frozen(const keyed_tuner& tuner) {
  return tuner.state->with_knowledge([](knowledge& known) { return known.is_frozen(); });
}

BLOCKFIT_BODY std::vector<candidate_view> wrong_candidates_of(const keyed_tuner& tuner) {
  const snapshot* loaded = nullptr;
  std::string ignored;  // with no GPU, it knows of no build
  if (current_snapshot(tuner.kernel, loaded, ignored) == cudaSuccess)
    tuner.state->build_for(*loaded);
  std::vector<candidate_view> views;
  for (const std::size_t index : tuner.state->failed_candidates(*tuner.kernel->table))
    views.push_back(access::make<candidate_view>(&tuner.kernel->table->candidates()[index]));
  return views;
}

inline cudaError_t adopt_text(const keyed_tuner& tuner, std::string_view text, bool is_fresh,
                              load_report& read, std::string& why) {
  std::shared_ptr<const read_text> given;
  if (const cudaError_t status = read_shared(text, given, why)) return status;
  read.results = given->report.results;
  read.damaged = given->report.damaged;
  tuner.state->adopt(given, is_fresh);
  return cudaSuccess;
}

BLOCKFIT_BODY std::string export_tuner(const keyed_tuner& tuner) {
  return write_results(tuner.state->results());
}

BLOCKFIT_BODY cudaError_t import_tuner(const keyed_tuner& tuner, std::string_view text,
                                       load_report& read, std::string& why) {
  return adopt_text(tuner, text, true, read, why);
}

BLOCKFIT_BODY cudaError_t load_tuner(const keyed_tuner& tuner, const std::string& path,
                                     load_report& read, std::string& why) {
  std::string text;
  read = {};
  if (const cudaError_t status = read_results_file(path, text, read.found, why)) return status;
  return adopt_text(tuner, text, false, read, why);
}

BLOCKFIT_BODY cudaError_t save_tuner(const keyed_tuner& tuner, const std::string& path,
                                     std::string& why) {
  return save_results(path, tuner.state->results(), why);
}

}  // namespace blockfit::detail
