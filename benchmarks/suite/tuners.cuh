#pragma once

#include <string>
#include <vector>

#include "problem.cuh"
#include "recording.hpp"

namespace bench {

/// What `tune` found at one size. It outlives the problem's buffers.
struct tuned_size {
  blockfit::kernel_handle<> kernel;
  blockfit::work work;
  std::string key;
  std::string results;
};

/// Notes what `tune` chooses with its default options, and how long it takes. It also saves
/// that in `file`, unless that is empty.
tuned_size run_tune(problem& subject, recorded_case& record, const std::string& file);

/// Notes what learning has chosen after 500 launches, and what its first 2,000 cost.
void run_learning(problem& subject, recorded_case& record);

/// The choice at `sizes[place]` of a frozen tuner that knows only the other sizes.
pick choice_from_other_sizes(const std::vector<tuned_size>& sizes, std::size_t place);

/// How learning goes from other sizes' results, and from none.
struct settling {
  struct group {
    score_summary launch_ratio;
    score_summary warm;
    score_summary cold;
  };

  group groups[2];  ///< the open kernels, then the held-out ones

  void print() const;
};

/// Records a frozen tuner's choice from the file's results.
void run_given(problem& subject, recorded_case& record, const std::string& file, settling& settled);

}  // namespace bench
