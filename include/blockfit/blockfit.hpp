#pragma once

#include <blockfit/detail/support/hide_macros.inc>

// Declare a kernel over block sizes, plan, explain and launch. Tuning, offline planning, graph
// nodes, candidate checks and report formats have their own headers beside this one.
#include <blockfit/index.hpp>
#include <blockfit/kernel.hpp>
#include <blockfit/make_kernel.hpp>
#include <blockfit/plan.hpp>
#include <blockfit/shared.hpp>
#include <blockfit/version.hpp>

#include <blockfit/detail/support/restore_macros.inc>
