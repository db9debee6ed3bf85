#pragma once

#include <blockfit/detail/support/hide_macros.inc>

// Tunes a whole program, with no change to its calls: docs/run-time-tuning.md. Include this header
// in one or more files of an executable or shared library, or link `blockfit::autotune`. Tuning
// then covers every kernel and family that is declared in that binary.
//
//     BLOCKFIT_TUNE=app.tuning ./app      # loads the file, learns from the launches, and saves
//     BLOCKFIT_RESULTS=app.tuning ./app   # uses the file, and measures nothing
//
// With neither variable it has no effect.

#include <blockfit/detail/autotune_switch.hpp>

#include <blockfit/detail/support/restore_macros.inc>
