/// The functions on which an exercise rule regresses.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::finance::script {

/// Calls `visit` with each function of some standardised variables. They are a constant, a linear spline in
/// each variable, which is finer in the first, and the products of pairs among the first seven.
template <class Lane, class Visit>
void each_basis_function(std::span<const Lane> variables, const Visit& visit) {
  constexpr std::size_t most_in_pairs = 7;
  static constexpr std::array knots{-0.9, 0.0, 0.9, -1.4, -0.45, 0.45, 1.5, 2.4};
  visit(Lane(1));
  for (std::size_t i = 0; i < variables.size(); ++i) {
    visit(variables[i]);
    for (const double knot : std::span(knots).first(i == 0 ? knots.size() : 3))
      visit(Lanes<Lane>::max(variables[i] - Lane(knot), Lane(0)));
    for (std::size_t j = 0; j < i && i < most_in_pairs; ++j) visit(variables[i] * variables[j]);
  }
}

}  // namespace gridstride::finance::script
