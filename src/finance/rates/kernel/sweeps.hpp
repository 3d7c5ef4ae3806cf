/// Simulates one path of the LIBOR market model. A forward sweep over the time steps gives the prices, and a
/// reverse sweep gives pathwise Greeks by the adjoint method of Giles and Glasserman (2006).
#pragma once

#include <array>
#include <cstdint>

#include "finance/rates/kernel/dated_payoffs.hpp"
#include "finance/rates/kernel/grid_payoffs.hpp"
#include "finance/rates/kernel/panel.hpp"
#include "random/draws.hpp"

namespace gridstride::finance::rates {

/// Copies a multiple of group_size values, loading each group before it stores any.
template <class Lane>
GS_INLINE void copy_groups(Column<Lane> from, Column<Lane> to, int count) {
  GS_NO_UNROLL
  for (int group = 0; group < count; group += group_size) {
    std::array<Lane, group_size> values;
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) values[r] = from[group + r];
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) to[group + r] = values[r];
  }
}

/// Calls `body` with the panel's depth as its template argument, unless the panel has no steps.
template <class Variant, class Body>
GS_INLINE void with_depth(const Panel& panel, const Body& body) {
  if (panel.depth == 1) body.template operator()<1>();
  if constexpr (Variant::deepest >= 4) {
    if (panel.depth == 4) body.template operator()<4>();
  }
  if constexpr (Variant::deepest == max_depth) {
    if (panel.depth == max_depth) body.template operator()<max_depth>();
  }
}

/// Simulates the lane's paths and adds each trade's value to its output. Paths numbered `path_count` or
/// higher add nothing. With `record`, it saves what sweep_back() needs in the path's history.
template <class Variant, class Path>
GS_INLINE void sweep_forward(const Path& path, random::LanePaths paths, std::int64_t path_count,
                             bool record) {
  using Lane = Path::Lane;
  using Real = Path::Real;
  const Program<Real>& program = path.program;
  random::fill_normals(program.draws, paths, path.history);
  if constexpr (Variant::smile) simulate_variance(path);
  for (int group = 0; group < program.rates; group += group_size) {
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) path.curve[group + r] = Lane(program.periods[group + r].start);
  }

  // The deflator is 1 / numeraire. Every output is proportional to it, so a zero masks a whole path.
  Lane deflator = random::present<Lane>(paths, path_count);
  path.history[program.alive] = Lane(1);
  int next = 0;
  for (int index = 0; index < program.panel_count; ++index) {
    const Panel panel = program.panels[index];
    with_depth<Variant>(panel, [&]<int depth>() { advance_panel<Variant, depth>(path, panel, record); });
    if (record && panel.checkpoint >= 0) {
      copy_groups(path.curve.from(panel.first), path.history.from(panel.checkpoint),
                  panel.last - panel.first);
    }
    for (; next < panel.events_end; ++next) {
      const EventDate event = program.events[next];
      deflator = value_grid_payoffs(path, event, deflator);
      value_dated_payoffs(path, event, deflator);
      if (record) path.history[program.deflators + next] = deflator;
    }
  }
}

/// Adds a multiple of group_size values to the outputs from `first` on.
template <class Path, class Lane>
GS_INLINE void output_groups(const Path& path, Column<Lane> values, int count, int first) {
  for (int group = 0; group < count; group += group_size) {
    const Column<Lane> own = values.from(group);
    path.outputs.add(std::array{own[0], own[1], own[2], own[3]},
                     [start = first + group](int r) { return start + r; });
  }
}

template <class Variant, class Path>
GS_INLINE void sweep_back(const Path& path) {
  using Lane = Path::Lane;
  const auto& program = path.program;
  for (int i = 0; i < program.rates; ++i) path.adjoint[i] = Lane(0);
  if constexpr (Variant::smile) {
    for (int i = 0; i < 2 * program.rates; ++i) path.history[program.by_forward + i] = Lane(0);
  }

  Lane later(0);
  for (int index = program.panel_count - 1; index >= 0; --index) {
    const Panel panel = program.panels[index];
    if (panel.checkpoint >= 0) {
      copy_groups(path.history.from(panel.checkpoint), path.curve.from(panel.first),
                  panel.last - panel.first);
    }
    const int first = index == 0 ? 0 : program.panels[index - 1].events_end;
    for (int next = panel.events_end - 1; next >= first; --next) {
      const EventDate event = program.events[next];
      const Lane deflator = path.history[program.deflators + next];
      later = differentiate_grid_payoffs<Variant::smile>(
          path, event, deflator, differentiate_dated_payoffs<Variant::smile>(path, event, deflator, later));
    }
    with_depth<Variant>(panel, [&]<int depth>() {
      // With a smile even a delta needs the vegas, since a forward's lognormal volatility moves with it.
      if constexpr (!Variant::smile) {
        if (program.greeks != Greeks::all) return reverse_panel<Variant, depth, false>(path, panel);
      }
      reverse_panel<Variant, depth, true>(path, panel);
    });
  }

  output_groups(path, path.adjoint, program.rates, program.deltas);
  if constexpr (Variant::smile) {
    output_groups(path, path.history.from(program.by_forward), 2 * program.rates, program.forward_outputs);
    differentiate_variance(path);
  }
}

}  // namespace gridstride::finance::rates
