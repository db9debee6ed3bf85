#pragma once

#include <blockfit/kernel.hpp>

/// Built for sm_75 alone: compressed machine code, and PTX.
blockfit::kernel_handle<int*> compressed_kernel();
