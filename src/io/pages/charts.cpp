#include "io/pages/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/figures.hpp"
#include "io/pages/html.hpp"

namespace gridstride::io::html {
namespace {

/// An axis, and the range of it that is shown.
class Ruler {
 public:
  explicit Ruler(Scale scale) : scale_(scale) {
    if (scale == Scale::from_zero) hold({0});
  }

  void hold(const Estimate& estimate) {
    const double reach = scale_ < Scale::decades ? 2 * estimate.error.value_or(0) : 0;
    low_ = std::min(low_, position(estimate.value - reach));
    high_ = std::max(high_, position(estimate.value + reach));
  }

  /// Widens the range to round values, and returns the ticks with their labels.
  std::vector<std::pair<double, std::string>> ticks() {
    const double step =
        scale_ < Scale::decades ? round_step() : std::max(std::ceil((high_ - low_) / 12), 1.0);
    const double first = std::floor((low_ / step) + 1e-9);
    const int count = std::max(static_cast<int>(std::ceil((high_ / step) - first - 1e-9)), 1);
    low_ = first * step;
    high_ = (first + count) * step;
    std::vector<std::pair<double, std::string>> marks;
    for (int k = 0; k <= count; ++k) {
      const double place = ((first + k) * step) + 0.0;
      const double value = scale_ < Scale::decades ? place : std::pow(base(), place);
      marks.emplace_back(value, scale_ == Scale::sizes ? size_text(value) : fmt::format("{:.9g}", value));
    }
    return marks;
  }

  [[nodiscard]] double share(double value) const {
    return std::max((position(value) - low_) / (high_ - low_), 0.0);
  }

 private:
  [[nodiscard]] double base() const { return scale_ == Scale::decades ? 10 : 2; }
  [[nodiscard]] double position(double value) const {
    return scale_ < Scale::decades ? value : std::log2(std::max(value, 1e-300)) / std::log2(base());
  }
  [[nodiscard]] double round_step() const {
    const double least = std::max({high_ - low_, 1e-5 * std::abs(high_), 1e-12}) / 6;
    const double power = std::pow(10, std::floor(std::log10(least)));
    double step = 10 * power;
    for (const int digit : {5, 2, 1}) step = digit * power >= least ? digit * power : step;
    return step;
  }

  Scale scale_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

/// A chart's axes and marks. A mark is placed by a fraction of the width and a y value.
class Plot {
 public:
  Plot(std::string_view x_label, std::string_view y_label, const Ruler& values, double height,
       double label_depth)
      : values_(values), height_(height), bottom_(top + height + label_depth) {
    for (const auto& [tick, text] : values_.ticks()) {
      svg += fmt::format(R"(<path d="M{} {:.1f}h{}" stroke="{}"/>)", left, y(tick), width,
                         tick == 0 ? "#8893a2" : "#e6eaef");
      label(left - 8, y(tick) + 4, text, "end");
    }
    label(left + (width / 2), bottom_, x_label, "middle");
    label(left, top - 12, y_label, "start");
  }

  [[nodiscard]] static double x(double share) { return left + (share * width); }
  [[nodiscard]] double y(double value) const { return top + (height_ * (1 - values_.share(value))); }

  void label(double at_x, double at_y, std::string_view text, std::string_view anchor, int angle = 0) {
    svg += fmt::format(
        R"svg(<text transform="translate({:.1f} {:.1f}) rotate({})" text-anchor="{}">{}</text>)svg", at_x,
        at_y, angle, anchor, escaped(text));
  }

  /// Writes a name beside a point, moved below any earlier name that is in the way.
  void name_point(double share, double value, const std::string& name) {
    const bool leftward = share > 0.85;
    const double length = 6.5 * static_cast<double>(name.size());
    const double start = leftward ? x(share) - 8 - length : x(share) + 8;
    double line = y(value) + 4;
    const auto in_the_way = [&](const std::array<double, 3>& other) {
      return std::abs(other[0] - line) < 13 && other[1] < start + length && start < other[2];
    };
    while (std::ranges::any_of(names_, in_the_way)) line += 2;
    names_.push_back({line, start, start + length});
    label(leftward ? start + length : start, line, name, leftward ? "end" : "start");
  }

  void x_tick(double share, std::string_view text, bool slanted = false) {
    label(x(share), top + height_ + (slanted ? 12 : 20), text, slanted ? "end" : "middle", slanted ? -35 : 0);
  }

  void error_bar(double share, const Estimate& estimate) {
    const double reach = 2 * estimate.error.value_or(0);
    svg += fmt::format(R"(<path d="M{0:.1f} {1:.1f}h6m-3 0V{2:.1f}m-3 0h6" stroke="#1c2430" fill="none"/>)",
                       x(share) - 3, y(estimate.value + reach), y(estimate.value - reach));
  }

  [[nodiscard]] std::string finished() const {
    return fmt::format(R"(<div class="scroll"><svg role="img" viewBox="0 0 {} {}">{}</svg></div>)",
                       left + width + 30, bottom_ + 6, svg);
  }

  std::string svg;

 private:
  static constexpr double left = 80;
  static constexpr double top = 28;
  static constexpr double width = 850;
  Ruler values_;
  double height_;
  double bottom_;
  /// The baseline, left edge and right edge of each name written so far.
  std::vector<std::array<double, 3>> names_;
};

void draw_series(Plot& plot, const Ruler& across, const Series& series, std::string_view colour) {
  std::string path;
  for (const Point& point : series.points) {
    const double share = across.share(point.x);
    path += fmt::format("{:.1f},{:.1f} ", Plot::x(share), plot.y(point.y.value));
    if (point.y.error) plot.error_bar(share, point.y);
    if (point.y.error || !series.joined) {
      plot.svg += fmt::format(
          R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"><title>{}</title></circle>)", Plot::x(share),
          plot.y(point.y.value), series.joined ? 3 : 4, colour, figure(point.y.value));
    }
    if (!point.name.empty()) plot.name_point(share, point.y.value, point.name);
  }
  if (series.joined)
    plot.svg +=
        fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2"/>)", path, colour);
}

}  // namespace

std::string line_chart(const Axis& across, const Axis& up, const std::vector<Series>& series, double height) {
  Ruler xs(across.scale);
  Ruler ys(up.scale);
  for (const Series& line : series) {
    for (const Point& point : line.points) {
      xs.hold({point.x});
      ys.hold(point.y);
    }
  }
  Plot plot(across.label, up.label, ys, height, 42);
  for (const auto& [tick, text] : xs.ticks()) plot.x_tick(xs.share(tick), text);
  std::string legend;
  for (std::size_t k = 0; k < series.size(); ++k) {
    draw_series(plot, xs, series[k], colours.at(k));
    legend += fmt::format(R"(<tspan dx="24" fill="{}">{}</tspan>)", colours.at(k), escaped(series[k].name));
  }
  if (series.size() > 1)
    plot.svg += fmt::format(R"(<text x="{:.0f}" y="16" text-anchor="end" font-weight="600">{}</text>)",
                            Plot::x(1), legend);
  return plot.finished();
}

std::string bar_chart(const std::string& x_label, const std::string& y_label,
                      const std::vector<QuoteRisk>& bars) {
  Ruler up(Scale::from_zero);
  for (const QuoteRisk& bar : bars) up.hold(bar.risk);
  Plot plot(x_label, y_label, up, 200, 66);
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
