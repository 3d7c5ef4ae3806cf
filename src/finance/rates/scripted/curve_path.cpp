#include "finance/rates/scripted/curve_path.hpp"

#include "finance/rates/scripted/forward_steps.hpp"
#include "finance/rates/scripted/observables.hpp"

namespace gridstride::finance::rates {
namespace {

using script::Value;

constexpr double instant = 1e-9;

/// A time that is `share` of the way through a period.
struct PlaceInPeriod {
  PlaceInPeriod(const Model& model, double time) {
    period =
        static_cast<int>(std::ranges::upper_bound(model.times, time + instant) - model.times.begin()) - 1;
    if (time - model.times[period] > instant && period < model.periods)
      share = (time - model.times[period]) / model.accruals[period];
  }

  int period;
  double share = 0;
};

double between_points(std::span<const double> discounts, const PlaceInPeriod& place) {
  return place.share == 0 ? discounts[place.period]
                          : std::lerp(discounts[place.period], discounts[place.period + 1], place.share);
}

std::unique_ptr<Forwards> forwards_for(const Problem& problem, const script::PathSetting& setting) {
  double horizon = 0;
  for (const script::Contract& trade : setting.trades) horizon = std::max(horizon, trade.terms->horizon);
  if (setting.for_exposure) return std::make_unique<RoutineForwards>(problem, setting, horizon);
  return std::make_unique<ForwardSteps>(problem, setting, horizon);
}

/// A bond that matures between two points of the grid is a mix of the two bonds there, and so a martingale
/// too. A fixed factor makes each cash flow worth today just what the curves say.
class CurvePath final : public script::PathModel {
 public:
  CurvePath(const Problem& problem, const QuoteJacobian& jacobian, const script::PathSetting& setting)
      : problem_(problem),
        jacobian_(jacobian),
        graph_(setting.graph),
        forwards_(forwards_for(problem, setting)),
        discounts_(grid_discounts(problem.model)) {
    if (problem.given.curve) curves_.emplace(*problem.given.curve);
    for (const script::Contract& trade : setting.trades) positions_.push_back({.notional = trade.notional});
  }

  void advance_to(double time) override { forwards_->advance_to(problem_.timeline.point_at(now_ = time)); }

  Value observe(const script::Observable& observable) override {
    const SwapLegs legs = as_ratio(problem_.given, problem_.model, observable);
    const Value floating = deflated(legs.floating, true);
    return floating / deflated(legs.annuity, true);
  }

  Value deflator(double paid) override { return deflated({{1, paid}}); }

  [[nodiscard]] Forwards& forwards() const { return *forwards_; }

  /// The state is the bonds to the trade's end, to halfway and to the next period, and the volatility.
  std::vector<Value> state(const script::Terms& terms) override {
    std::vector<Value> variables;
    const double left = terms.horizon - now_;
    if (left <= 0) return variables;
    const Value numeraire = deflator(now_);
    const double period = problem_.model.accruals[0];
    variables.push_back(deflator(terms.horizon) / numeraire);
    if (left > 3 * period) variables.push_back(deflator(now_ + (left / 2)) / numeraire);
    if (left > period) variables.push_back(deflator(now_ + period) / numeraire);
    if (const auto volatility = forwards_->log_volatility()) variables.push_back(*volatility);
    return variables;
  }

  void add_greeks(const script::SweptBook& /*book*/) override {}
  [[nodiscard]] int end_of_outputs() const override { return forwards_->layout.count; }

  [[nodiscard]] script::GreekMap greek_map(double largest_notional) const override {
    OutputLayout layout = forwards_->layout;
    layout.largest_notional = largest_notional;
    return [&jacobian = jacobian_, &timeline = problem_.timeline, positions = positions_, layout](
               const auto& sums, int threads) {
      return jacobian.apply(positions, timeline, layout, sums, threads);
    };
  }

 private:
  /// Where the live forward fades, a bond in its period has had the right volatility so far only if it is
  /// extrapolated from the next period. That suits a rate which is being observed now.
  [[nodiscard]] PlaceInPeriod place_of(double time, bool is_observed) const {
    PlaceInPeriod place(problem_.model, time);
    if (is_observed && problem_.timeline.fades() && place.share > 0 && time > now_ - instant &&
        place.period == PlaceInPeriod(problem_.model, now_).period &&
        place.period + 2 <= forwards_->layout.rates) {
      // This makes the logarithm of the bond, and not the bond, move in proportion to the time between them.
      const double growth = between_points(discounts_, place) / discounts_[place.period + 2];
      place.share = growth * (time - problem_.model.times[place.period + 1]) /
                    problem_.model.accruals[place.period + 1];
      ++place.period;
    }
    return place;
  }

