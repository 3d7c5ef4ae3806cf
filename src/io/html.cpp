#include "io/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gridstride::io::html {
namespace {

constexpr std::string_view style = R"(
body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:960px;margin:2em auto;padding:0 1em}
h1{font-size:1.6em;margin-bottom:.2em} h2{font-size:1.15em;margin:1.8em 0 .2em;border-top:1px solid #dde2e8;padding-top:1em}
p{margin:.3em 0 .7em;color:#4a5565} .warning{color:#8a4100;background:#fff3e3;padding:.4em .7em}
.figures{display:flex;flex-wrap:wrap;gap:.5em 3em;margin:1em 0} .figures b{font-size:1.5em} .figures small{display:block;color:#4a5565}
.scroll{overflow-x:auto} table{border-collapse:collapse;font-variant-numeric:tabular-nums}
td,th{padding:.2em .8em;text-align:right;white-space:nowrap} th{color:#4a5565;font-weight:600}
.rows tr{border-bottom:1px solid #edf0f3} .rows tr>:first-child{text-align:left;padding-left:0;white-space:normal;overflow-wrap:anywhere}
.heat{width:100%;font-size:.8em} .heat td,.heat th{padding:.15em .4em;border:1px solid #fff}
svg{width:100%;min-width:560px;font-size:12px} svg text{fill:#4a5565}
)";
constexpr std::array<std::string_view, 2> colours{"#1f63b0", "#d9730d"};

struct Range {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void hold(const Estimate& estimate) {
    low = std::min(low, estimate.value - (2 * estimate.error.value_or(0)));
    high = std::max(high, estimate.value + (2 * estimate.error.value_or(0)));
  }

  /// Widens the range to multiples of a round step, and returns those.
  std::vector<double> ticks() {
    const double span = std::max({high - low, 1e-5 * std::abs(high), 1e-12});
    const double power = std::pow(10, std::floor(std::log10(span / 6)));
    double step = 10 * power;
    for (const int digit : {5, 2, 1}) step = digit * power >= span / 6 ? digit * power : step;
    const double first = std::floor((low / step) + 1e-9);
    const int count = std::max(static_cast<int>(std::ceil((high / step) - first - 1e-9)), 1);
    std::vector<double> values(count + 1);
    for (int k = 0; k <= count; ++k) values[k] = ((first + k) * step) + 0.0;
    *this = {values.front(), values.back()};
    return values;
  }

  [[nodiscard]] double share(double value) const { return (value - low) / (high - low); }
};

/// Axes, and marks placed by a share of the width and a value.
class Plot {
 public:
  Plot(std::string_view x_label, std::string_view y_label, Range values) : values_(values) {
    for (const double tick : values_.ticks()) {
      svg += fmt::format(R"(<path d="M{} {:.1f}h{}" stroke="{}"/>)", left, y(tick), width,
                         tick == 0 ? "#8893a2" : "#e6eaef");
      label(left - 8, y(tick) + 4, fmt::format("{:.9g}", tick), "end");
    }
    label(left + (width / 2), top + height + 66, x_label, "middle");
    label(left, top - 12, y_label, "start");
  }

  [[nodiscard]] static double x(double share) { return left + (share * width); }
  [[nodiscard]] double y(double value) const { return top + (height * (1 - values_.share(value))); }

  void label(double at_x, double at_y, std::string_view text, std::string_view anchor, int angle = 0) {
    svg += fmt::format(
        R"svg(<text transform="translate({:.1f} {:.1f}) rotate({})" text-anchor="{}">{}</text>)svg", at_x,
        at_y, angle, anchor, escaped(text));
  }

  void x_tick(double share, std::string_view text, bool slanted = false) {
    label(x(share), top + height + (slanted ? 12 : 20), text, slanted ? "end" : "middle", slanted ? -35 : 0);
  }

  void error_bar(double share, const Estimate& estimate) {
    const double reach = 2 * estimate.error.value_or(0);
    svg += fmt::format(R"(<path d="M{0:.1f} {1:.1f}h6m-3 0V{2:.1f}m-3 0h6" stroke="#1c2430" fill="none"/>)",
                       x(share) - 3, y(estimate.value + reach), y(estimate.value - reach));
  }

  [[nodiscard]] std::string finished() const {
    return fmt::format(R"(<div class="scroll"><svg role="img" viewBox="0 0 {} {}">{}</svg></div>)",
                       left + width + 30, top + height + 72, svg);
  }

  std::string svg;

 private:
  static constexpr double left = 80;
  static constexpr double top = 28;
  static constexpr double width = 850;
  static constexpr double height = 200;
  Range values_;
};

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    safe += std::string_view("&<>\"'").find(c) == std::string_view::npos ? std::string(1, c)
                                                                         : fmt::format("&#{};", int{c});
  }
  return safe;
}

std::string page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head>
<body><h1>{0}</h1>
{2}</body></html>
)",
                     escaped(title), style, body);
}

std::string section(std::string_view title, std::string_view note, std::string_view content) {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}\n", escaped(title), escaped(note), content);
}

