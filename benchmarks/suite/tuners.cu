#include <blockfit/tune.hpp>

#include "timing.hpp"
#include "tuners.cuh"

namespace bench {
namespace {

using blockfit::detail::access;
using plan = blockfit::launch_plan<>;

/// The host never waits within a stretch, so timings arrive as late as they can.
constexpr int stretch_launches = 100;

template <class Launch>
double stretch_ns(const timed_stream& stream, Launch launch) {
  return stream.time_ns([&] {
    for (int i = 0; i < stretch_launches; ++i) launch();
  });
}

void launch_through(const blockfit::tuner<>& tuner, problem& subject, cudaStream_t stream) {
  blockfit::detail::or_raise(access::kernel_of(subject.kernel), [&](std::string& why) {
    return launch_tuned(access::data(tuner), access::data(subject.work), stream,
                        subject.arguments(), why);
  });
}

/// The host waits after every ten launches.
int launches_to_settle(const blockfit::tuner<>& tuner, problem& subject) {
  constexpr int most_launches = 3000;
  const timed_stream stream;
  int launches = 0;
  do {
    for (int each = 0; each < 10; ++each, ++launches) launch_through(tuner, subject, stream.get());
    stream.wait();
  } while (!tuner.is_settled(subject.work) && launches < most_launches);
  return launches;
}

}  // namespace

void run_given(problem& subject, recorded_case& record, const std::string& file,
               settling& settled) {
  constexpr double longest_ns = 500'000;
  const auto given = [&] {
    const auto tuner = blockfit::tuner{subject.kernel}.with_key(record.kernel);
    tuner.load(file);
    return tuner;
  };
  const auto frozen = given();
  frozen.freeze();
  record.chose.nearest = frozen.best(subject.work).candidate().index();
  const auto warm = given();
  if (warm.is_settled(subject.work) || record.best_ns() > longest_ns) return;
  const blockfit::tuner cold{subject.kernel};
  settling::group& group = settled.groups[record.held_out ? 1 : 0];
  group.launch_ratio.add(1.0 * launches_to_settle(warm, subject) /
                         launches_to_settle(cold, subject));
  group.warm.add(record.score(warm.best(subject.work).candidate().index()));
  group.cold.add(record.score(cold.best(subject.work).candidate().index()));
}

void settling::print() const {
  for (const group& each : groups) {
    if (each.warm.count() == 0) continue;
    std::printf(
        "%s, %zu cases: from the other sizes, a tuner settles in %.2f of a cold start's launches, "
        "and scores %.3f (%.2f) against %.3f (%.2f)\n",
        &each == groups ? "open" : "held out", each.warm.count(),
        each.launch_ratio.geometric_mean(), each.warm.geometric_mean(), each.warm.worst(),
        each.cold.geometric_mean(), each.cold.worst());
  }
}

tuned_size run_tune(problem& subject, recorded_case& record, const std::string& file) {
  const timed_stream stream;
  subject.kernel.prepare();
  const auto tuner = blockfit::tuner{subject.kernel}.with_key(record.kernel);
  record.tune_ns = wall_ns([&] {
    const auto run = [&](const plan& each) { subject.launch(each, stream.get()); };
    record.chose.tuned = tuner.tune(subject.work, stream.get(), run).candidate().index();
  });
  if (!file.empty()) tuner.save(file);
  return {subject.kernel, subject.work, record.kernel, tuner.export_results()};
}

void run_learning(problem& subject, recorded_case& record) {
  constexpr int stretches_to_choose = 500 / stretch_launches;
  constexpr int stretches_to_pay = 2000 / stretch_launches;
  constexpr double shortest_compared_ns = 20'000;
  const timed_stream stream;
  const blockfit::tuner tuner{subject.kernel};
  const auto learn = [&] { launch_through(tuner, subject, stream.get()); };
  double learning_ns = 0;
  for (int stretch = 0; stretch < stretches_to_choose; ++stretch)
    learning_ns += stretch_ns(stream, learn);
  record.chose.learnt = tuner.best(subject.work).candidate().index();
  if (record.best_ns() < shortest_compared_ns) return;

  int stretches_left = stretches_to_pay - stretches_to_choose;
  for (; stretches_left > 1 && !tuner.is_settled(subject.work); --stretches_left)
    learning_ns += stretch_ns(stream, learn);
  // Once it has settled, one stretch stands for all that are left.
  learning_ns += stretches_left * stretch_ns(stream, learn);
  const plan untuned = subject.kernel.plan(subject.work);
  const double untuned_ns = stretch_ns(stream, [&] { subject.launch(untuned, stream.get()); });
  record.learning_ratio = learning_ns / (stretches_to_pay * untuned_ns);
}

pick choice_from_other_sizes(const std::vector<tuned_size>& sizes, std::size_t place) {
  if (sizes.size() < 2) return {};
  const auto tuner = blockfit::tuner{sizes[place].kernel}.with_key(sizes[place].key);
  for (std::size_t other = 0; other < sizes.size(); ++other) {
    if (other != place) tuner.import_results(sizes[other].results);
  }
  tuner.freeze();
  return tuner.best(sizes[place].work).candidate().index();
}

}  // namespace bench
