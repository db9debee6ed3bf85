#include "recording.hpp"

#include <algorithm>
#include <blockfit/detail/planner/calculated.hpp>
#include <blockfit/detail/planner/choose.hpp>
#include <cmath>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace bench {
namespace {

constexpr int csv_version = 1;

/// The one list of columns, for the header, the writer and the reader.
template <class Case, class Candidate, class Visit>
void for_each_column(int& version, int& kind, Case& all, Candidate& one, Visit visit) {
  const auto triple = [&](const std::string& name, auto& size) {
    visit(name + "_x", size.x);
    visit(name + "_y", size.y);
    visit(name + "_z", size.z);
  };
  visit("version", version);
  visit("kernel", all.kernel);
  visit("size", all.size);
  visit("held_out", all.held_out);
  visit("work", kind);
  triple("count", all.shape.count);
  visit("row_length", all.shape.row_length);
  visit("work_bytes", all.shape.fixed_bytes);
  visit("work_bytes_per_thread", all.shape.bytes_per_thread);
  visit("block_size", one.block_size);
  triple("threads", one.threads);
  triple("tile", one.tile);
  visit("dynamic_bytes", one.own_dynamic_bytes);
  visit("registers", one.resources.registers);
  visit("static_bytes", one.resources.static_shared_bytes);
  visit("local_bytes", one.resources.local_bytes);
  visit("max_threads", one.resources.max_threads);
  triple("grid", one.grid);
  visit("blocks_per_sm", one.blocks_per_sm);
  visit("ns", one.ns);
  visit("repeat_ns", one.repeat_ns);
  visit("best_fit", all.chose.best_fit);
  visit("max_occupancy", all.chose.max_occupancy);
  visit("toolkit", all.chose.toolkit);
  visit("tuned", all.chose.tuned);
  visit("learnt", all.chose.learnt);
  visit("tune_ns", all.tune_ns);
  visit("learning_ratio", all.learning_ratio);
}

std::string csv_header() {
  std::string names;
  int unused = 0;
  const recorded_case all;
  const recorded_candidate one;
  for_each_column(unused, unused, all, one, [&](const std::string& name, const auto&) {
    names += (names.empty() ? "" : ",") + name;
  });
  return names;
}

blockfit::work work_of(const recorded_case& recorded) {
  const blockfit::detail::work_shape& shape = recorded.shape;
  const auto recorded_grid = [all =
                                  recorded.candidates](const blockfit::candidate_view& candidate) {
    return all[candidate.index()].grid;
  };
  const blockfit::work bare = shape.kind == blockfit::detail::work_kind::custom
                                  ? blockfit::work{recorded_grid}
                                  : blockfit::detail::access::make<blockfit::work>(
                                        shape.kind, shape.count, shape.row_length);
  return bare.dynamic_shared(shape.fixed_bytes, shape.bytes_per_thread);
}

}  // namespace

double recorded_case::best_ns() const {
  double best = HUGE_VAL;
  for (const recorded_candidate& each : candidates) {
    if (each.ns > 0) best = std::min(best, each.ns);
  }
  return best;
}

double recorded_case::score(int block_size) const {
  for (const recorded_candidate& each : candidates) {
    if (each.block_size == block_size && each.ns > 0) return best_ns() / each.ns;
  }
  return 0;
}

int recorded_case::repeat_winner() const {
  const auto time = [](const recorded_candidate& each) {
    return each.ns > 0 ? each.repeat_ns : HUGE_VAL;
  };
  return std::min_element(candidates.begin(), candidates.end(),
                          [&](const auto& a, const auto& b) { return time(a) < time(b); })
      ->block_size;
}

void write_csv(std::ostream& out, const recording& cases) {
  out << csv_header() << '\n';
  for (const recorded_case& all : cases) {
    for (const recorded_candidate& one : all.candidates) {
      int version = csv_version;
      auto kind = static_cast<int>(all.shape.kind);
      for_each_column(version, kind, all, one, [&](const std::string& name, const auto& value) {
        out << (name == "version" ? "" : ",") << value;
      });
      out << '\n';
    }
  }
}

recording read_csv(const std::string& path) {
  std::ifstream in{path};
  std::string line;
  if (!std::getline(in, line) || line != csv_header()) {
    throw std::runtime_error{path + " is missing, or is not a CSV from the sweep benchmark"};
  }
  recording cases;
  for (int number = 2; std::getline(in, line); ++number) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream fields{line};
    recorded_case all;
    recorded_candidate one;
    int version = 0;
    int kind = 0;
    for_each_column(version, kind, all, one,
                    [&](const std::string&, auto& value) { fields >> value; });
    if (!fields || version != csv_version) {
      throw std::runtime_error{path + ": line " + std::to_string(number) +
                               " is damaged or of another version"};
    }
    all.shape.kind = static_cast<blockfit::detail::work_kind>(kind);
    if (cases.empty() || cases.back().kernel != all.kernel || cases.back().size != all.size) {
      cases.push_back(all);
    }
    cases.back().candidates.push_back(one);
  }
  return cases;
}

replay::replay(const recorded_case& recorded, const blockfit::device_limits& device)
    : work_{work_of(recorded)} {
  using namespace blockfit::detail;
  std::vector<std::int64_t> block_sizes;
  block_sizes.reserve(recorded.candidates.size());
  for (const recorded_candidate& each : recorded.candidates) block_sizes.push_back(each.block_size);
  const axis_points axis{block_sizes.data(), block_sizes.size()};
  table_ = std::make_unique<candidate_table>(&axis, 1, table_facts{});

  for (std::size_t index = 0; index < block_sizes.size(); ++index) {
    const recorded_candidate& each = recorded.candidates[index];
    const storage_layout no_storage{storage_layout::place::none};
    table_->define(
        index, table_.get(), nullptr,
        {true, true, false, each.threads, {}, each.tile, 0, each.own_dynamic_bytes, no_storage});
  }
  profile_ = std::make_unique<table_profile>(*table_);
  profile_->device = device;
  for (candidate_profile& candidate : profile_->candidates) {
    candidate.resources = recorded.candidates[candidate.spec->index].resources;
    candidate.blocks_per_sm = calculated_blocks_per_sm(device, candidate);
  }
  std::string why;
  if (complete_profile(*profile_, why) != cudaSuccess) throw std::runtime_error{why};
  finish_profile(*profile_, false);
}

void replay::use(const blockfit::detail::cost_constants& constants) {
  profile_->constants = constants;
  derive_costs(*profile_);
}

int replay::best_fit() const {
  blockfit::detail::choice chosen;
  std::string why;
  if (choose(input(), {}, chosen, why) != cudaSuccess) throw std::runtime_error{why};
  return table_->candidates()[chosen.index].block_size;
}

void score_summary::add(double score) {
  ++count_;
  log_sum_ += std::log(score);
  worst_ = std::min(worst_, score);
}

double score_summary::geometric_mean() const {
  return std::exp(log_sum_ / static_cast<double>(count_));
}

}  // namespace bench
