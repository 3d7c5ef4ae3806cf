/// Simulates one equity path in a single forward sweep, which gives the prices and the book's Greeks. The
/// derivatives travel forward with the path (the pathwise method), so there is no reverse sweep.
#pragma once

#include <cstdint>
#include <type_traits>

#include "finance/equity/kernel/heston_diffusion.hpp"
#include "finance/equity/kernel/payoffs.hpp"
#include "random/normal_stream.hpp"

namespace gridstride::finance::equity {

/// Calls `body` with the program's model on this lane type as its template argument.
template <class Lane, class Body>
auto with_model(const Program<RealOf<Lane>>& program, const Body& body) {
  const bool all = program.greeks == Greeks::all;
  if (program.model == ModelKind::heston_with_companions)
    return body.template operator()<HestonDiffusion<Lane, VarianceGreeks::differences>>();
  if (program.model == ModelKind::heston) {
    return all ? body.template operator()<HestonDiffusion<Lane, VarianceGreeks::pathwise>>()
               : body.template operator()<HestonDiffusion<Lane, VarianceGreeks::none>>();
  }
  return all ? body.template operator()<BlackScholesDiffusion<Lane, true>>()
             : body.template operator()<BlackScholesDiffusion<Lane, false>>();
}

/// Returns the entry of Program::bumps for the tile that holds a path. A companion gives a one-sided
/// difference, and the mean over both sides is a central one. The side alternates from each tile of a batch
/// to the next, so the gap between the sides does not add to the batches' scatter. It also alternates among
/// the batches, and among those of each Sobol replication, so that a short run is balanced too.
GS_INLINE int side_of(std::int64_t path) {
  const auto low = static_cast<std::uint32_t>(path);
  const std::uint32_t layer = low / (montecarlo::batch_count * montecarlo::tile_paths);
  const std::uint32_t batch = low % montecarlo::batch_count;
  return static_cast<int>((layer + batch + (batch / random::sobol_replications)) % 2);
}

/// The index of the next entry to read in each of the program's tables.
struct Cursor {
  int update = 0;
  int settlement = 0;
  int expiry_payoff = 0;
};

/// Simulates the lane's paths and adds up their outputs. Paths numbered `path_count` or higher add nothing.
template <class Model, class Sink, class Real, class Lane>
GS_INLINE void sweep(const Program<Real>& program, random::LanePaths paths, std::int64_t path_count,
                     Column<Lane> state, Column<Lane> stored_draws, Sink& sink) {
  random::NormalStream<Lane, Model::factors> normals(program.draws, paths, state.from(program.stack),
                                                     stored_draws);
  Path<Lane, Model::parameters, Model::companions, Sink> path(program, state,
                                                              random::present<Lane>(paths, path_count), sink);
  const int side = side_of(paths.first);
  Model model(program, side);
  LeadingAverage<Lane, Model::parameters, Model::companions> leading;

  Cursor at;
  for (int index = 0; index < program.event_count; ++index) {
    const auto step = Model::constants(program, index, side);
    const auto run = [&](bool averaged, bool in_first_period) GS_INLINE_LAMBDA {
      normals.take(program.events[index].steps_end, [&](const Lane* draws) GS_INLINE_LAMBDA {
        model.advance(step, draws, in_first_period);
        if (averaged) leading.observe(model.log_ratio, program.leading_growth);
      });
    };
    const bool averaged = program.events[index].averaged;
    const bool in_first_period = index < program.first_period_events;
    if (on_gpu && sizeof(Real) == 4 && averaged && !in_first_period) {
      run(true, false);  // most steps of an Asian get this loop, compiled without the two tests
    } else {
      run(averaged, in_first_period);
    }

    const Event<Real> event = program.events[index];
    auto logarithm = model.log_ratio;
    GS_UNROLL
    for (int k = 0; k < by_parameter + Model::companions; ++k) logarithm[k] += Lane(event.log_forward);
    logarithm[by_carry] = Lane(event.time);
    if (event.first_period_noise >= 0) {
      path.store(event.first_period_noise, model.noise);
      path.store(event.first_period_noise + Model::components, model.noise_variance);
    }
    for (; at.update < event.updates_end; ++at.update) track(path, program.updates[at.update], logarithm);
    if (program.leading_sum >= 0 && at.settlement < event.settlements_end) leading.store(path);
    for (; at.settlement < event.settlements_end; ++at.settlement) {
      const Settlement<Real> settlement = program.settlements[at.settlement];
      settle(path, settlement, at.expiry_payoff, event.time, logarithm);
      at.expiry_payoff = settlement.payoffs_end;
    }
  }

  if (program.greeks == Greeks::none) return;
  GS_UNROLL
  for (int k = 0; k < Model::companions; ++k)
    path.book[to_parameter + k] = path.book[to_parameter + k] * Lane(program.bumps[side].inverse_widths[k]);
  GS_UNROLL
  for (Lane& sum : path.book) sum = Lanes<Lane>::if_greater(path.present, Lane(0), sum);
  sink.add(path.book, [first = program.sensitivities](int k) { return first + k; });
}

}  // namespace gridstride::finance::equity
