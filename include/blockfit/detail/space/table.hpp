#pragma once

#include <blockfit/detail/space/labels.hpp>
#include <blockfit/detail/space/pin.hpp>
#include <blockfit/detail/space/table_source.hpp>
#include <blockfit/detail/support/compiler.hpp>
#include <blockfit/detail/support/extents.hpp>
#include <blockfit/detail/support/failure.hpp>
#include <blockfit/detail/support/fixed_array.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

namespace blockfit::detail {

/// Candidates from index `first` up to `end`.
struct index_range {
  std::size_t first = 0;
  std::size_t end = 0;

  bool holds(std::size_t index) const { return index >= first && index < end; }
};

/// Some points of the product of a kernel's axes, in order, as one flat array. A *point* is a
/// position in that product, where the last axis varies fastest, and an *index* is a position in
/// the array.
class candidate_table {
 public:
  /// Every point starts as skipped, or as pruned. `axes[0]` holds the block sizes.
  BLOCKFIT_COLD candidate_table(const axis_points* axes, std::size_t axis_count,
                                const table_facts& facts, point_list listed = {})
      : point_count_{product_of(axes, axis_count)},
        facts_{facts},
        axes_(axis_count),
        candidates_(listed.points != nullptr ? listed.count : point_count_),
        values_(candidates_.size() * (axis_count - 1) + sum_of(axes, axis_count)) {
    std::int64_t* next = values_.begin();
    for (std::size_t axis = 0; axis < axis_count; next += axes[axis++].count) {
      std::memcpy(next, axes[axis].points, axes[axis].count * sizeof *next);
      axes_[axis] = {next, axes[axis].count};
    }
    for (std::size_t index = 0; index < candidates_.size(); ++index, next += axis_count - 1) {
      candidate_spec& spec = candidates_[index];
      spec.index = index;
      std::size_t rest = spec.point = listed.points != nullptr ? listed.points[index] : index;
      for (std::size_t axis = axis_count - 1; axis > 0; --axis) {
        next[axis - 1] = axes[axis].points[rest % axes[axis].count];
        rest /= axes[axis].count;
      }
      if (facts.is_pruned) spec.state = candidate_state::pruned;
      spec.block_size = static_cast<int>(axes[0].points[rest]);
      spec.values = next;
      spec.value_count = axis_count - 1;
    }
  }

  /// A copy of `bare`, with the names of its axes and its cases in a family.
  BLOCKFIT_COLD candidate_table(const candidate_table& bare, const table_labels& labels,
                                const std::string& cases)
      : point_count_{bare.point_count_},
        facts_{bare.facts_},
        axes_(bare.axes_.size()),
        candidates_(bare.candidates_.size()),
        values_(0),
        words_(axes_.size()),
        flaw_{bare.flaw_} {
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) axes_[axis] = bare.axes_[axis];
    words_[0] = cases;
    member_ = labels.member;
    if (labels.family != nullptr) member_count_ = labels.family->member_count;
    bool has_names = false;
    for (std::size_t axis = 0; axis < smaller(words_.size() - 1, most_named_axes); ++axis) {
      if (labels.axis_names[axis] == nullptr) continue;
      has_names = true;
      words_[axis + 1] = labels.axis_names[axis];
      check_name(axis + 1);
    }
    for (const candidate_spec& spec : bare.candidates_) {
      candidates_[spec.index] = spec;  // its values stay in `bare`, which is never freed
      if (has_names) candidates_[spec.index].names = words_.begin() + 1;
    }
  }

  candidate_table(const candidate_table&) = delete;
  candidate_table& operator=(const candidate_table&) = delete;

