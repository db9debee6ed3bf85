#pragma once

#include <algorithm>
#include <blockfit/detail/explain/axis_names.hpp>
#include <blockfit/detail/explain/escape.hpp>
#include <blockfit/detail/support/text.hpp>
#include <blockfit/report.hpp>
#include <string>
#include <vector>

namespace blockfit::detail {

/// A column for each candidate: a bar for its occupancy, a dot for its speed, its limiter below.
class svg_chart {
 public:
  explicit svg_chart(const report& explained) : explained_{explained} {
    for (const report_row& row : explained.rows) {
      if (row.outcome != verdict::skipped) columns_.push_back(&row);
      measured_ = measured_ || row.measured_ns > 0;
    }
    for (const report_row* row : columns_) {
      const double ns = time_of(*row);
      if (ns > 0 && (least_ns_ == 0 || ns < least_ns_)) least_ns_ = ns;
    }
    const int count = std::max(static_cast<int>(columns_.size()), 1);
    step_ = larger(least_step, least_plot_width / count);
    right_ = left + step_ * count;
  }

  std::string draw() {
    append(
        out_,
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" viewBox="0 0 {} {}" )"
        R"(font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>)"
        "\n",
        {right_ + 20, height, right_ + 20, height});
    draw_frame();
    for (std::size_t i = 0; i < columns_.size(); ++i) draw_column(*columns_[i], centre(i));
    draw_speeds();
    return out_ + "</svg>\n";
  }

 private:
  static constexpr int left = 70, top = 96, bottom = 336, height = 410;
  static constexpr int least_step = 64, least_plot_width = 680;
  static constexpr const char* bar_colour = "#9ecae1";
  static constexpr const char* speed_colour = "#c2410c";

  static int y_of(double share) { return bottom - static_cast<int>(share * (bottom - top)); }
  int centre(std::size_t column) const {
    return left + step_ * static_cast<int>(column) + step_ / 2;
  }

  double time_of(const report_row& row) const {
    if (!row.can_run()) return 0;
    return measured_ ? row.measured_ns : row.cost.total_ns;
  }

  void text(int x, int y, const std::string& words, const char* style = R"(text-anchor="middle")") {
    append(out_, "<text x=\"{}\" y=\"{}\" {}>{}</text>\n", {x, y, style, xml_text(words)});
  }

  void box(int x, int y, int wide, int high, const char* colour) {
    append(out_, "<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" fill=\"{}\"/>\n",
           {x, y, wide, high, colour});
  }

  void dot(int x, int y) {
    append(out_, "<circle cx=\"{}\" cy=\"{}\" r=\"4\" fill=\"{}\"/>\n", {x, y, speed_colour});
  }

  void draw_frame() {
    text(left, 22, explained_.kernel + " on " + explained_.device.name,
         R"(font-size="15" font-weight="bold")");
    text(left, 40, explained_.work + ", by " + explained_.policy, R"(fill="#555")");
    box(left, 52, 12, 12, bar_colour);
    text(left + 18, 62, "occupancy", "");
    dot(left + 110, 58);
    text(left + 120, 62,
         format("{} speed, relative to the fastest", {measured_ ? "measured" : "predicted"}), "");
    for (int percent = 0; percent <= 100; percent += 25) {
      box(left, y_of(percent / 100.0), right_ - left, 1, "#ddd");
      text(left - 8, y_of(percent / 100.0) + 4, format("{}%", {percent}), R"(text-anchor="end")");
    }
    text(left - 8, bottom + 20, "block", R"(text-anchor="end" fill="#555")");
    if (!columns_.empty() && has_names(columns_.front()->candidate)) {
      text(left + 360, 62, "labels are " + label_heading(columns_.front()->candidate),
           R"(fill="#555")");
    }
    text(left - 8, bottom + 38, "limiter", R"(text-anchor="end" fill="#555")");
  }

  void draw_column(const report_row& row, int x) {
    if (row.outcome == verdict::chosen) {
      box(x - step_ / 2, top - 24, step_, height - top + 20, "#fde68a\" fill-opacity=\"0.5");
      text(x, top - 10, "chosen", R"(text-anchor="middle" font-weight="bold")");
    }
    box(x - 18, y_of(row.occupancy), 36, bottom - y_of(row.occupancy), bar_colour);
    text(x, bottom + 20, row.candidate.label());
    const std::string limiters = row.can_run() ? row.limiter : "cannot run";
    int y = bottom + 38;
    for (std::size_t from = 0; from < limiters.size(); y += 10) {
      const std::size_t to = std::min(limiters.find('+', from), limiters.size());
      text(x, y, limiters.substr(from, to - from), R"(text-anchor="middle" font-size="10")");
      from = to + 1;
    }
  }

  void draw_speeds() {
    std::string points;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const double ns = time_of(*columns_[i]);
      if (!(ns > 0)) continue;
      dot(centre(i), y_of(least_ns_ / ns));
      append(points, "{},{} ", {centre(i), y_of(least_ns_ / ns)});
    }
    append(out_, "<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"2\"/>\n",
           {points, speed_colour});
  }

  const report& explained_;
  std::vector<const report_row*> columns_;
  bool measured_ = false;
  double least_ns_ = 0;
  int step_ = 0;
  int right_ = 0;
  std::string out_;
};

}  // namespace blockfit::detail
