#pragma once

#include <blockfit/blockfit.hpp>
#include <blockfit/detail/dispatch/autotune_hooks.hpp>
#include <blockfit/detail/tune.hpp>

namespace blockfit::detail {

/// Null unless BLOCKFIT_TUNE or BLOCKFIT_RESULTS is set. Makes no CUDA call.
BLOCKFIT_PER_LIBRARY const autotune_hooks* hooks_if_wanted();

}  // namespace blockfit::detail

#ifdef BLOCKFIT_INCLUDES_CORE_BODIES
#include <blockfit/detail/autotune.ipp>
#endif
