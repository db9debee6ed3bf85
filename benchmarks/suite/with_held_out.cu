#include "../held_out/block_kernels.cuh"
#include "suite.cuh"

bench::benchmarks bench::held_out_block_size_suite() { return held_out_block_kernels(); }
