#include "finance/equity/plan.hpp"

#include <algorithm>

#include "finance/equity/step_table.hpp"

namespace gridstride::finance::equity {

int factor_count(const EquityModel& model) {
  return std::holds_alternative<Heston>(model) ? 2 : 1;
}

template <class Real>
Plan<Real>::Plan(const EquityModel& model, const Timeline& timeline, std::span<const Contract> book,
                 const Simulation& simulation, const Purpose& purpose)
    : agenda_(make_agenda<Real>(model, timeline, book, purpose.greeks, purpose.training)),
      draws_(simulation, purpose.paths, timeline.lengths(), std::vector(factor_count(model), 1.0)) {
  for (const Event<Real>& event : agenda_.events)
    steps_.push_back(make_step<Real>(model, timeline.lengths()[std::max(event.steps_end - 1, 0)]));
  if (agenda_.leading_sum >= 0) {
    const double spacing =
        timeline.time(agenda_.leading_dates.back()) / static_cast<double>(agenda_.leading_dates.size());
    shape_.leading_spacing = Real(spacing);
    shape_.leading_growth = Real(market_of(model).carry() * spacing);
  }
  if (const auto* heston = std::get_if<Heston>(&model)) {
    shape_.model = ModelKind::heston;
    shape_.v0 = Real(heston->v0);
  }
  const bool streamed = simulation.sampler == Sampler::philox && !simulation.normals;
  shape_.greeks = purpose.greeks;
  shape_.event_count = static_cast<int>(agenda_.events.size());
  shape_.opening_events = agenda_.opening_events;
  shape_.leading_sum = agenda_.leading_sum;
  shape_.state_size = agenda_.state_size;
  shape_.stored_draws = streamed ? 0 : timeline.steps() * factor_count(model);
  shape_.sample_values = purpose.training ? sample_size * static_cast<int>(agenda_.choices.size()) : 0;
  shape_.sensitivities = agenda_.outputs;
  shape_.outputs = std::max(agenda_.outputs + (purpose.greeks == Greeks::none ? 0 : sensitivity_count), 1);
}

template <class Real>
double Plan<Real>::cost() const {
  const int steps = agenda_.events.empty() ? 0 : agenda_.events.back().steps_end;
  const std::size_t count = 100 + (steps * (shape_.model == ModelKind::heston ? 200 : 60)) +
                            (40 * shape_.stored_draws) + (40 * agenda_.updates.size()) +
                            (150 * agenda_.choices.size()) + (100 * agenda_.claims.size());
  return static_cast<double>(count) * sizeof(Real) / sizeof(float);
}

template class Plan<float>;
template class Plan<double>;

}  // namespace gridstride::finance::equity
