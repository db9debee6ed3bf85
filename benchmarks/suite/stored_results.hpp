#pragma once

#include <blockfit/detail/estimate/local_estimate.hpp>
#include <blockfit/detail/records/record_set.hpp>
#include <blockfit/detail/tuning/problem.hpp>

#include "replay.hpp"

// What `sweep --results` stored, on a recorded case in place of a GPU.
namespace bench {

using record_list = std::vector<const blockfit::detail::record*>;

inline bool has_records_of(const std::string& kernel, const blockfit::detail::record_set& all) {
  bool has = false;
  all.for_each([&](const auto& each) { has = has || each.facts->tag == kernel; });
  return has;
}

/// The kernel's times, whose key is its name, and all else about their table.
inline record_list records_of(const std::string& kernel, const blockfit::detail::record_set& all) {
  using namespace blockfit::detail;
  record_list records;
  all.for_each([&](const record_set::line& each) {
    if (each.facts->tag == kernel) records.push_back(each.facts.get());
  });
  if (records.empty()) throw std::runtime_error{"the tuning file has no times for " + kernel};
  all.for_each([&, code = records.front()->code](const record_set::line& each) {
    if (each.facts->kind != record_kind::timed && each.facts->code == code)
      records.push_back(each.facts.get());
  });
  return records;
}

inline std::size_t index_of(const recorded_case& recorded,
                            const blockfit::detail::point& candidate) {
  std::size_t index = 0;
  for (std::size_t axis = 0; axis < recorded.axes.size(); ++axis) {
    const std::vector<std::int64_t>& points = recorded.axes[axis].points;
    const auto found = std::find(points.begin(), points.end(), candidate.at(axis));
    if (found == points.end())
      throw std::runtime_error{recorded.kernel + " was tuned with other axes"};
    index = index * points.size() + static_cast<std::size_t>(found - points.begin());
  }
  return index;
}

inline blockfit::detail::sized_work work_of(const recorded_case& recorded,
                                            const blockfit::device_limits& device) {
  blockfit::detail::posed_problem posed;
  std::string why;
  if (classify(replay{recorded, device}.input(), posed, why) != cudaSuccess)
    throw std::runtime_error{why};
  return {recorded.shape.kind, posed.key.size, false, 0, posed.key.dynamic_class};
}

class stored_results {
 public:
  stored_results(const recorded_case& recorded, const blockfit::device_limits& device,
                 const record_list& records)
      : recorded_{recorded}, model_{recorded, device} {
    using namespace blockfit::detail;
    sized_work asked = work_of(recorded, device);
    const work_class own = work_class::of(asked.kind, asked.size);
    asked.size = own.middle();
    record_list times;
    for (const record* each : records) {
      if (each->kind != record_kind::timed) continue;
      times.push_back(each);
      asked.tiled_sides = each->tiled_sides;
      if (each->work != own) continue;
      asked.size = each->timed_size();
      if (each->gpu == gpu_of(device)) winner_ = index_of(recorded, each->best);
    }
    const auto find = [&](const point& candidate, const record&) {
      return std::vector<std::size_t>{index_of(recorded, candidate)};
    };
    expected =
        estimates_.emplace(&model_.profile(), recorded.candidates.size(), find, gpu_of(device))
            .at(asked, times);
  }

  blockfit::detail::expectation expected;

  /// The winner of its class of sizes if that fits, or else the least expected time that does.
  pick frozen_choice() const {
    if (winner_ && recorded_.candidates[*winner_].fits()) return winner_;
    std::vector<blockfit::detail::timed_candidate> usable;
    for (std::size_t index = 0; index < expected.ns.size(); ++index) {
      if (recorded_.candidates[index].fits()) usable.push_back({index, expected.ns[index]});
    }
    const blockfit::detail::table_profile& profile = model_.profile();
    return blockfit::detail::local_estimate{profile, expected, usable}.choice_at(
        profile, work_of(recorded_, profile.device).size);
  }

 private:
  const recorded_case& recorded_;
  replay model_;
  std::optional<blockfit::detail::estimator> estimates_;
  pick winner_;
};

}  // namespace bench
