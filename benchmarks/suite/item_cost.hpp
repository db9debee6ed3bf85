#pragma once

namespace bench {

/// What one item of a work needs, whichever candidate runs. Both are 0 where it is not stated.
/// An item of `rows` is one value of a row.
struct item_cost {
  double flops = 0;  ///< a multiply-add counts as two; integer kernels count their own operations
  double bytes = 0;  ///< of global memory, with each input read once and each output written once
};

}  // namespace bench
