#pragma once

#include <blockfit/detail/records/tuning_file.hpp>
#include <optional>

#include "records.hpp"

// From tuning files to what baking needs of their records.
namespace bake {

inline std::optional<point> read_point(std::string_view text) {
  point candidate;
  return store::read_point(text, candidate) ? std::optional{candidate} : std::nullopt;
}

inline int read_architecture(std::string_view gpu) {
  const std::size_t at = gpu.rfind(", sm_");
  int architecture = 0;
  if (at == std::string_view::npos ||
      !store::read_number(store::split(gpu.substr(at + 5), ',').front(), architecture))
    throw refusal{"gpu= names no architecture, such as sm_90"};
  return architecture;
}

inline std::array<std::int64_t, 3> sizes_for(const std::string& work, store::problem_size size) {
  for (std::int64_t& side : size) side = std::max<std::int64_t>(side, 1);
  const auto [x, y, z, length] = size;
  if (work == "invariant_rows") return {1, length, 1};
  if (work == "rows") return {blockfit::extent{x, y, z}.volume(), length, 1};
  return {x, y, z};
}

inline origin origin_of(const store::shared_record& facts) {
  const store::table_id& table = facts->table;
  return {facts,
          std::string{table.function()},
          table.cases.empty() ? "" : '[' + table.cases + ']',
          table.signature,
          facts->source,
          store::hash_text(facts->code),
          table.axes};
}

/// A line that lacks some of its search's times lists those within a ratio of the winner's, until
/// it is full.
inline double least_unlisted_ns(const store::record& facts) {
  constexpr double listed_ratio = 1.25;
  constexpr std::size_t full_line = 32;
  const std::vector<store::candidate_record>& listed = facts.candidates;
  if (listed.empty() || static_cast<std::size_t>(facts.timed_count) == listed.size()) return 0;
  return listed.size() < full_line ? listed_ratio * static_cast<double>(listed.front().ns)
                                   : static_cast<double>(listed.back().ns);
}

inline result result_from(const store::shared_record& stored) {
  const store::record& facts = *stored;
  const store::work_class work = facts.work.value_or(store::work_class{});
  result read;
  static_cast<origin&>(read) = origin_of(stored);
  read.member = facts.table.member;
  read.members = facts.table.member_count;
  read.gpu = facts.gpu;
  read.architecture = read_architecture(facts.gpu);
  read.key = facts.tag;
  read.size_class = store::work_text(work);
  read.bucket =
      format("{} {} {}", {read.size_class, facts.dynamic_class, store::hash_text(facts.fits)});
  read.work = facts.is_invariant() ? "invariant_rows" : store::name_of(work.kind);
  read.sizes = sizes_for(read.work, facts.size.value_or(work.middle()));
  read.dynamic_bytes = store::middle_of(facts.dynamic_class);
  const unsigned of_fit = facts.rules.value_or(0) & ~(store::prefer_rule | store::invariant_rule);
  const std::string rules = store::rules_text(of_fit);
  for (const std::string_view rule : store::split(rules, ',')) {
    if (of_fit != 0) read.rules_of_fit.emplace(rule);
  }
  read.best = facts.best;
  for (const store::candidate_record& each : facts.candidates)
    read.ns[each.candidate] = static_cast<double>(each.ns);
  if (read.ns.empty()) read.ns[read.best] = 1;
  read.unlisted_ns = least_unlisted_ns(facts);
  return read;
}

/// Any damage is refused, since the line may have been a failed check or a needed candidate.
inline void read_file(const std::string& path, records& into) {
  store::tuning_text read;
  std::string why;
  if (store::load_tuning(path, read, why) != cudaSuccess) throw refusal{"{}: {}", {path, why}};
  if (!read.report.found) throw refusal{"{}: there is no such file.", {path}};
  text_list& damaged = read.report.damaged;
  read.records.for_each([&](const store::record_set::line& line) {
    const store::record& facts = *line.facts;
    try {
      if (facts.kind == store::record_kind::timed)
        return into.results.push_back(result_from(line.facts));
      for (const store::candidate_record& each : facts.candidates)
        into.marks.push_back({origin_of(line.facts), each.candidate});
    } catch (const refusal& flaw) {
      damaged.push_back(format("kernel=\"{}\": {}", {shown(facts.table.name), flaw.what()}));
    }
  });
  if (damaged.empty()) return;
  constexpr std::size_t most_listed = 20;
  why = format("{} has {} to repair or delete:", {path, counted(damaged.size(), "damaged line")});
  damaged.resize(std::min(damaged.size(), most_listed));
  for (const std::string& line : damaged) append(why, "\n  {}", {line});
  throw refusal{"{}", {why}};
}

/// In a baked build less varies, so its records name their table by a narrower signature.
inline void widen_baked_tables(records& all) {
  std::map<std::string, std::map<std::string, const origin*>> wide_tables;
  for (const result& each : all.results) {
    if (!each.facts->is_baked && each.knows_table())
      wide_tables[each.full_name()][each.table] = &each;
  }
  const auto widen = [&](origin& narrow) {
    if (!narrow.facts->is_baked) return;
    for (const auto& [signature, wide] : wide_tables[narrow.full_name()]) {
      if (store::likeness_of(wide->facts->table, narrow.facts->table) == store::likeness::same)
        narrow.table = signature;
    }
  };
  for (result& each : all.results) widen(each);
  for (mark& each : all.marks) widen(each);
}

}  // namespace bake
