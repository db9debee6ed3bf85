#pragma once

#include <algorithm>
#include <blockfit/detail/tuning/build.hpp>
#include <blockfit/detail/tuning/problem.hpp>
#include <cmath>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

// What stored results say of one problem: docs/tuning-file.md.
namespace blockfit::detail {

/// How a stored result relates to the problem. An earlier one is worth more.
enum class kinship {
  exact,
  unfinished,  ///< the same problem, whose search was cut short
  nearest,     ///< another size, on this build and GPU
  older,       ///< another build or GPU
};

struct recalled_result {
  kinship kin;
  std::size_t index;
  std::optional<result_details> details;
  std::vector<timed_candidate> times;
};

struct recollection {
  std::optional<recalled_result> best;
  std::vector<std::size_t> favourites;  ///< the winners and close finishers of the best few
  std::string passed_over;              ///< a line for each result of this size that was not used
};

class recaller {
 public:
  /// `usable` are the candidates that fit and are not banned.
  recaller(tuned_build& build, const tuning_problem& problem, const std::vector<entrant>& usable)
      : build_{build},
        problem_{problem},
        usable_{usable},
        own_{key_for(build.fields, problem.key, problem.tag)},
        plain_{key_for(build.fields, problem.key_without_preference, problem.tag)} {
    for (const bucket_key& key : problem.old_keys)
      old_.push_back(key_for(build.fields, key, problem.tag));
  }

  recollection recall(const shelf& stored) {
    constexpr std::size_t most_consulted = 3;
    std::vector<relative> relatives;
    stored.for_each_result(
        own_.kernel, own_.tag, [&](const result_key& key, const stored_result& result) {
          if (const std::optional<kinship> kin = kinship_of(key, result))
            relatives.push_back(
                {*kin, distance_of(*kin, key, result), relatives.size(), &key, &result});
        });
    std::sort(relatives.begin(), relatives.end(), [](const relative& a, const relative& b) {
      return std::tie(a.kin, a.distance, a.age) < std::tie(b.kin, b.distance, b.age);
    });
    std::size_t consulted = 0;
    for (const relative& each : relatives) {
      if (consulted < most_consulted && consult(each)) ++consulted;
    }
    return found_;
  }

  /// Whether it holds a settled result for this very problem, usable or not.
  bool has_settled(const shelf& stored) {
    bool found = false;
    stored.for_each_result(own_.kernel, own_.tag,
                           [&](const result_key& key, const stored_result& result) {
                             found = found || kinship_of(key, result) == kinship::exact;
                           });
    return found;
  }

 private:
  struct relative {
    kinship kin;
    std::pair<double, double> distance;
    std::size_t age;  ///< its place on the shelf
    const result_key* key;
    const stored_result* result;
  };

  static bool is_for(const result_key& line, const result_key& wanted) {
    return line.work == wanted.work && line.dynamic == wanted.dynamic && line.fits == wanted.fits;
  }

  /// A run under a tool also takes ordinary results, so that it shows the tuned program.
  bool is_this_gpu(const std::string& gpu) const {
    return gpu == own_.gpu || own_.gpu == gpu.substr(0, gpu.size() - 1) + tool_suffix + '"';
  }

  bool is_by_tool(const result_key& key) const {
    return key.gpu.find(tool_suffix) != std::string::npos && key.gpu != own_.gpu;
  }

  /// A line of version 1 serves only its own problem.
  bool is_of_this_kind(const result_key& key, const stored_result& result) const {
    return result.details && key.work.substr(0, key.work.find('(')) == name_of(problem_.key.kind) &&
           (result.details->rules.find(invariant_rule) != std::string::npos) ==
               problem_.is_invariant;
  }

  std::string difference_of(const result_key& key) const {
    if (is_by_tool(key)) return "it was timed under a sanitizer or a profiler";
    if (!is_this_gpu(key.gpu)) return "it is for " + key.gpu;
    if (key.code != own_.code)
      return "it is for another build, whose candidates or resources differ";
    if (build_.is_own(key.source) != true)
      return "it is for the kernel of " + key.source + ", which may be a namesake";
    return "its work had other options, or other candidates that fit";
  }

  std::optional<kinship> kinship_of(const result_key& key, const stored_result& result) {
    const auto is_old_key = [&](const result_key& old) { return is_for(key, old); };
    const bool is_this_problem = result.details ? is_for(key, own_) || is_for(key, plain_)
                                                : std::any_of(old_.begin(), old_.end(), is_old_key);
    const bool is_this_build = key.code == own_.code && is_this_gpu(key.gpu);
    const bool is_this_table =
        key.code == own_.code || !result.details || result.details->table == build_.fields.table;
    if (!is_this_table) return {};
    const std::optional<bool> is_own = build_.is_own(key.source);
    if (is_this_problem && is_this_build && is_own == true)
      return result.is_settled() ? kinship::exact : kinship::unfinished;

    if (is_this_problem || key.work == own_.work) pass_over(result, difference_of(key));
    if (is_by_tool(key) || is_own == false || !is_of_this_kind(key, result)) return {};
    return is_this_build && result.is_settled() ? kinship::nearest : kinship::older;
  }

