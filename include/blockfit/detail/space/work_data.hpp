#pragma once

#include <driver_types.h>

#include <blockfit/detail/space/candidate_spec.hpp>
#include <blockfit/detail/space/pin.hpp>
#include <blockfit/detail/space/work_shape.hpp>
#include <blockfit/detail/support/callback.hpp>
#include <blockfit/detail/support/small_list.hpp>
#include <blockfit/detail/support/stable_hash.hpp>
#include <cstdint>
#include <initializer_list>

namespace blockfit::detail {

/// What a work's callables ask of one candidate.
struct demand {
  const char* ruled_out = nullptr;  ///< the reason; it lives as long as the work
  std::int64_t dynamic_bytes = 0;
  extent grid;
  resident_counts resident;  ///< given to the grid's rule
};

/// Rules run in this order, each only for candidates that have passed the stages before it.
enum class rule_stage { filter, shared_bytes, grid };

struct work_rule {
  rule_stage stage = rule_stage::filter;
  callback<void(const candidate_spec&, demand&)> apply;
};

using attribute_list = small_list<cudaLaunchAttribute, 3>;

struct work_data {
  // Out of line, since each place that launches would otherwise compile its own.
  work_data() = default;
  BLOCKFIT_OUT_OF_LINE BLOCKFIT_HOST_ONLY ~work_data() {}  // NOLINT(modernize-use-equals-default)
  work_data(const work_data&) = default;
  work_data& operator=(const work_data&) = default;

  work_shape shape;
  small_list<work_rule, 3> rules;
  attribute_list attributes;
  pin preferred;
};

/// In an attribute list, a device-updatable attribute's `devNode` stores `handle`: where to write
/// the node's handle that CUDA returns, or null.
inline void set_attribute(work_data& work, cudaLaunchAttribute setting,
                          cudaGraphDeviceNode_t* handle = nullptr) {
  if (setting.id == cudaLaunchAttributeIgnore) return;
  if (setting.id == cudaLaunchAttributeDeviceUpdatableKernelNode)
    setting.val.deviceUpdatableKernelNode.devNode = reinterpret_cast<cudaGraphDeviceNode_t>(handle);
  cudaLaunchAttribute* slot = nullptr;
  for (cudaLaunchAttribute& held : work.attributes) {
    if (held.id == setting.id) slot = &held;
  }
  (slot != nullptr ? *slot : work.attributes.add()) = setting;
  detail::note_attribute(work.shape, setting);
}

/// Gives the user the handle that CUDA has written into `passed`, a copy of some of `attributes`.
inline void hand_back(const attribute_list& attributes, const attribute_list& passed) {
  const auto node_in = [](const attribute_list& list) -> cudaGraphDeviceNode_t {
    for (const cudaLaunchAttribute& setting : list) {
      if (setting.id == cudaLaunchAttributeDeviceUpdatableKernelNode)
        return setting.val.deviceUpdatableKernelNode.devNode;
    }
    return nullptr;
  };
  if (auto* handle = reinterpret_cast<cudaGraphDeviceNode_t*>(node_in(attributes)))
    *handle = node_in(passed);
}

inline void set_preference(work_data& work, std::initializer_list<std::int64_t> points) {
  if (!work.preferred.empty()) work.preferred = {};
  stable_hash hash;
  for (const std::int64_t point : points) hash.add(work.preferred.add() = point);
  work.shape.preference = hash.value();
}

}  // namespace blockfit::detail
