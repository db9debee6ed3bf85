#pragma once

#include <blockfit/detail/space/baked_source.hpp>
#include <blockfit/detail/support/counts.hpp>
#include <blockfit/detail/support/fixed_array.hpp>
#include <cmath>
#include <cstring>

namespace blockfit::detail {

/// Converts a member's choices in a version 1 header from single sizes to regions around them.
class converted_choices {
 public:
  BLOCKFIT_COLD explicit converted_choices(const baked_source& source)
      : gpus_(source.header->choices.count),
        tables_(gpus_.size()),
        regions_(gpus_.size()),
        map_{{gpus_.begin()}, {tables_.begin()}, {regions_.begin()}} {
    for (const baked_choice& each : source.header->choices) {
      if (source.point_of(each.kept) == SIZE_MAX) continue;
      insert({table_for(source.place, each.table != nullptr ? each.table : ""),
              gpu_for(each.architecture), each.work, each.x, each.y, each.z, each.kept, 0});
    }
    for (std::size_t row = 0; row < map_.regions.count; ++row) widen(row);
  }

  const baked_map& map() const { return map_; }

 private:
  int table_for(int member, const char* signature) {
    std::size_t row = 0;
    while (row < map_.tables.count && std::strcmp(tables_[row].signature, signature) != 0) ++row;
    if (row == map_.tables.count) tables_[map_.tables.count++] = {member, "", "", signature};
    return static_cast<int>(row);
  }

  int gpu_for(int architecture) {
    std::size_t row = 0;
    while (row < map_.gpus.count && gpus_[row].architecture != architecture) ++row;
    if (row == map_.gpus.count) gpus_[map_.gpus.count++] = {"", architecture, 0};
    return static_cast<int>(row);
  }

  /// By x, then y, then z. Choices for one size keep their order.
  void insert(const baked_region& fresh) {
    const auto goes_before = [&](const baked_region& other) {
      if (fresh.x != other.x) return fresh.x < other.x;
      return fresh.y != other.y ? fresh.y < other.y : fresh.z < other.z;
    };
    std::size_t row = map_.regions.count++;
    for (; row != 0 && goes_before(regions_[row - 1]); --row) regions_[row] = regions_[row - 1];
    regions_[row] = fresh;
  }

  /// Moves each bound to the geometric midpoint with the next size. Later rows still hold sizes.
  void widen(std::size_t row) {
    const baked_region own = regions_[row];
    baked_region& wide = regions_[row];
    wide.x = wide.y = wide.z = any_size;
    const auto limit = [](std::int64_t& bound, std::int64_t size, std::int64_t next) {
      const double middle = std::sqrt(static_cast<double>(size) * static_cast<double>(next));
      bound = smaller(bound, larger(size, smaller(static_cast<std::int64_t>(middle), next - 1)));
    };
    while (++row < map_.regions.count) {
      const baked_region& next = regions_[row];
      if (next.table != own.table || next.gpu != own.gpu || std::strcmp(next.work, own.work) != 0)
        continue;
      if (next.x != own.x) {
        limit(wide.x, own.x, next.x);
      } else if (next.y != own.y) {
        limit(wide.y, own.y, next.y);
      } else if (next.z != own.z) {
        limit(wide.z, own.z, next.z);
      }
    }
  }

  fixed_array<baked_gpu> gpus_;
  fixed_array<baked_name> tables_;
  fixed_array<baked_region> regions_;
  baked_map map_;
};

}  // namespace blockfit::detail
