/// Tables and charts as HTML with inline SVG. Every text that these functions are given stays text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gridstride/rates.hpp"
#include "io/text_table.hpp"

namespace gridstride::io::html {

std::string escaped(std::string_view text);

/// A whole document, with the style that the rest relies on. `body` is HTML.
std::string page(std::string_view title, std::string_view body);

/// `content` is HTML.
std::string section(std::string_view title, std::string_view note, std::string_view content);

/// The first row is the header.
std::string table(const Rows& rows);

struct Cell {
  std::string row;
  std::string column;
  double value;
  std::string text;
  std::string tooltip;
};
/// Blue for negative and orange for positive, at full strength from `scale` on.
std::string heat_map(std::string_view corner, const std::vector<std::string>& columns,
                     const std::vector<Cell>& cells, double scale);

struct Point {
  double x;
  Estimate y;
};
struct Series {
  std::string name;
  std::vector<Point> points;
};
/// Points that have an error get a marker, and a bar of two standard errors each way.
std::string line_chart(std::string_view x_label, std::string_view y_label, const std::vector<Series>& series,
                       bool log_x = false);
std::string bar_chart(std::string_view x_label, std::string_view y_label, const std::vector<QuoteRisk>& bars);

}  // namespace gridstride::io::html
