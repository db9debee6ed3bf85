#pragma once

#include <blockfit/detail/support/hide_macros.inc>

#include <blockfit/report.hpp>
#include <string>

// Reports for other programs, and for people who prefer a picture.
//
//     std::ofstream{"smooth.svg"} << blockfit::to_svg(kernel.explain(work));
namespace blockfit {

/// The report as JSON. Later versions may add keys but will not remove any, except that the terms
/// within "cost_ns" change with the cost model.
BLOCKFIT_PER_LIBRARY std::string to_json(const report& explained);

/// A self-contained picture of occupancy and speed by candidate. The speed is measured if the
/// report comes from a tuner that has timings, and otherwise the model's.
BLOCKFIT_PER_LIBRARY std::string to_svg(const report& explained);

}  // namespace blockfit

#ifdef BLOCKFIT_INCLUDES_BODIES
#include <blockfit/detail/formats.ipp>
#endif

#include <blockfit/detail/support/restore_macros.inc>
