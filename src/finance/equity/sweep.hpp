/// A whole path, in one sweep forward.
#pragma once

#include <cstdint>
#include <type_traits>

#include "finance/equity/choices.hpp"
#include "finance/equity/claims.hpp"
#include "finance/equity/heston_diffusion.hpp"
#include "random/normal_stream.hpp"

namespace gridstride::finance::equity {

/// Calls `body` with the program's model on this lane type as its template argument.
template <class Lane, class Body>
auto with_model(const Program<RealOf<Lane>>& program, const Body& body) {
  const bool all = program.greeks == Greeks::all;
  if (program.model == ModelKind::heston) {
    return all ? body.template operator()<HestonDiffusion<Lane, true>>()
               : body.template operator()<HestonDiffusion<Lane, false>>();
  }
  return all ? body.template operator()<BlackScholesDiffusion<Lane, true>>()
             : body.template operator()<BlackScholesDiffusion<Lane, false>>();
}

/// How far a path has come in each table.
struct Cursor {
  int update = 0;
  int choice = 0;
  int settlement = 0;
  int claim = 0;
};

/// Simulates the lane's paths and adds up their outputs. Those from `path_count` on add nothing.
template <class Model, class Sink, class Real, class Lane>
GS_INLINE void sweep(const Program<Real>& program, random::LanePaths paths, std::int64_t path_count,
                     Column<Lane> state, Column<Lane> stored_draws, Sink& sink) {
  random::NormalStream<Lane, Model::factors> normals(program.draws, paths, stored_draws);
  Path<Lane, Model::parameters, Sink> path(program, state, random::present<Lane>(paths, path_count), sink);
  Model model(program);
  // Its derivative by the carry is kept in units of its spacing.
  auto leading_sum = zeros<Lane, Model::components>();
  Lane leading_logs(0);
  Real leading_dates = 0;

  Cursor at;
  for (int index = 0; index < program.event_count; ++index) {
    const bool averaged = program.events[index].averaged;
    const auto step = Model::of(program.steps[index]);
    const bool opening = index < program.opening_events;
    normals.take(program.events[index].steps_end, [&](const Lane* draws) GS_INLINE_LAMBDA {
      model.advance(step, draws, opening);
      if (!averaged) return;
      leading_dates += 1;
      auto logarithm = model.log_ratio;
      logarithm[itself] = mul_add(leading_dates, program.leading_growth, logarithm[itself]);
      logarithm[by_carry] = Lane(leading_dates);
      add_price(leading_sum, logarithm);
      leading_logs += logarithm[itself];
    });

    const Event<Real> event = program.events[index];
    auto logarithm = model.log_ratio;
    logarithm[itself] += Lane(event.log_forward);
    logarithm[by_carry] = Lane(event.time);
    if (event.opening >= 0) {
      path.store(event.opening, model.noise);
      path.store(event.opening + Model::components, model.noise_variance);
    }
    for (; at.update < event.updates_end; ++at.update) track(path, program.updates[at.update], logarithm);
    for (; at.choice < event.choices_end; ++at.choice)
      decide<Model::kind>(path, event, program.choices[at.choice], logarithm, model.variance());
    if (program.leading_sum >= 0 && at.settlement < event.settlements_end) {
      path.store(program.leading_sum, leading_sum);
      state[program.leading_sum + by_carry] = leading_sum[by_carry] * Lane(program.leading_spacing);
      state[program.leading_sum + Model::components] = leading_logs;
    }
    for (; at.settlement < event.settlements_end; ++at.settlement) {
      const Settlement<Real> settlement = program.settlements[at.settlement];
      settle(path, settlement, at.claim, event.time, logarithm);
      at.claim = settlement.claims_end;
    }
  }

  if (program.greeks == Greeks::none) return;
  GS_UNROLL
  for (Lane& sum : path.book) sum = Lanes<Lane>::if_greater(path.present, Lane(0), sum);
  sink.add(path.book, [first = program.sensitivities](int k) { return first + k; });
}

}  // namespace gridstride::finance::equity
