// Scores the search of large spaces on measured ones, with no GPU. Each KERNEL_GPU.csv of the
// folder has a heading, and then a line for each allowed point: an integer for each axis, and a
// time that is empty if the point failed. usage: replay_spaces FOLDER [SEEDS]

#include <algorithm>
#include <blockfit/detail/search/space_search.hpp>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <string>

#include "../examples/support.hpp"

namespace {

using blockfit::detail::point_space;
using blockfit::detail::space_search;
using blockfit::detail::tried_point;

struct measurement {
  std::vector<long> values;
  double time;  ///< 0 if it failed
};

struct measured_space {
  std::string name;
  std::vector<std::map<long, std::size_t>> positions;  ///< by axis and value
  std::vector<measurement> rows;                       ///< the fastest first, and failures last

  std::string kernel() const { return name.substr(0, name.rfind('_')); }
};

measurement parse_row(const std::string& line, std::size_t axes) {
  std::istringstream fields{line};
  measurement row{std::vector<long>(axes), 0};
  for (long& value : row.values) {
    char comma = 0;
    if (!(fields >> value >> comma) || comma != ',') throw std::runtime_error{"bad line: " + line};
  }
  fields >> row.time;
  return row;
}

measured_space read_space(const std::filesystem::path& path) {
  std::ifstream in{path};
  std::string line;
  std::getline(in, line);
  const auto axes = static_cast<std::size_t>(std::count(line.begin(), line.end(), ','));
  measured_space space{path.stem().string(), {axes, std::map<long, std::size_t>{}}, {}};
  while (std::getline(in, line)) {
    space.rows.push_back(parse_row(line, axes));
    for (std::size_t axis = 0; axis < axes; ++axis)
      space.positions[axis].emplace(space.rows.back().values[axis], 0);
  }
  for (auto& axis : space.positions) {
    std::size_t next = 0;
    for (auto& [value, position] : axis) position = next++;
  }
  std::sort(space.rows.begin(), space.rows.end(), [](const auto& a, const auto& b) {
    if (a.time == b.time) return a.values < b.values;
    return a.time > 0 && (b.time <= 0 || a.time < b.time);
  });
  if (space.rows.empty() || space.rows.front().time <= 0)
    throw std::runtime_error{path.string() + " has no times"};
  return space;
}

std::vector<measured_space> read_folder(const char* folder) {
  std::vector<measured_space> spaces;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    if (entry.path().extension() == ".csv") spaces.push_back(read_space(entry.path()));
  }
  if (spaces.empty()) throw std::runtime_error{std::string{folder} + " has no .csv files"};
  std::sort(spaces.begin(), spaces.end(),
            [](const auto& a, const auto& b) { return a.name < b.name; });
  return spaces;
}

enum class start { first_point, random_point, other_gpu };

struct method {
  std::string title;
  std::size_t batch = space_search::usual_batch;
  start from = start::first_point;
  double noise = 0;
  bool is_random = false;
};

struct outcome {
  std::vector<double> scores;  ///< after each try, of the point that then seemed fastest
  std::size_t stopped_after = 0;
  double failed_share = 0;
};

constexpr std::size_t counts[] = {50, 100, 200};

/// One search of a space. The search has no seed, so a seed here shuffles the order of the axes.
class replay {
 public:
  replay(const measured_space& measured, unsigned seed)
      : measured_{&measured}, random_{seed}, axes_(measured.positions.size()) {
    std::iota(axes_.begin(), axes_.end(), 0);
    std::shuffle(axes_.begin(), axes_.end(), random_);
    std::size_t size = 1;
    for (const std::size_t axis : axes_) {
      space_.lengths.push_back(measured.positions[axis].size());
      size *= space_.lengths.back();
    }
    space_.is_allowed.resize(size);
    times_.resize(size);
    for (const measurement& row : measured.rows) {
      allowed_.push_back(point_of(row));
      space_.is_allowed[allowed_.back()] = true;
      times_[allowed_.back()] = row.time;
    }
    std::shuffle(allowed_.begin(), allowed_.end(), random_);
  }

  /// It goes on to the last of `counts`, even if the search would stop sooner.
  outcome run(const method& how, const measured_space* other_gpu) {
    constexpr std::size_t most_favourites = 8;
    constexpr std::size_t enough = counts[std::size(counts) - 1];
    space_search search{space_, {}};
    for (std::size_t rank = 0;
         other_gpu != nullptr && rank < std::min(most_favourites, other_gpu->rows.size()); ++rank)
      search.favourites.push_back(point_of(other_gpu->rows[rank]));

    outcome found;
    std::vector<std::size_t> batch{how.from == start::random_point
                                       ? allowed_.front()
                                       : *std::min_element(allowed_.begin(), allowed_.end())};
    if (how.is_random)
      batch.assign(allowed_.data(), allowed_.data() + std::min(enough, allowed_.size()));
    for (; !batch.empty(); batch = search.ask(how.batch, {})) {
      for (const std::size_t point : batch)
        search.tried.push_back({point, times_[point] * std::exp(how.noise * normal_(random_))});
      if (found.stopped_after == 0 && (how.is_random || !search.is_promising(how.batch)))
        found.stopped_after = search.tried.size();
      if (found.stopped_after != 0 && search.tried.size() >= enough) break;
    }
    score(search.tried, found);
    return found;
  }

