#pragma once

#include <blockfit/detail/explain/cost_names.hpp>
#include <blockfit/detail/explain/escape.hpp>
#include <blockfit/detail/explain/verdict_name.hpp>
#include <blockfit/detail/support/text.hpp>
#include <blockfit/report.hpp>
#include <string>

namespace blockfit::detail {

inline std::string json_of(const extent& size) {
  return format("[{}, {}, {}]", {size.x, size.y, size.z});
}

inline std::string json_of(const cliff& edge) {
  if (edge.distance == 0) return "null";
  return format(R"({"distance": {}, "blocks_per_sm": {}})", {edge.distance, edge.blocks_per_sm});
}

inline std::string json_of(const occupancy_cliffs& cliffs) {
  return format(R"({"fewer_shared_bytes": {}, "more_shared_bytes": {}, "fewer_registers": {}, )"
                R"("more_registers": {}})",
                {json_of(cliffs.fewer_shared_bytes), json_of(cliffs.more_shared_bytes),
                 json_of(cliffs.fewer_registers), json_of(cliffs.more_registers)});
}

inline std::string json_of(const device_limits& device) {
  return format(R"({"name": {}, "architecture": {}, "sm_count": {}})",
                {json_string(device.name), device.architecture, device.sm_count});
}

inline std::string json_of(const report_row& row) {
  std::string out = format(R"({"block_size": {}, "values": [)", {row.candidate.block_size()});
  for (std::size_t axis = 0; axis < row.candidate.value_count(); ++axis) {
    append(out, axis == 0 ? "{}" : ", {}", {access::data(row.candidate)->values[axis]});
  }
  out += R"(], "named": {)";
  for (std::size_t axis = 0; axis < row.candidate.value_count(); ++axis) {
    if (row.candidate.axis_name(axis).empty()) continue;
    append(out, out.back() == '{' ? "{}: {}" : ", {}: {}",
           {json_string(row.candidate.axis_name(axis)), access::data(row.candidate)->values[axis]});
  }
  append(out, R"(}, "verdict": "{}", "reason": {})",
         {verdict_name(row.outcome), json_string(row.reason)});
  if (row.outcome == verdict::skipped) return out + "}";
  append(
      out,
      R"(, "threads": {}, "registers": {}, "static_shared_bytes": {}, "dynamic_shared_bytes": {}, )"
      R"("reserved_shared_bytes": {}, "rounding_shared_bytes": {}, "local_bytes": {})",
      {json_of(extent{row.candidate.threads()}), row.resources.registers,
       row.resources.static_shared_bytes, row.dynamic_bytes, row.reserved_bytes, row.rounding_bytes,
       row.resources.local_bytes});
  if (!row.can_run()) return out + "}";
  append(
      out,
      R"(, "blocks_per_sm": {}, "occupancy": {}, "limiter": "{}", "grid": {}, "cliffs": {}, "cost_ns": {)",
      {row.blocks_per_sm, decimal(row.occupancy, 4), row.limiter, json_of(row.grid),
       json_of(row.cliffs)});
  for (const named_cost_term& term : cost_term_names) {
    append(out, R"("{}": {}, )", {term.name, decimal(row.cost.*term.ns, 1)});
  }
  append(
      out, R"("total": {}}, "measured_ns": {}})",
      {decimal(row.cost.total_ns, 1), row.measured_ns > 0 ? decimal(row.measured_ns, 1) : "null"});
  return out;
}

}  // namespace blockfit::detail
