#pragma once

#include <blockfit/detail/planner/fit.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/space/pin.hpp>
#include <blockfit/detail/space/work_checks.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <cstdint>
#include <string>

// The words for what does not fit.
namespace blockfit::detail {

/// One clause with the cause, the numbers and a way out.
BLOCKFIT_COLD inline void append_obstacle(std::string& out, const device_limits& device,
                                          const candidate_profile& candidate,
                                          const work_shape& shape, const fit& found) {
  const kernel_resources& used = candidate.resources;
  const std::int64_t shared = candidate.static_bytes() + found.request.dynamic_bytes;
  const bool capped = found.blocked_by == obstacle::shared_cap;
  const std::int64_t limit = capped ? shape.max_shared_bytes : device.shared_bytes_per_block;
  switch (found.blocked_by) {
    case obstacle::none: return;
    case obstacle::not_compiled:
      return append(out, candidate.spec->state == candidate_state::pruned
                             ? "pruned by the baked table"
                             : "skipped by the declaration");
    case obstacle::block_shape:
      return append(out,
                    "a block of {} threads is over the limit of 1024 (64 in z); make it smaller",
                    {candidate.spec->threads});
    case obstacle::registers:
      return append(
          out,
          "{} registers per thread allow at most {} threads, not {}; list a smaller block "
          "size or add __launch_bounds__",
          {used.registers, used.max_threads, candidate.threads});
    case obstacle::launch_bounds:
      return append(out,
                    "it was compiled for at most {} threads, not {}; raise its __launch_bounds__",
                    {used.max_threads, candidate.threads});
    case obstacle::needs_rows:
      return append(out, "it has rows_per_block, which only rows(count, length) can use");
    case obstacle::ruled_out: return append(out, "ruled out by where(): {}", {found.ruled_out});
    case obstacle::negative_demand:
      return append(
          out, "a callable gave a negative size ({} dynamic bytes, grid {}); check it for overflow",
          {found.request.dynamic_bytes, found.grid});
    case obstacle::shared_limit:
    case obstacle::shared_cap:
      return append(out,
                    "{} static + {} dynamic = {} shared bytes per block, {} over the {} of {}; use "
                    "less shared memory or a smaller block",
                    {used.static_shared_bytes, found.request.dynamic_bytes, shared, shared - limit,
                     capped ? "max_shared_bytes cap" : "device's limit", limit});
    case obstacle::grid_limit:
      return append(out,
                    "a grid of {} is over the limit of 2147483647 in x and 65535 in y and z; use a "
                    "larger tile, put the long side in x, or use grid_stride",
                    {found.grid});
    case obstacle::cluster_shape:
      return append(out,
                    shape.clustered != 0
                        ? "it was compiled for clusters of {}, not {}; drop cluster() or match it"
                        : "its __cluster_dims__ has no sizes; give them with cluster()",
                    {used.cluster, shape.cluster});
    case obstacle::cluster_size:
      return append(out,
                    "sm_{} allows {} blocks in a cluster, not {}; use smaller clusters or none",
                    {device.architecture, max_cluster_blocks(device.architecture),
                     found.request.cluster.volume()});
    case obstacle::cluster_bound:
      return append(out,
                    "its __launch_bounds__ or this GPU do not allow it {} blocks in a cluster; "
                    "raise the bound or use smaller clusters",
                    {found.request.cluster.volume()});
    case obstacle::partial_cluster:
      return append(out,
                    "a grid of {} is not whole clusters of {}; pad the work or change the cluster",
                    {found.grid, grid_unit(shape, found)});
    case obstacle::not_resident:
      return append(out,
                    found.resident.blocks == 0
                        ? "no block or cluster of it can be resident; use fewer registers or less "
                          "shared memory"
                        : "only {} blocks can be resident, and a cooperative grid of {} needs all; "
                          "use grid_stride",
                    {found.resident.blocks, found.grid});
  }
}

constexpr int most_listed = 32;

/// Whether it has no rows for the points that a baked header left out.
inline bool hides_pruned(const candidate_table& table) {
  return table.facts().is_pruned && !table.lists_every_point();
}

/// `role` is "pinned" or "preferred".
BLOCKFIT_COLD inline cudaError_t refuse_absent(const candidate_table& table, const pin& wanted,
                                               const char* role, std::string& why) {
  append(why, "the {} candidate {} is not in the table. {}, or name one of:",
         {role, label(wanted), hides_pruned(table) ? "Tune again with --keep for it" : "Add it"});
  int listed = 0;
  for (const candidate_spec& spec : table.candidates()) {
    if (spec.is_compiled() && ++listed <= most_listed) append(why, " {}", {label(spec)});
  }
  return detail::fail(why, cudaErrorInvalidConfiguration, listed > most_listed ? " ..." : "");
}

BLOCKFIT_COLD inline cudaError_t refuse_count(const planning_input& input,
                                              const candidate_profile& candidate,
                                              std::string& why) {
  append(why, "{} needs candidate {} at every count, and that does not fit this one: ",
         {describe(input.work.shape), label(*candidate.spec)});
  append_obstacle(why, input.profile.device, candidate, input.work.shape, assess(input, candidate));
  return cudaErrorInvalidConfiguration;
}

inline bool is_preferred(const table_profile& profile, const work_data& work, std::size_t index) {
  return !work.preferred.empty() && profile.table->matching(work.preferred).holds(index);
}

/// What is wrong with the work for this table, whatever the device. Planning needs it to pass.
inline cudaError_t check_input(const table_profile& profile, const work_data& work,
                               std::string& why) {
  if (const cudaError_t status = check_work(work.shape, why)) return status;
  if (work.preferred.empty()) return cudaSuccess;
  const index_range points = profile.table->points_of(work.preferred);
  if (hides_pruned(*profile.table) && points.first != points.end) return cudaSuccess;
  const index_range preferred = profile.table->matching(work.preferred);
  for (std::size_t index = preferred.first; index < preferred.end; ++index) {
    if (profile.candidates[index].spec->state != candidate_state::skipped) return cudaSuccess;
  }
  return refuse_absent(*profile.table, work.preferred, "preferred", why);
}

/// Why no candidate that `wanted` allows can run the work.
BLOCKFIT_COLD inline cudaError_t refuse(const planning_input& input, const pin& wanted,
                                        std::string& why) {
  const table_profile& profile = input.profile;
  const work_data& work = input.work;
  const index_range pinned = profile.table->matching(wanted);
  if (pinned.first == pinned.end) return refuse_absent(*profile.table, wanted, "pinned", why);
  std::string reasons;
  int allowed = 0;
  int pruned = 0;
  const candidate_spec* first_pruned = nullptr;
  for (std::size_t index = pinned.first; index < pinned.end; ++index) {
    const candidate_profile& candidate = profile.candidates[index];
    if (candidate.spec->state == candidate_state::pruned) {
      if (pruned++ == 0) first_pruned = candidate.spec;
      continue;
    }
    if ((!candidate.spec->is_compiled() && wanted.empty()) || ++allowed > most_listed) continue;
    append(reasons, "\n  {}: ", {label(*candidate.spec)});
    append_obstacle(reasons, profile.device, candidate, work.shape, assess(input, candidate));
  }
  if (allowed > most_listed) {
    append(reasons, "\n  and {} more, which explain() lists", {allowed - most_listed});
  }
  if (hides_pruned(*profile.table)) {
    reasons +=
        "\nThe baked table has pruned the other candidates, and one may fit. Run "
        "blockfit-tune on this work too.";
  } else if (pruned == 1) {
    append(reasons,
           "\nThe baked table has pruned 1 candidate, which may fit. Bake again with --keep {}, or "
           "build with -DBLOCKFIT_IGNORE_BAKED.",
           {label(*first_pruned)});
  } else if (pruned != 0) {
    append(reasons,
           "\nThe baked table has pruned {} candidates, and one may fit. In a build with "
           "-DBLOCKFIT_IGNORE_BAKED, explain() shows which. Bake again with --keep for that one.",
           {pruned});
  }
  return detail::fail(why, cudaErrorInvalidConfiguration, "{} {} on {}:{}",
                      {wanted.empty() ? "nothing fits" : "the pinned candidate does not fit",
                       describe(work.shape), profile.device.name, reasons});
}

}  // namespace blockfit::detail
