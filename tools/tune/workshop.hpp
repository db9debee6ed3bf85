#pragma once

#include <blockfit/detail/support/file_lock.hpp>
#include <regex>
#include <set>

#include "../bake/baker.hpp"
#include "../bake/files.hpp"
#include "processes.hpp"

namespace tune {

using note_list = std::vector<trial_note>;

/// The outcome of a build, or of a run together with its check.
struct step_outcome {
  std::string failure;  ///< "the build exited with 2"; empty if there was none
  std::string output;   ///< what the failed command printed

  // The remaining members are set only for a run.
  std::vector<note_list> journals{};  ///< one for each process and library
  std::size_t program_journals = 0;   ///< how many, at the front, are not from --check
  detail::record_set saved{};         ///< the tuning file, as the program left its copy

  bool has_failed() const { return !failure.empty(); }
};

/// A failure that no new candidate explains, which ends the search.
struct dead_end {
  step_outcome step;
  const char* advice = "";
};

struct time_spent {
  std::size_t count = 0;
  double seconds = 0;
  double last_seconds = 0;
};

/// Writes the baked header and runs the user's commands. A temporary folder carries instructions to
/// the build and the program, and brings their journals back.
class workshop {
 public:
  time_spent builds;
  time_spent runs;
  bool has_built_trials = false;  ///< the program may contain candidates that are not verified

  explicit workshop(const request& asked)
      : asked_{asked},
        baking_{asked.baking},
        folder_{bake::trials_folder(asked.file())},
        lock_{folder_} {
    bake::check_outputs(baking_, asked.plot);
    if (!baking_.output.empty()) adopt_header();
    std::string why;
    const cudaError_t status = lock_.acquire(std::chrono::milliseconds{3000}, why);
    if (status == cudaErrorTimeout)
      throw refusal{"another blockfit-tune is using {}. Wait for it, or stop it.", {asked.file()}};
    if (status != cudaSuccess) throw refusal{"{}: {}", {asked.file(), why}};
    std::filesystem::remove_all(folder_);
    std::filesystem::create_directory(folder_);
  }
  workshop(const workshop&) = delete;
  workshop& operator=(const workshop&) = delete;

  ~workshop() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  bool can_build() const { return !asked_.build.empty(); }
  std::string path_of(const std::string& file) const { return folder_ + file; }

  /// Bakes the tuning file in memory, with these instructions for the search.
  bake::outcome baked(note_list trials, bool trusts_all = false) const {
    bake::request wanted = baking_;
    wanted.set_trials(std::move(trials));
    wanted.trusts_all = trusts_all;
    wanted.is_for_search = true;
    return bake::bake_files(wanted);
  }

  /// Builds the program. If the compiler reports a table that the header lacks, the table is added
  /// and the build is repeated.
  step_outcome build(const note_list& trials, double most_seconds = HUGE_VAL) {
    bake::write_text(path_of(detail::baking_file), text_of(trials));
    const std::string log = path_of("/output");
    while (true) {
      if (!baking_.output.empty()) write_header(baked(trials).header);
      if (!can_build()) return {};
      const std::string failure = timed(builds, {in_shell(asked_.build),
                                                 {{detail::trials_variable, folder_}},
                                                 "/dev/null",
                                                 log,
                                                 log,
                                                 most_seconds});
      if (failure.empty()) return {};
      step_outcome failed{"the build " + failure, bake::text_of(log)};
      if (baking_.output.empty() || !add_missing_tables(failed.output)) return failed;
    }
  }

  /// The program works on a copy of the tuning file, since it must not save a trial build's times.
  /// With `as_shipped` the copy is empty, so that it keeps no failed candidate from running.
  step_outcome run(const note_list& orders, double most_seconds, bool as_shipped = false) {
    const std::string copy = path_of("/run.tuning");
    const std::string output = path_of("/output");
    const std::string errors = path_of("/errors");
    std::ofstream{copy} << (as_shipped ? "" : bake::text_of(asked_.file()));
    std::ofstream{path_of(detail::orders_file)} << text_of(orders);
    const std::map<std::string, std::string> variables{{"BLOCKFIT_TUNE", copy},
                                                       {detail::trials_variable, folder_}};
    // Every run needs the same input, and only a file can be read again.
    const char* input = std::filesystem::is_regular_file("/dev/stdin") ? "/dev/stdin" : "/dev/null";
    step_outcome done;
    std::string failure =
        timed(runs, {asked_.program, variables, input, output, errors, most_seconds});
    take_journals(done);
    done.program_journals = done.journals.size();
    if (failure.empty() && has_fault(done)) failure = "met an error on the GPU";
    if (!failure.empty()) {
      done.failure = "the program " + failure;
      done.output = bake::text_of(output) + bake::text_of(errors);
    } else if (!asked_.check.empty()) {
      --runs.count;
      failure =
          timed(runs, {in_shell(asked_.check), variables, output, errors, errors, most_seconds});
      take_journals(done);
      if (!failure.empty()) done.failure = "the check " + failure;
      done.output = bake::text_of(errors);
    }
    if (!done.has_failed()) bake::read_file(copy, true, done.saved);
    return done;
  }

