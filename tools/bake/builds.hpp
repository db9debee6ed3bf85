#pragma once

#include <algorithm>
#include <map>
#include <tuple>

#include "selection.hpp"

// From all the results of one kernel to those that still hold and can share a header.
namespace bake {

/// Newest first, whatever the order of the files. Those without a date come last; there
/// and among copies of one result, the later file comes first.
inline void sort_by_age(result_list& results) {
  std::sort(results.begin(), results.end(), [](const result* a, const result* b) {
    return std::tie(a->facts->date_ms, a->code, a->cases, a->table, a->gpu, a->bucket, a) >
           std::tie(b->facts->date_ms, b->code, b->cases, b->table, b->gpu, b->bucket, b);
  });
}

/// A family's cases may have changed, and its members' places with them.
inline void keep_newest_layout(result_list& results, omissions& omitted) {
  const int members = results.front()->members;
  std::map<int, std::string> cases_at;
  std::map<std::string, int> place_of;
  pass_over(results, omitted, [&](const result& each) {
    const auto cases = cases_at.find(each.member);
    const auto place = place_of.find(each.cases);
    if (each.members != members || (cases != cases_at.end() && cases->second != each.cases) ||
        (place != place_of.end() && place->second != each.member)) {
      return format("of {} from an older declaration, with other members (--code {})",
                    {shown(each.full_name()), each.code});
    }
    cases_at[each.member] = each.cases;
    place_of[each.cases] = each.member;
    return std::string{};
  });
}

inline void refuse_namesakes(const result& newest, const result& other) {
  if (!other.knows_table() && !newest.knows_table()) {
    throw refusal{
        "{} has results from several builds that name no table, and so cannot be told apart. "
        "Choose with --code {} or --code {}.",
        {shown(other.kernel), other.code, newest.code}};
  }
  if (other.is_private() && other.source != newest.source) {
    throw refusal{"{} is one kernel in {} and another in {}. Bake each with --source and --name.",
                  {shown(other.kernel), shown(other.source), shown(newest.source)}};
  }
}

inline std::string older_build(const result& newest, const result& other) {
  refuse_namesakes(newest, other);
  std::string reason = format("of {} on {} from an older build (--code {})",
                              {shown(other.full_name()), shown(other.gpu), other.code});
  if (other.knows_table() && other.source != newest.source)
    append(reason, ", or from a namesake (--source {})", {shown(other.source)});
  return reason;
}

/// For each table and GPU. A result that names no table stands against them all.
inline void keep_newest_builds(result_list& results, omissions& omitted) {
  std::map<std::pair<int, std::string>, const result*> newest_of_table;
  std::map<std::pair<int, std::string>, std::map<std::string, const result*>> newest_on_gpu;
  const result& newest_of_all = *results.front();
  pass_over(results, omitted, [&](const result& each) {
    const result* declared =
        !each.knows_table()
            ? &newest_of_all
            : newest_of_table.try_emplace({each.member, each.table}, &each).first->second;
    if (!are_alike(declared->axes, each.axes)) return older_build(*declared, each);
    auto& by_table = newest_on_gpu[{each.member, each.gpu}];
    if (each.knows_table() || by_table.empty()) by_table.try_emplace(each.table, &each);
    for (const auto& [table, newest] : by_table) {
      if (newest->code == each.code && (!each.knows_table() || table == each.table))
        return std::string{};
    }
    return older_build(!each.knows_table() ? *by_table.begin()->second : *by_table[each.table],
                       each);
  });
}

/// Several files may answer one problem. A settled answer counts, and then the newest.
inline void keep_one_answer_each(result_list& results) {
  std::set<text_list> answered;
  result_list rest;
  for (const bool is_settled : {true, false}) {
    for (const result* each : results) {
      if (each->facts->is_settled() == is_settled &&
          answered
              .insert({each->facts->table.given, each->cases, each->code, each->gpu, each->key,
                       each->bucket})
              .second)
        rest.push_back(each);
    }
  }
  results.swap(rest);
  sort_by_age(results);
}

/// A baked build has timed only a few candidates. So it is no newer build of its table, and serves
/// only the sizes that no other has tuned.
inline void keep_newest_builds_and_baked(result_list& results, omissions& omitted) {
  result_list whole;
  result_list baked;
  for (const result* each : results) (each->facts->is_baked ? baked : whole).push_back(each);
  if (whole.empty()) whole.swap(baked);
  results.swap(whole);
  keep_newest_builds(results, omitted);
  std::map<text_list, std::string> codes;
  const auto problem_of = [](const result& each) {
    return text_list{each.cases, each.table, each.gpu, each.key, each.size_class};
  };
  for (const result* each : results) codes[problem_of(*each)] = each->code;
  pass_over(baked, omitted, [&](const result& each) {
    const bool is_new = codes.try_emplace(problem_of(each), each.code).first->second == each.code;
    return is_new && are_alike(each.axes, results.front()->axes)
               ? ""
               : format("of {} from a baked build, where another has tuned it",
                        {shown(each.full_name())});
  });
  results.insert(results.end(), baked.begin(), baked.end());
}

inline void refuse_mixtures(const result_list& results) {
  const result& newest = *results.front();
  const std::string name = shown(newest.kernel);
  if (const auto keys = all_of(results, &result::key); keys.size() > 1) {
    throw refusal{"{} has results under the keys {}. Choose one with --key.",
                  {name, quoted_list(keys)}};
  }
  std::map<int, std::set<std::string>> gpus;
  for (const result* each : results) {
    gpus[each->architecture].insert(each->gpu);
    if (!are_alike(each->axes, newest.axes)) {
      throw refusal{"{} has tables with differing axes: {}. Choose with --table.",
                    {name, quoted_list(text_list{newest.table, each->table})}};
    }
  }
  for (const auto& [architecture, models] : gpus) {
    if (models.size() > 1) {
      throw refusal{"{} has results from unlike GPUs of one architecture: {}. Choose with --gpu.",
                    {name, quoted_list(models)}};
    }
  }
}

/// Newest first, and never none.
inline result_list current_results(result_list results, omissions& omitted) {
  sort_by_age(results);
  keep_newest_layout(results, omitted);
  keep_newest_builds_and_baked(results, omitted);
  keep_one_answer_each(results);
  refuse_mixtures(results);
  return results;
}

}  // namespace bake
