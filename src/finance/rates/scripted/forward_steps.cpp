#include "finance/rates/scripted/forward_steps.hpp"

namespace gridstride::finance::rates {
namespace {

using script::Value;

/// This many forwards take a step in one block of the graph. The tape has the drift's sums between blocks.
constexpr int forwards_in_block = 4;

Value drift_weight(const Value& state) {
  return reciprocal(exp2_bounded(state) + 1);
}

/// Adds a forward's term to the sums for each factor, and returns their product with its loadings, plus
/// `more`.
Value add_to_drift(std::vector<Value>& sums, std::span<const Value> loadings, const Value& term, Value more) {
  for (std::size_t k = 0; k < sums.size(); ++k) {
    sums[k] = fma(term, loadings[k], sums[k]);
    more = fma(loadings[k], sums[k], more);
  }
  return more;
}

}  // namespace

ForwardSteps::ForwardSteps(const Problem& problem, const script::PathSetting& setting, double horizon)
    : Forwards(problem, setting, round_up(rates_to(problem.model, horizon), forwards_in_block)),
      draws_(setting.draws),
      corrected_(setting.scheme == Scheme::predictor_corrector),
      has_vegas_(setting.greeks == Greeks::all),
      spare_output_(layout.count++) {
  const Model& model = problem.model;
  for (int i = 0; i < layout.rates; ++i, graph_.cut()) {
    const int own = std::min(i, model.periods - 1);
    states_.push_back(
        tie(graph_.constant(state_today(model, own)), graph_.input(layout.deltas + i), -std::numbers::log2e));
    const Value scale = graph_.constant(1 / (1 - (model.accruals[own] * model.displacements[own])));
    discount_scales_.push_back(
        tie(scale, model.smile ? graph_.input(layout.by_forward + layout.rates + i) : 0, scale));
    by_log_volatility_.push_back(model.smile ? graph_.input(layout.by_forward + i) : 0);
    for (int k = 0; k < model.factors; ++k)
      loadings_.push_back(
          model.factors == 1 ? 1 : graph_.constant(problem.factors.loadings[(own * model.factors) + k]));
  }
}

Value ForwardSteps::scale_of(int n, int i) {
  const Model& model = problem_.model;
  const Timeline& timeline = problem_.timeline;
  const double root = scale_factor(n);
  const Value scale = graph_.constant(timeline.volatility(model, n, i) * root);
  if (!has_vegas_) return scale;
  const int first_output = first_vega_output(n);
  const bool moves = i >= timeline.first_moving(n) && i < model.periods;
  const Value vega = graph_.input(moves ? first_output + i : spare_output_);
  return tie(tie(scale, vega, model.smile ? scale : graph_.constant(root)), by_log_volatility_[i], scale);
}

void ForwardSteps::step(int n) {
  const int factors = problem_.model.factors;
  graph_.cut();
  std::vector<Value> drifts(factors);
  for (Value& drift : drifts) drift = draws_.next();
  const Value factor = problem_.model.random_variance ? volatility_factor(n, draws_.next()) : 1;
  for (Value& drift : drifts) drift = drift * std::sqrt(std::numbers::log2e);
  std::vector<Value> corrections(factors);
  const int first = problem_.timeline.first_moving(n);
  for (int i = first - (first % forwards_in_block); i < layout.rates; ++i) {
    if (i % forwards_in_block == 0) graph_.cut();
    const std::span loadings = std::span(loadings_).subspan(i * factors, factors);
    const Value scale = scale_of(n, i) * factor;
    const Value half = scale * -0.5;
    const Value weight = drift_weight(states_[i]);
    states_[i] = fma(-scale, add_to_drift(drifts, loadings, scale * weight, half), states_[i]);
    if (!corrected_) continue;
    const Value change = scale * (drift_weight(states_[i]) - weight);
    states_[i] = fma(half, add_to_drift(corrections, loadings, change, 0), states_[i]);
  }
  bonds_.resize(std::min<std::size_t>(bonds_.size(), first + 1));
}

Value ForwardSteps::deflated_bond(int grid_point) {
  while (std::ssize(bonds_) <= grid_point) {
    graph_.cut();
    const std::size_t i = bonds_.size() - 1;
    bonds_.push_back(bonds_[i] * discount_scales_[i] * drift_weight(-states_[i]));
    graph_.cut();
  }
  return bonds_[grid_point];
}

}  // namespace gridstride::finance::rates
