#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>

// Which kernels score the library, and were not used to make it.
namespace bench {

/// The kernels of held_out/wide. Those and held_out/blocks_*.cu were written with no knowledge of
/// the model. Read only their aggregate scores, and let no test depend on them, or the scores mean
/// nothing.
constexpr std::string_view held_out_wide_kernels[] = {
    "back_projection", "batched_fft",        "frontier_pull", "group_by_sum",
    "int4_gemv",       "kmer_screen",        "libor_paths",   "quark_hop",
    "selective_scan",  "spectral_stiffness", "stereo_match",  "unpack_column"};

/// Open kernels, 14 of block sizes and 7 wide, that the searches and the estimate were made
/// without. They score those two. The model is fitted to them.
constexpr std::string_view tuner_scoring_kernels[] = {"bilateral_filter",
                                                      "bounding_box",
                                                      "crc32_records",
                                                      "cross_entropy",
                                                      "deposit_charge",
                                                      "dropout_residual",
                                                      "hash_join",
                                                      "kepler_orbits",
                                                      "lattice_boltzmann",
                                                      "lennard_jones",
                                                      "max_pool",
                                                      "quantize_rows",
                                                      "rotate_image",
                                                      "swiglu",
                                                      "adam_step",
                                                      "fir_filter",
                                                      "pairwise_distances",
                                                      "row_compact",
                                                      "softmax_rows",
                                                      "sparse_times_dense",
                                                      "wave_3d"};

template <class Names>
bool is_among(const Names& names, std::string_view name) {
  return std::find(std::begin(names), std::end(names), name) != std::end(names);
}

inline bool scores_tuner(std::string_view kernel) {
  return is_among(tuner_scoring_kernels, kernel);
}

}  // namespace bench
