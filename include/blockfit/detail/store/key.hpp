#pragma once

#include <array>
#include <blockfit/detail/space/work_checks.hpp>
#include <blockfit/detail/store/fields.hpp>
#include <cstdint>
#include <string>
#include <tuple>

// What results and marks are stored under: docs/tuning-file.md. All text here is as written.
namespace blockfit::detail {

/// The nearest power of two, so that sizes around a round one stay together; -1 for zero.
constexpr int size_class(std::int64_t count) {
  return count == 0 ? -1 : floor_log2(count + count / 3);
}

/// A problem's x, y, z and row length. In batch-invariant work, x is 0.
using problem_size = std::array<std::int64_t, 4>;

/// A class of problems that share one result.
struct bucket_key {
  work_kind kind = work_kind::elements;
  std::array<int, 4> sizes{};  ///< the classes of a `problem_size`
  int dynamic_bytes = 0;       ///< a class too
  std::uint64_t fits = 0;      ///< which candidates fit, their blocks per SM, the launch options
};

/// A kernel's build on a model of GPU.
struct build_fields {
  std::string kernel;
  std::string gpu;
  std::string code;
  std::string axes;
  std::string table;   ///< the same in every build, and differs between namesakes of other types
  std::string source;  ///< the file that was compiled
};

struct result_key {
  std::string kernel;
  std::string tag;
  std::string gpu;
  std::string work;
  std::string dynamic;
  std::string code;
  std::string fits;
  std::string source;  ///< empty in a line of version 1

  auto problem() const { return std::tie(kernel, tag, gpu, work, dynamic, code, fits); }

  friend bool operator<(const result_key& a, const result_key& b) {
    return std::tuple_cat(a.problem(), std::tie(a.source)) <
           std::tuple_cat(b.problem(), std::tie(b.source));
  }
};

/// What a mark says of its candidates.
constexpr char failed_mark[] = "failed";
constexpr char passed_mark[] = "passed";
constexpr char needed_mark[] = "needed";

struct mark_key {
  std::string kernel;
  std::string table;
  std::string verdict;
  std::string axes;
  std::string source;
  std::string code;

  auto all() const { return std::tie(kernel, table, verdict, axes, source, code); }
  friend bool operator<(const mark_key& a, const mark_key& b) { return a.all() < b.all(); }
};

inline std::string class_field(int size) { return size < 0 ? "0" : format("2^{}", {size}); }

inline std::string work_field(const bucket_key& bucket) {
  const auto [x, y, z, length] = bucket.sizes;
  std::string work = format("{}({}", {name_of(bucket.kind), class_field(x)});
  if (y != 0 || z != 0) append(work, "x{}", {class_field(y)});
  if (z != 0) append(work, "x{}", {class_field(z)});
  if (bucket.kind == work_kind::rows) append(work, ",{}", {class_field(length)});
  return work + ")";
}

inline result_key key_for(const build_fields& build, const bucket_key& bucket,
                          const std::string& tag) {
  return {build.kernel,
          quoted_field(tag),
          build.gpu,
          work_field(bucket),
          class_field(bucket.dynamic_bytes),
          build.code,
          hash_field(bucket.fits),
          build.source};
}

inline mark_key key_for(const build_fields& build, const char* verdict) {
  return {build.kernel, build.table, verdict, build.axes, build.source, build.code};
}

}  // namespace blockfit::detail