  /// The sum of the distances in log2, then the size, so that the smaller wins a tie. It is
  /// measured from the middle of the bucket, all of whose problems share the answer.
  std::pair<double, double> distance_of(kinship kin, const result_key& key,
                                        const stored_result& result) const {
    if (kin < kinship::nearest || !result.details)
      return {result.details && !is_for(key, own_) ? 1 : 0, 0};
    const problem_size size = read_size(result.details->size).value_or(problem_size{});
    double distance =
        (key.dynamic != own_.dynamic ? 0.25 : 0) + (key.fits != own_.fits ? 0.125 : 0);
    double volume = 0;
    for (std::size_t side = 0; side < size.size(); ++side) {
      const double power = std::log2(static_cast<double>(larger<std::int64_t>(size[side], 1)));
      distance += std::abs(power - larger(problem_.key.sizes[side], 0));
      volume += power;
    }
    return {distance, volume};
  }

  std::optional<std::size_t> find_usable(std::string_view label, const relative& line) const {
    const bool is_older = line.key->code != own_.code && line.result->details;
    const std::string& axes = build_.fields.axes;
    const label_pattern pattern{label, is_older ? line.result->details->axes : axes, axes};
    for (const entrant& each : usable_) {
      if ((is_older || pattern.is_whole()) && pattern.matches(build_.spec(each.index)))
        return each.index;
    }
    return {};
  }

  /// Far from where it won, a candidate can be much worse than the untuned choice, as a large tile
  /// is on a small problem. The model sees that change.
  bool carries_over(std::size_t winner, const relative& line) const {
    constexpr double far_in_log2 = 2;
    constexpr double most_growth = 1.05;
    if (line.distance.first <= far_in_log2 || problem_.key.kind == work_kind::custom ||
        !line.result->details)
      return true;
    const auto cost_at = [&](const problem_size& size) {
      work_shape shape;
      shape.kind = problem_.key.kind;
      shape.modifiers = problem_.is_invariant ? is_batch_invariant : 0;
      shape.count = {size[0], size[1], size[2]};
      shape.row_length = size[3];
      return cost_over_least(*build_.profile, shape, winner);
    };
    problem_size middle{};
    for (std::size_t side = 0; side < middle.size(); ++side)
      middle[side] = problem_.key.sizes[side] < 0 ? 0 : std::int64_t{1} << problem_.key.sizes[side];
    const double where_it_won = cost_at(read_size(line.result->details->size).value_or(middle));
    return where_it_won == 0 || cost_at(middle) <= most_growth * where_it_won;
  }

  /// False if its winner cannot be used.
  bool consult(const relative& line) {
    const stored_result& result = *line.result;
    const std::optional<std::size_t> winner = find_usable(result.best, line);
    if (!winner && line.kin < kinship::nearest) pass_over(result, absence_of(result.best));
    if (!winner) return false;
    std::vector<timed_candidate> times;
    for (const labelled_time& each :
         read_times(result.details ? std::string_view{result.details->ns} : "")) {
      if (const auto index = find_usable(each.label, line))
        times.push_back({*index, static_cast<double>(each.ns)});
    }
    constexpr std::size_t most_favoured = 4;
    found_.favourites.push_back(*winner);
    for (std::size_t rank = 0; rank < std::min(times.size(), most_favoured); ++rank)
      found_.favourites.push_back(times[rank].index);
    if (line.kin == kinship::nearest && !carries_over(*winner, line)) return false;
    if (!found_.best) found_.best = {line.kin, *winner, result.details, std::move(times)};
    return true;
  }

  std::string absence_of(const std::string& best) const {
    for (std::size_t index = 0; index < build_.bans.size(); ++index) {
      if (!build_.spec(index).is_compiled() || label(build_.spec(index)) != best) continue;
      return build_.bans[index] == ban::none      ? "that candidate does not fit this work"
             : build_.bans[index] == ban::starved ? "that candidate could not launch"
                                                  : "that candidate has failed a check";
    }
    return "the table has no such candidate";
  }

  void pass_over(const stored_result& result, const std::string& reason) {
    constexpr std::size_t most_bytes = 2000;
    const std::string line =
        format("The stored result best={} was passed over: {}.\n", {result.best, reason});
    if (found_.passed_over.size() < most_bytes &&
        found_.passed_over.find(line) == std::string::npos)
      found_.passed_over += line;
  }

  tuned_build& build_;
  const tuning_problem& problem_;
  const std::vector<entrant>& usable_;
  result_key own_;
  result_key plain_;
  std::vector<result_key> old_;
  recollection found_;
};

}  // namespace blockfit::detail
