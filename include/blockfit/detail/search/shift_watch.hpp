#pragma once

#include <algorithm>
#include <cmath>

namespace blockfit::detail {

/// Detects from occasional timings that a settled choice has become slower or faster.
class shift_watch {
 public:
  shift_watch(double ns, double items) : ns_{ns}, items_{std::max(items, 1.0)} {}

  bool is_suspicious() const { return in_a_row_ != 0; }

  /// True once several consecutive timings are all much slower, or all much faster.
  bool has_shifted(double ns, double items) {
    constexpr int needed_in_a_row = 3;
    constexpr double far_ratio = 1.2;
    constexpr double method_ns = 3000;  // `tune` and learning time a launch a little differently

    // At another size, the time may be anything from unchanged to proportional to the size.
    const double size_ratio = std::max(items, 1.0) / items_;
    const bool is_slower = ns > ns_ * std::max(size_ratio, 1.0) * far_ratio + method_ns;
    const bool is_faster = ns * far_ratio + method_ns < ns_ * std::min(size_ratio, 1.0);
    in_a_row_ = is_slower ? std::max(in_a_row_, 0) + 1 : is_faster ? std::min(in_a_row_, 0) - 1 : 0;
    return std::abs(in_a_row_) >= needed_in_a_row;
  }

 private:
  double ns_;
  double items_;
  int in_a_row_ = 0;
};

}  // namespace blockfit::detail
