#pragma once

#include <blockfit/detail/estimate/estimator.hpp>
#include <blockfit/detail/planner/complete_profile.hpp>
#include <climits>
#include <map>
#include <memory>

#include "builds.hpp"

namespace bake {

/// One table on one GPU, reconstructed from its records so that the library's estimator can run.
class recorded_table {
 public:
  recorded_table(const table_records& table, const std::string& gpu) {
    for (const record* each : table.times) {
      if (each->gpu == gpu) times.push_back(each);
    }
    record_list builds;
    for (const record* each : table.builds) {
      const auto is_its = [&](const record* timed) { return timed->code == each->code; };
      if (each->gpu == gpu && std::any_of(times.begin(), times.end(), is_its))
        builds.push_back(each);
    }
    // A baked build's record lacks candidates that a whole build has timed.
    if (builds.empty() || builds.front()->is_baked != times.front()->is_baked || !rebuild(builds))
      list_timed();
    estimates = std::make_unique<detail::estimator>(profile_.get(), count_, finder(), gpu);
  }
  recorded_table(const recorded_table&) = delete;
  recorded_table& operator=(const recorded_table&) = delete;

  record_list times;
  std::map<point, std::size_t> indices;  ///< of the candidates that are known, and can run
  std::unique_ptr<detail::estimator> estimates;
  const char* why_no_profile =
      "no built= line describes the table. Tune again, even briefly, to add one";

  std::size_t count() const { return count_; }

  /// Null where no record describes the candidates.
  const detail::table_profile* profile() const { return profile_.get(); }

  detail::candidate_finder finder() const {
    return [this](const point& candidate, const record&) {
      const auto found = indices.find(candidate);
      return found != indices.end() ? index_list{found->second} : index_list{};
    };
  }

 private:
  void list_timed() {
    profile_.reset();
    indices.clear();
    for (const record* facts : times) {
      indices.try_emplace(facts->best);
      for (const detail::candidate_record& each : facts->candidates)
        indices.try_emplace(each.candidate);
    }
    count_ = 0;
    for (auto& each : indices) each.second = count_++;
  }

  /// Returns false if the records do not describe a valid table.
  bool rebuild(const record_list& builds) {
    const record& newest = *builds.front();
    std::vector<detail::axis_points> axes;
    double product = 1;
    std::size_t longest = 0;
    for (const std::vector<std::int64_t>& values : newest.values) {
      axes.push_back({values.data(), values.size()});
      product *= static_cast<double>(values.size());
      longest = std::max(longest, values.size());
    }
    why_no_profile = "the built= line describes no valid table or GPU. Tune again";
    if (product > detail::most_space_points || longest > detail::most_compiled_points ||
        newest.threads_per_sm == 0 || detail::device_of(newest.gpu).sm_count == 0)
      return false;
    std::map<std::size_t, const detail::candidate_build*> described;
    for (const record* facts : builds) {
      for (std::size_t place = 0; place < facts->builds.size(); ++place) {
        if (const auto at = detail::place_in(newest.values, facts->candidates[place].candidate))
          described.try_emplace(*at, &facts->builds[place]);
      }
    }
    if (described.empty()) return false;
    if (described.size() > detail::most_compiled_points) {
      why_no_profile = "the table has over 4096 candidates. Add what is needed with --keep";
      return false;
    }
    index_list points;
    for (const auto& each : described) points.push_back(each.first);
    table_ =
        std::make_unique<detail::candidate_table>(axes.data(), axes.size(), detail::table_facts{},
                                                  detail::point_list{points.data(), points.size()});
    for (const auto& [at, build] : described)
      define(at, detail::point_at(newest.values, at), *build);
    std::string why;
    return table_->check_options(why) == cudaSuccess && make_profile(newest, described);
  }

  void define(std::size_t at, const point& candidate, const detail::candidate_build& build) {
    const std::size_t index = table_->index_from(at);
    detail::candidate_options options;
    options.has_threads = options.has_per_block = true;
    options.threads = build.threads;
    options.per_block = build.tile;
    options.has_rows_per_block = build.rows_per_block != 0;
    options.rows_per_block = build.rows_per_block;
    options.dynamic_bytes = build.dynamic_bytes;
    table_->define(index, this, nullptr, options);
    if (build.blocks_per_sm != 0) indices.emplace(candidate, index);
  }

  bool make_profile(const record& newest,
                    const std::map<std::size_t, const detail::candidate_build*>& described) {
    profile_ = std::make_unique<detail::table_profile>(*table_);
    profile_->device = detail::device_of(newest.gpu);
    profile_->device.threads_per_sm = newest.threads_per_sm;
    profile_->device.shared_bytes_per_block = INT_MAX;  // a candidate over the limit has no blocks
    for (const auto& [at, build] : described) {
      detail::candidate_profile& candidate = profile_->candidates[table_->index_from(at)];
      candidate.resources = {
          static_cast<int>(build->registers), static_cast<std::size_t>(build->static_bytes),
          static_cast<std::size_t>(build->local_bytes), static_cast<int>(build->max_threads)};
      candidate.blocks_per_sm = static_cast<int>(build->blocks_per_sm);
    }
    count_ = profile_->candidates.size();
    std::string why;
    return detail::complete_profile(*profile_, why) == cudaSuccess;
  }

  std::unique_ptr<detail::candidate_table> table_;
  std::unique_ptr<detail::table_profile> profile_;
  std::size_t count_ = 0;
};

}  // namespace bake
