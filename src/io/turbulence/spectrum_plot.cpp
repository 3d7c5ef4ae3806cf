#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/pages/picture.hpp"
#include "io/turbulence/flow_report.hpp"

namespace gridstride::io {
namespace {

/// A logarithmic axis, which maps logarithms from `low` to `high` onto pixels from `first` to `last`.
struct Decades {
  double low;
  double high;
  int first;
  int last;

  [[nodiscard]] double pixel(double logarithm) const {
    return std::lerp(first, last, std::clamp((logarithm - low) / (high - low), 0.0, 1.0));
  }

  /// Calls mark(pixel, label) at round numbers: 1, 2 and 5 of each decade where there are few.
  template <class Mark>
  void ticks(const Mark& mark) const {
    for (auto power = static_cast<int>(std::floor(low)); power <= high; ++power) {
      for (const int digit : {1, 2, 5}) {
        const double logarithm = power + std::log10(digit);
        if ((digit == 1 || high - low < 2.5) && logarithm > low - 1e-9 && logarithm < high + 1e-9)
          mark(static_cast<int>(pixel(logarithm)), fmt::format("{:.4g}", std::pow(10, logarithm)));
      }
    }
  }
};

}  // namespace

std::string spectrum_plot(const FlowDiagnostics& flow, const std::vector<double>& wavenumbers) {
  using Align = Picture::Align;
  constexpr Colour rule{225, 225, 225};
  constexpr Colour guide{150, 150, 150};
  std::vector<std::array<double, 2>> points;
  for (std::size_t shell = 1; shell < wavenumbers.size(); ++shell)
    points.push_back({std::log10(wavenumbers[shell]),
                      std::log10(std::max(flow.energy.spectrum[shell] / wavenumbers[1], 1e-300))});
  const double peak = std::ranges::max(points, {}, [](const auto& point) { return point[1]; })[1];
  const double least = std::ranges::min(points, {}, [](const auto& point) { return point[1]; })[1];
  const double top = std::ceil(peak + 0.7);
  const Decades across{points.front()[0], std::max(points.back()[0], points.front()[0] + 0.5), 130, 850};
  const Decades up{std::clamp(std::floor(least), top - 10, top - 3), top, 590, 50};

  Picture picture(900, 665);
  across.ticks([&](int x, const std::string& label) {
    picture.fill(x, up.last, 1, up.first - up.last + 6, rule);
    picture.write(x, up.first + 22, label, Align::centre, ink);
  });
  up.ticks([&](int y, const std::string& label) {
    picture.fill(across.first - 6, y, across.last - across.first + 6, 1, rule);
    picture.write(across.first - 10, y, label, Align::right, ink);
  });
  const auto draw = [&](const std::array<double, 2>& from, const std::array<double, 2>& to, Colour colour) {
    if (std::max(from[1], to[1]) > up.low)
      picture.line(across.pixel(from[0]), up.pixel(from[1]), across.pixel(to[0]), up.pixel(to[1]), colour);
  };
  // Each slope lies just above the spectrum, over one part of the wavenumbers.
  for (const auto& [slope, label, begin, end] :
       {std::tuple{-5.0 / 3, "-5/3", 0.35, 0.6}, {-3.0, "-3", 0.66, 0.86}}) {
    const double left = std::lerp(across.low, across.high, begin);
    const double right = std::lerp(across.low, across.high, end);
    double start = -HUGE_VAL;
    for (const auto& [x, y] : points) {
      if (x >= left && x <= right) start = std::max(start, y - (slope * (x - left)) + 0.4);
    }
    const double finish = start + (slope * (right - left));
    if (start > up.high || finish < up.low) continue;
    draw({left, start}, {right, finish}, guide);
    picture.write(static_cast<int>(across.pixel((left + right) / 2)) + 8,
                  static_cast<int>(up.pixel((start + finish) / 2)) - 14, label, Align::left, guide);
  }
  for (std::size_t k = 1; k < points.size(); ++k) draw(points[k - 1], points[k], {30, 90, 170});
  picture.write((across.first + across.last) / 2, up.first + 52, "k", Align::centre, ink);
  picture.write(across.first, up.last - 24, fmt::format("E(k) at t = {:g}", flow.time), Align::left, ink);
  return picture.png();
}

}  // namespace gridstride::io