  BLOCKFIT_COLD void define(std::size_t index, const void* function, const char* type_name,
                            const candidate_options& options) {
    candidate_spec& spec = candidates_[index];
    spec.state = function != nullptr ? candidate_state::compiled : candidate_state::skipped;
    if (function == nullptr) return;
    spec.function = function;
    spec.type_name = type_name;
    spec.threads = options.has_threads ? options.threads : extent{spec.block_size};
    spec.dynamic_bytes = options.dynamic_bytes;
    spec.storage = options.storage;
    const extent& each = options.per_thread;
    if (options.has_per_block || shortest_side(each) < 1 || shortest_side(spec.threads) < 1) {
      spec.tile = options.has_per_block ? options.per_block : each;
    } else {
      spec.tile = {saturating_product(spec.threads.x, each.x),
                   saturating_product(spec.threads.y, each.y),
                   saturating_product(spec.threads.z, each.z)};
    }
    if (!options.has_rows_per_block || shortest_side(spec.tile) < 1) return;
    // The block's items are divided among its rows. An invalid count is kept, and reported later.
    const std::int64_t rows = spec.rows_per_block = options.rows_per_block;
    spec.tile = {larger<std::int64_t>(spec.tile.volume() / larger<std::int64_t>(rows, 1), 1), rows};
  }

  /// From now on `check_options` fails, for this reason.
  void refuse(const std::string& reason) { flaw_ = reason; }
  bool is_refused() const { return !flaw_.empty(); }

  const fixed_array<candidate_spec>& candidates() const { return candidates_; }
  /// "float, true" for a member of a family, and otherwise empty.
  const char* cases() const { return words_.size() != 0 ? words_[0].c_str() : ""; }
  /// The table's index in its family; 0 for a plain kernel.
  std::size_t member() const { return member_; }
  std::size_t member_count() const { return member_count_; }

  const fixed_array<axis_points>& axes() const { return axes_; }
  std::size_t point_count() const { return point_count_; }
  bool lists_every_point() const { return candidates_.size() == point_count_; }
  const table_facts& facts() const { return facts_; }

  index_range all() const { return {0, candidates_.size()}; }

  /// The index of the first candidate at this point or after it.
  std::size_t index_from(std::size_t point) const {
    if (lists_every_point()) return point;
    index_range range = all();
    while (range.first != range.end) {
      const std::size_t middle = (range.first + range.end) / 2;
      candidates_[middle].point < point ? range.first = middle + 1 : range.end = middle;
    }
    return range.first;
  }

