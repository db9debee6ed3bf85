#pragma once

#include <blockfit/detail/planner/calculated.hpp>
#include <blockfit/detail/planner/choose.hpp>
#include <blockfit/detail/planner/complete_profile.hpp>
#include <blockfit/work.hpp>
#include <memory>
#include <stdexcept>

#include "recording.hpp"

namespace bench {

/// A recorded case's table and work, rebuilt for the planner with no GPU. Indices are the
/// recording's.
class replay {
 public:
  replay(const recorded_case& recorded, const blockfit::device_limits& device)
      : bare_{bare_table_of(recorded)},
        named_{recorded.is_wide() ? std::make_unique<table>(*bare_, labels_of(recorded), "")
                                  : nullptr},
        profile_{std::make_unique<blockfit::detail::table_profile>(named_ ? *named_ : *bare_)},
        work_{work_of(recorded)} {
    profile_->device = device;
    for (blockfit::detail::candidate_profile& candidate : profile_->candidates) {
      if (!candidate.spec->is_compiled()) continue;
      candidate.resources = recorded.candidates[candidate.spec->index].resources;
      candidate.blocks_per_sm = calculated_blocks_per_sm(device, candidate);
    }
    std::string why;
    if (complete_profile(*profile_, why) != cudaSuccess) throw std::runtime_error{why};
  }

  void use(const blockfit::detail::cost_constants& constants) {
    profile_->constants = constants;
    derive_costs(*profile_);
  }

  /// From now on the work has this `per_item`.
  replay& hint(const item_cost& cost) {
    work_ = work_.per_item(cost.flops, cost.bytes);
    return *this;
  }

  /// The index of the candidate that the model chooses.
  std::size_t best_fit() const {
    blockfit::detail::choice chosen;
    std::string why;
    if (choose(input(), {}, chosen, why) != cudaSuccess) throw std::runtime_error{why};
    return chosen.index;
  }

  const blockfit::work& work() const { return work_; }
  const blockfit::detail::table_profile& profile() const { return *profile_; }
  blockfit::detail::planning_input input() const {
    return {*profile_, blockfit::detail::access::data(work_)};
  }

 private:
  using table = blockfit::detail::candidate_table;

  static std::unique_ptr<table> bare_table_of(const recorded_case& recorded) {
    using namespace blockfit::detail;
    std::vector<axis_points> axes;
    axes.reserve(recorded.axes.size());
    for (const recorded_axis& axis : recorded.axes)
      axes.push_back({axis.points.data(), axis.points.size()});
    auto bare = std::make_unique<table>(axes.data(), axes.size(), table_facts{});
    for (std::size_t index = 0; index < recorded.candidates.size(); ++index) {
      const recorded_candidate& each = recorded.candidates[index];
      if (!each.is_compiled) continue;
      candidate_options options;
      options.has_threads = true;
      options.threads = each.threads;
      options.has_per_block = true;
      options.per_block = each.tile;
      options.has_rows_per_block = each.rows_per_block != 0;
      options.rows_per_block = each.rows_per_block;
      options.dynamic_bytes = each.own_dynamic_bytes;

      bare->define(index, bare.get(), nullptr, options);
    }
    return bare;
  }

  static blockfit::detail::table_labels labels_of(const recorded_case& recorded) {
    blockfit::detail::table_labels labels;
    if (recorded.axes.size() > std::size(labels.axis_names) + 1)
      throw std::runtime_error{recorded.kernel + " has more axes than can be named"};
    for (std::size_t axis = 1; axis < recorded.axes.size(); ++axis)
      labels.axis_names[axis - 1] = recorded.axes[axis].name.c_str();
    return labels;
  }

  /// A custom grid and a `where` answer as they did on the GPU.
  static blockfit::work work_of(const recorded_case& recorded) {
    using namespace blockfit::detail;
    const work_shape& shape = recorded.shape;
    const auto seen = std::make_shared<std::vector<recorded_candidate>>(recorded.candidates);
    const auto grid_of = [seen](const auto& each) { return (*seen)[each.index()].grid; };
    const auto fitted = [seen](const auto& each) { return (*seen)[each.index()].fits(); };
    blockfit::work rebuilt =
        shape.kind == work_kind::custom
            ? blockfit::work{grid_of}
            : access::make<blockfit::work>(shape.kind, shape.count, shape.row_length);
    if (shape.has(has_size)) rebuilt = rebuilt.size(shape.count.x, shape.count.y, shape.count.z);
    if (shape.has(has_batches)) rebuilt = rebuilt.batches(shape.count.y);
    if (shape.has(is_batch_invariant)) rebuilt = rebuilt.batch_invariant();
    if (recorded.has_where) rebuilt = rebuilt.where(fitted, "it did not run in the recording");
    return rebuilt.dynamic_shared(shape.fixed_bytes, shape.bytes_per_thread);
  }

  std::unique_ptr<table> bare_;
  std::unique_ptr<table> named_;  ///< points into `bare_`; null with no `values` axis
  std::unique_ptr<blockfit::detail::table_profile> profile_;
  blockfit::work work_;
};

}  // namespace bench
