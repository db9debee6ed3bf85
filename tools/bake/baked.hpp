#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "regions.hpp"

// What baking decided, for the headers, the summary and the plot to show.
namespace bake {

struct kept_candidate {
  point values;
  std::size_t number;
  std::size_t problems = 0;      ///< how many problems choose it
  const char* reason = nullptr;  ///< why it is kept regardless of speed
  bool is_checked = false;
};

struct baked_chart : chart {
  std::vector<region> regions;
};

/// A plain kernel, or one member of a family.
struct baked_member {
  int place = 0;
  member_records tables;
  std::vector<kept_candidate> kept;  ///< the most used first
  std::vector<baked_chart> charts;   ///< by table, GPU and kind of work
  std::set<point> failed;
  std::optional<unsigned> rules;  ///< rules of fit in any of its work; empty if unknown
  bool is_proven = true;          ///< proven that fewer candidates would not suffice

  const record& newest() const { return *tables.front().newest; }

  std::size_t row_of(std::size_t number) const {
    std::size_t row = 0;
    while (kept[row].number != number) ++row;
    return row;
  }
};

/// If `members` is empty, the kernel is untuned and keeps its whole table.
struct baked_kernel {
  std::string name;
  std::string identifier{};
  std::vector<baked_member> members{};  ///< those that have results, in order of `place`
  const record* newest = nullptr;
  std::vector<std::vector<std::int64_t>> values{};  ///< of each axis; none if they are unknown
  std::optional<int> start{};  ///< the starting attempt, for members without results
};

/// Orders GPUs by architecture, and then by descending SM count.
inline bool gpu_comes_before(const std::string& a, const std::string& b) {
  const blockfit::device_limits first = detail::device_of(a);
  const blockfit::device_limits second = detail::device_of(b);
  return std::tie(first.architecture, second.sm_count, a) <
         std::tie(second.architecture, first.sm_count, b);
}

using gpu_set = std::set<std::string, decltype(&gpu_comes_before)>;

}  // namespace bake
