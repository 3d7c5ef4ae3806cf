/// Moves an option's cash flows onto the model's grid.
///
/// That loses some of their value on today's curves. The model makes it up with a multiple, the residual, of
/// a carrier, and so reprices the curves exactly. The carrier is the annuity on which a projection's basis is
/// paid, or else the bond at the first of the grid points.
#pragma once

#include <vector>

#include "finance/marks/rate_option.hpp"
#include "finance/rates/model.hpp"

namespace gridstride::finance::rates {

/// One exercise opportunity, as the simulation takes it.
struct GridOption {
  /// These two are those of the RateOption.
  double time = 0;
  double weight = 1;
  /// These include the residual.
  GridCashFlows flows{};
  /// It has no amounts if it is the first bond.
  GridCashFlows carrier{};
  /// The derivatives of the residual by the nodes of the curves, leaving out those that are zero.
  struct Slope {
    std::size_t node;
    double value;
  };
  std::vector<Slope> residual_slopes{};
};

/// `curves` are used only if the model is dated. Without `slopes`, there are no `residual_slopes`. A
/// `stretch` multiplies the moves of the cash flows' value in a dated model, and leaves today's value alone.
GridOption on_grid(const CurveSet& curves, const Model& model, const RateOption& option, bool slopes,
                   double stretch = 1);

/// Returns the carrier on the grid points of `spread`, the option's own cash flows.
GridCashFlows carrier_on_grid(const Model& model, const RateOption& option, const GridCashFlows& spread);

}  // namespace gridstride::finance::rates
