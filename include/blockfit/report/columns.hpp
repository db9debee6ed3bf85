#pragma once

#include <blockfit/model/text.hpp>
#include <cstddef>
#include <string>

namespace blockfit::detail {

/// Aligns lines of tab-separated cells to the right. What follows a line's last tab stays as it is.
inline std::string align_columns(const std::string& lines) {
  constexpr std::size_t most_columns = 32;
  std::size_t widths[most_columns] = {};
  std::string out;
  for (const bool measuring : {true, false}) {
    std::size_t column = 0;
    std::size_t start = 0;
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (lines[at] != '\t' && lines[at] != '\n') continue;
      const std::size_t length = at - start;
      const bool ends_line = lines[at] == '\n';
      std::size_t& width = widths[column % most_columns];
      if (measuring) {
        if (!ends_line) width = larger(width, length);
      } else {
        if (length != 0 || !ends_line) out.append((ends_line ? 0 : width - length) + 2, ' ');
        out.append(lines, start, length + (ends_line ? 1 : 0));
      }
      column = ends_line ? 0 : column + 1;
      start = at + 1;
    }
  }
  return out;
}

}  // namespace blockfit::detail
