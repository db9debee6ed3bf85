#pragma once

#include "../../suite/problem.cuh"

namespace bench::wide {

/// Square, in compressed rows.
struct sparse_matrix {
  const unsigned* starts;
  const unsigned* columns;
  const float* weights;
  unsigned height;
};

/// Rows hold from 1 to twice `mean_length` values, scattered in a band beside the diagonal.
inline sparse_matrix random_sparse_matrix(problem& p, index_t height, index_t mean_length) {
  constexpr index_t band = 2048;
  const index_t capacity = (height + 1) * mean_length;
  const unsigned* starts = p.input<unsigned>(height + 1, [=] __device__(index_t row) {
    return static_cast<unsigned>(row * mean_length + hash(row) % mean_length);
  });
  const unsigned* columns = p.input<unsigned>(capacity, [=] __device__(index_t i) {
    return static_cast<unsigned>((i / mean_length + hash(i) % band) % height);
  });
  return {starts, columns, p.signed_floats(capacity), static_cast<unsigned>(height)};
}

}  // namespace bench::wide
