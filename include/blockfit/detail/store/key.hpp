#pragma once

#include <array>
#include <blockfit/detail/space/work_shape.hpp>
#include <cstdint>
#include <string>
#include <tuple>

// What a result is stored under: docs/tuning-file.md.
namespace blockfit::detail {

/// The nearest power of two, so that sizes around a round one stay together; -1 for zero.
constexpr int size_class(std::int64_t count) {
  return count == 0 ? -1 : floor_log2(count + count / 3);
}

class candidate_table;

/// A kernel's build on a model of GPU.
struct build_identity {
  std::string kernel;
  std::string gpu;
  std::uint64_t code = 0;
  const candidate_table* table = nullptr;  ///< null where only the key is wanted
};

/// A class of problems that share one result.
struct bucket_key {
  work_kind kind = work_kind::elements;
  std::array<int, 4> sizes{};  ///< the classes of x, y, z and the row length
  int dynamic_bytes = 0;       ///< a class too
  std::uint64_t fits = 0;      ///< which candidates fit, their blocks per SM, the launch options

  friend bool operator<(const bucket_key& a, const bucket_key& b) {
    return std::tie(a.fits, a.sizes, a.kind, a.dynamic_bytes) <
           std::tie(b.fits, b.sizes, b.kind, b.dynamic_bytes);
  }
};

}  // namespace blockfit::detail
