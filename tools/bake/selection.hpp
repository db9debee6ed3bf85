#pragma once

#include <algorithm>
#include <blockfit/detail/space/name_match.hpp>
#include <map>
#include <set>

#include "identifiers.hpp"
#include "records.hpp"

// Which kernels and results the command line selects.
namespace bake {

using result_list = std::vector<const result*>;

/// How many results were not used, by the reason, such as "timed under a tool".
using omissions = std::map<std::string, std::size_t>;

/// Removes each result for which `reason_against` gives any text.
template <class Reason>
void pass_over(result_list& results, omissions& omitted, Reason reason_against) {
  result_list rest;
  for (const result* each : results) {
    const std::string reason = reason_against(*each);
    if (reason.empty()) {
      rest.push_back(each);
    } else {
      ++omitted[reason];
    }
  }
  results.swap(rest);
}

inline std::set<std::string> all_of(const result_list& results, std::string result::* field) {
  std::set<std::string> values;
  for (const result* each : results) values.insert(each->*field);
  return values;
}

inline std::string without_blanks(std::string text) {
  text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
  return text;
}

/// Whether `name` is the kernel's or the member's, with or without its namespaces.
inline bool is_called(const origin& table, const std::string& name, bool needs_namespaces = false) {
  const std::string wanted = "::" + without_blanks(name);
  const auto matches = [&](const std::string& own_name) {
    const std::string own = "::" + without_blanks(own_name);
    return own == wanted || (!needs_namespaces && own.size() > wanted.size() &&
                             own.substr(own.size() - wanted.size()) == wanted);
  };
  return matches(table.kernel) || matches(table.full_name()) ||
         (!needs_namespaces && store::is_called(table.facts->table.name, name));
}

/// The results of the one kernel that `name` means. A whole name outranks the end of a longer one.
inline result_list results_called(const result_list& results, const std::string& name,
                                  const char* option) {
  for (const bool needs_namespaces : {true, false}) {
    result_list found;
    for (const result* each : results) {
      if (is_called(*each, name, needs_namespaces)) found.push_back(each);
    }
    const std::set<std::string> kernels = all_of(found, &result::kernel);
    if (kernels.size() > 1) {
      throw refusal{"{} \"{}\" could be any of {}. Give the whole name.",
                    {option, shown(name), quoted_list(kernels)}};
    }
    if (!found.empty()) return found;
  }
  std::set<std::string> names;
  for (const result* each : results)
    names.insert(contains(name, "[") ? each->facts->table.name : each->kernel);
  throw refusal{"{} \"{}\" has no results to bake. These have: {}.",
                {option, shown(name), quoted_list(names)}};
}

/// An option that selects results by one of their fields.
struct filter {
  const char* option;
  text_list wanted;
  std::string result::* field;
  bool (*matches)(const std::string& value, const std::string& wanted);

  bool admits(const std::string& value) const {
    return wanted.empty() || std::any_of(wanted.begin(), wanted.end(),
                                         [&](const auto& text) { return matches(value, text); });
  }
};

inline filter table_filter(const request& asked) {
  return {"--table", asked.tables, &result::table,
          [](const std::string& table, const std::string& text) {
            return contains(without_blanks(table), without_blanks(text));
          }};
}

inline std::vector<filter> filters_of(const request& asked) {
  using text = const std::string&;
  const auto equals = [](text value, text wanted) { return value == wanted; };
  return {{"--key", asked.key ? text_list{*asked.key} : text_list{}, &result::key, equals},
          {"--gpu", asked.gpus, &result::gpu,
           [](text gpu, text wanted) { return contains(upper_case(gpu), upper_case(wanted)); }},
          table_filter(asked),
          {"--source", asked.sources, &result::source, equals},
          {"--code", asked.codes, &result::code,
           [](text code, text start) { return blockfit::detail::starts_with(code, start); }}};
}

/// A value that matches nothing is refused, since it is likely a slip.
inline void apply(const filter& option, result_list& results, omissions& omitted) {
  if (option.wanted.empty()) return;
  const std::set<std::string> values = all_of(results, option.field);
  for (const std::string& wanted : option.wanted) {
    const auto matches = [&](const std::string& value) { return option.matches(value, wanted); };
    if (std::none_of(values.begin(), values.end(), matches)) {
      throw refusal{"no result matches {} \"{}\". There are: {}.",
                    {option.option, shown(wanted), quoted_list(values)}};
    }
  }
  pass_over(results, omitted, [&](const result& each) {
    return option.admits(each.*option.field)
               ? ""
               : format("of {} that {} leaves out", {shown(each.kernel), option.option});
  });
}

/// By kernel. Each has results, in the order of the files.
inline std::map<std::string, result_list> select_results(const records& all, const request& asked,
                                                         omissions& omitted) {
  result_list results;
  for (const result& each : all.results) results.push_back(&each);
  if (results.empty()) throw refusal{"there are no results to bake. Tune the program first."};
  std::set<const result*> named;
  for (const std::string& name : asked.kernels) {
    for (const result* each : results_called(results, name, "--kernel")) named.insert(each);
  }
  if (!named.empty()) results.assign(named.begin(), named.end());

  pass_over(results, omitted, [](const result& each) {
    return each.facts->mode != store::run_mode::ordinary
               ? format("of {} timed under a tool, with -G or with CUDA_LAUNCH_BLOCKING",
                        {shown(each.kernel)})
               : "";
  });
  if (results.empty()) {
    throw refusal{
        "all the results were timed under a tool such as a sanitizer or a profiler, with -G or "
        "with "
        "CUDA_LAUNCH_BLOCKING. Tune again without it."};
  }
  for (const filter& option : filters_of(asked)) apply(option, results, omitted);
  for (const std::string& name : asked.kernels) results_called(results, name, "--kernel");

  std::map<std::string, result_list> by_kernel;
  for (const result* each : results) by_kernel[each->kernel].push_back(each);
  return by_kernel;
}

}  // namespace bake
