#pragma once

#include <algorithm>
#include <blockfit/detail/records/gpu_model.hpp>
#include <blockfit/detail/space/name_match.hpp>
#include <map>
#include <set>

#include "identifiers.hpp"

// Which kernels and records the command line selects. A record's strings may contain any byte, so
// print them through `shown`.
namespace bake {

/// How many results were not used, by the reason, such as "timed under a tool".
using omissions = std::map<std::string, std::size_t>;

inline std::string kernel_of(const record& facts) { return std::string{facts.table.function()}; }
inline bool is_timed(const record* facts) { return facts->kind == record_kind::timed; }

inline std::string member_of(const record& facts) { return detail::member_name(facts.table); }

/// Removes each record for which `reason_against` gives any text.
template <class Reason>
void pass_over(record_list& records, omissions& omitted, Reason reason_against) {
  const auto is_out = [&](const record* each) {
    const std::string reason = reason_against(*each);
    if (!reason.empty() && is_timed(each)) ++omitted[reason];
    return !reason.empty();
  };
  records.erase(std::remove_if(records.begin(), records.end(), is_out), records.end());
}

/// The distinct values of `text_of` among the timed records.
template <class Text>
std::set<std::string> distinct_texts(const record_list& records, Text text_of) {
  std::set<std::string> texts;
  for (const record* each : records) {
    if (is_timed(each)) texts.insert(text_of(*each));
  }
  return texts;
}

inline std::string without_blanks(std::string text) {
  text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
  return text;
}

/// The records of the kernel that `name` refers to, or none if it has no times. A full name takes
/// precedence over a suffix of a longer one.
inline record_list records_called(const record_list& records, const std::string& name,
                                  const char* option) {
  record_list whole;
  record_list partial;
  const std::string wanted = without_blanks(name);
  for (const record* each : records) {
    if (wanted == kernel_of(*each) || wanted == without_blanks(member_of(*each)) ||
        name == shown(each->table.name))
      whole.push_back(each);
    if (detail::is_called(each->table.name, name) || detail::is_called(member_of(*each), name))
      partial.push_back(each);
  }
  const record_list& found = std::any_of(whole.begin(), whole.end(), is_timed) ? whole : partial;
  const std::set<std::string> kernels = distinct_texts(found, kernel_of);
  if (kernels.size() > 1) {
    throw refusal{"{} \"{}\" could be any of {}. Give the whole name.",
                  {option, shown(name), quoted_list(kernels)}};
  }
  return kernels.empty() ? record_list{} : found;
}

[[noreturn]] inline void refuse_name(const record_list& records, const std::string& name,
                                     const char* option) {
  const auto name_of = [&](const record& each) {
    return contains(name, "[") ? each.table.name : kernel_of(each);
  };
  throw refusal{"{} \"{}\" has no results to bake. These have: {}.",
                {option, shown(name), quoted_list(distinct_texts(records, name_of))}};
}

/// An option that selects records by one of their strings. A value that equals a whole string, raw
/// or as messages show it, selects only that string.
class filter {
 public:
  using texts_of = text_list (*)(const record&);  ///< messages list the last string
  using loose_match = bool (*)(const std::string& text, const std::string& wanted);

  filter(const char* option, text_list wanted, texts_of texts, loose_match is_like = nullptr)
      : option_{option}, wanted_{std::move(wanted)}, texts_{texts}, is_like_{is_like} {}

  /// A value that matches nothing is an error, since it is probably a typing mistake.
  void apply(record_list& records, omissions& omitted) {
    for (const std::string& value : wanted_) {
      const auto has_any = [&](bool is_whole) {
        return std::any_of(records.begin(), records.end(), [&](const record* each) {
          return is_timed(each) && matches(*each, value, is_whole);
        });
      };
      is_whole_.push_back(has_any(true));
      if (has_any(is_whole_.back())) continue;
      throw refusal{
          "no result matches {} \"{}\". There are: {}.",
          {option_, shown(value), quoted_list(distinct_texts(records, [&](const record& each) {
             return texts_(each).back();
           }))}};
    }
    pass_over(records, omitted, [&](const record& each) {
      return admits(each) ? ""
                          : format("of {} that {} leaves out", {shown(kernel_of(each)), option_});
    });
  }

  /// Call this after `apply`. A record that lacks the string passes.
  bool admits(const record& facts) const {
    for (std::size_t place = 0; place < wanted_.size(); ++place) {
      if (matches(facts, wanted_[place], is_whole_[place])) return true;
    }
    return wanted_.empty() || texts_(facts).empty();
  }

 private:
  bool matches(const record& facts, const std::string& value, bool is_whole) const {
    const text_list texts = texts_(facts);
    return std::any_of(texts.begin(), texts.end(), [&](const std::string& text) {
      return is_whole ? text == value || shown(text) == value
                      : is_like_ != nullptr && is_like_(text, value);
    });
  }