  Value deflated(const CashFlows& flows, bool is_observed = false) {
    Value sum = 0;
    for (const CashFlow& flow : flows) {
      const PlaceInPeriod place = place_of(flow.time, is_observed);
      const Value earlier = forwards_->deflated_bond(place.period);
      const Value later = place.share == 0 ? earlier : forwards_->deflated_bond(place.period + 1);
      const Value bond =
          place.share == 0 ? earlier : fma(graph_.constant(place.share), later - earlier, earlier);
      sum = fma(amount_of(flow, place), bond, sum);
      if (flows.size() > 2) graph_.cut();
    }
    return sum;
  }

  Value amount_of(const CashFlow& flow, const PlaceInPeriod& place) {
    if (!curves_) return graph_.constant(flow.amount);
    const double on_grid = between_points(discounts_, place);
    const Value amount = graph_.constant(flow.value(*curves_) / on_grid);
    if (!graph_.has_adjoint()) return amount;
    OutputLayout& layout = forwards_->layout;
    const auto [entry, is_new] = outputs_.try_emplace(
        flow.is_plain() ? Key{flow.time, 0, 0, 0, place.period}
                        : Key{flow.time, flow.until, flow.paid, flow.curve, place.period},
        layout.count);
    const int output = entry->second;
    const auto add_slopes = [&](int curve, double time, double factor) {
      curves_->differentiate(curve, time, factor, [&](std::size_t node, double slope) {
        if (slope != 0) layout.by_node.push_back({output, node, slope});
      });
    };
    if (is_new) {
      ++layout.count;
      flow.each_discount(add_slopes);
      const double earlier = (1 - place.share) * discounts_[place.period] / on_grid;
      add_slopes(0, problem_.model.times[place.period], -earlier);
      if (place.share != 0) add_slopes(0, problem_.model.times[place.period + 1], earlier - 1);
    }
    return tie(amount, graph_.input(output), amount);
  }

  using Key = std::tuple<double, double, double, int, int>;

  Problem problem_;
  const QuoteJacobian& jacobian_;
  script::Graph& graph_;
  std::unique_ptr<Forwards> forwards_;
  std::vector<double> discounts_;
  std::optional<CurveSet> curves_;
  std::vector<Position> positions_;
  /// The derivative by the logarithm of a cash flow's fixed factor goes to one of these.
  std::map<Key, int> outputs_;
  double now_ = 0;
};

class CurveMarket final : public script::Market {
 public:
  CurveMarket(const Problem& problem, const QuoteJacobian& jacobian)
      : problem_(problem), jacobian_(jacobian), discounts_(grid_discounts(problem.model)) {}

  [[nodiscard]] std::unique_ptr<script::PathModel> path(const script::PathSetting& setting) const override {
    return std::make_unique<CurvePath>(problem_, jacobian_, setting);
  }
  [[nodiscard]] std::vector<double> step_lengths() const override { return problem_.timeline.lengths(); }
  [[nodiscard]] std::vector<double> factor_variances() const override { return draw_importance(problem_); }
  [[nodiscard]] double discount(double time) const override {
    const std::optional<Curve>& curve = problem_.given.curve;
    return curve ? curve->discount(time) : between_points(discounts_, {problem_.model, time});
  }
  [[nodiscard]] std::optional<Date> today() const override {
    return problem_.given.curve ? problem_.given.curve->date() : std::nullopt;
  }

 private:
  Problem problem_;
  const QuoteJacobian& jacobian_;
  std::vector<double> discounts_;
};

}  // namespace

std::vector<double> grid_discounts(const Model& model) {
  std::vector<double> discounts{1};
  for (int i = 0; i < model.periods; ++i)
    discounts.push_back(discounts.back() / (1 + (model.accruals[i] * model.forwards[i])));
  return discounts;
}

RoutineForwards& routine_forwards(script::PathModel& path) {
  return dynamic_cast<RoutineForwards&>(dynamic_cast<CurvePath&>(path).forwards());
}

std::unique_ptr<script::Market> market_for_scripts(const Problem& problem, const QuoteJacobian& jacobian) {
  return std::make_unique<CurveMarket>(problem, jacobian);
}

}  // namespace gridstride::finance::rates