  /// The header may have come from another tuning file, or from one that is gone.
  void refuse_to_lose_results() {
    if (first_header_.empty()) return;
    const std::set<std::string> kept = results_in(baked({}).header);
    for (const std::string& each : results_in(first_header_)) {
      if (kept.count(each) != 0) continue;
      is_header_fixed_ = true;
      throw refusal{
          "{} has results for {}, and the new header would not. Give the tuning file and the "
          "options that it was "
          "baked with, or delete it.",
          {baking_.output, each}};
    }
  }

  /// Leaves a header with no candidate on trial. It is baked from the tuning file, unless
  /// `is_unchanged` asks for the header that existed at the start.
  void leave_header(const note_list& notes, bool is_unchanged) {
    if (baking_.output.empty()) return;
    if (!first_header_.empty()) write_header(first_header_);
    if ((is_unchanged || is_header_fixed_) && !first_header_.empty()) return;
    write_header(baked(notes).header);
  }

 private:
  static std::string text_of(const note_list& notes) {
    return bake::joined(notes, "", detail::write_note);
  }

  static bool has_fault(const step_outcome& run) {
    return std::any_of(run.journals.begin(), run.journals.end(), [](const note_list& journal) {
      return std::any_of(journal.begin(), journal.end(),
                         [](const trial_note& note) { return note.kind == note_kind::faulted; });
    });
  }

  static std::string timed(time_spent& spent, const job& wanted) {
    const double began = now_seconds();
    std::string failure = perform(wanted);
    ++spent.count;
    spent.seconds += spent.last_seconds = now_seconds() - began;
    return failure;
  }

  /// An unchanged header keeps its modification time, so that nothing is compiled again.
  void write_header(const std::string& text) const {
    if (bake::text_of(baking_.output) != text) bake::write_text(baking_.output, text);
  }

  /// Lists what a header has results for: each member and GPU in its comments, such as "gemm on
  /// NVIDIA H200, sm_90, 132 SMs", and the name of each table with results.
  static std::set<std::string> results_in(const std::string& header) {
    std::set<std::string> results;
    std::string member;
    detail::line_reader lines{header};
    for (std::string_view line; lines.next(line);) {
      constexpr std::string_view gpu_mark = "//   tuned on ";
      if (const std::size_t end = line.find(": kept ");
          detail::starts_with(line, "// ") && end != line.npos)
        member = line.substr(3, end - 3);
      if (detail::starts_with(line, gpu_mark))
        results.insert(member + " on " + std::string{line.substr(gpu_mark.size())});
      if (const std::size_t end = line.find("results> "); end != line.npos)
        results.emplace(line.substr(end + 9, line.find('{') - end - 9));
    }
    return results;
  }

  /// Keeps the tables of an existing header, because the program would not build without them.
  void adopt_header() {
    first_header_ = bake::text_of(baking_.output);
    if (bake::contains(first_header_, bake::plain_header_mark()))
      throw refusal{"-o names {}, which is a plain header. Name another file.", {baking_.output}};
    add_tables(first_header_, std::regex{R"(^constexpr blockfit::baked_table<\S+> (\w+)\{\})"});
  }

  bool add_missing_tables(const std::string& output) {
    // The wording of nvcc, GCC and Clang. The quotes depend on the locale.
    static const std::regex missing{
        R"re(blockfit_baked" has no member "(\w+)|(\w+)\W+ is not a member of \W+blockfit_baked|)re"
        R"re(named '(\w+)' in namespace 'blockfit_baked)re"};
    return add_tables(output, missing);
  }

  /// Adds each table name that `pattern` finds in `text`. Returns false if none is new.
  bool add_tables(const std::string& text, const std::regex& pattern) {
    constexpr std::size_t longest_line = 1000;  // std::regex recurses on each character
    const std::size_t before = baking_.untuned.size();
    detail::line_reader lines{text};
    for (std::string_view line; lines.next(line);) {
      std::cmatch found;
      if (!bake::contains(line, "baked") || line.size() > longest_line ||
          !std::regex_search(line.data(), line.data() + line.size(), found, pattern))
        continue;
      const std::string name = found.format("$1$2$3");
      if (std::count(baking_.untuned.begin(), baking_.untuned.end(), name) != 0) continue;
      baking_.untuned.push_back(name);
      if (!baking_.kernels.empty() && baking_.name.empty()) baking_.kernels.push_back(name);
    }
    return baking_.untuned.size() != before;
  }

  void take_journals(step_outcome& done) const {
    std::set<std::string> paths;
    for (const auto& each : std::filesystem::directory_iterator{folder_}) {
      if (detail::starts_with(each.path().string(), path_of(detail::journal_file)))
        paths.insert(each.path().string());
    }
    for (const std::string& path : paths) {
      done.journals.push_back(detail::read_notes(bake::text_of(path)));
      std::filesystem::remove(path);
    }
  }

  const request& asked_;
  bake::request baking_;
  std::string folder_;
  detail::file_lock lock_;
  std::string first_header_;
  bool is_header_fixed_ = false;  ///< the header has results that the file lacks
};

}  // namespace tune
