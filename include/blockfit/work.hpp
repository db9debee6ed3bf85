#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <driver_types.h>

#include <blockfit/candidate_view.hpp>
#include <blockfit/detail/space/work_data.hpp>
#include <blockfit/detail/support/access.hpp>
#include <blockfit/extent.hpp>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>

namespace blockfit {

/// What one launch must cover: its size, its requirements on a candidate, and its launch options.
/// `elements`, `rows` and `grid_stride` make one, and each modifier returns a changed copy.
/// Callables must be pure. Invalid counts are reported when the work is planned or launched.
///
///     blockfit::rows(count, length).dynamic_shared(length * sizeof(float)).priority(-1)
class work {
 public:
  /// A custom grid: `grid_of(candidate)` gets a `resident_candidate`, and returns a `dim3`, an
  /// `extent` or a number of blocks.
  template <class F, std::enable_if_t<std::is_invocable_v<F&, const resident_candidate&>, int> = 0>
  work(F grid_of) : work{detail::access{}, detail::work_kind::custom, extent{}} {
    add_rule(detail::rule_stage::grid, [grid_of](const detail::candidate_spec& spec,
                                                 detail::demand& demand) {
      const auto candidate = detail::access::make<resident_candidate>(&spec, demand.resident);
      demand.grid = extent(grid_of(candidate));
    });
  }

  /// For a custom grid: the size in items, which the cost model uses and by which a tuner groups
  /// similar work. The size never changes the grid.
  [[nodiscard]] work size(detail::amount x, detail::amount y = 1, detail::amount z = 1) const {
    work changed = with(detail::has_size);
    if (data_.shape.kind == detail::work_kind::custom) changed.data_.shape.count = {x, y, z};
    return changed;
  }

  /// For `grid_stride`: runs this many independent batches along y, which share one wave.
  /// `blockIdx.y` is the batch, and each batch gets at least one block.
  [[nodiscard]] work batches(detail::amount count) const {
    work changed = with(detail::has_batches);
    if (data_.shape.kind == detail::work_kind::grid_stride)
      changed.data_.shape.count.y = count.value;
    return changed;
  }

  /// For `rows`: the candidate depends on the length and never on the count, so a row's result is
  /// the same in any batch. If that candidate does not fit a count, it is an error.
  [[nodiscard]] work batch_invariant() const { return with(detail::is_batch_invariant); }

  /// A hint for the model: the arithmetic and the global memory traffic that one item needs,
  /// whichever candidate runs. An item of `rows` is one value of a row. Two zeros are no hint.
  [[nodiscard]] work per_item(double flops, double bytes) const {
    work changed = *this;
    changed.data_.shape.per_item = {flops, bytes};
    return changed;
  }

  /// Suggests a candidate. It replaces the cost model's choice wherever it fits, and a tuner
  /// replaces it only with a measurably faster one. The model chooses any omitted axes. A candidate
  /// that is not in the table is an error.
  template <class... Values>
  [[nodiscard]] work prefer(detail::amount block_size, Values... values) const {
    work changed = *this;
    detail::set_preference(changed.data_, {block_size.value, static_cast<std::int64_t>(values)...});
    return changed;
  }

  /// Adds shared memory that is known only at run time.
  [[nodiscard]] work dynamic_shared(detail::amount fixed_bytes,
                                    detail::amount bytes_per_thread = 0) const {
    work changed = *this;
    detail::add_bytes(changed.data_.shape.fixed_bytes, fixed_bytes.value);
    detail::add_bytes(changed.data_.shape.bytes_per_thread, bytes_per_thread.value);
    return changed;
  }

  /// The same, where `bytes_of(candidate)` gives the bytes.
  template <class F, std::enable_if_t<std::is_invocable_v<F&, const candidate_view&>, int> = 0>
  [[nodiscard]] work dynamic_shared(F bytes_of) const {
    work changed = *this;
    changed.add_rule(detail::rule_stage::shared_bytes,
                     [bytes_of](const detail::candidate_spec& spec, detail::demand& demand) {
                       const auto candidate = detail::access::make<candidate_view>(&spec);
                       detail::add_bytes(demand.dynamic_bytes,
                                         detail::amount{bytes_of(candidate)}.value);
                     });
    return changed;
  }

  /// Keeps only the candidates for which `allows` is true. The work's other callables are never
  /// called for the rest.
  template <class F, std::size_t Length>
  [[nodiscard]] work where(F allows, const char (&reason)[Length]) const {
    struct {
      char text[Length + 1];
    } copy{};
    std::memcpy(copy.text, reason, Length);
    return filtered(allows, [copy] { return &copy.text[0]; });
  }
  template <class F>
  [[nodiscard]] work where(F allows, const std::string& reason) const {
    return filtered(allows, [reason] { return reason.c_str(); });
  }

  /// Keeps only the candidates whose static and dynamic shared bytes per block are within `bytes`.
  /// A second call replaces the first.
  [[nodiscard]] work max_shared_bytes(detail::amount bytes) const {
    work changed = *this;
    changed.data_.shape.max_shared_bytes = bytes.value;
    return changed;
  }

