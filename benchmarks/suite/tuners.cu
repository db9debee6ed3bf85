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

}  // namespace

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
  const auto learn = [&] {
    blockfit::detail::or_raise(access::kernel_of(subject.kernel), [&](std::string& why) {
      return launch_tuned(access::data(tuner), access::data(subject.work), stream.get(),
                          subject.arguments(), why);
    });
  };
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
