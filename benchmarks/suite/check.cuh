#pragma once

#include "problem.cuh"
#include "recording.hpp"

namespace bench {

/// Describes the problem's candidates, and throws unless each gives the right answer, has the
/// driver's blocks per SM, and is the same offline as live.
recorded_case check_candidates(problem& subject);

}  // namespace bench
