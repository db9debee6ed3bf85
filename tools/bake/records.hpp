#pragma once

#include <array>
#include <blockfit/detail/records/record.hpp>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "text.hpp"

// Records, as baking looks at them. Their text is decoded, so print it through `shown`.
namespace bake {

namespace store = blockfit::detail;
using store::point;
using store::record_kind;

inline std::string label(const point& candidate) { return store::label(candidate); }

/// One build of one table.
struct origin {
  store::shared_record facts;
  std::string kernel;
  std::string cases;  ///< "[float, true]" for a family's member
  std::string table;  ///< its signature
  std::string source;
  std::string code;
  text_list axes;  ///< the block size comes first

  bool knows_table() const { return !table.empty(); }
  std::string full_name() const { return kernel + cases; }

  /// Whether a kernel of the same name in another file is known to be another kernel.
  bool is_private() const { return contains(table, "(anonymous namespace)"); }
};

struct result : origin {
  int member = 0;
  int members = 1;
  std::string gpu;
  int architecture = 0;
  std::string key;
  std::string size_class;
  std::string bucket;  ///< tells it from the other problems of its build, GPU and key
  std::string work;    ///< this and the sizes are as in a `baked_choice`
  std::array<std::int64_t, 3> sizes{};
  std::int64_t dynamic_bytes = 0;
  std::set<std::string> rules_of_fit;

  point best;
  std::map<point, double> ns;
  double unlisted_ns = 0;  ///< a candidate that was timed, and is not in `ns`, took longer
};

/// Whether a baked table, which goes by these alone, takes them for one problem.
inline bool shares_size(const result& a, const result& b) {
  return a.architecture == b.architecture && a.work == b.work && a.sizes == b.sizes;
}

struct mark : origin {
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
