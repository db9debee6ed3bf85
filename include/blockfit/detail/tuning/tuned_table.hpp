#pragma once

#include <algorithm>
#include <atomic>
#include <blockfit/detail/backend/timing.hpp>
#include <blockfit/detail/dispatch/snapshot.hpp>
#include <blockfit/detail/estimate/estimator.hpp>
#include <blockfit/detail/estimate/recorded_build.hpp>
#include <blockfit/detail/records/record_set.hpp>
#include <blockfit/detail/space/name_match.hpp>
#include <blockfit/detail/tuning/code_identity.hpp>
#include <blockfit/detail/tuning/problem.hpp>
#include <cmath>
#include <map>
#include <vector>

namespace blockfit::detail {

/// Why a tuner avoids a candidate, from the weakest reason to the strongest.
enum class ban : char {
  none,
  starved,           ///< its launch lacked memory or registers
  failed_elsewhere,  ///< failed a check in another build, so may be checked again
  failed,
};

/// One table on one model of GPU: the bridge between its candidates and the records about them. Not
/// thread-safe.
class tuned_table {
 public:
  struct stored_times {
    shared_record facts;
    likeness alike;
  };

  explicit tuned_table(const snapshot& loaded)
      : kernel{loaded.kernel},
        bans(loaded.functions.size()),
        is_needed(bans.size()),
        profile_{&loaded.profile} {
    const table_facts& facts = kernel->table->facts();
    const char* folder_end = std::strrchr(facts.source, '/');
    own_.table = identify(*kernel);
    own_.gpu = gpu_of(loaded.profile.device);
    own_.mode = cuda_timing::is_under_tool()    ? run_mode::tool
                : cuda_timing::launches_block() ? run_mode::blocking
                : facts.device_debug            ? run_mode::debug
                                                : run_mode::ordinary;
    own_.source = folder_end != nullptr ? folder_end + 1 : facts.source;
    own_.is_baked = facts.is_pruned;
    own_.is_own = true;
    declaration = declaration_of(*kernel->table, own_.table);
  }

  const kernel_state* kernel;
  std::uint64_t declaration;
  std::atomic<bool> has_copies{false};  ///< another table has the same declaration
  std::vector<ban> bans;
  std::vector<char> is_needed;
  unsigned needed_rules = 0;  ///< the rules of fit that any of its work has had
  bool is_tuned = false;      ///< this process has tuned the table, or would have if needed

  std::multimap<work_class, stored_times> times;  ///< on any GPU, and from any build
  std::optional<std::size_t> last_winner;
  /// The times that `tune` measured for batch-invariant problems, by digest and row-count class.
  std::map<std::uint64_t, std::map<int, std::vector<timed_candidate>>> times_by_count;

  const record& own() const { return own_; }
  const table_profile& profile() const { return *profile_; }
  const candidate_spec& spec(std::size_t index) const { return *profile_->candidates[index].spec; }

  point point_at(std::size_t index) const {
    point values;
    for (std::size_t axis = 0; axis < own_.table.axes.size(); ++axis)
      values.push_back(spec(index).point_on(axis));
    return values;
  }

  /// Whether every candidate's resources are known, which `code`, `bans` and new records need.
  bool is_whole() const { return is_whole_; }
  bool has_failures() const { return has_failures_; }

  void complete(const snapshot& whole) {
    profile_ = &whole.profile;
    estimates_.reset();

    is_whole_ = true;
    // Only the driver can name such a table's candidates, and a save must not call the driver.
    if (kernel->table->first().type_name == nullptr) code();
    judge();
  }

  std::uint64_t code() {
    if (own_.code == 0) own_.code = code_of(*kernel, *profile_, full_signature_);
    return own_.code;
  }

  /// Whether a record from this source file is about this kernel, or nothing if that is unknown.
  std::optional<bool> is_own(const std::string& source) {
    if (source.empty() || source == own_.source) return true;
    if (!std::exchange(has_read_code_, true))
      is_private_ = is_private_kernel(*kernel, profile_->device.architecture);
    return is_private_ ? std::optional{!*is_private_} : std::nullopt;
  }

  void forget_records() {
    times.clear();
    verdicts_.clear();
    estimates_.reset();
    latest_ = latest_build_ = nullptr;

    has_failures_ = false;
  }

