// Scores a frozen tuner and a baked table on recorded sweeps, from what tune() stored. It needs no
// GPU, and prints only aggregates.
#include <blockfit/devices.hpp>
#include <cstdio>
#include <map>

#include "../examples/support.hpp"
#include "../tools/bake/baking.hpp"
#include "../tools/bake/files.hpp"
#include "suite/held_out.hpp"
#include "suite/stored_results.hpp"

namespace {

constexpr char usage[] =
    "usage: score_estimate FILE.tuning GPU_ID SWEEP.csv...\n"
    "The file is from sweep --results. Where it has a case's size, that is also scored without "
    "it.\nKernels that the file lacks are passed over. Those that the estimate was made without "
    "are scored apart.\n";

using namespace blockfit::detail;
using bench::recorded_case;

class baked_table {
 public:
  explicit baked_table(const bake::record_list& records) {
    bake::omissions omitted;
    bake::selection chosen = bake::select_records(records, {}, omitted);
    member_ = bake::bake_kernels(chosen, {}, omitted).at(0).members.at(0);
  }

  std::size_t kept_count() const { return member_.kept.size(); }
  std::size_t region_count() const { return member_.charts.at(0).regions.size(); }

  /// As the library chooses: the first region's that fits, or else the model's among the kept.
  bench::pick choice_for(recorded_case recorded, const blockfit::device_limits& device) const {
    const size_sides sides = bench::work_of(recorded, device).sides();
    for (const bake::region& each : member_.charts.at(0).regions) {
      const std::size_t index =
          bench::index_of(recorded, member_.kept[member_.row_of(each.number)].values);
      if (each.holds(sides) && recorded.candidates[index].fits()) return index;
    }
    std::vector<bench::recorded_candidate> kept(recorded.candidates.size());
    bool fits = false;
    for (const bake::kept_candidate& each : member_.kept) {
      const std::size_t index = bench::index_of(recorded, each.values);
      kept[index] = recorded.candidates[index];
      fits = fits || kept[index].fits();
    }
    recorded.candidates = kept;
    return fits ? bench::pick{bench::replay{recorded, device}.best_fit()} : bench::pick{};
  }

 private:
  bake::baked_member member_;
};

struct scores {
  bench::score_summary model;
  bench::score_summary frozen;
  bench::score_summary baked;

  void add(const recorded_case& recorded, const blockfit::device_limits& device,
           const bake::record_list& records, const baked_table& table) {
    model.add(recorded.score(bench::replay{recorded, device}.best_fit()));
    frozen.add(recorded.score(bench::stored_results{recorded, device, records}.frozen_choice()));
    baked.add(recorded.score(table.choice_for(recorded, device)));
  }

  void print(const char* title) const {
    if (model.count() == 0) return;
    std::printf("  %-28s %3zu cases", title, model.count());
    for (const auto& [name, each] :
         {std::pair{"best_fit", &model}, {"frozen", &frozen}, {"baked", &baked}})
      std::printf("   %s %.3f (%.2f)", name, each->geometric_mean(), each->worst());
    std::puts("");
  }
};

void score(const bench::recording& cases, const blockfit::device_limits& device,
           const record_set& all) {
  std::map<std::string, scores> groups;
  std::map<std::string, baked_table> tables;
  for (const recorded_case& recorded : cases) {
    const bake::record_list records = bench::records_of(recorded.kernel, all);
    const baked_table& table = tables.try_emplace(recorded.kernel, records).first->second;
    const sized_work work = bench::work_of(recorded, device);
    bake::record_list others;
    double volumes[2] = {HUGE_VAL, 0};
    const auto volume_of = [](const sized_work& each) {
      return distance_between(each.sides(), {1, 1, 1});
    };
    for (const record* each : records) {
      if (each->size == work.size) continue;
      others.push_back(each);
      if (!bake::is_timed(each)) continue;
      volumes[0] = std::min(volumes[0], volume_of(sized_work::of(*each)));
      volumes[1] = std::max(volumes[1], volume_of(sized_work::of(*each)));
    }
    const bool is_inside = volume_of(work) >= volumes[0] && volume_of(work) <= volumes[1];
    if (others.size() == records.size()) {
      groups[is_inside ? "between the tuned sizes" : "beyond the tuned sizes"].add(recorded, device,
                                                                                   records, table);
      continue;
    }
    groups["at the tuned sizes"].add(recorded, device, records, table);
    groups[is_inside ? "an inner size left out" : "an outer size left out"].add(
        recorded, device, others, baked_table{others});
  }
  for (const auto& [title, each] : groups) each.print(title.c_str());
  std::printf("  %zu tables, the median and the most:", tables.size());
  for (const auto& [name, count_of] : {std::pair{"candidates", &baked_table::kept_count},
                                       {"regions", &baked_table::region_count}}) {
    std::vector<std::size_t> counts;
    counts.reserve(tables.size());
    for (const auto& each : tables) counts.push_back((each.second.*count_of)());
    std::sort(counts.begin(), counts.end());
    std::printf("   %s %zu, %zu", name, counts.at(counts.size() / 2), counts.back());
  }
  std::puts("");
}

void score_file(const std::string& path, const blockfit::device_limits& device,
                const record_set& all) {
  std::map<std::string, bench::recording> parts;
  for (const recorded_case& recorded : bench::read_csv(path)) {
    if (!bench::has_records_of(recorded.kernel, all)) continue;
    const bool is_unseen = recorded.held_out || bench::scores_tuner(recorded.kernel);
    parts[is_unseen ? "without" : "with"].push_back(recorded);
  }
  if (parts.empty()) throw std::runtime_error{"the tuning file has no kernel of " + path};
  for (const auto& [word, part] : parts) {
    std::printf("%s, kernels that the estimate was made %s\n", path.c_str(), word.c_str());
    score(part, device, all);
  }
}

}  // namespace

int main(int count, char** words) {
  if (count < 4) {
    std::fputs(usage, stderr);
    return 2;
  }
  return example::run([&] {
    record_set all;
    bake::read_file(words[1], false, all);
    for (int file = 3; file < count; ++file)
      score_file(words[file], blockfit::known_device(words[2]), all);
  });
}
