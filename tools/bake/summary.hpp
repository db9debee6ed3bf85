#pragma once

#include <algorithm>
#include <cmath>

#include "baked.hpp"

// What was kept and why, in words.
namespace bake {

inline std::string percent(double share) { return detail::decimal(100 * share, 1) + '%'; }

/// Totals over a member's samples.
struct tally {
  std::size_t problems = 0;
  std::size_t unknown = 0;  ///< problems whose choice was not timed
  std::size_t unfinished = 0;
  std::size_t winners_only = 0;
  double worst = 0;
  double untuned_loss = 0;
  double untuned_weight = 0;
  const char* why_no_profile = nullptr;  ///< of any chart that has none
  bool has_where = false;

  explicit tally(const baked_member& member) {
    for (const baked_chart& each : member.charts) {
      if (each.source->profile() == nullptr) why_no_profile = each.source->why_no_profile;
      has_where = has_where || (each.rules & detail::where_rule) != 0;
      for (const sample& at : each.samples) add(at, choice_for(each.regions, at));
    }
  }

  void add(const sample& at, std::optional<std::size_t> number) {
    if (at.problem == nullptr) {
      untuned_weight += number ? at.weight() : 0;
      untuned_loss += number ? at.weight() * double{at.losses[*number]} : 0;
      return;
    }
    ++problems;
    const auto found = at.measured.find(number.value_or(SIZE_MAX));
    if (found == at.measured.end()) ++unknown;
    if (found != at.measured.end()) worst = std::max(worst, found->second);
    if (!at.problem->is_settled()) ++unfinished;
    if (at.problem->candidates.empty()) ++winners_only;
  }

