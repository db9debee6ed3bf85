#pragma once

#include <string_view>

namespace bench {

/// The wide kernels that score the model and the search. They were named before any was timed.
/// Read only their aggregate scores, and never change the list, or those mean nothing.
constexpr std::string_view held_out_wide_kernels[] = {
    "adam_step",          "fir_filter", "pairwise_distances", "row_compact", "softmax_rows",
    "sparse_times_dense", "wave_3d"};

}  // namespace bench
