#pragma once

#include <blockfit/detail/records/values.hpp>
#include <map>

#include "member.hpp"

// From records to baked kernels.
namespace bake {

inline std::string without_cases(const std::string& name) { return name.substr(0, name.find('[')); }

/// The candidates that `--keep` adds, by the full name of the kernel or member. An untuned kernel
/// keeps all its candidates anyway.
inline std::map<std::string, std::set<point>> read_keeps(const text_list& keeps,
                                                         const record_list& current,
                                                         const text_list& untuned) {
  std::map<std::string, std::set<point>> added;
  for (const std::string& text : keeps) {
    const std::size_t equals = text.rfind('=');
    const std::string values = text.substr(equals + 1);
    const std::string name = text.substr(0, equals);
    point candidate;
    if (!detail::read_point(values, candidate))
      throw refusal{"--keep \"{}\" is no candidate, such as 256 or 256:4.", {shown(text)}};
    const record_list meant =
        equals == std::string::npos ? current : records_called(current, name, "--keep");
    const auto is_it = [&](const std::string& each) {
      return unqualified(without_cases(each)) == unqualified(without_cases(name));
    };
    if (meant.empty() && std::any_of(untuned.begin(), untuned.end(), is_it)) continue;
    if (meant.empty()) refuse_name(current, name, "--keep");
    if (distinct_texts(meant, kernel_of).size() > 1) {
      throw refusal{"--keep {} could be for any of {}. Write it as NAME={}, or add --kernel.",
                    {values, quoted_list(distinct_texts(meant, kernel_of)), values}};
    }
    if (candidate.size() != meant.front()->table.axes.size()) {
      throw refusal{"--keep {} does not match the axes of {}. Its candidates are like {}.",
                    {values, shown(kernel_of(*meant.front())), label(meant.front()->best)}};
    }
    for (const record* each : meant) added[member_of(*each)].insert(candidate);
  }
  return added;
}

/// Gives each member a distinct `place`. Members are matched by their cases, so results from an
/// older declaration still apply, but their places may collide.
inline void place_members(baked_kernel& kernel) {
  std::set<int> taken;
  std::vector<baked_member*> displaced;
  for (baked_member& member : kernel.members) {
    if (!taken.insert(member.place).second) displaced.push_back(&member);
  }
  for (baked_member* member : displaced) {
    member->place = std::max(*taken.rbegin() + 1, kernel.newest->table.member_count);
    taken.insert(member->place);
  }
  std::sort(kernel.members.begin(), kernel.members.end(),
            [](const auto& a, const auto& b) { return a.place < b.place; });
}

/// Names each kernel without its namespaces, unless two would then have the same name.
inline void name_kernels(std::vector<baked_kernel>& kernels, const request& asked) {
  if (!asked.name.empty() && kernels.size() > 1)
    throw refusal{"--name is for one kernel, and there are {}. Add --kernel.", {kernels.size()}};
  const auto short_name = [](const baked_kernel& kernel) {
    return identifier_for(unqualified(kernel.name), "kernel");
  };
  std::map<std::string, int> uses;
  for (const baked_kernel& kernel : kernels) ++uses[short_name(kernel)];
  scope names;
  std::set<std::string> taken;
  for (baked_kernel& kernel : kernels) {
    const std::string own =
        uses[short_name(kernel)] == 1 ? short_name(kernel) : identifier_for(kernel.name, "kernel");
    kernel.identifier = names.claim(asked.name.empty() ? own : asked.name, {"results"});
    taken.insert(kernel.identifier);
  }
  text_list untuned = asked.untuned;
  if (!asked.name.empty()) untuned.push_back(asked.name);
  for (const std::string& name : untuned) {
    if (taken.insert(name).second) kernels.push_back({name, name});
  }
}

/// Adds a member that has no results yet, so that it can have candidates on trial.
inline void add_bare_member(std::vector<baked_kernel>& kernels, const record& built,
                            const request& asked) {
  const std::string name = kernel_of(built);
  const auto kernel = std::find_if(kernels.begin(), kernels.end(), [&](const baked_kernel& each) {
    return each.name == name || each.identifier == identifier_for(unqualified(name), "kernel") ||
           each.identifier == asked.name;
  });
  const auto is_it = [&](const baked_member& each) {
    return each.newest().table.cases == built.table.cases;
  };
  if (kernel == kernels.end() || std::any_of(kernel->members.begin(), kernel->members.end(), is_it))
    return;
  baked_member& member = kernel->members.emplace_back();
  member.place = built.table.member;
  member.tables = {{&built}};
  kernel->newest = &built;
  kernel->values = built.values;
  place_members(*kernel);
}

/// Adds the starting attempt and the candidates on trial, when blockfit-tune runs the build or has
/// written the file.
inline void add_trials(std::vector<baked_kernel>& kernels, std::optional<int> start,
                       const request& asked) {
  for (const detail::trial_note& note : asked.trials) {
    if (note.kind != detail::note_kind::starts && note.kind != detail::note_kind::starts_afresh)
      continue;
    start = static_cast<int>(note.items);
    for (baked_kernel& kernel : kernels) {
      if (note.kind == detail::note_kind::starts_afresh) kernel.members.clear();
    }
  }
  for (const record& built : asked.trial_tables) add_bare_member(kernels, built, asked);
  std::map<std::string, baked_member*> members;
  for (baked_kernel& kernel : kernels) {
    kernel.start = start;
    for (baked_member& member : kernel.members) members[member_of(member.newest())] = &member;
  }
  for (const detail::trial_note& note : asked.trials) {
    if (note.kind != detail::note_kind::compiles || members.count(note.text) == 0) continue;
    std::vector<kept_candidate>& kept = members[note.text]->kept;
    const auto is_it = [&](const kept_candidate& each) { return each.values == note.candidate; };
    if (std::none_of(kept.begin(), kept.end(), is_it))
      kept.push_back({note.candidate, SIZE_MAX, 0, "on trial"});
  }
}

/// Returns the kernels sorted by name, with the untuned ones last. They point into the records.
inline std::vector<baked_kernel> bake_kernels(selection& chosen, const request& asked,
                                              omissions& omitted) {
  std::map<std::string, std::vector<member_records>> by_kernel;
  record_list current;
  for (const auto& [name, records] : chosen.by_kernel) {
    for (const member_records& member : by_kernel[name] = members_of(records, omitted)) {
      for (const table_records& table : member) current.push_back(table.times.front());
    }
  }
  text_list allowed = asked.untuned;
  allowed.insert(allowed.end(), chosen.untuned.begin(), chosen.untuned.end());
  auto added = read_keeps(current.empty() ? text_list{} : asked.keep, current, allowed);

  std::vector<baked_kernel> kernels;
  for (auto& [name, members] : by_kernel) {
    baked_kernel& kernel = kernels.emplace_back(baked_kernel{name});
    if (members.empty()) continue;
    const table_records& newest = members.front().front();
    kernel.newest = newest.newest;
    if (!newest.builds.empty()) kernel.values = newest.builds.front()->values;
    for (member_records& member : members) {
      const std::string whole = member_of(*member.front().newest);
      const verdicts marks{chosen.verdicts[whole], member, chosen.tables, asked};
      chosen.verdicts.erase(whole);
      kernel.members.push_back(member_baker{std::move(member), marks, added[whole], asked}.bake());
    }
    place_members(kernel);
  }
  std::set<std::string> untuned;
  for (const std::string& name : chosen.untuned) untuned.insert(without_cases(name));
  for (const baked_kernel& kernel : kernels) {
    untuned.erase(kernel.name);
    untuned.erase(unqualified(kernel.name));
  }
  for (const std::string& name : untuned) kernels.push_back({name});
  name_kernels(kernels, asked);
  add_trials(kernels, chosen.start, asked);
  if (kernels.empty() && !asked.is_for_search)
    throw refusal{"there are no results, so the kernels are unknown. Name them with --kernel."};
  return kernels;
}

}  // namespace bake
