#include "io/pages/heat_maps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/figures.hpp"

namespace gridstride::io::html {

std::string map_of(std::string_view corner, std::vector<MapCell> placed, double least_scale) {
  std::ranges::stable_sort(placed, {}, &MapCell::place);
  std::map<double, std::string> by_place;
  std::vector<Cell> cells;
  double scale = least_scale;
  for (const auto& [place, cell] : placed) {
    by_place[place.second] = cell.column;
    cells.push_back(cell);
    scale = std::max(scale, std::abs(cell.value));
  }
  std::vector<std::string> columns;
  columns.reserve(by_place.size());
  for (const auto& [place, label] : by_place) columns.push_back(label);
  return heat_map(corner, columns, cells, scale);
}

std::string risk_map(std::string_view note, std::string_view corner, const std::vector<PlacedRisk>& risks) {
  double largest = 0;
  for (const auto& [cell, risk] : risks) largest = std::max(largest, std::abs(risk.value));
  if (largest == 0) return {};
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(largest))), 0, 8);
  std::vector<MapCell> cells;
  for (const auto& [placed, risk] : risks) {
    Cell& cell = cells.emplace_back(placed).cell;
    const auto [value, error] = rounded(risk);
    cell.value = risk.value;
    if (std::abs(risk.value) >= 0.5 * std::pow(10, -decimals))
      cell.text = grouped(fmt::format("{:.{}f}", risk.value, decimals));
    cell.tooltip = risk.error ? fmt::format("{} ± {}", value, error) : value;
  }
  return (note.empty() ? "" : paragraph(note)) + map_of(corner, std::move(cells), largest);
}

std::string error_note(double most_error) {
  return most_error > 0 ? fmt::format("No cell's standard error is above {}.", figure(most_error)) : "";
}

}  // namespace gridstride::io::html
