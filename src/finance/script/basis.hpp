/// The functions on which an exercise rule regresses.
#pragma once

#include <algorithm>
#include <array>
#include <span>

namespace gridstride::finance::script {

/// Calls `visit` with each function of some standardised variables. They are a constant, a linear spline in
/// each variable, which is finer in the first, and the products of pairs among the first seven. The next
/// three after the first also multiply a coarse spline in it.
template <class Lane, class Maximum, class Visit>
void each_basis_function(std::span<const Lane> variables, const Maximum& maximum, const Visit& visit) {
  constexpr std::size_t most_in_pairs = 7;
  constexpr std::size_t most_in_splines = 4;
  static constexpr std::array knots{-0.9, 0.0, 0.9, -1.4, -0.45, 0.45, 1.5, 2.4};
  visit(Lane(1));
  for (std::size_t i = 0; i < variables.size(); ++i) {
    visit(variables[i]);
    for (const double knot : std::span(knots).first(i == 0 ? knots.size() : 3))
      visit(maximum(variables[i] - Lane(knot), Lane(0)));
    for (std::size_t j = 0; j < i && i < most_in_pairs; ++j) visit(variables[i] * variables[j]);
    for (const double knot : std::span(knots).first(i > 0 && i < most_in_splines ? 3 : 0))
      visit(variables[i] * maximum(variables[0] - Lane(knot), Lane(0)));
  }
}

}  // namespace gridstride::finance::script
