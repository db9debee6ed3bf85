#pragma once

#include <blockfit/model/callback.hpp>
#include <blockfit/model/choice.hpp>
#include <blockfit/model/small_list.hpp>
#include <cstdint>
#include <type_traits>

namespace blockfit {
namespace detail {

enum class ranking { best_fit, max_occupancy, user };

/// A block size, then the leading values, that a candidate must have. Empty allows all.
using pin = small_list<std::int64_t, 4>;

inline bool matches(const pin& wanted, const candidate_spec& spec) {
  if (wanted.empty()) return true;
  if (wanted.begin()[0] != spec.block_size || wanted.size() > spec.value_count + 1) return false;
  for (std::size_t axis = 1; axis < wanted.size(); ++axis) {
    if (wanted.begin()[axis] != spec.values[axis - 1]) return false;
  }
  return true;
}

inline std::string label(const pin& wanted) {
  return label(*wanted.begin(), wanted.begin() + 1, wanted.size() - 1);
}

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

}  // namespace detail

/// The lowest cost in the model of docs/choosing.md. A later version may choose better.
constexpr detail::ranking best_fit = detail::ranking::best_fit;

/// The most resident threads, and the largest block among equals: the toolkit's rule.
constexpr detail::ranking max_occupancy = detail::ranking::max_occupancy;

/// How to choose among the candidates that fit.
class policy {
 public:
  policy(detail::ranking ranks_by = best_fit) { data_.ranks_by = ranks_by; }
  explicit policy(const detail::pin& wanted) { data_.pinned = wanted; }

  /// `score(plan_summary)` returns a number. The highest wins, and the first among equals.
  template <class F, std::enable_if_t<std::is_invocable_v<F&, const plan_summary&>, int> = 0>
  policy(F score) : policy{detail::ranking::user} {
    data_.score.hold(
        [score](const plan_summary& plan) { return static_cast<double>(score(plan)); });
  }

  /// For blockfit's own use.
  const detail::policy_data& internals() const { return data_; }

 private:
  detail::policy_data data_;
};

/// This candidate or an error, never another. `best_fit` settles the axes left out.
template <class... Values>
policy pinned(detail::amount block_size, Values... values) {
  detail::pin wanted;
  for (const std::int64_t point : {block_size.value, static_cast<std::int64_t>(values)...}) {
    wanted.add() = point;
  }
  return policy{wanted};
}

/// The candidate of an earlier plan, with a grid for the new work.
inline policy pinned(const plan_summary& plan) {
  detail::pin wanted;
  wanted.add() = plan.block_size();
  for (std::size_t axis = 0; axis < plan.candidate().value_count(); ++axis) {
    wanted.add() = plan.value(axis);
  }
  return policy{wanted};
}

}  // namespace blockfit
