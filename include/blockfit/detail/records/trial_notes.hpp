#pragma once

#include <blockfit/detail/records/record_line.hpp>
#include <blockfit/detail/support/lines.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Messages between blockfit-tune, the program that it tunes and blockfit-bake, sent through files
// in the folder that BLOCKFIT_TRIALS names. The folder is temporary, so this is not a stored
// format.
namespace blockfit::detail {

constexpr char trials_variable[] = "BLOCKFIT_TRIALS";
constexpr char trials_suffix[] = ".blockfit-trials";  ///< appended to the tuning file's name
constexpr char baking_file[] = "/baking";             ///< read by blockfit-bake during a build
constexpr char orders_file[] = "/orders";             ///< read by the program
constexpr char journal_file[] = "/journal-";  ///< plus a suffix for each process and library

constexpr std::size_t most_trial_file_bytes = std::size_t{1} << 30;

enum class note_kind {
  // For baking.
  starts,         ///< `items` is the number of the attempt at a first build
  starts_afresh,  ///< the same, also for the kernels that have results
  compiles,       ///< the header also keeps the candidate, for the member that the text names

  // Orders for the member that the text names. A member with no orders runs its untuned choices.
  enters,     ///< the candidate races wherever it fits
  stands_by,  ///< the candidate runs where no entrant fits
  avoided,    ///< the candidate is the untuned choice only where nothing else fits

  // From the program. blockfit-tune passes `held` and `timed` on to later runs of the same build.
  table,    ///< the text is a `built` record, which baking uses for a member without results
  skips,    ///< `describe` skips some of the listed points of the member that the text names
  starves,  ///< no candidate of that member fits some work
  /// The text is a record of the candidates that fit, and the first `items` of them race. The
  /// candidate is the first that fits in the table's order.
  problem,
  prefers,  ///< the problem's work prefers the candidates that start with these values
  held,     ///< the problem runs one candidate in each process
  ran,      ///< the candidate is about to run, in place of the previous one
  timed,
  faulted,  ///< a timed launch ended in a GPU error
};

struct trial_note {
  note_kind kind;
  std::uint64_t problem = 0;  ///< the same in every run of one build
  point candidate{1};
  std::int64_t ns = 0;
  std::int64_t items = 0;
  std::string text{};
};

inline std::string write_note(const trial_note& note) {
  return format("{} {} {} {} {} {}\n", {static_cast<int>(note.kind), hash_text(note.problem),
                                        label(note.candidate), note.ns, note.items, note.text});
}

/// Skips an unfinished last line, which a killed process may leave.
inline std::vector<trial_note> read_notes(std::string_view text) {
  std::vector<trial_note> notes;
  line_reader lines{text.substr(0, text.rfind('\n') + 1)};
  for (std::string_view line; lines.next(line);) {
    const auto word = [&] {
      const std::string_view taken = line.substr(0, line.find(' '));
      line.remove_prefix(smaller(taken.size() + 1, line.size()));
      return taken;
    };
    int kind = 0;
    trial_note note{{}, 0, {}};
    if (!read_number(word(), kind) || !read_hash(word(), note.problem) ||
        !read_point(word(), note.candidate) || !read_integer(word(), note.ns) ||
        !read_integer(word(), note.items))
      continue;
    note.kind = static_cast<note_kind>(kind);
    note.text = line;
    notes.push_back(std::move(note));
  }
  return notes;
}

/// "norm[float, true]" for a family's member. Its tables share the candidates that are compiled.
inline std::string member_name(const table_id& table) {
  return format(table.cases.empty() ? "{}" : "{}[{}]",
                {std::string{table.function()}, table.cases});
}

/// The name of a file with one bit per point, lowest bit first, that is set if `such_that` allows
/// the point. A table without `such_that` has no such file.
inline std::string space_file(const record& built) {
  stable_hash hash;
  hash.add_text(member_name(built.table));
  for (const std::vector<std::int64_t>& axis : built.values) hash.add_text(values_text(axis));
  return "/space-" + hash_text(hash.value());
}

}  // namespace blockfit::detail
