#pragma once

#include <blockfit/detail/support/text.hpp>
#include <blockfit/detail/tuning/bucket.hpp>
#include <string>

namespace blockfit::detail {

/// What learning has done for one kernel, over all its problems.
class kernel_summary {
 public:
  void add(const bucket& known) {
    const finding found = known.so_far();
    const double before_ns = found.ns_of(known.untuned);
    const double after_ns = found.ns_of(found.winner);
    const bool has_gain = known.has_own_timings() && before_ns > 0 && after_ns > 0;
    before_ns_ += has_gain ? before_ns : 0;
    after_ns_ += has_gain ? after_ns : 0;
    if (problems_++ == 0 || after_ns > longest_ns_) {
      longest_ns_ = after_ns;
      choices_ =
          label(known.build->spec(known.untuned)) + '\t' + label(known.build->spec(found.winner));
    }
    ++entry(counts_, outcome_of(known, found));
  }

  /// Tab-separated: the choices before and after on its longest problem, and the gain on one launch
  /// of each.
  std::string cells() const {
    return choices_ + '\t' + (after_ns_ > 0 ? decimal(before_ns_ / after_ns_, 2) + 'x' : "-");
  }

  /// "2 learnt, 1 unsettled: too few launches".
  std::string outcomes() const {
    std::string text;
    for (const auto& [outcome, count] : counts_)
      append(text, text.empty() ? "{} {}" : "; {} {}", {count, outcome});
    return text;
  }

 private:
  static const char* outcome_of(const bucket& known, const finding& found) {
    if (known.has_stored_answer()) return "stored";
    if (known.problem.is_invariant) return "not learnt: batch_invariant() work needs tune()";
    if (known.search == nullptr) return "not learnt: there is no other candidate to try";
    if (found.is_settled) return "learnt";
    if (known.is_learning() || known.search->is_over())
      return found.times.empty() ? "not learnt: its launches were captured, or too few"
                                 : "unsettled: it needs more launches";
    return "not learnt: its timings failed";
  }

  std::size_t problems_ = 0;
  std::map<std::string, std::size_t> counts_;
  std::string choices_ = "-\t-";
  double longest_ns_ = 0;
  double before_ns_ = 0;
  double after_ns_ = 0;
};

}  // namespace blockfit::detail
