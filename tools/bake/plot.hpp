#pragma once

#include <blockfit/detail/explain/escape.hpp>
#include <cmath>

#include "summary.hpp"

namespace bake {

/// Which candidate serves which size, as SVG, with a panel for each of the first charts. Where only
/// x varies, lines show each kept candidate's speed. Where z does too, a panel is one slice.
class plot {
 public:
  explicit plot(const std::vector<baked_kernel>& kernels) {
    constexpr int most_panels = 24;
    int count = 0;
    for (const baked_kernel& kernel : kernels) {
      for (const baked_member& member : kernel.members) {
        for (const baked_chart& served : member.charts) {
          if (!served.regions.empty() && ++count <= most_panels) draw(member, served);
        }
      }
    }
    if (count > most_panels)
      write(left, top_ += 10,
            format("and {} more; choose with --kernel, --table or --gpu", {count - most_panels}));
    if (count == 0) write(left, top_ += 10, "Nothing has been tuned.");
  }

  std::string text() const {
    return format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" )"
        R"(font-size="12"><rect width="100%" height="100%" fill="white"/>)"
        "\n{}</svg>\n",
        {left + width + legend_width, top_ + 10, out_});
  }

 private:
  static constexpr int left = 70, width = 520, legend_width = 330, height = 240;

  /// The range of one dimension, in powers of two.
  struct scale {
    double low = 0;
    double high = 0;
    double share(double power) const { return (power - low) / (high - low); }
  };

