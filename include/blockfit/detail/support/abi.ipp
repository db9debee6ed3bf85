#pragma once

#include <blockfit/detail/support/abi.hpp>

namespace blockfit::detail {

BLOCKFIT_BODY void abi_needed_of_compiled(string_abi, container_abi) {}

}  // namespace blockfit::detail
