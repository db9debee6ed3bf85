#pragma once

#include <blockfit/detail/dispatch/baked_table.hpp>
#include <blockfit/detail/planner/baked_regions.hpp>
#include <blockfit/detail/space/baked_version_1.hpp>

namespace blockfit::detail {

BLOCKFIT_COLD inline std::string argument_at(const char* list, std::size_t place) {
  for (; place != 0; --place) list = end_of_argument(list) + 1;
  return common_spelling(list, end_of_argument(list));
}

/// Checks what the compiler could only guess: the names of the axes, and a member's long cases.
BLOCKFIT_COLD inline cudaError_t verify_names(const candidate_table& table,
                                              const baked_source& source, std::string& why) {
  constexpr const char* remedy = "Tune with -DBLOCKFIT_IGNORE_BAKED, and bake again.";
  const baked_header& header = *source.header;
  const candidate_spec& spec = table.first();
  for (std::size_t axis = 1; spec.names != nullptr && axis <= spec.value_count; ++axis) {
    if (!is_misnamed(header.axis_names, axis, spec.names[axis - 1].c_str())) continue;
    return detail::fail(why, cudaErrorInvalidValue,
                        "the axis \"{}\" was renamed or moved, and the baked header has \"{}\" for "
                        "it. {}",
                        {spec.names[axis - 1], header.axis_names[axis], remedy});
  }
  if (*source.unverified_cases == '\0') return cudaSuccess;
  const std::string cases = short_arguments(table.cases());
  for (std::size_t column = 0; column < header.switch_order.count; ++column) {
    if (argument_at(source.unverified_cases, column) ==
        argument_at(cases.c_str(), header.switch_order[column]))
      continue;
    return detail::fail(why, cudaErrorInvalidValue,
                        "it was compiled with the baked header's candidates for [{}], which is "
                        "another member. {}",
                        {source.unverified_cases, remedy});
  }
  return cudaSuccess;
}

BLOCKFIT_COLD_BODY cudaError_t apply_baked(const kernel_state& kernel, table_profile& profile,
                                           std::string& why) {
  const auto& source = static_cast<const baked_source&>(*kernel.table->facts().baked);
  if (const cudaError_t status = verify_names(*kernel.table, source, why)) return status;
  const converted_choices converted{source};
  const baked_map& map = source.header->choices.count != 0 ? converted.map() : source.header->map;
  const int table = find_baked_table(kernel, map.tables, source.place);
  for (int kind = 0; table != no_baked_table && kind <= invariant_rows_kind; ++kind)
    take_baked_regions(profile, source, map, table, kind);
  return cudaSuccess;
}

}  // namespace blockfit::detail