std::string table(const Rows& rows) {
  std::string text = R"(<div class="scroll"><table class="rows">)";
  for (const auto& row : rows) {
    text += "<tr>";
    for (const std::string& cell : row)
      text += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    text += "</tr>\n";
  }
  return text + "</table></div>\n";
}

std::string heat_map(std::string_view corner, const std::vector<std::string>& columns,
                     const std::vector<Cell>& cells, double scale) {
  std::string text =
      fmt::format(R"(<div class="scroll"><table class="heat"><tr><th>{}</th>)", escaped(corner));
  for (const std::string& column : columns) text += fmt::format("<th>{}</th>", escaped(column));
  for (auto cell = cells.begin(); cell != cells.end();) {
    const std::string& row = cell->row;
    text += fmt::format("</tr>\n<tr><th>{}</th>", escaped(row));
    for (const std::string& column : columns) {
      if (cell == cells.end() || cell->row != row || cell->column != column) {
        text += "<td></td>";
        continue;
      }
      const auto opacity = static_cast<int>(160 * std::min(std::abs(cell->value) / scale, 1.0));
      text +=
          fmt::format(R"(<td style="background:{}{:02x}" title="{}">{}</td>)",
                      colours[cell->value > 0 ? 1 : 0], opacity, escaped(cell->tooltip), escaped(cell->text));
      ++cell;
    }
  }
  return text + "</tr></table></div>\n";
}

std::string line_chart(std::string_view x_label, std::string_view y_label, const std::vector<Series>& series,
                       bool log_x) {
  const auto position = [&](const Point& point) { return log_x ? std::log2(point.x) : point.x; };
  Range across;
  Range up;
  for (const Series& line : series) {
    for (const Point& point : line.points) {
      across.hold({position(point)});
      up.hold(point.y);
    }
  }
  Plot plot(x_label, y_label, up);
  if (log_x) {
    across = {across.low - 0.3, across.high + 0.3};
    for (const Point& point : series.front().points)
      plot.x_tick(across.share(position(point)), fmt::format("{:.0f}", point.x));
  } else {
    for (const double tick : across.ticks()) plot.x_tick(across.share(tick), fmt::format("{:g}", tick));
  }
  for (std::size_t k = 0; k < series.size(); ++k) {
    std::string path;
    for (const Point& point : series[k].points) {
      const double share = across.share(position(point));
      path += fmt::format("{:.1f},{:.1f} ", Plot::x(share), plot.y(point.y.value));
      if (!point.y.error) continue;
      plot.error_bar(share, point.y);
      plot.svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}"/>)", Plot::x(share),
                              plot.y(point.y.value), colours.at(k));
    }
    plot.svg += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2"/>)", path,
                            colours.at(k));
    plot.svg +=
        fmt::format(R"(<text x="{:.0f}" y="16" text-anchor="end" style="fill:{};font-weight:600">{}</text>)",
                    Plot::x(1 - (0.17 * static_cast<double>(k))), colours.at(k), escaped(series[k].name));
  }
  return plot.finished();
}

std::string bar_chart(std::string_view x_label, std::string_view y_label,
                      const std::vector<QuoteRisk>& bars) {
  Range up{0, 0};
  for (const QuoteRisk& bar : bars) up.hold(bar.risk);
  Plot plot(x_label, y_label, up);
  const double pitch = 1.0 / static_cast<double>(bars.size());
  const double half = std::min(0.35 * pitch, 0.03);
  constexpr std::size_t most_labels = 36;
  for (std::size_t k = 0; k < bars.size(); ++k) {
    const auto& [name, risk] = bars[k];
    const double share = (static_cast<double>(k) + 0.5) * pitch;
    const auto [value, error] = rounded(risk);
    plot.svg += fmt::format(
        R"(<path d="M{:.1f} {:.1f}V{:.1f}H{:.1f}V{:.1f}z" fill="{}c0"><title>{}: {} ± {}</title></path>)",
        Plot::x(share - half), plot.y(0), plot.y(risk.value), Plot::x(share + half), plot.y(0),
        colours[risk.value > 0 ? 1 : 0], escaped(name), value, error);
    plot.error_bar(share, risk);
    if (k % (1 + ((bars.size() - 1) / most_labels)) == 0)
      plot.x_tick(share, name, bars.size() * bars.back().label.size() > 80);
  }
  return plot.finished();
}

}  // namespace gridstride::io::html
