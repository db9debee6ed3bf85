#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "text.hpp"

// The lines of tuning files, as values. Their text is decoded, so print it through `shown`.
namespace bake {

/// A candidate: its block size, then its value on each further axis.
using point = std::vector<std::int64_t>;

inline std::string label(const point& candidate) { return joined(candidate, ":", number_literal); }

/// One build of one table.
struct origin {
  std::string kernel;
  std::string cases;  ///< "[float, true]" for a family's member
  std::string table;  ///< empty in version 1, like the source and the axes' names
  std::string source;
  std::string code;
  text_list axes;  ///< the block size comes first

  std::string full_name() const { return kernel + cases; }

  /// Whether a kernel of the same name in another file is known to be another kernel.
  bool is_private() const { return contains(table, "(anonymous namespace)"); }
};

struct result : origin {
  int version = 1;
  int member = 0;
  int members = 1;
  std::string gpu;
  int architecture = 0;
  std::string key;
  std::string bucket;  ///< tells it from the other problems of its build, GPU and key
  std::string work;    ///< this and the sizes are as in a `baked_choice`
  std::array<std::int64_t, 3> sizes{};
  std::int64_t dynamic_bytes = 0;
  std::set<std::string> rules_of_fit;
  std::string date;
  bool is_settled = true;

  point best;
  bool is_edited = false;  ///< `best` is not the winner that was measured
  std::map<point, double> ns;
  double unlisted_ns = 0;  ///< a candidate that was timed, and is not in `ns`, took longer
  bool has_timed_all = false;
};

/// Whether a baked table, which goes by these alone, takes them for one problem.
inline bool shares_size(const result& a, const result& b) {
  return a.architecture == b.architecture && a.work == b.work && a.sizes == b.sizes;
}

struct mark : origin {
  std::string verdict;
  point candidate;
};

struct records {
  std::vector<result> results;
  std::vector<mark> marks;
};

/// Whether a point means the same on both. An axis without a name may be any.
inline bool are_alike(const text_list& axes, const text_list& others) {
  if (axes.size() != others.size()) return false;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis].empty() && !others[axis].empty() && axes[axis] != others[axis]) return false;
  }
  return true;
}

}  // namespace bake
