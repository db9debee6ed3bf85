#pragma once

#include "recording.hpp"

// Prints each rule's choice and score, side by side.
namespace bench {

void print_heading();
/// Prints nothing for a held-out kernel.
void print_case(const recorded_case& record);
void print_summary(const recording& cases);

}  // namespace bench
