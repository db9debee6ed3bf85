#pragma once

#include <algorithm>

#include "samples.hpp"

// The candidates without which a launch that the whole table runs could become an error.
namespace bake {

/// One of the options must be kept.
struct need {
  const char* reason;
  index_list options;
};

class need_finder {
 public:
  /// The chart's source has a profile.
  need_finder(const chart& served, std::vector<need>& needs) : needs_{needs} {
    const bool is_rows = contains(served.work, "rows");
    for (const detail::candidate_profile* each : served.source->profile()->runnable()) {
      const std::size_t number = served.numbers[each->spec->index];
      if (number != SIZE_MAX && (is_rows || each->spec->rows_per_block == 0))
        all_.push_back({number, each});
    }
    if (all_.empty()) return;
    need_a_modest_one();
    if (!is_rows && served.work != "grid_stride") need_tall_tiles(served);
    if ((served.rules & detail::where_rule) != 0) need_divisors(served);
  }

 private:
  using profile = detail::candidate_profile;

  struct option {
    std::size_t number;
    const profile* candidate;
  };

  /// Those with the highest measure.
  template <class Measure>
  void add(const char* reason, Measure measure) {
    auto highest = measure(*all_.front().candidate);
    for (const option& each : all_) highest = std::max(highest, measure(*each.candidate));
    need found{reason, {}};
    for (const option& each : all_) {
      if (measure(*each.candidate) == highest) found.options.push_back(each.number);
    }
    needs_.push_back(std::move(found));
  }

  /// Every GPU gives a block 48 KB, and 255 registers to each of 256 threads. Code for another
  /// architecture may use more registers, unless launch bounds hold it.
  void need_a_modest_one() {
    add("for a GPU with fewer resources", [](const profile& each) {
      constexpr std::int64_t common_bytes = std::int64_t{48} * 1024;
      const bool has_registers = each.threads <= 256 ||

                                 2 * each.resources.registers * each.threads <= 65'536 ||
                                 each.resources.max_threads == each.threads;
      return std::pair{-std::max(each.static_bytes() + each.dynamic_bytes, common_bytes),
                       has_registers};
    });
  }

  /// A grid has at most 65,535 blocks in y and z.
  void need_tall_tiles(const chart& served) {
    size_sides largest{};
    for (std::size_t place = 0; place < served.tuned_count; ++place) {
      for (std::size_t side = 0; side < largest.size(); ++side)
        largest[side] = std::max(largest[side], served.samples[place].sides[side]);
    }
    if (largest[1] > 1)
      add("for a taller grid", [](const profile& each) { return each.spec->tile.y; });
    if (largest[2] > 1)
      add("for a deeper grid", [](const profile& each) { return each.spec->tile.z; });
  }

  /// A `where` may ask that the size be a multiple of some of a candidate's values, so the least
  /// values on all axes pass most often. Where it has also ruled candidates out, it may ask for a
  /// tile that is long enough, and each axis needs its value of 1 with a long one.
  void need_divisors(const chart& served) {
    const char* reason = "for odd sizes under a where";
    const std::size_t axes = all_.front().candidate->spec->value_count + 1;
    const auto magnitude = [](std::int64_t value) {
      return std::log1p(std::abs(static_cast<double>(value)));
    };
    add(reason, [&](const profile& each) {
      double sum = 0;
      for (std::size_t axis = 1; axis < axes; ++axis) sum += magnitude(each.spec->point_on(axis));
      return std::pair{-sum, -each.spec->block_size};
    });
    const auto rules_some_out = [&](const sample& each) {
      return each.problem != nullptr &&
             static_cast<std::size_t>(each.problem->searched_count) < all_.size();
    };
    if (std::none_of(served.samples.begin(), served.samples.end(), rules_some_out)) return;
    for (std::size_t axis = 1; axis < axes; ++axis) {
      const auto has_one = [&](const option& each) {
        return each.candidate->spec->point_on(axis) == 1;
      };
      const auto has_more = [&](const option& each) {
        return each.candidate->spec->point_on(axis) > 1;
      };
      if (std::any_of(all_.begin(), all_.end(), has_one) &&
          std::any_of(all_.begin(), all_.end(), has_more))
        add(reason, [&](const profile& each) {
          return std::pair{each.spec->point_on(axis) == 1, each.spec->tile.x};
        });
    }
  }

  std::vector<need>& needs_;
  std::vector<option> all_;
};

}  // namespace bake
