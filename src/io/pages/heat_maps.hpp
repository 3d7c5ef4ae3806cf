/// Heat maps whose rows and columns are in the order of numbers.
#pragma once

#include <utility>

#include "io/pages/html.hpp"

namespace gridstride::io::html {

/// A cell's row and column, as numbers and as labels.
struct MapCell {
  std::pair<double, double> place;
  Cell cell;
};

/// The colours are at full strength at the largest value, or at `least_scale` if that is larger.
std::string map_of(std::string_view corner, std::vector<MapCell> placed, double least_scale);

/// A risk, in the units to show. A sum of risks has no error.
using PlacedRisk = std::pair<MapCell, Estimate>;
/// Returns a note and a map of risks, or nothing if all are zero.
std::string risk_map(std::string_view note, std::string_view corner, const std::vector<PlacedRisk>& risks);
/// Returns a sentence that bounds the errors of a map, or nothing if they are zero.
std::string error_note(double most_error);

}  // namespace gridstride::io::html