  /// Every block is resident at once, so the kernel may call `grid.sync()`.
  [[nodiscard]] work cooperative() const {
    cudaLaunchAttribute setting{};
    setting.id = cudaLaunchAttributeCooperative;
    setting.val.cooperative = 1;
    return attribute(setting);
  }

  /// Groups the blocks into clusters of this shape.
  [[nodiscard]] work cluster(detail::amount x, detail::amount y = 1, detail::amount z = 1) const {
    const extent shape{x, y, z};
    const dim3 blocks = detail::to_dim3(shape);
    cudaLaunchAttribute setting{};
    setting.id = cudaLaunchAttributeClusterDimension;
    setting.val.clusterDim = {blocks.x, blocks.y, blocks.z};
    work changed = attribute(setting);
    changed.data_.shape.cluster = shape;  // not narrowed, so that a bad size is reported as given
    return changed;
  }

  /// The preferred shared memory carveout, as a percentage of the SM's maximum. The rest serves as
  /// L1 cache.
  [[nodiscard]] work carveout(int percent) const {
    cudaLaunchAttribute setting{};
    setting.id = cudaLaunchAttributePreferredSharedMemoryCarveout;
    setting.val.sharedMemCarveout = static_cast<unsigned>(percent);
    return attribute(setting);
  }

  /// Lets the kernel start before the previous one in its stream ends. The kernel must call
  /// `cudaGridDependencySynchronize()` before it reads the previous kernel's results. Code that was
  /// compiled for an architecture below sm_90 cannot make that call, so it starts as usual.
  [[nodiscard]] work programmatic_dependency() const {
    cudaLaunchAttribute setting{};
    setting.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    setting.val.programmaticStreamSerializationAllowed = 1;
    return attribute(setting);
  }

  /// The launch's priority. As for streams, a lower number is more urgent. In a graph it applies
  /// only under `cudaGraphInstantiateFlagUseNodePriority`.
  [[nodiscard]] work priority(int level) const {
    cudaLaunchAttribute setting{};
    setting.id = cudaLaunchAttributePriority;
    setting.val.priority = level;
    return attribute(setting);
  }

  /// Lets device code update the graph node of this launch. `*handle` is written when the launch is
  /// captured or the node is created, so it must stay valid until then.
  [[nodiscard]] work device_updatable(cudaGraphDeviceNode_t* handle) const {
    cudaLaunchAttribute setting{};
    setting.id = cudaLaunchAttributeDeviceUpdatableKernelNode;
    setting.val.deviceUpdatableKernelNode.deviceUpdatable = 1;
    work changed = *this;
    detail::set_attribute(changed.data_, setting, handle);
    return changed;
  }

  /// Passes a copy of any attribute to the launch, in place of an earlier one with its id.
  [[nodiscard]] work attribute(const cudaLaunchAttribute& setting) const {
    work changed = *this;
    detail::set_attribute(changed.data_, setting);
    return changed;
  }

 private:
  friend detail::access;

  work(detail::access, detail::work_kind kind, const extent& count, std::int64_t row_length = 0) {
    data_.shape.kind = kind;
    data_.shape.count = count;
    data_.shape.row_length = row_length;
  }

  work with(detail::work_modifier modifier) const {
    work changed = *this;
    changed.data_.shape.modifiers |= modifier;
    return changed;
  }

  template <class F>
  void add_rule(detail::rule_stage stage, const F& apply) {
    detail::work_rule& rule = data_.rules.add();
    rule.stage = stage;
    rule.apply.hold(apply);
  }

  template <class F, class Reason>
  work filtered(F allows, Reason reason) const {
    work changed = *this;
    changed.add_rule(detail::rule_stage::filter,
                     [allows, reason](const detail::candidate_spec& spec, detail::demand& demand) {
                       const auto candidate = detail::access::make<candidate_view>(&spec);
                       if (!allows(candidate)) demand.ruled_out = reason();
                     });
    return changed;
  }

  detail::work_data data_;
};

/// A grid that covers the items. The last blocks may reach past them.
BLOCKFIT_HOST_ONLY inline work elements(detail::amount x, detail::amount y = 1,
                                        detail::amount z = 1) {
  BLOCKFIT_ON_HOST(return detail::access::make<work>(detail::work_kind::elements, extent{x, y, z}));
}

/// One block per row, or per `rows_per_block` rows. The block's threads stride along the row.
template <class Count, std::enable_if_t<std::is_convertible_v<Count, std::int64_t>, int> = 0>
BLOCKFIT_HOST_ONLY work rows(Count count, detail::amount length) {
  BLOCKFIT_ON_HOST(
      return detail::access::make<work>(detail::work_kind::rows, extent{count}, length.value));
}

BLOCKFIT_HOST_ONLY inline work rows(const extent& count, detail::amount length) {
  BLOCKFIT_ON_HOST(return detail::access::make<work>(detail::work_kind::rows, count, length.value));
}

/// For a kernel that loops over the items in steps of the whole grid; blockfit sizes the grid.
BLOCKFIT_HOST_ONLY inline work grid_stride(detail::amount count) {
  BLOCKFIT_ON_HOST(
      return detail::access::make<work>(detail::work_kind::grid_stride, extent{count}));
}

}  // namespace blockfit

#include <blockfit/detail/support/restore_macros.inc>
