#pragma once

namespace blockfit::detail {

/// As a template argument, this constant's address gives each source file its own instantiation. An
/// unnamed namespace would too, but nvcc's stubs confuse it with the user's after `using
/// namespace`.
constexpr char this_file = 0;

}  // namespace blockfit::detail
