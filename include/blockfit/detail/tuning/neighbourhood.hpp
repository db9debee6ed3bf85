#pragma once

#include <algorithm>
#include <blockfit/detail/tuning/problem_state.hpp>
#include <map>
#include <vector>

namespace blockfit::detail {

/// Lets the searches of nearby sizes time each other's leaders. Not thread-safe.
class neighbourhood {
 public:
  /// Links a problem to the nearest sizes with the same table, tag and kind of work. The first
  /// problem of each size represents that size, so the cost grows with the sizes and not with the
  /// problems.
  void meet(problem_state& problem) {
    if (std::exchange(problem.has_met_neighbours, true)) return;
    const std::uint64_t group = stable_hash{}
                                    .add(reinterpret_cast<std::intptr_t>(problem.table))
                                    .add_text(problem.tag)
                                    .add(static_cast<std::int64_t>(problem.key.work.kind))
                                    .value();
    std::vector<problem_state*>& sizes = entry(sizes_by_group_, group);
    const bool is_first = std::none_of(sizes.begin(), sizes.end(), [&](const problem_state* each) {
      return each->key.work == problem.key.work;
    });
    for (problem_state* other : sizes) {
      const int distance = neighbour_list::distance(other->key.work, problem.key.work);
      if (distance != 0) problem.neighbours.offer({other, distance});
      if (is_first) other->neighbours.offer({&problem, distance});
    }
    if (is_first) sizes.push_back(&problem);
  }

  /// An estimate for the sizes between needs each size's winner timed at the others.
  static void invite_leaders(problem_state& problem) {
    for (const neighbour_list::neighbour& each : problem.neighbours) {
      const std::size_t leader =
          each.problem != nullptr ? each.problem->answer.load() : untuned_choice;
      if (leader != untuned_choice && std::exchange(problem.may_invite[leader], 0) != 0)
        problem.search->invite(leader);
    }
  }

 private:
  std::map<std::uint64_t, std::vector<problem_state*>> sizes_by_group_;
};

}  // namespace blockfit::detail