  /// The contiguous points that `wanted` allows; none if a value is not on its axis.
  index_range points_of(const pin& wanted) const {
    if (wanted.size() > axes_.size()) return {};
    index_range range{0, point_count_};
    for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
      const std::size_t position = position_of(axes_[axis], wanted.begin()[axis]);
      if (position == axes_[axis].count) return {};
      const std::size_t stride = (range.end - range.first) / axes_[axis].count;
      range = {range.first + position * stride, range.first + (position + 1) * stride};
    }
    return range;
  }

  /// The candidates at those points.
  BLOCKFIT_OUT_OF_LINE index_range matching(const pin& wanted) const {
    const index_range points = points_of(wanted);
    return {index_from(points.first), index_from(points.end)};
  }

  /// The candidate that equals `spec` but has this position on one axis, or null if the table lacks
  /// it. Candidates that differ only on axis 0, the block size, are called siblings.
  BLOCKFIT_COLD const candidate_spec* moved(const candidate_spec& spec, std::size_t axis,
                                            std::size_t position) const {
    const std::size_t stride = product_of(axes_.begin() + axis + 1, axes_.size() - axis - 1);
    const std::size_t point =
        spec.point - spec.point / stride % axes_[axis].count * stride + position * stride;
    const std::size_t index = index_from(point);
    return index != candidates_.size() && candidates_[index].point == point ? &candidates_[index]
                                                                            : nullptr;
  }

  /// The first point that is compiled. `check_options` refuses a table without one.
  const candidate_spec& first() const {
    const candidate_spec* spec = candidates_.begin();
    while (!spec->is_compiled() && spec + 1 != candidates_.end()) ++spec;
    return *spec;
  }

  /// For two copies of one bare table.
  bool has_labels_of(const candidate_table& other) const {
    for (std::size_t place = 0; place < words_.size(); ++place) {
      if (words_[place] != other.words_[place]) return false;
    }
    return flaw_ == other.flaw_ && member_ == other.member_ && member_count_ == other.member_count_;
  }

  /// For two bare tables: whether this one has the same candidates, built the same way, and all the
  /// information that `other` has.
  BLOCKFIT_COLD bool can_stand_for(const candidate_table& other) const {
    if (candidates_.size() != other.candidates_.size() || values_.size() != other.values_.size() ||
        std::memcmp(values_.begin(), other.values_.begin(),
                    values_.size() * sizeof(std::int64_t)) != 0 ||
        facts_.baked != other.facts_.baked || facts_.allows != other.facts_.allows ||
        facts_.device_debug != other.facts_.device_debug ||
        facts_.assertions != other.facts_.assertions ||
        (first().type_name == nullptr && other.first().type_name != nullptr)) {
      return false;
    }
    for (const candidate_spec& a : candidates_) {
      const candidate_spec& b = other.candidates_[a.index];
      if (a.state != b.state || a.function != b.function || a.block_size != b.block_size ||
          a.threads != b.threads || a.tile != b.tile || a.rows_per_block != b.rows_per_block ||
          a.dynamic_bytes != b.dynamic_bytes || a.storage.where != b.storage.where ||
          a.storage.bytes != b.storage.bytes || a.storage.alignment != b.storage.alignment) {
        return false;
      }
    }
    return true;
  }

  /// Options are run-time values, so they are checked on first use and not by `make_kernel`,
  /// which often runs before `main`.
  BLOCKFIT_COLD cudaError_t check_options(std::string& why) const {
    if (!flaw_.empty()) return detail::fail(why, cudaErrorInvalidValue, "{}", {flaw_});
    if (!first().is_compiled()) {
      return detail::fail(why, cudaErrorInvalidValue,
                          "describe returned only null pointers. Return kernels.");
    }
    for (const candidate_spec& spec : candidates_) {
      if (shortest_side(spec.threads) < 1 || shortest_side(spec.tile) < 1 ||
          spec.tile.volume() >= count_limit || spec.dynamic_bytes < 0) {
        return detail::fail(
            why, cudaErrorInvalidValue,
            "candidate {} has threads {}, a tile of {} and dynamic_bytes {}. Give threads, "
            "per_thread, per_block and rows_per_block sizes from 1 to 2^62, and dynamic_bytes 0 or "
            "more.",
            {label(spec), spec.threads, spec.tile, spec.dynamic_bytes});
      }
    }
    return cudaSuccess;
  }

 private:
  void check_name(std::size_t place) {
    const std::string& name = words_[place];
    bool is_text = !name.empty();
    for (const char letter : name) is_text = is_text && static_cast<unsigned char>(letter) >= ' ';
    if (!is_text) flaw_ = "an axis's name is empty, or has a control character. Give it a word.";
    for (std::size_t earlier = 1; is_text && earlier < place; ++earlier) {
      if (words_[earlier] == name) flaw_ = format("two axes are named \"{}\". Rename one.", {name});
    }
  }

  static std::size_t product_of(const axis_points* axes, std::size_t axis_count) {
    std::size_t count = 1;
    for (std::size_t axis = 0; axis < axis_count; ++axis) count *= axes[axis].count;
    return count;
  }

  static std::size_t sum_of(const axis_points* axes, std::size_t axis_count) {
    std::size_t count = 0;
    for (std::size_t axis = 0; axis < axis_count; ++axis) count += axes[axis].count;
    return count;
  }

  std::size_t point_count_;
  table_facts facts_;
  fixed_array<axis_points> axes_;
  fixed_array<candidate_spec> candidates_;
  fixed_array<std::int64_t> values_;   ///< of the axes, then of each candidate
  fixed_array<std::string> words_{0};  ///< the cases, then each axis's name; empty in a bare table
  std::string flaw_;
  std::size_t member_ = 0;
  std::size_t member_count_ = 1;
};

}  // namespace blockfit::detail
