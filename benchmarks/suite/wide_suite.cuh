#pragma once

#include "suite.cuh"

// The kernels of wide/, whose tables have several axes.
namespace bench {

/// Each of those files defines one, which adds its kernel to the suite.
struct wide_entry {
  wide_entry(const benchmark& kernel, bool is_whole);
};

/// In the order of their names.
benchmarks wide_suite();

/// False in a program that holds only a thin slice of each table.
bool has_whole_wide_tables();

}  // namespace bench
