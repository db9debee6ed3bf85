#pragma once

#include <blockfit/detail/space/pin.hpp>
#include <blockfit/detail/support/callback.hpp>
#include <blockfit/plan_summary.hpp>

namespace blockfit::detail {

enum class ranking { best_fit, max_occupancy, user };

struct policy_data {
  ranking ranks_by = ranking::best_fit;
  pin pinned;
  callback<double(const plan_summary&)> score;
};

inline bool is_default(const policy_data& rule) {
  return rule.ranks_by == ranking::best_fit && rule.pinned.empty();
}

inline const char* name_of(const policy_data& rule) {
  if (!rule.pinned.empty()) return "pinned";
  if (rule.ranks_by == ranking::user) return "the user's policy";
  return rule.ranks_by == ranking::best_fit ? "best_fit" : "max_occupancy";
}

}  // namespace blockfit::detail
