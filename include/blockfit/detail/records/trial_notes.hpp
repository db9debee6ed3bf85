#pragma once

#include <blockfit/detail/records/record_line.hpp>
#include <blockfit/detail/support/lines.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What blockfit-tune, its program and blockfit-bake tell each other, through files in the folder
// that BLOCKFIT_TRIALS names. The folder lasts as long as the command, so this is no stored format.
namespace blockfit::detail {

constexpr char trials_variable[] = "BLOCKFIT_TRIALS";
constexpr char trials_suffix[] = ".blockfit-trials";  ///< after the tuning file's name
constexpr char baking_file[] = "/baking";     ///< to blockfit-bake, where the build runs that
constexpr char orders_file[] = "/orders";     ///< to the program
constexpr char journal_file[] = "/journal-";  ///< and a suffix: from each process and library

constexpr std::size_t most_trial_file_bytes = std::size_t{1} << 30;

enum class note_kind {
  // For baking.
  starts,         ///< `items` is the attempt of the starting sets
  starts_afresh,  ///< the same, also for the kernels that have results
  compiles,       ///< the header also keeps the candidate, for the member that the text names

  // Orders for a member, whose name is the text. With none, its problems run their untuned choices.
  enters,     ///< the candidate races wherever it fits
  stands_by,  ///< it runs where none of those fits
  avoided,    ///< it is the untuned choice only where nothing else fits

  // From the program. The command repeats `held` and `timed` to later runs of the same build.
  table,    ///< the text is its `built` record; baking takes it for a member without results
  skips,    ///< `describe` skips some of the listed points of the member that the text names
  starves,  ///< no candidate of that member fits some work
  /// The text is a record of the candidates that fit, and the first `items` of them race. The
  /// candidate is the first that fits in the table's order.
  problem,
  prefers,  ///< the problem's work prefers the candidates that start with these values
  held,     ///< the problem runs one candidate in each process
  ran,      ///< the candidate is about to run, after another has
  timed,
  faulted,  ///< a timing ended in an error of the GPU's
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

/// A process that was killed may leave its last line unfinished, and that is passed over.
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

/// It has a bit for each point that `such_that` allows, the first point in the lowest bit. There is
/// none for a table without `such_that`.
inline std::string space_file(const record& built) {
  stable_hash hash;
  hash.add_text(member_name(built.table));
  for (const std::vector<std::int64_t>& axis : built.values) hash.add_text(values_text(axis));
  return "/space-" + hash_text(hash.value());
}

}  // namespace blockfit::detail