  std::string worst_loss() const {
    if (unknown == 0) return percent(worst);
    return format(unknown < problems ? "unknown on {}; {} on the rest" : "unknown on {}",
                  {counted(unknown, "problem"), percent(worst)});
  }
};

inline std::string headline(const baked_member& member) {
  const tally all{member};
  return format("{}: kept {} for {}; worst loss {}",
                {shown(member_of(member.newest())), counted(member.kept.size(), "candidate"),
                 counted(all.problems, "problem"), all.worst_loss()});
}

inline std::string use_of(const kept_candidate& kept) {
  if (kept.problems == 0)
    return kept.reason != nullptr ? kept.reason : "for sizes that were not tuned";
  return format(kept.reason != nullptr ? "{}, {}" : "{}",
                {counted(kept.problems, "problem"), kept.reason != nullptr ? kept.reason : ""});
}

inline text_list table_texts(const baked_member& member) {
  text_list texts;
  for (const table_records& table : member.tables) texts.push_back(table_text(*table.newest));
  std::sort(texts.begin(), texts.end());
  return texts;
}

/// Where the member's results came from.
inline text_list provenance(const baked_member& member) {
  gpu_set gpus{gpu_comes_before};
  for (const baked_chart& each : member.charts) gpus.insert(each.gpu);
  text_list lines;
  for (const std::string& gpu : gpus) lines.push_back("tuned on " + shown(gpu));
  if (gpus.empty()) return lines;
  if (const std::string& key = member.tables.front().times.front()->tag; !key.empty())
    lines.push_back(format("under the key \"{}\"", {shown(key)}));
  if (member.tables.size() > 1)
    lines.push_back("for the tables " + quoted_list(table_texts(member)) +
                    ", which share what is kept");
  return lines;
}

/// The comment lines above the member in a header.
inline std::string comment_on(const baked_member& member) {
  std::string text = format("// {}.\n", {headline(member)});
  for (const std::string& line : provenance(member)) append(text, "//   {}\n", {line});
  return text;
}

/// Empty unless some member has no results.
inline std::string untuned_members(const baked_kernel& kernel, bool is_plain = false) {
  const char* fate = is_plain ? "gets no function"
                              : "keeps its whole table if that is small, or else one candidate";
  if (kernel.members.empty()) return format("{}: no results, so it {}", {shown(kernel.name), fate});
  const int all = kernel.newest->table.member_count;
  const auto tuned = std::count_if(kernel.members.begin(), kernel.members.end(),
                                   [&](const baked_member& each) { return each.place < all; });
  if (tuned == all) return {};
  return format("{}: no results for {} of {} members, each of which {}",
                {shown(kernel.name), all - tuned, all, fate});
}

inline text_list cautions(const baked_member& member, const request& asked) {
  const tally all{member};
  std::vector<point> unchecked;
  std::size_t required = 0;
  for (const kept_candidate& kept : member.kept) {
    if (!kept.is_checked) unchecked.push_back(kept.values);
    if (kept.reason != nullptr) ++required;
  }
  const bool has_profiles = all.why_no_profile == nullptr;
  text_list lines;
  const auto add = [&](bool applies, const char* pattern, const std::string& value = {}) {
    if (applies) lines.push_back(format(pattern, {value}));
  };
  add(has_profiles && all.untuned_weight > 0,
      "expected loss at the sizes around them: {} on average",
      percent(std::expm1(all.untuned_loss / std::max(all.untuned_weight, 1e-9))));
  add(all.has_where && has_profiles,
      "the fallbacks for its where are a guess: test odd sizes, and --keep what they need");
  add(!unchecked.empty(), "never checked: {}", listed(unchecked, label));
  add(!member.failed.empty(), "failed a check, so not kept: {}", listed(member.failed, label));
  add(asked.max_candidates && member.kept.size() > *asked.max_candidates,
      "over --max-candidates, which does not count the {} that must be kept",
      counted(required, "candidate"));
  add(all.unfinished > 0, "unfinished: the search of {} was cut short",
      counted(all.unfinished, "problem"));
  add(all.winners_only > 0, "only the winner is stored, for {}",
      counted(all.winners_only, "problem"));
  add(!has_profiles,
      "warning: no candidate is kept for other sizes, or as a fallback for a where, a taller grid "
      "or a smaller GPU, because {}",
      has_profiles ? "" : all.why_no_profile);
  add(!member.is_proven, "the search was cut short, so fewer candidates may do");
  return lines;
}

/// `verdicts` are those of the members that are not baked.
inline std::set<std::string> unbaked_verdicts(const std::vector<baked_kernel>& kernels,
                                              const std::map<std::string, record_list>& verdicts,
                                              const request& asked) {
  std::set<std::string> baked;
  text_list untuned;
  for (const baked_kernel& kernel : kernels) {
    baked.insert(kernel.name);
    if (kernel.members.empty()) untuned.push_back(kernel.name);
  }
  std::set<std::string> lines;
  for (const auto& [name, marks] : verdicts) {
    for (const record* each : marks) {
      const std::string kernel = kernel_of(*each);
      const bool is_in_header =
          baked.count(kernel) != 0 ||
          std::any_of(untuned.begin(), untuned.end(), [&](const std::string& given) {
            return detail::is_called(kernel, given) || identifier_for(kernel, "kernel") == given;
          });
      if (is_in_header && each->kind == record_kind::failed && !asked.is_plain) {
        lines.insert(format("warning: {} is not baked, so it still has {}, which failed a check",
                            {shown(name), listed(each->candidates, [](const auto& failed) {
                               return label(failed.candidate);
                             })}));
      } else if (!is_in_header && asked.kernels.empty()) {
        lines.insert(format("{}: no results, so it is not baked", {shown(kernel)}));
      }
    }
  }
  return lines;
}

inline std::string summary_of(const std::vector<baked_kernel>& kernels, const selection& chosen,
                              const omissions& omitted, const request& asked) {
  std::string text;
  for (const baked_kernel& kernel : kernels) {
    for (const baked_member& member : kernel.members) {
      append(text, "{}\n", {headline(member)});
      for (const kept_candidate& kept : member.kept)
        append(text, "  {} ({})\n", {label(kept.values), use_of(kept)});
      for (const std::string& line : provenance(member)) append(text, "  {}\n", {line});
      for (const std::string& line : cautions(member, asked)) append(text, "  {}\n", {line});
    }
    const std::string untuned = untuned_members(kernel, asked.is_plain);
    if (!untuned.empty()) append(text, "{}\n", {untuned});
    if (kernel.identifier != unqualified(kernel.name))
      append(text, "{}: the header calls it {}\n", {shown(kernel.name), kernel.identifier});
  }
  for (const std::string& line : unbaked_verdicts(kernels, chosen.verdicts, asked))
    append(text, "{}\n", {line});
  for (const auto& [reason, count] : omitted)
    append(text, "passed over {} {}\n", {counted(count, "result"), reason});
  return text;
}

}  // namespace bake
