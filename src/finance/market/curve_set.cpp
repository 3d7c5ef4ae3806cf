#include "finance/market/curve_set.hpp"

#include <cmath>

#include "core/require.hpp"
#include "finance/market/indices.hpp"

namespace gridstride::finance {

CurveSet::CurveSet(const Curve& curve) {
  for (const Curve* part : all_curves(curve)) {
    add_curve();
    for (const Curve::Pillar& pillar : part->pillars()) add_node(pillar.time, std::log(pillar.discount));
  }
}

int CurveSet::add_curve() {
  starts_.push_back(nodes());
  first_in_month_.emplace_back();
  return static_cast<int>(starts_.size()) - 2;
}

void CurveSet::add_node(double time, double log_discount) {
  first_in_month_.back().resize(static_cast<std::size_t>(12 * time) + 1, nodes());
  times_.push_back(time);
  logs_.push_back(log_discount);
  ++starts_.back();
}

std::vector<const Curve*> all_curves(const Curve& curve) {
  std::vector<const Curve*> curves{&curve};
  for (const Curve& projection : curve.projections()) curves.push_back(&projection);
  return curves;
}

int curve_number(const Curve& curve, Index index) {
  const Curve* found = curve.curve_of(index);
  if (found == nullptr) refuse("there is no curve to project {} on", conventions_of(index).name);
  return found == &curve ? 0 : 1 + static_cast<int>(found - curve.projections().data());
}

void add_quote_gradient(const Curve& curve, std::span<const double> by_node, std::span<double> by_quote) {
  std::size_t node = 0;
  for (const Curve* part : all_curves(curve)) {
    for (const Curve::Pillar& pillar : part->pillars()) {
      if (const double slope = by_node[node++]; slope != 0)
        part->add_log_gradient(pillar.time, slope, by_quote);
    }
  }
}

}  // namespace gridstride::finance
