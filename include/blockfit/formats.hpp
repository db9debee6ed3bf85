#pragma once

// `to_json(report)` and `to_svg(report)`.
#include <blockfit/report/json.hpp>
#include <blockfit/report/svg.hpp>
