#pragma once

#include <cmath>
#include <cstdint>

namespace bench {

/// What one item of a work needs, whichever candidate runs. Both are 0 where it is not stated.
/// An item of `rows` is one value of a row. A function such as `exp` or `sqrt` counts as one
/// operation, and work that depends on the data counts at its mean.
struct item_cost {
  double flops = 0;  ///< a multiply-add counts as two; integer kernels count their own operations
  double bytes = 0;  ///< of global memory, with each input read once and each output written once
};

/// The distinct entries of a table that uniformly random lookups touch, for each lookup.
inline double share_touched(std::int64_t entries, std::int64_t lookups) {
  const double per_entry = static_cast<double>(lookups) / static_cast<double>(entries);
  return -std::expm1(-per_entry) / per_entry;
}

}  // namespace bench
