#pragma once

namespace blockfit::detail {

/// A candidate must be this much faster to replace another. Less than 1% seldom repeats.
constexpr double default_margin = 0.01;

}  // namespace blockfit::detail
