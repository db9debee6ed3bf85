#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

// The kernels that score the model and the search. They were named before any was timed.
// Read only their aggregate scores, and never change the lists, or those mean nothing.
namespace bench {

constexpr std::string_view held_out_block_size_kernels[] = {
    "bilateral_filter", "bounding_box",   "crc32_records",
    "cross_entropy",    "deposit_charge", "dropout_residual",
    "hash_join",        "kepler_orbits",  "lattice_boltzmann",
    "lennard_jones",    "max_pool",       "quantize_rows",
    "rotate_image",     "swiglu"};

constexpr std::string_view held_out_wide_kernels[] = {
    "adam_step",          "fir_filter", "pairwise_distances", "row_compact", "softmax_rows",
    "sparse_times_dense", "wave_3d"};

/// Throws if the suite lacks one of the names.
template <class Suite, class Names>
void mark_held_out(Suite& suite, const Names& names) {
  for (const std::string_view name : names) {
    const auto found = std::find_if(suite.begin(), suite.end(),
                                    [&](const auto& kernel) { return kernel.name == name; });
    if (found == suite.end())
      throw std::runtime_error{"the held-out kernel " + std::string{name} + " is missing"};
    found->held_out = true;
  }
}

}  // namespace bench
