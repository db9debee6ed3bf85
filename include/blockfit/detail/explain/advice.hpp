#pragma once

#include <blockfit/detail/explain/phrases.hpp>
#include <blockfit/detail/hardware/occupancy.hpp>
#include <blockfit/detail/planner/profile.hpp>
#include <blockfit/detail/planner/siblings.hpp>
#include <blockfit/detail/support/text.hpp>
#include <blockfit/report.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

// Answers to the usual questions about one candidate's resources.
namespace blockfit::detail {

inline void advise_on_growth(std::string& out, const device_limits& device, const report_row& row,
                             const byte_line& static_bytes) {
  const std::string formula = static_bytes.formula();
  if (!formula.empty()) {
    append(out, "Static shared bytes are {} across the block sizes.\n", {formula});
  }
  const auto own = static_cast<std::int64_t>(row.resources.static_shared_bytes);
  if (own == 0) return;
  append(out, "ptxas -v and sharedSizeBytes say {} for this instantiation; ", {own});
  append(out,
         section_counts_reserved_bytes(device.architecture)
             ? "cuobjdump says {}, as on sm_{} it adds the reserved bytes.\n"
             : "cuobjdump says {} too, as on sm_{} it leaves out reserved bytes.\n",
         {own + (section_counts_reserved_bytes(device.architecture) ? row.reserved_bytes : 0),
          device.architecture});
}

inline void advise_on_limits(std::string& out, const device_limits& device, const report_row& row,
                             const byte_line& all_bytes) {
  const auto own = static_cast<std::int64_t>(row.resources.static_shared_bytes);
  append(out, "Shared memory is per block: {} static + {} dynamic = {} of at most {} bytes.\n",
         {own, row.dynamic_bytes, own + row.dynamic_bytes, device.shared_bytes_per_block});
  append(out, "{} registers per thread allow blocks up to {} threads",
         {row.resources.registers, max_threads_by_registers(row.resources.registers)});
  if (all_bytes.grows()) {
    const std::int64_t largest = all_bytes.block_size_at(device.shared_bytes_per_block);
    append(out,
           largest >= max_block_threads ? "; shared memory allows any BLOCK_SIZE"
                                        : "; shared memory allows a BLOCK_SIZE up to {}",
           {larger<std::int64_t>(largest, 0)});
  }
  out += ".\n";
}

inline void advise_on_local_memory(std::string& out, const table_profile& profile) {
  constexpr int most_named = 8;
  const std::size_t common = common_local_bytes(profile);
  if (common != 0) {
    append(out,
           "Every candidate has {} local bytes per thread on sm_{}: an indexed array or a call "
           "stack, which no block size avoids.\n",
           {common, profile.device.architecture});
  }
  int spilling = 0;
  for (const candidate_profile& candidate : profile.candidates) {
    if (candidate.traits.spilled_bytes == 0 || ++spilling > most_named) continue;
    append(out, spilling == 1 ? "On sm_{}" : "", {profile.device.architecture});
    append(out, ", {} has {}", {label(*candidate.spec), candidate.traits.spilled_bytes});
  }
  if (spilling == 0) return;
  append(out,
         " more local bytes per thread than the least{}: a tighter launch bound makes registers "
         "spill.\n",
         {spilling > most_named ? ", and others too" : ""});
}

inline void advise_on_undeclared_bytes(std::string& out, const report& explained,
                                       const report_row& row) {
  append(out,
         "Each block also takes {} reserved and {} rounding bytes of its SM. Static bytes include "
         "padding for alignment.\nThe {} parameter bytes are in constant memory, not shared.\n",
         {row.reserved_bytes, row.rounding_bytes, explained.parameter_bytes});
}

/// About the chosen candidate; when nothing fits, about the first that was compiled.
inline std::string advise(const table_profile& profile, const report& explained) {
  const report_row& row = explained.chosen() != nullptr
                              ? *explained.chosen()
                              : explained.rows[profile.table->first().index];
  const candidate_table& table = *profile.table;
  byte_line static_bytes;
  byte_line all_bytes;
  for (std::size_t position = 0; position < table.axes()[0].count; ++position) {
    const candidate_spec* spec =
        table.moved(table.candidates()[row.candidate.index()], 0, position);
    if (spec == nullptr || !spec->is_compiled()) continue;
    const report_row& sibling = explained.rows[spec->index];
    const auto own = static_cast<std::int64_t>(sibling.resources.static_shared_bytes);
    static_bytes.add(sibling.candidate.block_size(), own);
    // The work's dynamic bytes are unknown for a candidate that an earlier obstacle stopped.
    const bool bytes_known = sibling.can_run() || sibling.dynamic_bytes != 0;
    if (bytes_known && sibling.dynamic_bytes >> 40 == 0) {
      all_bytes.add(sibling.candidate.block_size(), own + sibling.dynamic_bytes);
    }
  }

  std::string out = format("About {}:\n", {row.candidate.label()});
  advise_on_growth(out, explained.device, row, static_bytes);
  advise_on_limits(out, explained.device, row, all_bytes);
  advise_on_undeclared_bytes(out, explained, row);
  append_cliffs(out, row.cliffs, row.blocks_per_sm);
  advise_on_local_memory(out, profile);
  return out;
}

}  // namespace blockfit::detail
