#pragma once

#include <vector_types.h>

#include <blockfit/model/error.hpp>
#include <blockfit/model/extent.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

namespace blockfit {
namespace detail {

/// What `storage<T>` says of the kernel's `shared<T>()`.
struct storage_layout {
  enum class place { undeclared, none, static_memory, dynamic_memory } where = place::undeclared;
  std::int64_t bytes = 0;
  std::int64_t alignment = 1;
};

/// The alignment of the start of dynamic shared memory.
constexpr std::int64_t dynamic_shared_alignment = 16;

/// The dynamic bytes of a launch: the kernel's own, then a dynamic `shared<T>()` at the end.
constexpr std::int64_t with_storage(std::int64_t own_bytes, const storage_layout& storage) {
  if (storage.where != storage_layout::place::dynamic_memory) return own_bytes;
  const std::int64_t given = smaller(storage.alignment, dynamic_shared_alignment);
  const std::int64_t aligned = (own_bytes + given - 1) & -given;
  return aligned + (storage.alignment - given) + storage.bytes;
}

/// One point of a kernel's table, with its types erased.
struct candidate_spec {
  const void* function = nullptr;   ///< null for a skipped point
  const char* type_name = nullptr;  ///< `typeid(function_tag<function>).name()`, where available
  std::size_t index = 0;
  int block_size = 0;
  const std::int64_t* values = nullptr;
  std::size_t value_count = 0;
  extent threads;
  extent tile;
  std::int64_t dynamic_bytes = 0;
  storage_layout storage;
};

/// "256", or "256:4" with a further axis: the form that BLOCKFIT_PIN takes.
BLOCKFIT_COLD inline std::string label(std::int64_t block_size, const std::int64_t* values,
                                       std::size_t value_count) {
  std::string text = format("{}", {block_size});
  for (std::size_t i = 0; i < value_count; ++i) append(text, ":{}", {values[i]});
  return text;
}

inline std::string label(const candidate_spec& spec) {
  return label(spec.block_size, spec.values, spec.value_count);
}

}  // namespace detail

/// A candidate as every callable sees it. It stays valid until the program ends.
class candidate_view {
 public:
  explicit candidate_view(const detail::candidate_spec& spec) : spec_{&spec} {}

  /// Its point on the first axis.
  int block_size() const { return spec_->block_size; }

  /// Its point on a `values` axis; `value(0)` is the first of those.
  BLOCKFIT_RAISES std::int64_t value(std::size_t axis) const {
    if (axis >= spec_->value_count) {
      detail::raise(cudaErrorInvalidValue,
                    "value({}) was asked of a kernel with {} values<> axes. value(0) is the first "
                    "axis after block_sizes.",
                    {axis, spec_->value_count});
    }
    return spec_->values[axis];
  }
  std::size_t value_count() const { return spec_->value_count; }

  /// The block's shape.
  dim3 threads() const { return detail::to_dim3(spec_->threads); }

  /// The items that one block covers.
  extent tile() const { return spec_->tile; }

  /// Its place in the table, where the last axis varies fastest and skipped points count.
  std::size_t index() const { return spec_->index; }

  /// "256", or "256:4" with a further axis.
  std::string label() const { return detail::label(*spec_); }

  friend bool operator==(candidate_view a, candidate_view b) { return a.spec_ == b.spec_; }
  friend bool operator!=(candidate_view a, candidate_view b) { return !(a == b); }

 private:
  const detail::candidate_spec* spec_;
};

}  // namespace blockfit
