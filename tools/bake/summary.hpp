#pragma once

#include <algorithm>
#include <cmath>

#include "baked.hpp"
#include "selection.hpp"

// What was kept and why, in words.
namespace bake {

inline std::string percent(double share) { return blockfit::detail::decimal(100 * share, 1) + '%'; }

inline std::string worst_loss(const baked_member& member) {
  double worst = 0;
  std::optional<double> proven;  // the most that a candidate without a stored time surely loses
  std::optional<double> likely;  // the same, unless it was never timed
  std::size_t unknown = 0;
  for (const choice& each : member.choices) {
    worst = std::max(worst, each.loss.value_or(0));
    if (each.loss) continue;
    ++unknown;
    const double least = each.problem->unlisted_ns / each.fastest_ns - 1;
    const store::record& facts = *each.problem->facts;
    std::optional<double>& bound = facts.timed_count == facts.searched_count ? proven : likely;
    if (least >= 0) bound = std::max(bound.value_or(0), least);
  }
  if (unknown == 0) return percent(worst);
  std::string text = "unknown";
  if (proven || likely) {
    const double least = proven.value_or(likely.value_or(0));
    append(text, ", over {}%{}",
           {static_cast<long long>(100 * least + 1e-6), proven ? "" : " if it was timed"});
  }
  append(text, ", on {}", {counted(unknown, "problem")});
  if (unknown < member.choices.size()) append(text, "; {} on the rest", {percent(worst)});
  return text;
}

inline std::string headline(const baked_kernel& kernel, const baked_member& member) {
  return format("{}: kept {} for {}; worst loss {}",
                {shown(kernel.name + member.cases), counted(member.kept.size(), "candidate"),
                 counted(member.choices.size(), "problem"), worst_loss(member)});
}

inline result_list problems_of(const baked_member& member) {
  result_list problems;
  for (const choice& each : member.choices) problems.push_back(each.problem);
  return problems;
}

inline std::string use_of(const kept_candidate& kept) {
  if (kept.problems == 0) return kept.reason;
  return counted(kept.problems, "problem") + (kept.reason.empty() ? "" : ", ") + kept.reason;
}

/// Where its results came from.
inline text_list provenance(const baked_member& member) {
  const result_list problems = problems_of(member);
  text_list lines;
  for (const std::string& gpu : all_of(problems, &result::gpu))
    lines.push_back("tuned on " + shown(gpu));
  if (const std::string& key = problems.front()->key; !key.empty())
    lines.push_back(format("under the key \"{}\"", {shown(key)}));
  if (member.tables.size() > 1)
    lines.push_back("for the tables " + quoted_list(member.tables) + ", which share what is kept");
  return lines;
}

/// The comment lines that stand above it in a header.
inline std::string comment_on(const baked_kernel& kernel, const baked_member& member) {
  std::string text = format("// {}.\n", {headline(kernel, member)});
  for (const std::string& line : provenance(member)) append(text, "//   {}\n", {line});
  return text;
}

/// Empty unless some member has no results.
inline std::string untuned_members(const baked_kernel& kernel, const char* fate) {
  const auto all = static_cast<std::size_t>(kernel.member_count);
  if (kernel.members.size() == all) return {};
  return format("{}: no results for {} of {} members, each of which {}",
                {shown(kernel.name), all - kernel.members.size(), all, fate});
}

inline text_list cautions(const baked_member& member, const request& asked) {
  std::vector<point> unchecked;
  std::size_t required = 0;
  for (const kept_candidate& kept : member.kept) {
    if (!kept.is_checked) unchecked.push_back(kept.values);
    if (!kept.reason.empty()) ++required;
  }
  std::size_t unfinished = 0;
  std::size_t old = 0;
  for (const choice& each : member.choices) {
    if (!each.problem->facts->is_settled()) ++unfinished;
    if (each.problem->facts->candidates.empty()) ++old;
  }
  const std::vector<choice> rows = member.distinct_choices();
  const auto collide = [](const choice& a, const choice& b) {
    return shares_size(*a.problem, *b.problem) && a.problem->table == b.problem->table;
  };

  text_list lines;
  const auto add = [&](bool applies, const char* pattern, const std::string& value = {}) {
    if (applies) lines.push_back(format(pattern, {value}));
  };
  add(!unchecked.empty(), "never checked: {}", joined(unchecked, ", ", label));
  add(!member.failed.empty(), "failed a check, so not kept: {}",
      joined(member.failed, ", ", label));
  add(asked.max_candidates && member.kept.size() > *asked.max_candidates,
      "over --max-candidates, which does not count the {} that must be kept",
      counted(required, "candidate"));
  add(unfinished > 0, "unfinished: the search of {} was cut short", counted(unfinished, "problem"));
  add(old > 0, "only the winner is stored, for {}", counted(old, "problem"));
  add(old > 0 && asked.is_plain && !asked.is_unchecked,
      "warning: these results do not say whether the work had a where or other rules of fit, and a "
      "plain header applies none");
  add(std::adjacent_find(rows.begin(), rows.end(), collide) != rows.end(),
      "problems of one size have differing choices; the first {} runs, and may lose more",
      asked.is_plain ? "always" : "that fits");
  add(!member.is_proven, "the search was cut short, so fewer candidates may do");
  return lines;
}

/// Marks of a kernel or member without results bear on nothing that is baked.
inline std::set<std::string> unbaked_marks(const std::vector<baked_kernel>& kernels,
                                           const records& all, const request& asked) {
  std::set<std::string> families;
  std::set<std::string> baked;
  for (const baked_kernel& kernel : kernels) {
    families.insert(kernel.name);
    for (const baked_member& member : kernel.members) baked.insert(kernel.name + member.cases);
  }
  std::set<std::string> lines;
  for (const mark& each : all.marks) {
    if (baked.count(each.full_name()) != 0) continue;
    if (families.count(each.kernel) != 0 && each.facts->kind == record_kind::failed &&
        !asked.is_plain) {
      lines.insert(format("warning: {} is not baked, so it still has {}, which failed a check",
                          {shown(each.full_name()), label(each.candidate)}));
    } else if (families.count(each.kernel) == 0 && asked.kernels.empty()) {
      lines.insert(format("{}: no results, so it is not baked", {shown(each.kernel)}));
    }
  }
  return lines;
}

inline std::string summary_of(const std::vector<baked_kernel>& kernels, const records& all,
                              const omissions& omitted, const request& asked) {
  std::string text;
  for (const baked_kernel& kernel : kernels) {
    for (const baked_member& member : kernel.members) {
      append(text, "{}\n", {headline(kernel, member)});
      for (const kept_candidate& kept : member.kept)
        append(text, "  {} ({})\n", {label(kept.values), use_of(kept)});
      for (const std::string& line : provenance(member)) append(text, "  {}\n", {line});
      for (const std::string& line : cautions(member, asked)) append(text, "  {}\n", {line});
    }
    const std::string untuned =
        untuned_members(kernel, asked.is_plain ? "gets no function" : "keeps its whole table");
    if (!untuned.empty()) append(text, "{}\n", {untuned});
    if (kernel.identifier != unqualified(kernel.name))
      append(text, "{}: the header calls it {}\n", {shown(kernel.name), kernel.identifier});
  }
  for (const std::string& line : unbaked_marks(kernels, all, asked)) append(text, "{}\n", {line});
  for (const auto& [reason, count] : omitted)
    append(text, "passed over {} {}\n", {counted(count, "result"), reason});
  return text;
}

}  // namespace bake
