#pragma once

#include <blockfit/detail/dispatch/stream_context.hpp>
#include <blockfit/detail/records/tuning_file.hpp>
#include <blockfit/detail/tune.hpp>
#include <blockfit/detail/tuning/explain.hpp>
#include <blockfit/detail/tuning/measure.hpp>

namespace blockfit::detail {

/// From now on the holding kernel is loaded wherever candidates are, and so never by a later
/// launch.
BLOCKFIT_PER_LIBRARY inline void expect_timings(const kernel_state* kernel) {
  load_watcher::on_load = stream_holder::load;
  std::uint64_t context = 0;
  const bool has_begun =
      load_watcher::has_loaded || (kernel != nullptr && kernel->snapshots != nullptr);
  if (has_begun && cuda_contexts::existing_id(context)) stream_holder::load(context);
}

BLOCKFIT_BODY cudaError_t start_tuner(keyed_tuner& tuner, const learning_options& options,
                                      std::string& why) {
  if (tuner.kernel == nullptr) return refuse_empty_handle(why);
  const bool is_a_share = options.exploring_share >= 0 && options.exploring_share <= 1;
  if (!is_a_share)
    return detail::fail(why, cudaErrorInvalidValue,
                        "learning_options needs an exploring_share from 0 to 1.");
  tuner.state = share(new tuner_state{options, false});
  expect_timings(tuner.kernel);
  return cudaSuccess;
}

BLOCKFIT_BODY cudaError_t set_key(keyed_tuner& tuner, const std::string& key, std::string& why) {
  constexpr std::size_t most_bytes = 256;
  if (key.size() > most_bytes) {
    return detail::fail(why, cudaErrorInvalidValue,
                        "a tuner's key has {} bytes, over the limit of {}. Shorten it.",
                        {key.size(), most_bytes});
  }
  tuner.tag = key;
  tuner.tag_hash = hash_of_tag(key);
  return cudaSuccess;
}

BLOCKFIT_COLD_BODY void join_warm_up(const keyed_tuner& tuner) {
  warmed_tuners::note_launch(tuner.state, nullptr);
}

BLOCKFIT_WARM BLOCKFIT_BODY cudaError_t launch_tuned(const keyed_tuner& tuner,
                                                     const work_data& work, cudaStream_t stream,
                                                     argument_list arguments, std::string& why) {
  if (is_empty(work.shape)) return launch_nothing(work.shape, arguments, why);
  const snapshot* current = nullptr;
  if (const cudaError_t status = any_snapshot(tuner.kernel, current, why)) return status;
  const bool must_look = depends_on_sms(work.shape);
  return detail::launch_in_context(current, stream, must_look, why, [&](const snapshot* loaded) {
    tuned_decision decision{tuner, work, purpose::explore};
    stream_scope scope;
    for (bool has_looked = must_look;;) {
      const snapshot* asked_on = loaded;
      if (const cudaError_t status = decision.make(loaded, stream, why)) return status;
      // A timing must use the stream's context, and so must candidates that were just loaded.
      if ((decision.given.wants_timing || loaded != asked_on) && !std::exchange(has_looked, true)) {
        asked_on = loaded;
        if (const cudaError_t status = scope.follow(stream, loaded, why)) return status;
        if (loaded != asked_on) continue;
      }
      const cudaError_t status = decision.launch(*loaded, stream, arguments, why);
      if (!detail::is_starvation(status) ||
          !ban_starved(tuner, loaded, work, decision.chosen.index))
        return status;
      why.clear();
    }
  });
}

BLOCKFIT_BODY cudaError_t launch_teaching(const stored_plan& plan, const plan_teaching& teaching,
                                          cudaStream_t stream, argument_list arguments,
                                          std::string& why) {
  const auto launch = [&] { return detail::launch_stored(plan, stream, arguments, why); };
  if (teaching.target.problem == nullptr) return launch();
  const snapshot* loaded = nullptr;
  stream_scope scope;
  if (const cudaError_t status = snapshot_for(plan, loaded, why)) return status;
  if (const cudaError_t status = scope.follow(stream, loaded, why)) return status;
  // A timing with a different SM count than the plan's says nothing about its problem.
  if (loaded->profile.device.sm_count != plan.made_on->profile.device.sm_count) return launch();
  return detail::launch_and_time(*teaching.tuner, *loaded, plan.summary.chosen, teaching.target,
                                 plan.attributes, stream, launch);
}

BLOCKFIT_BODY cudaError_t plan_tuned(const keyed_tuner& tuner, const work_data& work,
                                     cudaStream_t stream, bool explores, stored_plan& plan,
                                     plan_teaching& teaching, std::string& why) {
  const snapshot* loaded = nullptr;
  stream_scope scope;
  if (const cudaError_t status = any_snapshot(tuner.kernel, loaded, why)) return status;
  if (stream != nullptr) {
    if (const cudaError_t status = scope.follow(stream, loaded, why)) return status;
  }
  tuned_decision decision{tuner, work, explores ? purpose::explore : purpose::look};
  if (const cudaError_t status = decision.make(loaded, stream, why)) return status;
  plan = store_plan(*loaded, decision.chosen, work);
  plan.is_trial = decision.given.is_trial;
  teaching.target = decision.target(*loaded);
  teaching.is_learning = decision.given.is_learning;
  if (teaching.target.problem != nullptr) teaching.tuner = tuner.state;
  return cudaSuccess;
}

BLOCKFIT_BODY cudaError_t tune_now(const keyed_tuner& tuner, const work_data& work,
                                   cudaStream_t stream, const trial_runner& run,
                                   const std::function<void()>& reset, const tune_options& options,
                                   std::string& why) {
  const snapshot* loaded = nullptr;
  stream_scope scope;
  if (const cudaError_t status = any_snapshot(tuner.kernel, loaded, why)) return status;
  if (const cudaError_t status = scope.follow(stream, loaded, why)) return status;
  if (tuner_is_frozen(tuner) || !loaded->default_policy.pinned.empty() || is_empty(work.shape))
    return cudaSuccess;
  if (const cudaError_t status = load_whole(loaded, why)) return status;
  if (const cudaError_t status = refresh_snapshot(loaded, why)) return status;
  return measurement{tuner, *loaded, work, stream, run, reset, options}.perform(why);
}

BLOCKFIT_BODY bool was_starved() { return measurement::was_starved(); }

BLOCKFIT_COLD_BODY cudaError_t note_comparison(const keyed_tuner& tuner, const work_data& work,
                                               const check_verdicts& verdicts, std::string& why) {
  const snapshot* loaded = nullptr;
  posed_problem posed;
  if (const cudaError_t status = current_snapshot(tuner.kernel, loaded, why)) return status;
  if (const cudaError_t status = pose_work(*loaded, work, posed, why)) return status;
  tuner.state->with_knowledge([&](knowledge& known) {
    tuned_table& table = known.table_for(*loaded);
    for (const std::size_t index : verdicts.failed)
      known.note_check(table, record_kind::failed, {index}, posed.key.work);
    known.note_check(table, record_kind::passed, verdicts.passed, posed.key.work);
  });
  return cudaSuccess;
}

BLOCKFIT_COLD_BODY cudaError_t explain_tuner(const keyed_tuner& tuner, const work_data& work,
                                             report& explained, std::string& why) {
  const snapshot* loaded = nullptr;
  if (const cudaError_t status = fresh_snapshot(tuner.kernel, loaded, why)) return status;
  const cudaError_t status = explain_tuned(tuner, *loaded, work, explained, why);
  explained.kernel = name_of(tuner.kernel);
  return status;
}

BLOCKFIT_BODY void freeze_tuner(const keyed_tuner& tuner) {
  tuner.state->collect();
  tuner.state->with_knowledge([](knowledge& known) {
    known.reopen([&](const problem_state&) { return !known.is_frozen; });
    known.is_frozen = true;
  });
}

BLOCKFIT_BODY bool tuner_is_frozen(const keyed_tuner& tuner) {
  return tuner.state->with_knowledge([](knowledge& known) { return known.is_frozen; });
}

BLOCKFIT_BODY std::vector<candidate_view> wrong_candidates_of(const keyed_tuner& tuner) {
  const snapshot* loaded = nullptr;
  std::string ignored;  // with no GPU, it knows of no build
  std::vector<candidate_view> views;
  if (current_snapshot(tuner.kernel, loaded, ignored) != cudaSuccess) return views;
  tuner.state->with_knowledge([&](knowledge& known) {
    const tuned_table& table = known.table_for(*loaded);
    for (std::size_t index = 0; index < table.bans.size(); ++index) {
      if (table.bans[index] >= ban::failed_elsewhere)
        views.push_back(access::make<candidate_view>(&table.spec(index)));
    }
  });
  return views;
}

inline record_set all_records(const keyed_tuner& tuner) {
  tuner.state->collect();
  return tuner.state->with_knowledge([](knowledge& known) {
    record_set all = known.all_records();
    known.add_unfinished(all);
    return all;
  });
}

BLOCKFIT_BODY std::string export_tuner(const keyed_tuner& tuner) {
  return write_tuning({all_records(tuner), {}, {}, {}});
}

/// Tuners that read the same text one after another share its records.
BLOCKFIT_COLD_BODY cudaError_t import_tuner(const keyed_tuner& tuner, std::string_view text,
                                            load_report& read, std::string& why) {
  struct last_reading {
    std::mutex mutex;
    std::pair<std::size_t, std::size_t> size_and_hash;
    std::weak_ptr<const tuning_text> contents;
  };
  static auto* const last = new last_reading;  // never freed, since static tuners may outlive it
  if (const cudaError_t status = check_tuning_size(text.size(), 0, why)) return status;
  const std::pair size_and_hash{text.size(), std::hash<std::string_view>{}(text)};
  const std::lock_guard lock{last->mutex};
  std::shared_ptr<const tuning_text> given = last->contents.lock();
  if (given == nullptr || last->size_and_hash != size_and_hash) {
    const std::shared_ptr<tuning_text> fresh = share(new tuning_text);
    if (const cudaError_t status = read_tuning(text, *fresh, why)) return status;
    last->contents = given = fresh;
    last->size_and_hash = size_and_hash;
  }
  read.results = given->report.results;
  read.damaged = given->report.damaged;
  tuner.state->with_knowledge([&](knowledge& known) { known.adopt(given); });
  return cudaSuccess;
}

BLOCKFIT_COLD_BODY cudaError_t load_tuner(const keyed_tuner& tuner, const std::string& path,
                                          load_report& read, std::string& why) {
  std::string text;
  read = {};
  if (const cudaError_t status = read_tuning_file(path, text, read.found, why)) return status;
  return import_tuner(tuner, text, read, why);
}

BLOCKFIT_COLD_BODY cudaError_t save_tuner(const keyed_tuner& tuner, const std::string& path,
                                          std::string& why) {
  return save_tuning(path, all_records(tuner), why);
}

}  // namespace blockfit::detail
