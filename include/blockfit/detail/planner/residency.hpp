#pragma once

#include <blockfit/detail/hardware/sharing.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/space/work_shape.hpp>
#include <cstdint>

// How many blocks of a launch the GPU holds at a time. Some of that only a driver knows: the
// planner says what to ask, and its caller brings the answer.
namespace blockfit::detail {

/// The part of a launch that residency depends on, besides the candidate.
struct block_request {
  std::int64_t dynamic_bytes = 0;
  int carveout_percent = no_carveout;
  extent cluster{0, 0, 0};  ///< zeros without clusters

  bool is_clustered() const { return cluster.x != 0; }
};

struct driver_question {
  std::int64_t bytes_for_blocks = unasked;    ///< the dynamic bytes to ask for blocks per SM with
  std::int64_t bytes_for_clusters = unasked;  ///< and those to ask for resident clusters with
  extent cluster;
};

struct driver_answer {
  int blocks_per_sm;
  int resident_clusters;
};

constexpr driver_answer no_answer{unasked, unasked};

BLOCKFIT_COLD inline driver_question question_for(const device_limits& device,
                                                  const candidate_profile& candidate,
                                                  const block_request& request) {
  driver_question question{unasked, unasked, request.cluster};
  if (candidate.ask_driver && request.dynamic_bytes != candidate.dynamic_bytes)
    question.bytes_for_blocks = request.dynamic_bytes;
  if (!request.is_clustered()) return question;
  question.bytes_for_clusters = request.dynamic_bytes;
  if (request.carveout_percent != no_carveout) {
    // The driver's count ignores a launch's carve-out. Bytes that allow as few blocks stand in.
    const int blocks = blocks_at_carveout(device, candidate.static_bytes() + request.dynamic_bytes,
                                          request.carveout_percent);
    question.bytes_for_clusters = larger(
        request.dynamic_bytes, shared_bytes_for_blocks(device, blocks) - candidate.static_bytes());
  }
  return question;
}

/// A launch's carve-out can only lower the count: the driver checks a cooperative grid against the
/// function's own preference, and the GPU runs it at the launch's.
inline resident_counts residency_of(const device_limits& device, const candidate_profile& candidate,
                                    const block_request& request, const driver_answer& answer) {
  const std::int64_t shared_bytes = candidate.static_bytes() + request.dynamic_bytes;
  int per_sm = candidate.blocks_per_sm;
  if (answer.blocks_per_sm != unasked) {
    per_sm = answer.blocks_per_sm;
  } else if (request.dynamic_bytes != candidate.dynamic_bytes) {
    per_sm = smaller(per_sm, blocks_by_shared_memory(device, shared_bytes));
  }
  if (request.carveout_percent != no_carveout)
    per_sm = smaller(per_sm, blocks_at_carveout(device, shared_bytes, request.carveout_percent));
  const std::int64_t blocks = std::int64_t{per_sm} * device.sm_count;
  if (!request.is_clustered()) return {per_sm, device.sm_count, blocks};

  std::int64_t clusters = blocks / request.cluster.volume();
  if (answer.resident_clusters != unasked)
    clusters = smaller<std::int64_t>(clusters, larger(answer.resident_clusters, 0));
  return {per_sm, device.sm_count, clusters * request.cluster.volume()};
}

}  // namespace blockfit::detail
