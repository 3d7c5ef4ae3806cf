#include "finance/rates/grid_option.hpp"

namespace gridstride::finance::rates {
namespace {

CashFlows at_grid_points(const Model& model, const GridCashFlows& spread) {
  CashFlows flows;
  flows.reserve(spread.amounts.size());
  for (int k = spread.first; k <= spread.last(); ++k) {
    if (const double amount = spread.amounts[k - spread.first]; amount != 0)
      flows.push_back({amount, model.times[k]});
  }
  return flows;
}

}  // namespace

GridCashFlows carrier_on_grid(const Model& model, const RateOption& option, const GridCashFlows& spread) {
  GridCashFlows carrier = spread_on_grid(model.times, option.carrier, spread);
  if (option.carrier.empty()) carrier.amounts[0] = 1;
  return carrier;
}

GridOption on_grid(const CurveSet& curves, const Model& model, const RateOption& option, bool slopes,
                   double stretch) {
  GridOption moved{option.time, option.weight, spread_on_grid(model.times, option.flows)};
  if (!model.dated) return moved;
  for (double& amount : moved.flows.amounts) amount *= stretch;
  GridCashFlows carrier = carrier_on_grid(model, option, moved.flows);
  const CashFlows carried = at_grid_points(model, carrier);
  const double carrier_value = present_value(curves, carried);
  CashFlows missed = option.flows;
  append(missed, at_grid_points(model, moved.flows), -1);
  const double residual = present_value(curves, missed) / carrier_value;
  for (std::size_t k = 0; k < carrier.amounts.size(); ++k)
    moved.flows.amounts[k] += residual * carrier.amounts[k];
  if (!option.carrier.empty()) moved.carrier = std::move(carrier);
  if (!slopes) return moved;

  append(missed, carried, -residual);
  std::vector<double> gradient(curves.nodes());
  add_gradient(curves, missed, gradient);
  for (std::size_t node = 0; node < gradient.size(); ++node) {
    if (gradient[node] != 0) moved.residual_slopes.push_back({node, gradient[node] / carrier_value});
  }
  return moved;
}

}  // namespace gridstride::finance::rates
