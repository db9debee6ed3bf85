#pragma once

namespace blockfit::detail {

/// A candidate must be this much faster to replace another. Less than 1% seldom repeats.
constexpr double default_margin = 0.01;

/// Learning may add this share to the time that a problem's launches take.
constexpr double default_exploring_share = 0.05;

}  // namespace blockfit::detail
