#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "records.hpp"

// What baking decided, for the headers and the summary to spell.
namespace bake {

struct kept_candidate {
  point values;
  std::size_t problems = 0;  ///< that it is the choice for
  std::string reason;        ///< why it is kept whatever its speed, if it is
  bool is_checked = false;
};

struct choice {
  const result* problem;
  std::size_t kept;  ///< its place among the member's
  double fastest_ns;
  std::optional<double> loss;  ///< of the candidate that will run; nothing if it has no stored time
};

/// A plain kernel, or one member of a family.
struct baked_member {
  int index = 0;
  std::string cases;
  std::set<std::string> tables;
  std::vector<kept_candidate> kept;  ///< the most used first
  std::vector<choice> choices;       ///< one for each problem, in the header's order
  std::set<point> failed;            ///< those that were timed, needed or asked for
  bool is_proven = true;             ///< that no fewer would do

  /// Without those that repeat an earlier one's row of the header.
  std::vector<choice> distinct_choices() const {
    std::vector<choice> distinct;
    std::set<std::pair<text_list, point>> rows;
    for (const choice& each : choices) {
      const result& problem = *each.problem;
      const auto [x, y, z] = problem.sizes;
      const point numbers{static_cast<std::int64_t>(each.kept), problem.architecture, x, y, z};
      if (rows.insert({{problem.work, problem.table}, numbers}).second) distinct.push_back(each);
    }
    return distinct;
  }
};

struct baked_kernel {
  std::string name;
  std::string identifier;
  text_list axes;
  int member_count = 1;
  std::vector<baked_member> members;  ///< those that have results
};

}  // namespace bake
