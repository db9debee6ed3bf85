#pragma once

namespace blockfit::detail {

/// As a template argument, its address gives each file an instantiation of its own. An unnamed
/// namespace would too, but nvcc's stubs confuse it with the user's after `using namespace`.
constexpr char this_file = 0;

}  // namespace blockfit::detail
