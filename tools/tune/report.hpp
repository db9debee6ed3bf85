#pragma once

#include <blockfit/detail/explain/columns.hpp>
#include <blockfit/detail/explain/escape.hpp>

#include "findings.hpp"
#include "workshop.hpp"

// What the command prints and draws.
namespace tune {

constexpr char untimed_advice[] =
    "A launch into a graph cannot be: capture the step with tuned_graph, or call warm_up before.";

class progress {
 public:
  void say(const std::string& line) const {
    std::printf("%7.1f s  %s\n", now_seconds() - began_, line.c_str());
    std::fflush(stdout);
  }

  std::string costs(const time_spent& builds, const time_spent& runs) const {
    return format("\nTook {} s: {} s in {}, {} s in {}.\n",
                  {detail::decimal(now_seconds() - began_, 1), detail::decimal(builds.seconds, 1),
                   counted(builds.count, "build"), detail::decimal(runs.seconds, 1),
                   counted(runs.count, "run")});
  }

 private:
  double began_ = now_seconds();
};

inline std::string microseconds(double ns) { return detail::decimal(ns / 1000, 1) + " us"; }

inline std::string work_of(const tuned_problem& problem) {
  const detail::work_kind kind = problem.facts.problem_class().kind;
  return format("{}({})",
                {detail::name_of(kind), detail::size_text(kind, problem.facts.timed_size())});
}

/// A progress line for the member, which describes its slowest problem.
inline std::string standing_of(tuned_member& member) {
  std::string line = shown(member.name) + ": nothing has been timed";
  double longest_ns = 0;
  member.for_each_problem([&](const tuned_table& table, const tuned_problem& problem) {
    if (!problem.leader || problem.ns_of(problem.leader) <= longest_ns) return;
    longest_ns = problem.ns_of(problem.leader);
    line = format("{}: {} of {} tried, {} failed; best {} at {}",
                  {shown(member.name), problem.tried.size(), table.allowed_count,
                   member.failures.size(), label(*problem.leader), microseconds(longest_ns)});
  });
  return line;
}

/// The candidates in the baked header, by member.
using kept_candidates = std::map<std::string, std::set<point>>;

/// The leader, unless baking has dropped it for a candidate that also serves other problems.
inline std::optional<point> shipped_for(const tuned_problem& problem, const std::set<point>& kept) {
  if (!problem.leader || kept.count(*problem.leader) != 0) return problem.leader;
  const std::optional<point> fastest = problem.fastest([&](const point& each) {
    return kept.count(each) != 0 && problem.verified.count(each) != 0;
  });
  return fastest ? fastest : problem.leader;
}

inline std::string results_of(member_list& members, kept_candidates kept) {
  std::string lines = "kernel\twork\ttried\tbefore\t\tafter\t\tgain\t\n";
  bool has_untimed = false;
  for (tuned_member& member : members) {
    member.for_each_problem([&](const tuned_table& table, const tuned_problem& problem) {
      const double before_ns = problem.ns_of(problem.before);
      const std::optional<point> after = shipped_for(problem, kept[member.name]);
      const double after_ns = problem.ns_of(after);
      const auto cells = [](const std::optional<point>& candidate, double ns) {
        return candidate && ns != 0 ? label(*candidate) + '\t' + microseconds(ns) : "-\t-";
      };
      has_untimed = has_untimed || !problem.leader;
      append(lines, "{}\t{}\t{}\t{}\t{}\t{}\t{}\n",
             {shown(table.built.table.name), work_of(problem), problem.tried.size(),
              cells(problem.before, before_ns), cells(after, after_ns),
              before_ns * after_ns != 0 ? detail::decimal(before_ns / after_ns, 2) + 'x' : "-",
              !problem.leader      ? "never timed"
              : problem.is_fixed() ? "best= was edited, and stays"
              : problem.is_open    ? "more tries may help"
                                   : ""});
    });
  }
  return '\n' + detail::align_columns(lines) +
         (has_untimed ? format("Some were never timed. {}\n", {untimed_advice}) : "");
}

inline std::string failures_of(const member_list& members) {
  std::string text;
  for (const tuned_member& member : members) {
    std::map<std::string, std::vector<point>> by_cause;
    for (const auto& [candidate, cause] : member.failures) by_cause[cause].push_back(candidate);
    for (const auto& [cause, candidates] : by_cause) {
      append(text, "{}: {} failed, since {}: {}\n",
             {shown(member.name), counted(candidates.size(), "candidate"), shown(cause),
              bake::listed(candidates, label)});
    }
  }
  return text.empty() ? text : '\n' + text;
}

/// `unbaked` are the members that took no table from a header.
inline std::string advice_on(const member_list& members, kept_candidates kept,
                             const std::set<std::string>& unbaked,
                             const std::set<std::string>& unexplained) {
  std::string text;
  for (const std::string& cause : unexplained)
    append(text, "warning: {} in a run, and passed when that was repeated. Look for a race.\n",
           {shown(cause)});
  for (const tuned_member& member : members) {
    const tuned_table& table = member.tables.front();
    if (unbaked.count(member.name) != 0) {
      append(text,
             "warning: {} takes no results from the header, so it gains speed, and avoids failed "
             "candidates, only under BLOCKFIT_RESULTS. Give it blockfit_baked::{}, or name its "
             "table with --name, and make the build depend on the header.\n",
             {shown(member.name),
              bake::identifier_for(bake::unqualified(std::string{table.built.table.function()}),
                                   "kernel")});
    }
    for (const point& each : kept[member.name]) {
      const char* doubt = member.forgiven.count(each) != 0 ? "failed before the kernel was edited"
                          : table.place_of(each) && !table.allows(each) ? "such_that now excludes"
                                                                        : nullptr;
      if (doubt != nullptr)
        append(text, "warning: {} keeps {}, which {}. Tune your other inputs again.\n",
               {shown(member.name), label(each), doubt});
    }
    if (member.skipped.size() > table.built.candidates.size() &&
        table.allowed_count > detail::most_points_in_a_round) {
      append(text,
             "warning: describe skipped most of the tries of {}. Move its conditions into "
             "such_that.\n",
             {shown(member.name)});
    }
  }
  return text.empty() ? text : '\n' + text;
}

/// One problem's tries in their order, and the best time so far. Times are on a logarithmic scale,
/// and any above ten times the best lie at the top.
inline std::string panel_of(const std::string& title, const tuned_problem& problem, int top) {
  constexpr int left = 80, width = 600, height = 200;
  double least_ns = HUGE_VAL;
  double most_ns = 0;
  for (const auto& [candidate, ns] : problem.times) {
    if (ns != 0) least_ns = std::min(least_ns, ns);
    most_ns = std::max(most_ns, ns);
  }
  most_ns = std::clamp(most_ns, 1.1 * least_ns, 10 * least_ns);
  const int bottom = top + 30 + height;
  const auto y_of = [&](double ns) {
    return bottom -
           static_cast<int>(height *
                            std::min(std::log(ns / least_ns) / std::log(most_ns / least_ns), 1.0));
  };
  std::string out;
  const auto write = [&](int x, int y, const char* anchor, const std::string& text) {
    append(out, "<text x=\"{}\" y=\"{}\" text-anchor=\"{}\">{}</text>\n",
           {x, y, anchor, detail::xml_text(text)});
  };
  write(left, top + 18, "start", title);
  for (const double ns : {least_ns, std::sqrt(least_ns * most_ns), most_ns})
    write(left - 8, y_of(ns) + 4, "end", microseconds(ns));
  write(left, bottom + 24, "start", "1");
  write(left + width / 2, bottom + 24, "middle",
        "candidates tried; the red ones failed or did not fit");
  write(left + width, bottom + 24, "end", format("{}", {problem.tried.size()}));
  append(out, R"(<path d="M{} {}V{}H{}" fill="none" stroke="#888"/>)",
         {left - 4, top + 26, bottom + 6, left + width + 4});
  std::string line;
  double best_ns = HUGE_VAL;
  for (std::size_t place = 0; place < problem.tried.size(); ++place) {
    const double ns = problem.ns_of(problem.tried[place]);
    const std::size_t x = left + width * place / std::max<std::size_t>(problem.tried.size() - 1, 1);
    append(out, "<circle cx=\"{}\" cy=\"{}\" r=\"2\" fill=\"{}\"/>\n",
           {x, y_of(ns != 0 ? ns : most_ns), ns != 0 ? "#999" : "#d55e00"});
    if (ns != 0 && ns < best_ns)
      append(line, line.empty() ? "M{} {}" : "H{}V{}", {x, y_of(best_ns = ns)});
  }
  append(out, "<path d=\"{}H{}\" fill=\"none\" stroke=\"#0072b2\" stroke-width=\"2\"/>\n",
         {line, left + width});
  return out;
}

/// SVG, with a panel for each of the problems that take longest.
inline std::string plot_of(member_list& members) {
  constexpr int most_panels = 24, panel_height = 270;
  std::multimap<double, std::pair<std::string, const tuned_problem*>, std::greater<>> longest;
  for (tuned_member& member : members) {
    member.for_each_problem([&](const tuned_table& table, const tuned_problem& problem) {
      if (problem.leader)
        longest.insert({problem.ns_of(problem.leader),
                        {table.built.table.name + ", " + work_of(problem), &problem}});
    });
  }
  std::string panels;
  int top = 0;
  for (auto at = longest.begin(); at != longest.end() && top < most_panels * panel_height;
       ++at, top += panel_height)
    panels += panel_of(at->second.first, *at->second.second, top);
  return format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="710" height="{}" font-family="sans-serif" )"
      R"(font-size="12"><rect width="100%" height="100%" fill="white"/>)"
      "\n{}</svg>\n",
      {top, panels});
}

}  // namespace tune
