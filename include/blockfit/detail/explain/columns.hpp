#pragma once

#include <blockfit/detail/support/text.hpp>
#include <cstddef>
#include <string>

namespace blockfit::detail {

/// Calls `visit(column, start, length, ends_line)` for each tab-separated cell.
template <class Visit>
void for_each_cell(const std::string& lines, Visit visit) {
  std::size_t column = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at] != '\t' && lines[at] != '\n') continue;
    visit(column, start, at - start, lines[at] == '\n');
    column = lines[at] == '\n' ? 0 : column + 1;
    start = at + 1;
  }
}

/// Aligns the cells to the right. What follows a line's last tab stays as it is.
inline std::string align_columns(const std::string& lines) {
  constexpr std::size_t most_columns = 32;
  std::size_t widths[most_columns] = {};
  for_each_cell(lines, [&](std::size_t column, std::size_t, std::size_t length, bool ends_line) {
    std::size_t& width = widths[column % most_columns];
    if (!ends_line) width = larger(width, length);
  });
  std::string out;
  for_each_cell(lines,
                [&](std::size_t column, std::size_t start, std::size_t length, bool ends_line) {
                  if (!ends_line) out.append(widths[column % most_columns] - length, ' ');
                  if (length != 0 || !ends_line) out += "  ";
                  out.append(lines, start, length + (ends_line ? 1 : 0));
                });
  return out;
}

}  // namespace blockfit::detail