 private:
  /// SIZE_MAX if a value is not on this space's axes.
  std::size_t point_of(const measurement& row) const {
    if (row.values.size() != axes_.size()) return SIZE_MAX;
    std::size_t point = 0;
    for (const std::size_t axis : axes_) {
      const auto& positions = measured_->positions[axis];
      const auto found = positions.find(row.values[axis]);
      if (found == positions.end()) return SIZE_MAX;
      point = point * positions.size() + found->second;
    }
    return point;
  }

  void score(const std::vector<tried_point>& tried, outcome& found) const {
    tried_point leader{};
    for (const tried_point& each : tried) {
      if (each.ns_or_infinity() < leader.ns_or_infinity()) leader = each;
      if (each.ns == 0 && found.scores.size() < found.stopped_after)
        found.failed_share += 1 / static_cast<double>(found.stopped_after);
      found.scores.push_back(leader.ns > 0 ? measured_->rows.front().time / times_[leader.point]
                                           : 0);
    }
  }

  const measured_space* measured_;
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
  std::vector<std::size_t> axes_;
  point_space space_;
  std::vector<double> times_;         ///< by point
  std::vector<std::size_t> allowed_;  ///< in a random order
};

/// The mean over each file's runs, and then the mean and the least of those.
template <class Figure>
void print_cell(const std::vector<std::vector<outcome>>& files, Figure figure) {
  double sum = 0;
  double least = HUGE_VAL;
  for (const std::vector<outcome>& runs : files) {
    double mean = 0;
    for (const outcome& each : runs) mean += figure(each) / static_cast<double>(runs.size());
    sum += mean;
    least = std::min(least, mean);
  }
  std::printf("  %.3f (%.3f)", sum / static_cast<double>(files.size()), least);
}

void print_row(const std::string& title, const std::vector<std::vector<outcome>>& files) {
  std::printf("%-30s", title.c_str());
  for (const std::size_t count : counts) {
    print_cell(files, [&](const outcome& each) {
      return each.scores[std::min(count, each.scores.size()) - 1];
    });
  }
  print_cell(files, [](const outcome& each) { return each.scores[each.stopped_after - 1]; });
  std::vector<std::size_t> stops;
  double failed = 0;
  for (const std::vector<outcome>& runs : files) {
    for (const outcome& each : runs) {
      stops.push_back(each.stopped_after);
      failed += each.failed_share;
    }
  }
  std::sort(stops.begin(), stops.end());
  std::printf("  %5zu  %5.1f%%\n", stops[stops.size() / 2],
              100 * failed / static_cast<double>(stops.size()));
  std::fflush(stdout);
}

void score(const method& how, const std::vector<measured_space>& spaces, unsigned seeds,
           bool shows_files = false) {
  std::vector<std::vector<outcome>> files;
  for (const measured_space& space : spaces) {
    std::vector<const measured_space*> others;
    for (const measured_space& other : spaces) {
      if (how.from == start::other_gpu && &other != &space && other.kernel() == space.kernel())
        others.push_back(&other);
    }
    if (how.from == start::other_gpu && others.empty()) continue;
    std::vector<outcome>& runs = files.emplace_back();
    for (unsigned seed = 1; seed <= seeds; ++seed)
      runs.push_back(
          replay{space, seed}.run(how, others.empty() ? nullptr : others[seed % others.size()]));
  }
  if (!files.empty()) print_row(how.title, files);
  for (std::size_t file = 0; shows_files && file < files.size(); ++file)
    print_row("  " + spaces[file].name, {files[file]});
}

}  // namespace

int main(int count, char** words) {
  const long seeds = count == 3 ? std::strtol(words[2], nullptr, 10) : 30;
  if (count < 2 || count > 3 || seeds < 1 || seeds > 100'000) {
    std::fputs("usage: replay_spaces FOLDER [SEEDS]\n", stderr);
    return 2;
  }
  return example::run([&] {
    const std::vector<measured_space> spaces = read_folder(words[1]);
    const auto runs = static_cast<unsigned>(seeds);
    constexpr std::size_t usual = space_search::usual_batch;
    std::printf("%-30s", "mean (worst file)");
    for (const std::size_t tries : counts) std::printf("  after %-7zu", tries);
    std::puts("  where it stops  tries  failed");
    score({"random", usual, start::random_point, 0, true}, spaces, runs);
    for (const std::size_t batch : {16U, 24U, 48U, 96U})
      score({"batches of " + std::to_string(batch), batch}, spaces, runs, batch == usual);
    score({"with 2% noise", usual, start::first_point, 0.02}, spaces, runs);
    score({"from a random first point", usual, start::random_point}, spaces, runs);
    score({"from another GPU's best 8", usual, start::other_gpu}, spaces, runs);
  });
}
