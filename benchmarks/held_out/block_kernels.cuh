#pragma once

#include "../suite/suite.cuh"

// Kernels that only score the cost model. They were written without sight of it, and it must never
// be fitted to them.
namespace bench {

// One for each blocks_*.cu.
benchmarks held_out_learning();
benchmarks held_out_simulation();
benchmarks held_out_analytics();
benchmarks held_out_imaging();

inline benchmarks held_out_block_kernels() {
  benchmarks all;
  for (const benchmarks& theme :
       {held_out_learning(), held_out_simulation(), held_out_analytics(), held_out_imaging()})
    all.insert(all.end(), theme.begin(), theme.end());
  return all;
}

}  // namespace bench
