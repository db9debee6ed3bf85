#pragma once

// nvcc does not treat the toolkit's headers as the system's, and this one converts signs.
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wunused-function"  // Clang, as the host compiler
#endif
#include <cuda_occupancy.h>
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif
