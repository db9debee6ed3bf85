#pragma once

#include <map>
#include <set>
#include <string>

#include "request.hpp"

// All of baking in one call, for blockfit-bake and blockfit-tune.
namespace bake {

/// How every baked header starts.
constexpr char header_mark[] = "// Written by blockfit-bake";

inline std::string plain_header_mark() { return std::string{header_mark} + " --plain"; }

struct outcome {
  std::string header;
  std::string plot;  ///< empty unless it was asked for
  std::string summary;
  std::map<std::string, std::set<point>> kept;  ///< by member
  int start = 0;                                ///< the starting attempt that the file records
};

/// Reads the files, and writes nothing.
outcome bake_files(const request& asked);

}  // namespace bake
