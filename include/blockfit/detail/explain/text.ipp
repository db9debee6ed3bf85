#pragma once

#include <blockfit/detail/explain/axis_names.hpp>
#include <blockfit/detail/explain/columns.hpp>
#include <blockfit/detail/explain/cost_names.hpp>
#include <blockfit/detail/explain/verdict_name.hpp>
#include <blockfit/detail/support/text.hpp>
#include <blockfit/report.hpp>
#include <string>

namespace blockfit {
namespace detail {

inline std::string label_heading(const report& explained) {
  return explained.rows.empty() ? "block" : label_heading(explained.rows.front().candidate);
}

inline std::string candidate_lines(const report& explained) {
  std::string lines = label_heading(explained);
  lines +=
      "\tregs\tstatic\tdynamic\treserved\trounding\tlocal\tblocks/SM\toccupancy\tlimiter\t"
      "grid\tverdict\n";
  for (const report_row& row : explained.rows) {
    append(
        lines,
        row.outcome == verdict::skipped ? "{}\t-\t-\t-\t-\t-\t-\t" : "{}\t{}\t{}\t{}\t{}\t{}\t{}\t",
        {row.candidate.label(), row.resources.registers, row.resources.static_shared_bytes,
         row.dynamic_bytes, row.reserved_bytes, row.rounding_bytes, row.resources.local_bytes});
    append(lines, row.can_run() ? "{}\t{}%\t{}\t{}\t" : "-\t-\t-\t-\t",
           {row.blocks_per_sm, decimal(100 * row.occupancy, 1), row.limiter, row.grid});
    if (row.outcome != verdict::skipped) append(lines, "{}: ", {verdict_name(row.outcome)});
    append(lines, "{}\n", {row.reason});
  }
  return lines;
}

inline std::string cost_lines(const report& explained) {
  bool any_measured = false;
  for (const report_row& row : explained.rows) any_measured = any_measured || row.measured_ns > 0;
  std::string lines = label_heading(explained);
  lines += "\t";
  for (const named_cost_term& term : cost_term_names) append(lines, "{}\t", {term.name});
  lines += any_measured ? "cost\tmeasured\t\n" : "cost\t\n";
  for (const report_row& row : explained.rows) {
    if (!row.can_run()) continue;
    append(lines, "{}\t", {row.candidate.label()});
    for (const named_cost_term& term : cost_term_names) {
      append(lines, "{}\t", {microseconds(row.cost.*term.ns)});
    }
    append(lines, "{}\t", {microseconds(row.cost.total_ns)});
    if (any_measured)
      append(lines, row.measured_ns > 0 ? "{}\t" : "-\t", {microseconds(row.measured_ns)});
    lines += "\n";
  }
  return lines;
}

}  // namespace detail

BLOCKFIT_BODY std::string to_string(const report& explained) {
  const report_row* chosen = explained.chosen();
  std::string out =
      detail::format("{} on {} (sm_{}, {} SMs), {}\n",
                     {explained.kernel, explained.device.name, explained.device.architecture,
                      explained.device.sm_count, explained.work});
  if (chosen != nullptr) {
    detail::append(out, "Chosen by {}: {}\n",
                   {explained.policy, detail::named_label(chosen->candidate)});
  } else {
    detail::append(out, "Chosen by {}: nothing fits\n", {explained.policy});
  }
  detail::append(out,
                 "\nShared bytes (static, dynamic, reserved, rounding) are per block; registers "
                 "and local bytes are per thread.\n{}",
                 {detail::align_columns(detail::candidate_lines(explained))});
  if (chosen != nullptr) {
    detail::append(out,
                   "\nThe cost model, in microseconds of a typical kernel: it ranks, and does not "
                   "predict.\n{}",
                   {detail::align_columns(detail::cost_lines(explained))});
  }
  detail::append(out, "\n{}", {explained.advice});
  return out;
}

}  // namespace blockfit