  /// After adding a verdict, call `judge`.
  void add(const shared_record& facts) {
    const likeness alike =
        judges_this(*facts) ? likeness::same : likeness_of(facts->table, own_.table);
    if (alike == likeness::other || facts->kind == record_kind::needed) return;
    has_failures_ = has_failures_ || facts->kind == record_kind::failed;
    if (facts->is_verdict()) return verdicts_.push_back({facts, alike});
    if (facts->kind == record_kind::timed)
      times.emplace(facts->problem_class(), stored_times{facts, alike});
    if (facts->gpu != own_.gpu || facts->mode != own_.mode) return;
    const auto note = [&](shared_record& latest) {
      if (latest == nullptr || latest->date_ms < facts->date_ms) latest = facts;
    };
    note(latest_);
    if (facts->kind == record_kind::built) note(latest_build_);
  }

  void note_needs(const posed_problem& posed) {
    for (const std::size_t index : posed.fallbacks) is_needed[index] = 1;
    needed_rules |= posed.key.rules & rules_of_fit;
  }

  /// The shared pointer to a record in `times`.
  shared_record shared(const record* facts) const {
    auto at = times.lower_bound(facts->problem_class());
    while (at->second.facts.get() != facts) ++at;
    return at->second.facts;
  }

  candidate_finder finder() const {
    return [this](const point& stored, const record& from) { return indices_of(stored, from); };
  }

  estimator& estimates() {
    if (!estimates_) estimates_.emplace(profile_, bans.size(), finder(), own_.gpu);
    return *estimates_;
  }

  /// A new `built` record, or nothing if none is needed. Baking uses the build that was described
  /// last, so this build is described again if another has been tuned since, even with nothing left
  /// to learn.
  std::optional<record> describe_build() {
    if (!has_timed_ && (!is_tuned || latest_ == nullptr)) return {};
    if (latest_build_ != nullptr && latest_build_->code == code() && latest_->code == code())
      return {};
    record result = build_record();
    result.date_ms = latest_ != nullptr ? latest_->date_ms : 0;
    return result;
  }

  /// The record has no date yet.
  record build_record() {
    record result = new_record();
    result.kind = record_kind::built;
    result.threads_per_sm = profile_->device.threads_per_sm;
    result.values = declared_values(*kernel->table);
    for (const candidate_profile& each : profile_->candidates) {
      if (!each.spec->is_compiled()) continue;
      result.candidates.push_back({point_at(each.spec->index)});
      result.builds.push_back(build_of(each));
    }
    return result;
  }

  /// Brings `bans` up to date with the verdicts.
  void judge() {
    if (!is_whole_) return;
    for (ban& each : bans) each = each == ban::starved ? each : ban::none;
    for (const stored_times& verdict : verdicts_) {
      const record& failure = *verdict.facts;
      if (failure.kind != record_kind::failed || !concerns_this(verdict)) continue;
      const ban level = failure.damaged_line.empty() && !is_this_build(failure)
                            ? ban::failed_elsewhere
                            : ban::failed;
      for (const candidate_record& each : failure.candidates) {
        for (const std::size_t index : indices_of(each.candidate, failure)) {
          if (level == ban::failed || !is_cleared(failure, index))
            bans[index] = std::max(bans[index], level);
        }
      }
    }
  }

  /// The compiled candidates that match a stored one. There are several if an axis has been added.
  std::vector<std::size_t> indices_of(const point& stored, const record& from) const {
    const candidate_table& table = *kernel->table;
    index_range range = table.all();
    if (from.table.axes == own_.table.axes) {
      pin wanted;
      for (const std::int64_t value : stored) wanted.add() = value;
      range = table.matching(wanted);
    }
    const point_pattern pattern{stored, from.table.axes, own_.table.axes};
    std::vector<std::size_t> indices;
    for (std::size_t index = range.first; index < range.end; ++index) {
      const candidate_spec& each = spec(index);
      if (each.is_compiled() && pattern.matches([&](auto axis) { return each.point_on(axis); }))
        indices.push_back(index);
    }
    return indices;
  }

  /// The entrants that the tuner may use, in their original order.
  std::vector<entrant> without_bans(std::vector<entrant> ranked, ban forgiven = ban::none) const {
    const auto is_banned = [&](const entrant& each) {
      return bans[each.index] != ban::none && bans[each.index] != forgiven;
    };
    ranked.erase(std::remove_if(ranked.begin(), ranked.end(), is_banned), ranked.end());
    return ranked;
  }

