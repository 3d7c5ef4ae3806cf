/// Pages and tables as HTML. These functions escape every text, except arguments that are said to be HTML.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/text_table.hpp"

namespace gridstride::io::html {

inline constexpr std::array<std::string_view, 6> colours{"#1f63b0", "#d9730d", "#2a8a57",
                                                         "#9446a8", "#6b7685", "#b8323c"};

std::string escaped(std::string_view text);

/// Returns a whole document, with the style sheet that the other functions rely on. `body` is HTML.
std::string page(std::string_view title, std::string_view body);

/// `content` is HTML.
std::string section(std::string_view title, std::string_view note, std::string_view content);

/// `kind` is empty, "warning" or "small".
std::string paragraph(std::string_view text, std::string_view kind = {});

/// Returns a number in large type, with its name and its error. The second sets some of those in a row.
std::string key_figure(std::string_view name, const Estimate& estimate);
std::string key_figures(std::string_view figures);

/// Returns a paragraph for each warning.
std::string warnings(const std::vector<std::string>& texts);

/// Returns `content`, which is HTML, folded away under a line that opens it.
std::string details(std::string_view summary, std::string_view content);

/// The first row is the header. With `bars`, each other row ends in a bar of that length, from 0 to 1.
std::string table(const Rows& rows, const std::vector<double>& bars = {});

struct Cell {
  std::string row;
  std::string column;
  double value;
  std::string text;
  std::string tooltip;
};
/// Colours the cells blue for negative and orange for positive, at full strength from `scale` on.
std::string heat_map(std::string_view corner, const std::vector<std::string>& columns,
                     const std::vector<Cell>& cells, double scale);

}  // namespace gridstride::io::html
