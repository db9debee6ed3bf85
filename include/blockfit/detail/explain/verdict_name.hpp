#pragma once

namespace blockfit::detail {

/// Takes a `verdict`. <blockfit/report.hpp> includes the bodies that use this, so it is a template.
template <class Verdict>
constexpr const char* verdict_name(Verdict outcome) {
  switch (outcome) {
    case Verdict::chosen: return "chosen";
    case Verdict::lost: return "lost";
    case Verdict::cannot_run: return "cannot run";
    case Verdict::skipped: break;
  }
  return "skipped";
}

}  // namespace blockfit::detail
