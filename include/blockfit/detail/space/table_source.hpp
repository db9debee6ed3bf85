#pragma once

#include <driver_types.h>

#include <blockfit/detail/space/candidate_spec.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

// The interface by which a declaration fills a table without seeing its definition.
namespace blockfit::detail {

constexpr std::size_t most_compiled_points = 4096;
constexpr std::size_t most_space_points = std::size_t{1} << 30;

/// blockfit-tune compiles a table of up to this many points in one round.
constexpr std::size_t most_points_in_a_round = 512;

/// What `candidate(...)` can say of a point.
struct candidate_options {
  bool has_threads = false;
  bool has_per_block = false;
  bool has_rows_per_block = false;
  extent threads;
  extent per_thread;
  extent per_block;
  std::int64_t rows_per_block = 0;
  std::int64_t dynamic_bytes = 0;
  storage_layout storage;
};

struct axis_points {
  const std::int64_t* points;
  std::size_t count;
};

/// `axis.count` if the axis lacks the value. The search starts at `likeliest`.
constexpr std::size_t position_of(const axis_points& axis, std::int64_t value,
                                  std::size_t likeliest = 0) {
  for (std::size_t step = 0; step < axis.count; ++step) {
    if (axis.points[(likeliest + step) % axis.count] == value)
      return (likeliest + step) % axis.count;
  }
  return axis.count;
}

/// Points of the axes' product, in ascending order. Null stands for all of them.
struct point_list {
  const std::size_t* points = nullptr;
  std::size_t count = 0;
};

struct kernel_state;
struct table_profile;

/// All that the core knows of a baked table, so that only programs with one compile the rest.
struct baked_outline {
  /// Checks the header's names, and gives the profile the regions for its device.
  cudaError_t (*apply)(const kernel_state& kernel, table_profile& profile, std::string& why);
};

/// What is the same for all of a table's candidates.
struct table_facts {
  std::size_t parameter_bytes = 0;
  bool device_debug = false;           ///< built with -G
  bool assertions = false;             ///< built without NDEBUG
  const int* architectures = nullptr;  ///< as in `__CUDA_ARCH_LIST__`, up to a 0; null if unknown
  const char* source = "";             ///< the file that was compiled
  const baked_outline* baked = nullptr;
  bool is_constant = true;  ///< otherwise `describe` may give another table each time
  bool is_pruned = false;   ///< a baked header has left out points, if only to make a starting set
  bool (*allows)(std::size_t point) = nullptr;  ///< by `such_that`; null without one
};

class candidate_table;

/// Every point starts as skipped, or as pruned. `axes[0]` holds the block sizes. The caller owns
/// the table.
BLOCKFIT_PER_LIBRARY candidate_table* new_table(const axis_points* axes, std::size_t axis_count,
                                                const table_facts& facts, point_list listed);

/// Makes a listed point compiled, or skipped if `function` is null. `type_name` may be null.
BLOCKFIT_PER_LIBRARY void define_point(candidate_table& table, std::size_t place,
                                       const void* function, const char* type_name,
                                       const candidate_options& options);

}  // namespace blockfit::detail
