#include "finance/equity/plan.hpp"

#include <algorithm>

#include "finance/equity/step_table.hpp"

namespace gridstride::finance::equity {

int factor_count(const EquityModel& model) {
  return std::holds_alternative<Heston>(model) ? 2 : 1;
}

template <class Real>
Plan<Real>::Plan(const EquityModel& model, const Timeline& timeline, std::span<const Contract> book,
                 Numeraire numeraire, const Simulation& simulation, const RunOptions& options)
    : numeraire_(numeraire),
      tables_(make_event_tables<Real>(model, timeline, book, options.greeks, numeraire)),
      draws_(simulation, options.paths, timeline.lengths(), std::vector(factor_count(model), 1.0),
             options.merged_draws) {
  std::vector<double> lengths;
  for (const Event<Real>& event : tables_.events) {
    lengths.push_back(timeline.lengths()[std::max(event.steps_end - 1, 0)]);
    steps_.push_back(make_step<Real>(model, numeraire, lengths.back()));
  }
  if (tables_.leading_sum >= 0) {
    const double spacing =
        timeline.time(tables_.leading_dates.back()) / static_cast<double>(tables_.leading_dates.size());
    shape_.leading_spacing = Real(spacing);
    shape_.leading_growth = Real(market_in(model, numeraire).carry() * spacing);
  }
  if (const auto* heston = std::get_if<Heston>(&model)) {
    shape_.model = ModelKind::heston;
    shape_.v0 = Real(heston->v0);
    if (options.greeks == Greeks::all && has_infinite_variance_greeks(model))
      add_companions(*heston, simulation, lengths);
  }
  shape_.greeks = options.greeks;
  shape_.event_count = static_cast<int>(tables_.events.size());
  shape_.first_period_events = tables_.first_period_events;
  shape_.leading_sum = tables_.leading_sum;
  shape_.stack = tables_.state_size;
  shape_.state_size = tables_.state_size + draws_.stack_size();
  shape_.stored_draws = draws_.streamed() ? 0 : draws_.stored();
  shape_.sensitivities = tables_.outputs;
  shape_.outputs = std::max(tables_.outputs + (options.greeks == Greeks::none ? 0 : sensitivity_count), 1);
}

template <class Real>
void Plan<Real>::add_companions(const Heston& model, const Simulation& simulation,
                                std::span<const double> lengths) {
  const double share = bump_share(simulation);
  const Companions above(model, numeraire_, share);
  const Companions below(model, numeraire_, -share);
  shape_.model = ModelKind::heston_with_companions;
  shape_.bumps = {above.bumps<Real>(), below.bumps<Real>()};
  for (const double length : lengths)
    companion_steps_.insert(companion_steps_.end(), {above.steps<Real>(length), below.steps<Real>(length)});
}

template <class Real>
double Plan<Real>::cost() const {
  const int steps = tables_.events.empty() ? 0 : tables_.events.back().steps_end;
  const std::size_t count = 100 + (steps * (shape_.model == ModelKind::black_scholes ? 60 : 200)) +
                            (40 * shape_.stored_draws) + (40 * tables_.updates.size()) +
                            (100 * tables_.payoffs.size());
  return static_cast<double>(companion_steps_.empty() ? count : 2 * count) * sizeof(Real) / sizeof(float);
}

template class Plan<float>;
template class Plan<double>;

}  // namespace gridstride::finance::equity