  static const char* colour_of(std::size_t row) {
    constexpr const char* colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                                       "#d55e00", "#b8a800", "#6a3d9a", "#8c564b", "#666666"};
    return colours[row % std::size(colours)];
  }

  static double power_of(std::int64_t size) { return std::log2(static_cast<double>(size)); }

  int x_of(double power) const {
    return left + static_cast<int>(width * std::clamp(across_.share(power), 0.0, 1.0));
  }
  int y_of(double share) const {
    return top_ + height - static_cast<int>(height * std::clamp(share, 0.0, 1.0));
  }

  void write(int x, int y, const std::string& words, const char* style = "") {
    append(out_, "<text x=\"{}\" y=\"{}\" {}>{}</text>\n", {x, y, style, detail::xml_text(words)});
  }

  void box(int x, int y, int wide, int high, const char* colour) {
    append(out_, "<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" fill=\"{}\"/>\n",
           {x, y, wide, high, colour});
  }

  void dot(int x, int y) {
    append(out_,
           "<circle cx=\"{}\" cy=\"{}\" r=\"5\" fill=\"white\" stroke=\"black\" "
           "stroke-width=\"2\"/>\n",
           {x, y});
  }

  void draw(const baked_member& member, const baked_chart& served) {
    const size_range range{served.samples};
    const auto scale_of = [&](std::size_t side) {
      return scale{range.low[side] - 0.5, range.high[side] + 0.5};
    };
    const auto varies = [&](std::size_t side) { return range.high[side] > range.low[side]; };
    const std::size_t first = varies(0) || !varies(1) ? 0 : 1;
    const bool is_flat = first == 1 || !varies(1);
    const std::int64_t depth = served.samples[served.tuned_count / 2].sides[2];
    const bool is_rows = contains(served.work, "rows");
    const char* names[] = {is_rows ? "rows" : "x", is_rows ? "row length" : "y"};
    across_ = scale_of(first);
    up_ = scale_of(1);

    write(left, top_ += 14, shown(member.tables[served.table].newest->table.name),
          R"(font-weight="bold" font-size="14")");
    write(left, top_ += 18,
          format(varies(2) ? "{} on {}, at z = {}" : "{} on {}",
                 {served.work, shown(served.gpu), depth}));
    top_ += 10;
    draw_regions(member, served, first, is_flat, depth);
    if (is_flat) draw_speeds(member, served, first);
    for (std::size_t place = 0; place < served.tuned_count; ++place) {
      const size_sides& sides = served.samples[place].sides;
      dot(x_of(power_of(sides[first])), y_of(is_flat ? 1 : up_.share(power_of(sides[1]))));
    }
    draw_axes(names[first], is_flat ? nullptr : names[1]);
    top_ += std::max(height + 50, draw_legend(member));
  }

  /// The first region that contains a size wins, so the regions are painted in reverse order.
  void draw_regions(const baked_member& member, const baked_chart& served, std::size_t first,
                    bool is_flat, std::int64_t depth) {
    out_ += is_flat ? "<g opacity=\"0.25\">\n" : "<g opacity=\"0.8\">\n";
    for (auto each = served.regions.rbegin(); each != served.regions.rend(); ++each) {
      if (each->bounds[2] < depth) continue;
      const int y = y_of(is_flat ? 1 : up_.share(power_of(each->bounds[1])));
      box(left, y, x_of(power_of(each->bounds[first])) - left, top_ + height - y,
          colour_of(member.row_of(each->number)));
    }
    out_ += "</g>\n";
  }

  void draw_speeds(const baked_member& member, const baked_chart& served, std::size_t first) {
    for (std::size_t row = 0; row < member.kept.size(); ++row) {
      std::map<std::int64_t, double> speeds;
      for (const sample& each : served.samples) {
        const double loss = each.losses[member.kept[row].number];
        if (!std::isnan(loss)) speeds.emplace(each.sides[first], std::exp(-loss));
      }
      const auto spell = [&](const auto& each) {
        return format("{},{}", {x_of(power_of(each.first)), y_of(each.second)});
      };
      append(out_, "<polyline points=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"2\"/>\n",
             {joined(speeds, " ", spell), colour_of(row)});
    }
  }

  /// If `up` is null, the vertical axis shows the speed.
  void draw_axes(const char* across, const char* up) {
    const auto for_each_tick = [](const scale& range, auto mark) {
      const int step = 1 + static_cast<int>(range.high - range.low) / 9;
      for (int power = static_cast<int>(std::ceil(range.low)); power < range.high; power += step) {
        const char* units[] = {"", "K", "M", "G", "T", "P", "E"};
        mark(power, format("{}{}", {1 << (power % 10), units[power / 10]}));
      }
    };
    constexpr char centred[] = R"(text-anchor="middle")";
    constexpr char ended[] = R"(text-anchor="end")";
    for_each_tick(across_, [&](int power, const std::string& words) {
      write(x_of(power), top_ + height + 16, words, centred);
    });
    write(left + width / 2, top_ + height + 34, across, centred);
    if (up != nullptr) {
      for_each_tick(up_, [&](int power, const std::string& words) {
        write(left - 8, y_of(up_.share(power)) + 4, words, ended);
      });
    }
    for (int share = 0; share <= 100 && up == nullptr; share += 25)
      write(left - 8, y_of(share / 100.0) + 4, format("{}%", {share}), ended);
    write(-top_ - height / 2, 16, up != nullptr ? up : "expected speed, over the best",
          R"svg(text-anchor="middle" transform="rotate(-90)")svg");
  }

  /// Returns the legend's height.
  int draw_legend(const baked_member& member) {
    const int x = left + width + 20;
    int y = top_;
    write(x, y + 10, joined(member.newest().table.axes, ":", shown), R"(fill="#555")");
    for (std::size_t row = 0; row < member.kept.size(); ++row) {
      box(x, y += 20, 12, 12, colour_of(row));
      write(x + 20, y + 10,
            format("{} ({})", {label(member.kept[row].values), use_of(member.kept[row])}));
    }
    dot(x + 6, (y += 24) + 6);
    write(x + 20, y + 10, "a tuned size");
    return y + 30 - top_;
  }

  std::string out_;
  int top_ = 10;
  scale across_;
  scale up_;
};

}  // namespace bake
