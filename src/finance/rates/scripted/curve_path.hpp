/// The LIBOR market model, as a graph for scripts.
#pragma once

#include "finance/rates/quote_jacobian.hpp"
#include "finance/script/market.hpp"

namespace gridstride::finance::rates {

/// The paths of market_for_scripts() are of this class.
class CurvePathModel : public script::PathModel {
 public:
  /// These are as in ForwardSteps.
  virtual script::Value deflated_bond(int grid_point) = 0;
  [[nodiscard]] virtual int last_bond() const = 0;
  [[nodiscard]] virtual std::optional<script::Value> log_volatility() const = 0;
  /// Returns a zero that has these derivatives by the nodes of the curves.
  virtual script::Value curve_input(std::span<const GridOption::Slope> slopes) = 0;
};

/// The problem's timeline must stop at every event of the scripts. This keeps references to the problem's
/// members, and to the Jacobian.
std::unique_ptr<script::Market> market_for_scripts(const Problem& problem, const QuoteJacobian& jacobian);

}  // namespace gridstride::finance::rates
