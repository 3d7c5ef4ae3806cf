#include "finance/rates/scripted/forwards.hpp"

#include "finance/rates/variance_steps.hpp"

namespace gridstride::finance::rates {

Forwards::Forwards(const Problem& problem, const script::PathSetting& setting, int rates)
    : problem_(problem), graph_(setting.graph) {
  layout.rates = rates;
  layout.periods_live_after_start = problem.timeline.periods_live_after_start();
  layout.count = setting.first_output;
  const auto take = [&](int count) { return std::exchange(layout.count, layout.count + count); };
  layout.deltas = take(layout.rates);
  layout.by_forward = take(2 * layout.rates);
  layout.steps = problem.model.random_variance ? problem.timeline.steps() : 0;
  layout.by_variance = take(layout.steps);
  if (problem.model.random_variance)
    variance_steps_ = rates::variance_steps(problem.given, problem.timeline, problem.timeline.steps());
}

int Forwards::rates_to(const Model& model, double horizon) {
  return std::max(static_cast<int>(std::ranges::lower_bound(model.times, horizon) - model.times.begin()), 1);
}

double Forwards::scale_factor(int n) const {
  return std::sqrt(problem_.timeline.lengths()[n] * std::numbers::log2e);
}

int Forwards::first_vega_output(int n) {
  while (std::ssize(layout.vegas) <= problem_.timeline.vega_row(n)) {
    layout.vegas.push_back({layout.count + layout.periods_live_after_start, layout.rates});
    layout.count += layout.periods_live_after_start + layout.rates;
  }
  return layout.vegas.back().first - problem_.timeline.period(n) - 1;
}

void Forwards::advance_to(int point) {
  for (; point_ < point; ++point_) step(point_);
}

script::Value Forwards::volatility_factor(int n, const Value& normal) {
  const VarianceStep<double>& step = variance_steps_[n];
  if (step.held == n) held_factor_ = exp2_bounded(fma(-std::numbers::ln2, its_variance_, log_factor_));
  const Value decay = graph_.constant(step.decay);
  const Value plain = graph_.constant(step.deviation);
  const Value deviation = tie(plain, graph_.input(layout.by_variance + n), plain);
  log_factor_ = fma(deviation, normal, decay * log_factor_);
  its_variance_ = fma(deviation, deviation, decay * decay * its_variance_);
  return held_factor_;
}

std::optional<script::Value> Forwards::log_volatility() const {
  return log_factor_.is(0) ? std::nullopt : std::optional(log_factor_);
}

}  // namespace gridstride::finance::rates
