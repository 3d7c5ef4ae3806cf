/// Charts as inline SVG, for the pages of html.hpp. These functions escape every text that they are given.
#pragma once

#include <string>
#include <vector>

#include "gridstride/rates.hpp"

namespace gridstride::io::html {

/// `sizes` is `doublings` with ticks such as "64 KiB". A logarithmic scale needs positive values.
enum class Scale { linear, from_zero, decades, doublings, sizes };

struct Axis {
  std::string label;
  Scale scale = Scale::linear;
};

struct Point {
  double x;
  Estimate y;
  /// A label to write beside the point.
  std::string name{};
};

struct Series {
  std::string name;
  std::vector<Point> points;
  bool joined = true;
};

/// Draws up to six series. A point that has an error gets a marker, and a bar of two errors each way.
std::string line_chart(const Axis& across, const Axis& up, const std::vector<Series>& series,
                       double height = 200);
std::string bar_chart(const std::string& x_label, const std::string& y_label,
                      const std::vector<QuoteRisk>& bars);

}  // namespace gridstride::io::html
