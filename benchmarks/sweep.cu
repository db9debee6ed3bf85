// Checks and times every candidate of every kernel, and scores each rule's choice.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "suite/check.cuh"
#include "suite/measure.cuh"
#include "suite/scoreboard.hpp"
#include "suite/tuners.cuh"
#include "suite/wide_suite.cuh"

namespace {

constexpr char usage[] =
    "usage: sweep [--only blocks|wide] [--held-out] [--filter TEXT] [--size SIZE] [--csv FILE] "
    "[--tuner] [--results FILE] [--sizes between|new] [--given FILE] [--check]\n"
    "  --only    only the tables of block sizes, or only those with several axes\n"
    "  --held-out the held-out kernels, in place of the open ones; only sweep_whole has them\n"
    "  --filter  only kernels whose name contains TEXT\n"
    "  --size    only cases of this size, such as 1920x1080\n"
    "  --csv     also write every timing: for NAME.csv, those of wide tables go to NAME-wide.csv,\n"
    "            and those of held-out kernels to NAME-held-out.csv and NAME-wide-held-out.csv\n"
    "  --tuner   also run tune(), learning, and a tuner that knows only the other sizes\n"
    "  --results save what tune() finds in this tuning file, keyed by the kernel's name; without\n"
    "            --tuner nothing else is timed\n"
    "  --sizes   in place of a kernel's sizes, between: those midway from each to the next;\n"
    "            new: those a third of the way, one below the first and one above the last\n"
    "  --given   also run a frozen and a learning tuner that start from this file of --results\n"
    "  --check   only check the results, at each kernel's first size\n"
    "Held-out kernels get no lines of their own: only their aggregate scores are printed.\n"
    "sweep has a thin slice of each wide table, and only checks it. sweep_whole has all of them.\n";

struct settings {
  std::string only;
  std::string filter;
  std::string size;
  std::string csv;
  std::string results;
  std::string sizes;
  std::string given;
  bool held_out = false;
  bool tuner = false;
  bool check_only = false;

  bool times_nothing() const { return check_only || (!results.empty() && !tuner); }
};

bool read_settings(const std::vector<std::string>& words, settings& read) {
  const std::map<std::string, std::string*> takes_text{
      {"--only", &read.only},  {"--filter", &read.filter},   {"--size", &read.size},
      {"--csv", &read.csv},    {"--results", &read.results}, {"--sizes", &read.sizes},
      {"--given", &read.given}};
  const std::map<std::string, bool*> flags{
      {"--held-out", &read.held_out}, {"--tuner", &read.tuner}, {"--check", &read.check_only}};
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (flags.count(*word) != 0) {
      *flags.at(*word) = true;
    } else if (takes_text.count(*word) != 0 && word + 1 != words.end()) {
      *takes_text.at(*word) = word[1];
      ++word;
    } else {
      return false;
    }
  }
  return (read.only.empty() || read.only == "blocks" || read.only == "wide") &&
         (read.sizes.empty() || read.sizes == "between" || read.sizes == "new") &&
         (read.csv.empty() || !read.times_nothing()) && (read.given.empty() || !read.tuner);
}

