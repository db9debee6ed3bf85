#define PARTS 4
#include "header_table.cuh"

std::size_t blocks_planned_in_another_file(std::int64_t n) {
  return summing.plan(blockfit::elements(n)).block_count();
}