  /// A new verdict on this build, with no date yet.
  record verdict_on(record_kind kind, const std::vector<std::size_t>& indices) {
    record result = new_record();
    result.kind = kind;
    result.gpu.clear();
    result.mode = run_mode::ordinary;
    result.binary = kind != record_kind::needed ? binary() : 0;
    if (kind == record_kind::needed) result.rules = needed_rules;

    for (const std::size_t index : indices) result.candidates.push_back({point_at(index)});
    return result;
  }

  /// A new record for a problem, with no times yet.
  record problem_record(const problem_key& key, const std::string& tag) {
    record result = new_record();
    result.tag = tag;
    result.work = key.work;
    result.dynamic_class = key.dynamic_class;
    result.fits = key.fits;
    result.size = key.size;
    result.rules = key.rules;
    result.tiled_sides = key.tiled_sides;
    return result;
  }

  /// A new record for a search, whose `winner` is among `timed`.
  record times_of(const problem_key& key, const std::string& tag, std::size_t winner,
                  std::vector<timed_candidate> timed, std::size_t searched, search_stage stage) {
    has_timed_ = true;
    record result = problem_record(key, tag);

    result.best = point_at(winner);
    result.stage = stage;
    result.timed_count = static_cast<int>(timed.size());
    result.searched_count = static_cast<int>(std::max(searched, timed.size()));
    std::sort(timed.begin(), timed.end(), [&](const timed_candidate& a, const timed_candidate& b) {
      return std::tuple{a.index != winner, a.ns, a.index} <
             std::tuple{b.index != winner, b.ns, b.index};
    });
    for (const timed_candidate& each : timed)
      result.candidates.push_back(
          {point_at(each.index), std::llround(std::clamp(each.ns, 1.0, 1e18))});
    return result;
  }

  /// The latest date of a verdict.
  std::int64_t last_judged_ms() const {
    std::int64_t latest = 0;
    for (const stored_times& each : verdicts_) latest = std::max(latest, each.facts->date_ms);
    return latest;
  }

  /// Whether a stored record is about this exact table.
  bool concerns_this(const stored_times& stored) {
    return (stored.alike != likeness::unknown || stored.facts->code == code()) &&
           is_own(stored.facts->source).value_or(true);
  }

 private:
  /// A verdict applies to the instantiations, whatever the table is called. A verdict without their
  /// signature, as from a damaged line, is matched by name alone.
  bool judges_this(const record& facts) const {
    const table_id& table = facts.table;
    if (!facts.is_verdict()) return false;
    return table.signature.empty()
               ? is_called(own_.table.name, table.name)
               : table.signature == own_.table.signature && table.cases == own_.table.cases;
  }

  record new_record() {
    code();
    record result = own_;
    result.table.signature = cut_to(table_id::most_signature_bytes, full_signature_);
    return result;
  }

  std::uint64_t binary() {
    if (!binary_) binary_ = binary_of(*kernel->table);
    return *binary_;
  }

  /// A verdict that names no binary is assumed to be about this one.
  bool is_this_build(const record& verdict) {
    return verdict.code == code() && (verdict.binary == 0 || verdict.binary == binary());
  }

  bool is_cleared(const record& failure, std::size_t index) {
    for (const stored_times& verdict : verdicts_) {
      const record& pass = *verdict.facts;
      if (pass.kind != record_kind::passed || !concerns_this(verdict)) continue;
      // If only one of the two is from this build, that one counts.
      const bool is_here = pass.code == code();
      if (is_here == (failure.code == code()) ? !clears(pass, failure) : !is_here) continue;
      const auto is_it = [&](const candidate_record& each) {
        return point_pattern{each.candidate, pass.table.axes, own_.table.axes}.matches(
            [&](auto axis) { return spec(index).point_on(axis); });
      };
      if (std::any_of(pass.candidates.begin(), pass.candidates.end(), is_it)) return true;
    }
    return false;
  }

  const table_profile* profile_;
  record own_;                  ///< what all its records have in common
  std::string full_signature_;  ///< from all candidates; the table's name uses only a few
  std::vector<stored_times> verdicts_;
  shared_record latest_;        ///< the newest `timed` or `built` record on this GPU
  shared_record latest_build_;  ///< the newest `built` record on this GPU
  std::optional<estimator> estimates_;
  std::optional<std::uint64_t> binary_;
  std::optional<bool> is_private_;
  bool has_read_code_ = false;
  bool has_failures_ = false;
  bool has_timed_ = false;
  bool is_whole_ = false;
};

}  // namespace blockfit::detail
