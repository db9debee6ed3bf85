#pragma once

#include <blockfit/detail/space/table.hpp>

namespace blockfit::detail {

BLOCKFIT_BODY candidate_table* new_table(const axis_points* axes, std::size_t axis_count,
                                         const table_facts& facts, point_list listed) {
  return new candidate_table{axes, axis_count, facts, listed};
}

BLOCKFIT_BODY void define_point(candidate_table& table, std::size_t place, const void* function,
                                const char* type_name, const candidate_options& options) {
  table.define(table.index_from(place), function, type_name, options);
}

}  // namespace blockfit::detail
