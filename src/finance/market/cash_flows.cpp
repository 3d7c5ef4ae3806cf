#include "finance/market/cash_flows.hpp"

#include <algorithm>

namespace gridstride::finance {

double present_value(const CurveSet& curves, const CashFlows& flows) {
  double value = 0;
  for (const CashFlow& flow : flows) value += flow.value(curves);
  return value;
}

void add_gradient(const CurveSet& curves, const CashFlows& flows, std::span<double> by_node) {
  for (const CashFlow& flow : flows) {
    const double value = flow.value(curves);
    flow.each_discount([&](int curve, double time, int sign) {
      curves.differentiate(curve, time, sign * value,
                           [&](std::size_t node, double slope) { by_node[node] += slope; });
    });
  }
}

void append(CashFlows& flows, const CashFlows& more, double scale) {
  for (const CashFlow& flow : more)
    flows.push_back({flow.amount * scale, flow.time, flow.until, flow.paid, flow.curve});
}

double SwapLegs::par_rate(const CurveSet& curves) const {
  return present_value(curves, floating) / present_value(curves, annuity);
}

CashFlows SwapLegs::payer(double rate, double direction) const {
  CashFlows flows;
  append(flows, floating, direction);
  append(flows, annuity, -rate * direction);
  return flows;
}

GridCashFlows spread_on_grid(std::span<const double> times, const CashFlows& flows) {
  const auto [earliest, latest] = std::ranges::minmax(flows, {}, &CashFlow::time);
  const auto first = std::upper_bound(times.begin(), times.end() - 1, earliest.time) - 1;
  const auto last = std::lower_bound(first + 1, times.end() - 1, latest.time);
  return spread_on_grid(times, flows,
                        {static_cast<int>(first - times.begin()), std::vector<double>(last - first + 1)});
}

GridCashFlows spread_on_grid(std::span<const double> times, const CashFlows& flows,
                             const GridCashFlows& like) {
  GridCashFlows spread{like.first, std::vector<double>(like.amounts.size())};
  const auto first = times.begin() + like.first;
  for (const CashFlow& flow : flows) {
    const auto after = std::lower_bound(first + 1, times.begin() + like.last(), flow.time);
    const double share = (flow.time - *(after - 1)) / (*after - *(after - 1));
    spread.amounts[after - first] += share * flow.amount;
    spread.amounts[after - first - 1] += (1 - share) * flow.amount;
  }
  return spread;
}

}  // namespace gridstride::finance
