#pragma once

#include <blockfit/detail/space/table.hpp>

namespace blockfit::detail {

BLOCKFIT_BODY candidate_table* new_table(const axis_points* axes, std::size_t axis_count,
                                         const table_facts& facts) {
  return new candidate_table{axes, axis_count, facts};
}

BLOCKFIT_BODY void define_point(candidate_table& table, std::size_t index, const void* function,
                                const char* type_name, const candidate_options& options) {
  table.define(index, function, type_name, options);
}

}  // namespace blockfit::detail
