#pragma once

#include <blockfit/detail/planner/complete_profile.hpp>
#include <blockfit/detail/planner/fit.hpp>
#include <blockfit/work.hpp>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

// A sweep as data: enough of each case to plan it again with no GPU, and its timings.
namespace bench {

struct recorded_candidate {
  int block_size = 0;
  blockfit::extent threads;
  blockfit::extent tile;
  std::int64_t own_dynamic_bytes = 0;  ///< before the work adds to it
  blockfit::kernel_resources resources;
  blockfit::extent grid{0, 0, 0};
  int blocks_per_sm = 0;
  double ns = 0;  ///< 0 if it cannot run
  double repeat_ns = 0;
};

/// The block size that each rule chose; 0 if the rule was not run.
struct picks {
  int best_fit = 0;
  int max_occupancy = 0;
  int toolkit = 0;
  int tuned = 0;
  int learnt = 0;
};

struct recorded_case {
  std::string kernel;
  std::string size;
  bool held_out = false;  ///< the model's constants are never fitted to this kernel
  blockfit::detail::work_shape shape;
  std::vector<recorded_candidate> candidates;
  picks chose;
  double tune_ns = 0;         ///< the wall time of tune()
  double learning_ratio = 0;  ///< 1,000 learning launches over 1,000 of the best candidate

  double best_ns() const;
  /// The best time over this block size's; 0 if it did not run.
  double score(int block_size) const;
  /// The block size that a second timing of every candidate would choose.
  int repeat_winner() const;
};

using recording = std::vector<recorded_case>;

void write_csv(std::ostream& out, const recording& cases);
/// Throws on a file that `write_csv` did not write.
recording read_csv(const std::string& path);

/// A recorded case, rebuilt for the model.
class replay {
 public:
  replay(const recorded_case& recorded, const blockfit::device_limits& device);

  void use(const blockfit::detail::cost_constants& constants);

  /// The block size that the model chooses.
  int best_fit() const;

  const blockfit::detail::table_profile& profile() const { return *profile_; }
  blockfit::detail::planning_input input() const {
    return {*profile_, blockfit::detail::access::data(work_)};
  }

 private:
  std::unique_ptr<blockfit::detail::candidate_table> table_;
  std::unique_ptr<blockfit::detail::table_profile> profile_;
  blockfit::work work_;
};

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