bench::benchmarks block_size_suite() {
  using namespace bench;
  benchmarks all;
  for (const benchmarks& group :
       {streaming(), reductions(), scans_and_sorts(), histograms(), stencils(), matrices(),
        row_kernels(), lookups(), compute(), networks_and_records(), science_and_imaging(),
        tile_reductions(), row_teams(), operand_reuse()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  for (benchmark kernel : held_out_block_size_suite()) {
    kernel.held_out = true;
    all.push_back(kernel);
  }
  return all;
}

bench::benchmarks suite_for(const settings& asked) {
  const bool can_run_wide = asked.check_only || bench::has_whole_wide_tables();
  if (asked.only == "wide" && !can_run_wide)
    throw std::runtime_error{"to time the wide tables, build and run the target sweep_whole"};
  if (asked.held_out && !bench::has_whole_wide_tables())
    throw std::runtime_error{"for the held-out kernels, build and run the target sweep_whole"};
  bench::benchmarks suite;
  if (asked.only != "wide") suite = block_size_suite();
  if (asked.only != "blocks" && can_run_wide) {
    for (const bench::benchmark& kernel : bench::wide_suite()) suite.push_back(kernel);
  }
  return suite;
}

/// Long sides are rounded to eight, which suits every vector width.
bench::index_t rounded(double side) {
  const int step = side < 32 ? 1 : 8;
  return std::max<bench::index_t>(std::llround(side / step) * step, 1);
}

/// This share of the way from each to the next, on a logarithmic scale.
std::vector<bench::size> sizes_between(const std::vector<bench::size>& sizes, double share) {
  const auto side = [&](bench::index_t a, bench::index_t b) {
    const auto from = static_cast<double>(a);
    return a == b ? a : rounded(from * std::pow(static_cast<double>(b) / from, share));
  };
  std::vector<bench::size> between;
  for (std::size_t next = 1; next < sizes.size(); ++next) {
    const bench::size& a = sizes[next - 1];
    const bench::size& b = sizes[next];
    between.push_back({side(a.x, b.x), side(a.y, b.y), side(a.z, b.z)});
  }
  return between;
}

std::vector<bench::size> sizes_for(const bench::benchmark& kernel, const settings& asked) {
  if (asked.sizes.empty()) return kernel.sizes;
  if (asked.sizes == "between") return sizes_between(kernel.sizes, 0.5);
  const auto scaled = [](bench::size size, double factor) {
    size.x = rounded(factor * static_cast<double>(size.x));
    return size;
  };
  std::vector<bench::size> sizes = sizes_between(kernel.sizes, 1.0 / 3);
  sizes.push_back(scaled(kernel.sizes.front(), 0.25));
  sizes.push_back(scaled(kernel.sizes.back(), 2.5));
  return sizes;
}

/// Prints each failure, and adds it to `failures`.
bench::recording measure(const bench::benchmark& kernel, const settings& asked,
                         bench::settling& settled, int& failures) {
  bench::recording cases;
  std::vector<bench::tuned_size> tuned;
  for (const bench::size& size : sizes_for(kernel, asked)) {
    const std::string label =
        blockfit::detail::format("{}", {blockfit::extent{size.x, size.y, size.z}});
    if (!asked.size.empty() && label != asked.size) continue;
    try {
      bench::problem subject;
      kernel.set_up(subject, size);
      bench::recorded_case record = bench::check_candidates(subject);
      record.kernel = kernel.name;
      record.size = label;
      record.held_out = kernel.held_out;
      if (asked.check_only) return {record};
      if (!asked.times_nothing()) bench::time_candidates(subject, record);
      if (asked.tuner) bench::run_learning(subject, record);
      if (asked.tuner || !asked.results.empty())
        tuned.push_back(bench::run_tune(subject, record, asked.results));
      if (!asked.given.empty()) bench::run_given(subject, record, asked.given, settled);
      cases.push_back(record);
    } catch (const bench::unsuited_size&) {
      std::printf("%s %s: the kernel is not for such a size\n", kernel.name.c_str(), label.c_str());
    } catch (const std::exception& failure) {
      std::printf("%s %s FAILED: %s\n", kernel.name.c_str(), label.c_str(), failure.what());
      ++failures;
    }
  }
  for (std::size_t place = 0; place < tuned.size(); ++place)
    cases[place].chose.nearest = bench::choice_from_other_sizes(tuned, place);
  return cases;
}

/// Held-out kernels get their own files, so that the others can be read freely.
void write_files(const std::filesystem::path& path, const bench::recording& cases) {
  std::map<std::string, bench::recording> parts;
  for (const bench::recorded_case& record : cases) {
    const std::string table = record.is_wide() ? "-wide" : "";
    parts[record.held_out ? table + "-held-out" : table].push_back(record);
  }
  for (const auto& [suffix, part] : parts) {
    const std::filesystem::path file =
        path.parent_path() / (path.stem().string() + suffix + path.extension().string());
    std::ofstream out{file};
    bench::write_csv(out, part);
    if (!out.flush()) throw std::runtime_error{"cannot write " + file.string()};
  }
}

void sweep(const settings& asked) {
  bench::recording cases;
  int failures = 0;
  bench::settling settled;
  const bench::benchmarks suite = suite_for(asked);
  if (!asked.times_nothing()) bench::print_heading();
  for (const bench::benchmark& kernel : suite) {
    if (kernel.held_out != asked.held_out) continue;
    if (kernel.name.find(asked.filter) == std::string::npos) continue;
    for (const bench::recorded_case& record : measure(kernel, asked, settled, failures)) {
      if (!asked.times_nothing()) bench::print_case(record);
      cases.push_back(record);
    }
    // After each kernel, so that a bad path shows at once and a run cut short leaves its results.
    if (!asked.csv.empty()) write_files(asked.csv, cases);
  }
  if (cases.empty() && failures == 0)
    throw std::runtime_error{"no case has that --filter and --size"};
  std::printf("Every candidate of %zu cases is right, and the same offline.\n", cases.size());
  if (!asked.times_nothing()) bench::print_summary(cases);
  settled.print();
  if (failures != 0) throw std::runtime_error{std::to_string(failures) + " other cases failed"};
}

}  // namespace

int main(int count, char** words) {
  settings asked;
  if (!read_settings({words + 1, words + count}, asked)) {
    std::fputs(usage, stderr);
    return 2;
  }
  return bench::run_on_gpu([&] { sweep(asked); });
}