  const char* option_;
  text_list wanted_;
  std::vector<bool> is_whole_;
  texts_of texts_;
  loose_match is_like_;
};

/// What tells a table from the others of its kernel.
inline std::string table_text(const record& facts) {
  return facts.table.name != member_of(facts) || facts.table.signature.empty()
             ? facts.table.name
             : facts.table.signature;
}

struct selection {
  std::map<std::string, record_list> by_kernel;  ///< times and builds; each has some times
  std::map<std::string, record_list> verdicts;   ///< by member
  text_list untuned;                             ///< the named kernels that have no times
  filter tables;
  std::optional<int> start{};  ///< of the latest build that blockfit-tune recorded
};

inline void apply_filters(record_list& records, const request& asked, filter& tables,
                          omissions& omitted) {
  using text = const std::string&;
  filter{"--key", asked.key ? text_list{*asked.key} : text_list{},
         [](const record& each) { return is_timed(&each) ? text_list{each.tag} : text_list{}; }}
      .apply(records, omitted);
  filter{"--gpu", asked.gpus,
         [](const record& each) { return text_list{detail::device_of(each.gpu).name, each.gpu}; },
         [](text gpu, text wanted) { return contains(upper_case(gpu), upper_case(wanted)); }}
      .apply(records, omitted);
  tables.apply(records, omitted);
  filter{"--source", asked.sources, [](const record& each) { return text_list{each.source}; }}
      .apply(records, omitted);
  filter{"--code", asked.codes,
         [](const record& each) { return text_list{detail::hash_text(each.code)}; },
         [](text code, text start) { return detail::starts_with(code, start); }}
      .apply(records, omitted);
}

inline std::optional<int> latest_start(const record_list& records) {
  const record* latest = nullptr;
  for (const record* each : records) {
    if (each->start && (latest == nullptr || latest->date_ms < each->date_ms)) latest = each;
  }
  return latest != nullptr ? latest->start : std::nullopt;
}

/// Drops the `needed` records of builds that were never timed in an ordinary run, since those are
/// not the builds that ship.
inline record_list without_needs_of_debug_builds(record_list records) {
  std::set<std::uint64_t> codes;
  for (const record* each : records) {
    if (is_timed(each) && each->mode != detail::run_mode::ordinary) codes.insert(each->code);
  }
  for (const record* each : records) {
    if (is_timed(each) && each->mode == detail::run_mode::ordinary) codes.erase(each->code);
  }
  const auto is_out = [&](const record* each) {
    return each->kind == record_kind::needed && codes.count(each->code) != 0;
  };
  records.erase(std::remove_if(records.begin(), records.end(), is_out), records.end());
  return records;
}

inline selection select_records(const record_list& all, const request& asked, omissions& omitted) {
  selection chosen{
      {},
      {},
      {},
      {"--table", asked.tables,
       [](const record& each) { return text_list{each.table.signature, table_text(each)}; },
       [](const std::string& table, const std::string& text) {
         return contains(without_blanks(table), without_blanks(text));
       }}};
  chosen.start = latest_start(all);
  record_list records;
  for (const record* each : without_needs_of_debug_builds(all))
    (each->is_verdict() ? chosen.verdicts[member_of(*each)] : records).push_back(each);
  const auto has_times = [&] { return std::any_of(records.begin(), records.end(), is_timed); };
  if (!has_times() && !asked.allows_untuned)
    throw refusal{"there are no results to bake. Tune the program first, or add --allow-untuned."};

  std::set<const record*> named;
  for (const std::string& name : asked.kernels) {
    const record_list found = records_called(records, name, "--kernel");
    if (found.empty() && !asked.allows_untuned) refuse_name(records, name, "--kernel");
    named.insert(found.begin(), found.end());
  }
  const auto is_unnamed = [&](const record* each) {
    return !asked.kernels.empty() && named.count(each) == 0;
  };
  records.erase(std::remove_if(records.begin(), records.end(), is_unnamed), records.end());

  constexpr char unusual[] = "timed under a tool, with -G or with CUDA_LAUNCH_BLOCKING";
  pass_over(records, omitted, [&](const record& each) {
    return each.mode != detail::run_mode::ordinary
               ? format("of {} {}", {shown(kernel_of(each)), unusual})
               : "";
  });
  if (!has_times() && !asked.allows_untuned)
    throw refusal{"all the results were {}. Tune again without it.", {unusual}};
  if (!has_times()) chosen.tables = {"", {}, nullptr};
  if (has_times()) apply_filters(records, asked, chosen.tables, omitted);
  for (const std::string& name : asked.kernels) {
    if (!records_called(records, name, "--kernel").empty()) continue;
    if (!asked.allows_untuned) refuse_name(records, name, "--kernel");
    chosen.untuned.push_back(name);
  }

  const std::set<std::string> tuned = distinct_texts(records, kernel_of);
  for (const record* each : records) {
    if (tuned.count(kernel_of(*each)) != 0) chosen.by_kernel[kernel_of(*each)].push_back(each);
  }
  return chosen;
}

}  // namespace bake
