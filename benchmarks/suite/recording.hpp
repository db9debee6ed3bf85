#pragma once

#include <array>
#include <blockfit/detail/space/work_shape.hpp>
#include <blockfit/resources.hpp>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "item_cost.hpp"

// A sweep as data: enough of each case to plan it again with no GPU, and its timings.
namespace bench {

struct recorded_axis {
  std::string name;
  std::vector<std::int64_t> points;
};

/// One point of a table, at one size.
struct recorded_candidate {
  int block_size = 0;
  std::vector<std::int64_t> values;
  bool is_compiled = false;  ///< false if `describe` skipped it
  blockfit::extent threads;
  blockfit::extent tile;
  std::int64_t rows_per_block = 0;     ///< 0 without that option
  std::int64_t own_dynamic_bytes = 0;  ///< before the work adds to it
  blockfit::kernel_resources resources;

  // All 0 if it cannot run this case.
  blockfit::extent grid{0, 0, 0};
  int blocks_per_sm = 0;
  double ns = 0;         ///< of one launch in a replayed graph
  double repeat_ns = 0;  ///< the same, from another graph at another time
  std::array<double, 3>
      single_ns{};  ///< launches in a row, each between two events; 0 if not taken

  bool fits() const { return blocks_per_sm > 0; }
};

/// A candidate's index; none if the rule was not run.
using pick = std::optional<std::size_t>;

struct picks {
  pick best_fit;
  pick max_occupancy;
  pick toolkit;
  pick tuned;
  pick learnt;
  pick nearest;  ///< of a frozen tuner that knows only the kernel's other sizes
};

struct recorded_case {
  std::string kernel;
  std::string size;
  bool held_out = false;            ///< nothing is ever fitted to this kernel
  std::vector<recorded_axis> axes;  ///< the block sizes come first
  /// In table order: the last axis varies fastest, and skipped points count.
  std::vector<recorded_candidate> candidates;
  blockfit::detail::work_shape shape;
  bool has_where = false;
  item_cost per_item;
  picks chose;
  double tune_ns = 0;         ///< the wall time of tune()
  double learning_ratio = 0;  ///< the first 2,000 learning launches over 2,000 of best_fit's plan

  /// Appends an axis, and makes `candidates` the new product, with every point skipped.
  void add_axis(const recorded_axis& axis);

  bool is_wide() const { return axes.size() > 1; }
  /// "256", or "256:4" with a further axis.
  std::string label(std::size_t index) const;
  /// In a table of block sizes only.
  pick with_block_size(int block_size) const;

  double best_ns() const { return candidates[winner()].ns; }
  /// The best time over this candidate's; 0 if there is none, or it did not run.
  double score(pick index) const;

  /// 3 × (one launch of each candidate + 10 ms).
  double tune_allowance_ns() const;

  std::size_t winner() const;
  /// What a second timing of every candidate would choose.
  std::size_t repeat_winner() const;
  /// Of those that ran.
  std::size_t median_candidate() const;
};

using recording = std::vector<recorded_case>;

/// A line's first field says what it holds, and the file's heading names the others. A table is
/// written once, before all its cases.
void write_csv(std::ostream& out, const recording& cases);
/// Throws on a file that `write_csv` did not write.
recording read_csv(const std::string& path);

class score_summary {
 public:
  void add(double score);
  std::size_t count() const { return count_; }
  double geometric_mean() const;
  double worst() const { return worst_; }

 private:
  std::size_t count_ = 0;
  double log_sum_ = 0;
  double worst_ = 1;
};

}  // namespace bench
