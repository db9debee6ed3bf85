#pragma once

#include "problem.cuh"
#include "recording.hpp"

namespace bench {

/// Times every candidate that fits, and notes each untimed rule's choice.
void time_candidates(problem& subject, recorded_case& record);

}  // namespace bench
