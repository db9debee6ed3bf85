#pragma once

#include <blockfit/detail/support/hide_macros.inc>

// Defines the functions that the other headers only declare under BLOCKFIT_COMPILED. Include this
// header in exactly one file of each executable or shared library, or link the CMake target
// `blockfit::compiled`. That file needs Linux, only a host compiler, and the same ABI flags as the
// files that use blockfit.
//
//     echo '#include <blockfit/compiled.hpp>' > blockfit.cpp
//     nvcc -std=c++17 -O2 -Iinclude -DBLOCKFIT_COMPILED blockfit.cpp mine.cu
#ifndef BLOCKFIT_COMPILED
#define BLOCKFIT_COMPILED
#endif

#ifdef BLOCKFIT_INCLUDES_BODIES
#error "blockfit: define BLOCKFIT_COMPILED, or include <blockfit/compiled.hpp> before the others."
#endif

#include <blockfit/detail/autotune.ipp>
#include <blockfit/detail/baked.ipp>
#include <blockfit/detail/devices.ipp>
#include <blockfit/detail/explain/text.ipp>
#include <blockfit/detail/family.ipp>
#include <blockfit/detail/formats.ipp>
#include <blockfit/detail/graph.ipp>
#include <blockfit/detail/kernel.ipp>
#include <blockfit/detail/offline.ipp>
#include <blockfit/detail/support/abi.ipp>
#include <blockfit/detail/support/text.ipp>
#include <blockfit/detail/tune.ipp>
#include <blockfit/detail/tuned_graph.ipp>
#include <blockfit/detail/warm_up.ipp>

#include <blockfit/detail/support/restore_macros.inc>
