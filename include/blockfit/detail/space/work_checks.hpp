#pragma once

#include <blockfit/detail/space/work_shape.hpp>
#include <blockfit/detail/support/extents.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <cstdint>
#include <cstdio>
#include <string>

// What can be said of a work without a kernel.
namespace blockfit::detail {

/// A custom grid's `size` is only a description. Its callable decides whether anything launches.
constexpr bool is_empty(const work_shape& shape) {
  return shape.kind != work_kind::custom && shortest_side(shape.count) == 0;
}

constexpr std::int64_t item_count(const work_shape& shape) {
  return saturating_product(shape.count.volume(), larger(shape.row_length, std::int64_t{1}));
}

constexpr const char* name_of(work_kind kind) {
  switch (kind) {
    case work_kind::elements: return "elements";
    case work_kind::rows: return "rows";
    case work_kind::grid_stride: return "grid_stride";
    case work_kind::custom: break;
  }
  return "custom";
}

/// The work as the user would write it, without its callables.
BLOCKFIT_COLD inline std::string describe(const work_shape& shape) {
  const char* pattern = shape.kind == work_kind::rows ? "{}({}, {})" : "{}({})";
  if (shape.kind == work_kind::custom) pattern = "a {} grid";
  const bool is_batched = shape.kind == work_kind::grid_stride;
  std::string text = format(
      pattern,
      {name_of(shape.kind), is_batched ? extent{shape.count.x} : shape.count, shape.row_length});
  if (shape.has(has_batches))
    append(text, is_batched ? ".batches({})" : ".batches(...)", {shape.count.y});
  if (shape.has(has_size))
    append(text, shape.kind == work_kind::custom ? ".size({})" : ".size(...)", {shape.count});
  if (shape.has(is_batch_invariant)) append(text, ".batch_invariant()");
  if (const item_hint& hint = shape.per_item; !hint.is_valid()) {
    append(text, ".per_item(...)");
  } else if (hint.is_given()) {
    char call[48];
    std::snprintf(call, sizeof call, ".per_item(%g, %g)", hint.flops(), hint.bytes());
    text += call;
  }
  if (shape.fixed_bytes != 0 || shape.bytes_per_thread != 0) {
    append(text, ".dynamic_shared({}, {})", {shape.fixed_bytes, shape.bytes_per_thread});
  }
  if (shape.max_shared_bytes != count_limit) {
    append(text, ".max_shared_bytes({})", {shape.max_shared_bytes});
  }
  if (shape.cooperative != 0) append(text, ".cooperative()");
  if (shape.clustered != 0) append(text, ".cluster({})", {shape.cluster});
  if (shape.carveout_percent != no_carveout) {
    append(text, ".carveout({})", {shape.carveout_percent});
  }
  return text;
}

/// What is wrong with the work whatever the kernel, or null.
constexpr const char* flaw_of(const work_shape& shape) {
  if ((shape.count.x | shape.count.y | shape.count.z | shape.row_length) < 0) {
    return "a count is negative. Check the arithmetic behind it for overflow";
  }
  if (item_count(shape) >= count_limit ||
      (shape.count.x | shape.count.y | shape.count.z) >= count_limit) {
    return "the count overflows: it is 2^62 or more. Check for an unsigned value that wrapped";
  }
  if ((shape.fixed_bytes | shape.bytes_per_thread | shape.max_shared_bytes) < 0) {
    return "a number of shared bytes is negative. Check the arithmetic behind it for overflow";
  }
  if (shape.has(is_batch_invariant) && shape.kind != work_kind::rows)
    return "only rows(...) can be batch_invariant()";
  if (shape.has(has_batches) && shape.kind != work_kind::grid_stride)
    return "only grid_stride(...) takes batches()";
  if (shape.has(has_size) && shape.kind != work_kind::custom)
    return "only a custom grid takes size(); other work has its own";
  if (!shape.per_item.is_valid())
    return "per_item() takes flops and bytes from 0 to 3e38. Check for a division by zero";
  if (shortest_side(shape.cluster) < 1) return "a side of the cluster is below 1. Give 1 or more";
  if (shape.carveout_percent < no_carveout || shape.carveout_percent > 100) {
    return "the carve-out is no percentage. Give 0 to 100";
  }
  return nullptr;
}

BLOCKFIT_COLD inline cudaError_t refuse_work(const work_shape& shape, const char* flaw,
                                             std::string& why) {
  return detail::fail(why, cudaErrorInvalidValue, "in {}, {}.", {describe(shape), flaw});
}

BLOCKFIT_OUT_OF_LINE inline cudaError_t check_work(const work_shape& shape, std::string& why) {
  const char* flaw = flaw_of(shape);
  return flaw == nullptr ? cudaSuccess : refuse_work(shape, flaw, why);
}

}  // namespace blockfit::detail
