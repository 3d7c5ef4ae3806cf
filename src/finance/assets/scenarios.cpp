#include "finance/assets/scenarios.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "finance/assets/dynamics.hpp"
#include "finance/equity/step_table.hpp"

namespace gridstride::finance::assets {
namespace {

/// Returns the two values between which one of Heston's parameters is differenced.
std::array<double, 2> bumped(const HestonVariance& model, double HestonVariance::* parameter, double share) {
  const double value = model.*parameter;
  if (parameter == &HestonVariance::rho)
    return {std::clamp(value - (share / 2), -0.9999, 0.99), std::clamp(value + (share / 2), -0.99, 0.9999)};
  const bool is_variance = parameter == &HestonVariance::v0 || parameter == &HestonVariance::theta;
  const double least = is_variance ? std::max({model.v0, model.theta, 1e-3}) / 10 : 0.05;
  const double width = share * std::max(value, least);
  return {std::max(value - width, 0.0), value + width};
}

template <class Real>
class ScenarioList {
 public:
  ScenarioList(const SteppedMarket& stepped, ModelTables<Real>& tables)
      : stepped_(stepped), tables_(tables), count_(stepped.asset_count()), steps_(stepped.timeline.steps()) {
    for (int n = 0; n < count_ * steps_; ++n)
      tables.steps[n].length_kind = kind_of(stepped.timeline.length(n % steps_));
  }

  void add(Greeks greeks) {
    const bool bumps = greeks == Greeks::all && stepped_.factors() > count_ && steps_ > 0;
    const double stretch = bumps ? add_stretched_steps() : 0;
    for (int place = 0; place < count_; ++place) {
      const HestonVariance* heston = stepped_.heston(place);
      tables_.scenarios.push_back(heston != nullptr
                                      ? under(place, *heston)
                                      : Scenario<Real>{place, place * steps_, 0, 0, 0, 0, 0, 0, 0, -1});
    }
    if (!bumps) return;
    for (int place = 0; place < count_; ++place) {
      if (stepped_.heston(place) == nullptr) continue;
      add_parameters(place);
      add_correlations(place);
      // The next asset's scenarios need this one's prices as they were.
      if (place + 1 < count_) tables_.scenarios.push_back(own(place));
    }
    add_ageing(stretch);
  }

 private:
  int kind_of(double length) {
    const auto [entry, added] = kinds_.try_emplace(std::llround(1e9 * std::log(length)), lengths_.size());
    if (added) lengths_.push_back(length);
    return entry->second;
  }

  [[nodiscard]] Scenario<Real> own(int place) const { return tables_.scenarios[place]; }

  /// With several assets the variance leans on the price's correlated draw, so that any correlation matrix of
  /// the prices is possible (Dimitroff, Lorenz and Szimayer, 2011).
  Scenario<Real> under(int place, const HestonVariance& variance) {
    const Heston model = simulated_heston(variance);
    const auto first_row = static_cast<int>(tables_.variance_rows.size());
    for (const double length : lengths_) {
      const equity::HestonStep<Real> step =
          equity::make_step<Real>(model, equity::Numeraire::bank_account, length).heston;
      tables_.variance_rows.push_back({step.variance, step.residual, step.root_residual});
    }
    const double lean = count_ > 1 ? model.rho : 0;
    return {place,      place * steps_,
            first_row,  Real(model.v0),
            Real(lean), Real(std::sqrt(1 - (lean * lean))),
            0,          0,
            0,          -1};
  }

  void add_difference(Scenario<Real> below, Scenario<Real> above, double width, int output) {
    below.weight = Real(-1 / width);
    above.weight = Real(1 / width);
    above.output = output;
    tables_.scenarios.insert(tables_.scenarios.end(), {below, above});
  }

  void add_parameters(int place) {
    int output = tables_.layout.assets[place].parameters;
    for (const auto parameter : variance_parameters) {
      HestonVariance model = *stepped_.heston(place);
      const auto [below, above] = bumped(model, parameter, stepped_.bump_share);
      model.*parameter = below;
      const Scenario<Real> lower = under(place, model);
      model.*parameter = above;
      add_difference(lower, under(place, model), above - below, output++);
    }
  }

  /// A pair with any other kind of asset gets its risk from that asset's adjoint.
  void add_correlations(int place) {
    for (int partner = place + 1; partner < count_ && !stepped_.correlation.singular; ++partner) {
      if (stepped_.heston(partner) == nullptr) continue;
      double dual_variance = 0;
      for (int k = 0; k < count_; ++k)
        dual_variance += std::pow(stepped_.correlation.dual[(partner * count_) + k], 2);
      const double shift = stepped_.bump_share / std::sqrt(dual_variance);
      std::array sides{own(place), own(place)};
      sides[0].partner = sides[1].partner = partner;
      sides[0].shift = Real(-shift);
      sides[1].shift = Real(shift);
      add_difference(sides[0], sides[1], 2 * shift, tables_.layout.correlations + (place * count_) + partner);
    }
  }

  /// Adds two more sets of steps, in which the first period is shorter and longer by the time returned. That
  /// period ends with any first slice, so that the dynamics do not change within it.
  double add_stretched_steps() {
    const Timeline& timeline = stepped_.timeline;
    int end = timeline.shortest_first_period();
    for (int place = 0; place < count_; ++place) {
      if (const auto* local = std::get_if<LocalVolatility>(&stepped_.asset(place).dynamics))
        end = std::clamp(timeline.point_at(local->slices[0].end), 1, end);
    }
    const double share = stepped_.bump_share;
    for (const double factor : {1 - share, 1 + share}) {
      for (int n = 0; n < count_ * steps_; ++n) {
        const double length = timeline.length(n % steps_) * (n % steps_ < end ? factor : 1);
        Step<Real> step = tables_.steps[n];
        step.root_length = Real(std::sqrt(length));
        step.length_kind = kind_of(length);
        tables_.steps.push_back(step);
      }
    }
    return share * timeline.time(end);
  }

  void add_ageing(double stretch) {
    tables_.layout.ageing = tables_.layout.end++;
    for (const int side : {1, 2}) {
      for (int place = 0; place < count_; ++place) {
        tables_.scenarios.push_back(own(place));
        tables_.scenarios.back().steps += side * count_ * steps_;
      }
      tables_.scenarios.back().weight = Real((side - 1.5) / stretch);
    }
    tables_.scenarios.back().output = tables_.layout.ageing;
  }

  const SteppedMarket& stepped_;
  ModelTables<Real>& tables_;
  int count_;
  int steps_;
  std::map<std::int64_t, int> kinds_;
  std::vector<double> lengths_;
};

}  // namespace

template <class Real>
void add_scenarios(const SteppedMarket& stepped, Greeks greeks, ModelTables<Real>& tables) {
  ScenarioList<Real>(stepped, tables).add(greeks);
}

template void add_scenarios(const SteppedMarket&, Greeks, ModelTables<float>&);
template void add_scenarios(const SteppedMarket&, Greeks, ModelTables<double>&);

}  // namespace gridstride::finance::assets
