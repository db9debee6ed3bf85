#pragma once

#include <map>

#include "builds.hpp"
#include "pruning.hpp"
#include "reading.hpp"

// From records to baked kernels.
namespace bake {

/// What `--keep` adds, by the whole name of the kernel or member.
inline std::map<std::string, std::set<point>> read_keeps(const text_list& keeps,
                                                         const result_list& results) {
  std::map<std::string, std::set<point>> added;
  for (const std::string& text : keeps) {
    const std::size_t equals = text.rfind('=');
    const std::string values = text.substr(equals + 1);
    const std::optional<point> candidate = read_point(values);
    if (!candidate)
      throw refusal{"--keep \"{}\" is no candidate, such as 256 or 256:4.", {shown(text)}};
    const result_list meant = equals == std::string::npos
                                  ? results
                                  : results_called(results, text.substr(0, equals), "--keep");
    if (all_of(meant, &result::kernel).size() > 1) {
      throw refusal{"--keep {} could be for any of {}. Write it as NAME={}, or add --kernel.",
                    {values, quoted_list(all_of(meant, &result::kernel)), values}};
    }
    if (candidate->size() != meant.front()->axes.size()) {
      throw refusal{"--keep {} does not match the axes of {}. Its candidates are like {}.",
                    {values, shown(meant.front()->kernel), label(meant.front()->best)}};
    }
    for (const result* each : meant) added[each->full_name()].insert(*candidate);
  }
  return added;
}

/// Each goes without its namespaces, unless another would then have the same name.
inline void name_kernels(std::vector<baked_kernel>& kernels, const request& asked) {
  if (!asked.name.empty() && kernels.size() > 1)
    throw refusal{"--name is for one kernel, and there are {}. Add --kernel.", {kernels.size()}};
  const auto short_name = [](const baked_kernel& kernel) {
    return identifier_for(unqualified(kernel.name), "kernel");
  };
  std::map<std::string, int> uses;
  for (const baked_kernel& kernel : kernels) ++uses[short_name(kernel)];
  scope names;
  for (baked_kernel& kernel : kernels) {
    const std::string own =
        uses[short_name(kernel)] == 1 ? short_name(kernel) : identifier_for(kernel.name, "kernel");
    kernel.identifier = names.claim(asked.name.empty() ? own : asked.name, {"results"});
  }
}

/// In the order of their names. They point into `all`.
inline std::vector<baked_kernel> bake_kernels(const records& all, const request& asked,
                                              omissions& omitted) {
  std::map<std::string, result_list> by_kernel = select_results(all, asked, omitted);
  result_list current;
  for (auto& [name, results] : by_kernel) {
    results = current_results(results, omitted);
    current.insert(current.end(), results.begin(), results.end());
  }
  std::map<std::string, std::set<point>> added = read_keeps(asked.keep, current);

  std::vector<baked_kernel> kernels;
  for (const auto& [name, results] : by_kernel) {
    baked_kernel kernel{name, {}, results.front()->axes, results.front()->members, {}};
    std::map<int, result_list> by_member;
    for (const result* each : results) by_member[each->member].push_back(each);
    for (const auto& [index, problems] : by_member) {
      const verdicts marks{all, problems, asked};
      pruner member{problems, marks};
      for (const point& candidate : added[problems.front()->full_name()])
        member.require(candidate, "--keep");
      kernel.members.push_back(std::move(member).prune(asked));
    }
    kernels.push_back(std::move(kernel));
  }
  name_kernels(kernels, asked);
  return kernels;
}

}  // namespace bake
