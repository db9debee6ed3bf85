#include <algorithm>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/offline.hpp>
#include <map>

#include "check.cuh"

namespace bench {
namespace {

using blockfit::detail::access;
using plan = blockfit::launch_plan<>;

void require(bool holds, const problem& subject, const plan& each, const std::string& complaint) {
  if (holds) return;
  throw std::runtime_error{subject.kernel.name() + " at " + each.candidate().label() + ": " +
                           complaint};
}

/// Reading the program's own code takes far longer than planning, so it is done once a kernel.
const blockfit::offline_kernel& offline_twin(const problem& subject) {
  static std::map<const void*, blockfit::offline_kernel> twins;
  const void* key = access::kernel_of(subject.kernel);
  if (twins.count(key) == 0)
    twins.emplace(key, blockfit::offline(subject.kernel, blockfit::current_device()));
  return twins.at(key);
}

std::vector<recorded_axis> axes_of(const blockfit::detail::candidate_table& table) {
  const auto first = access::make<blockfit::candidate_view>(&table.first());
  std::vector<recorded_axis> axes{{"block", {}}};
  for (std::size_t axis = 0; axis < first.value_count(); ++axis) {
    if (first.axis_name(axis).empty()) throw std::runtime_error{"a recorded axis needs a name"};
    axes.push_back({std::string{first.axis_name(axis)}, {}});
  }
  for (const blockfit::detail::candidate_spec& spec : table.candidates()) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const std::int64_t point = axis == 0 ? spec.block_size : spec.values[axis - 1];
      std::vector<std::int64_t>& points = axes[axis].points;
      if (std::find(points.begin(), points.end(), point) == points.end()) points.push_back(point);
    }
  }
  return axes;
}

recorded_case describe(const problem& subject) {
  recorded_case record;
  record.per_item = subject.per_item;
  record.shape = access::data(subject.work).shape;
  for (const blockfit::detail::work_rule& rule : access::data(subject.work).rules)
    record.has_where = record.has_where || rule.stage == blockfit::detail::rule_stage::filter;
  const blockfit::detail::snapshot& live = *access::data(subject.kernel.plan(subject.work)).made_on;
  for (const recorded_axis& axis : axes_of(*live.profile.table)) record.add_axis(axis);
  for (const blockfit::detail::candidate_profile& candidate : live.profile.candidates) {
    recorded_candidate& one = record.candidates[candidate.spec->index];
    one.is_compiled = candidate.spec->is_compiled();
    one.threads = candidate.spec->threads;
    one.tile = candidate.spec->tile;
    one.rows_per_block = candidate.spec->rows_per_block;
    one.own_dynamic_bytes = candidate.dynamic_bytes;
    one.resources = candidate.resources;
  }
  return record;
}

}  // namespace

recorded_case check_candidates(problem& subject) {
  recorded_case record = describe(subject);
  const blockfit::offline_kernel& twin = offline_twin(subject);
  for (const plan& each : subject.kernel.plans(subject.work)) {
    recorded_candidate& one = record.candidates[each.candidate().index()];
    const index_t wrong = subject.count_wrong(each);
    require(wrong == 0, subject, each, std::to_string(wrong) + " values miss the reference");
    one.grid = each.grid();
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&one.blocks_per_sm, each.function(),
                                                        static_cast<int>(one.threads.volume()),
                                                        each.dynamic_shared_bytes()));
    require(one.blocks_per_sm == each.blocks_per_sm(), subject, each,
            "the driver gives other blocks per SM");
    require(twin.plan(subject.work, blockfit::pinned(each)) == each, subject, each,
            "offline differs");
  }
  const plan chosen = subject.kernel.plan(subject.work);
  require(to_string(twin.explain(subject.work)) == to_string(subject.kernel.explain(subject.work)),
          subject, chosen, "the offline report differs");
  return record;
}

}  // namespace bench
