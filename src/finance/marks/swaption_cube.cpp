#include "finance/marks/swaption_cube.hpp"

#include <algorithm>

namespace gridstride::finance {
namespace {

/// Interpolates `term` of a map's values linearly between its keys, and is flat beyond them.
template <class Map, class Term>
Active along(const Map& map, double at, const Term& term) {
  const auto after = map.lower_bound(at);
  if (after == map.end()) return term(std::prev(after)->second);
  if (after == map.begin() || after->first == at) return term(after->second);
  const auto before = std::prev(after);
  const double share = (at - before->first) / (after->first - before->first);
  const Active first = term(before->second);
  return ((1 - share) * first) + (share * term(after->second));
}

}  // namespace

std::map<std::pair<double, double>, CubeNode> cube_nodes(const Calibration& fit) {
  std::map<std::pair<double, double>, CubeNode> nodes;
  for (std::size_t k = 0; k < fit.quotes.size(); ++k)
    nodes[{fit.quotes[k].expiry, fit.quotes[k].tenor}].at_the_money = k;
  for (std::size_t k = 0; k < fit.smile.size(); ++k)
    nodes[{fit.smile[k].expiry, fit.smile[k].tenor}].smile.push_back(k);
  return nodes;
}

std::vector<SmilePoint> smile_points(MarketTape& market, const Calibration& fit, const CubeNode& node,
                                     double time) {
  const RiskLayout& layout = market.layout();
  std::vector<SmilePoint> points;
  Active anchor;
  if (const auto k = node.at_the_money) {
    anchor = market.input(layout.quotes + *k, fit.quotes[*k].volatility);
    points.push_back({0, anchor * std::sqrt(time)});
  }
  for (const std::size_t k : node.smile) {
    const Active spread = market.input(layout.smile + k, fit.smile[k].volatility - anchor.value);
    points.push_back({fit.smile[k].offset, (anchor + spread) * std::sqrt(time)});
  }
  std::ranges::sort(points, {}, [](const SmilePoint& point) { return point.moneyness.value; });
  return points;
}

SwaptionCube::SwaptionCube(MarketTape& market, const Calibration& fit) : market_(market), fit_(fit) {
  const Calendar calendar(fit.swaption_index.value_or(fit.index), Calendar(market.curve()).today());
  const auto nodes = cube_nodes(fit);
  nodes_.reserve(nodes.size());
  for (const auto& [terms, quotes] : nodes) {
    const Date expiry = calendar.expiry({terms.first});
    const Date start = calendar.spot(expiry);
    const double length =
        calendar.time(calendar.adjust(calendar.maturity(start, {terms.second}))) - calendar.time(start);
    Node& node = nodes_.emplace_back(Node{quotes, calendar.time(expiry)});
    all_[node.time][length] = &node;
    if (!quotes.smile.empty()) with_smiles_[node.time][length] = &node;
  }
}

template <class Term>
Active SwaptionCube::interpolated(const Grid& grid, double time, double length, const Term& term) {
  return along(grid, time,
               [&](const auto& row) { return along(row, length, [&](Node* node) { return term(*node); }); });
}

const Smile& SwaptionCube::smile_of(Node& node) {
  if (node.smile) return *node.smile;
  const Smile& smile = node.smile.emplace(smile_points(market_, fit_, node.quotes, node.time));
  market_.tape().keep();
  return smile;
}

Active SwaptionCube::deviation_of(Node& node) {
  if (node.deviation) return *node.deviation;
  const auto k = node.quotes.at_the_money;
  const Active deviation =
      k ? market_.input(market_.layout().quotes + *k, fit_.quotes[*k].volatility) * std::sqrt(node.time)
        : implied_deviation(0, smile_of(node).time_value(0));
  market_.tape().keep();
  return node.deviation.emplace(deviation);
}

Active SwaptionCube::deviation(double time, double length) {
  const Active volatility =
      interpolated(all_, time, length, [&](Node& node) { return deviation_of(node) / std::sqrt(node.time); });
  return volatility * sqrt_of(market_.time_until(time));
}

Active SwaptionCube::time_value(double time, double length, const Active& moneyness) {
  const Active own = deviation(time, length);
  return interpolated(with_smiles_, time, length, [&](Node& node) {
    const Active stretch = own / deviation_of(node);
    return stretch * smile_of(node).time_value(moneyness / stretch);
  });
}

}  // namespace gridstride::finance
