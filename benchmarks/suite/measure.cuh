#pragma once

#include "problem.cuh"
#include "recording.hpp"

namespace bench {

/// Describes the problem's candidates, and throws unless each gives the right answer, has the
/// driver's blocks per SM, and is the same offline as live.
recorded_case check_candidates(problem& subject);

/// Times every candidate twice, and notes each rule's choice.
void time_candidates(problem& subject, recorded_case& record);

/// Notes what `tune` and learning choose, and what they cost.
void run_tuners(problem& subject, recorded_case& record);

}  // namespace bench
