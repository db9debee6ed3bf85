// Checks and times every candidate of every kernel, and scores each rule's choice.
#include <fstream>
#include <string>
#include <vector>

#include "suite/measure.cuh"
#include "suite/scoreboard.hpp"
#include "suite/suite.cuh"

namespace {

constexpr char usage[] =
    "usage: sweep [--filter TEXT] [--csv FILE] [--tuner] [--check]\n"
    "  --filter  only kernels whose name contains TEXT\n"
    "  --csv     also write every timing to FILE\n"
    "  --tuner   also run tune() and 1,000 learning launches on each case\n"
    "  --check   only check the results, at each kernel's smallest size\n";

struct settings {
  std::string filter;
  std::string csv;
  bool tuner = false;
  bool check_only = false;
};

bool read_settings(const std::vector<std::string>& words, settings& read) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--tuner" || *word == "--check") {
      (*word == "--tuner" ? read.tuner : read.check_only) = true;
    } else if ((*word == "--filter" || *word == "--csv") && word + 1 != words.end()) {
      (*word == "--csv" ? read.csv : read.filter) = word[1];
      ++word;
    } else {
      return false;
    }
  }
  return true;
}

bench::benchmarks whole_suite() {
  using namespace bench;
  benchmarks all;
  for (const benchmarks& group : {streaming(), reductions(), scans_and_sorts(), histograms(),
                                  stencils(), matrices(), row_kernels(), lookups(), compute()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

bench::recorded_case measure(const bench::benchmark& kernel, bench::size size,
                             const settings& asked) {
  bench::problem subject;
  kernel.set_up(subject, size);
  bench::recorded_case record = bench::check_candidates(subject);
  if (!asked.check_only) bench::time_candidates(subject, record);
  if (!asked.check_only && asked.tuner) bench::run_tuners(subject, record);
  return record;
}

void sweep(const settings& asked) {
  std::ofstream csv;
  if (!asked.csv.empty()) csv.open(asked.csv);
  if (!csv) throw std::runtime_error{"cannot write " + asked.csv};

  const bench::benchmarks suite = whole_suite();
  bench::recording cases;
  int failures = 0;
  if (!asked.check_only) bench::print_heading();
  for (std::size_t place = 0; place < suite.size(); ++place) {
    const bench::benchmark& kernel = suite[place];
    if (kernel.name.find(asked.filter) == std::string::npos) continue;
    for (const bench::size& size : kernel.sizes) {
      const std::string label =
          blockfit::detail::format("{}", {blockfit::extent{size.x, size.y, size.z}});
      try {
        bench::recorded_case record = measure(kernel, size, asked);
        record.kernel = kernel.name;
        record.size = label;
        record.held_out = place % 3 == 2;  // by position, so that no score has a say in it
        cases.push_back(record);
      } catch (const std::exception& failure) {
        std::printf("%s %s FAILED: %s\n", kernel.name.c_str(), label.c_str(), failure.what());
        ++failures;
        continue;
      }
      if (asked.check_only) break;
      bench::print_case(cases.back());
    }
  }
  if (cases.empty() && failures == 0)
    throw std::runtime_error{"no kernel's name contains " + asked.filter};
  std::printf("Every candidate of %zu cases is right, and the same offline.\n", cases.size());
  if (!asked.check_only) bench::print_summary(cases);
  if (csv.is_open()) bench::write_csv(csv, cases);
  if (csv.is_open() && !csv.flush()) throw std::runtime_error{"cannot write " + asked.csv};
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
