/// A whole path: forward through the panels for the prices, then back for the Greeks.
#pragma once

#include <array>
#include <cstdint>

#include "finance/lmm_claims.hpp"
#include "finance/lmm_panel.hpp"
#include "finance/lmm_rights.hpp"
#include "random/draws.hpp"

namespace gridstride::finance {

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

/// Simulates the lane's paths and adds up their trades' values. Those from `path_count` on add nothing.
/// With `record` it leaves what sweep_back() needs.
template <class Variant, class Path>
GS_INLINE void sweep_forward(const Path& path, random::LanePaths paths, std::int64_t path_count,
                             bool record) {
  using Lane = Path::Lane;
  using Real = Path::Real;
  const Program<Real>& program = path.program;
  random::fill_normals(program.draws, paths, path.history);
  for (int group = 0; group < program.rates; group += group_size) {
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) path.curve[group + r] = Lane(program.periods[group + r].start);
  }

  // Every output is proportional to this, so a zero masks a whole path.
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
    for (; next < panel.fixtures_end; ++next) {
      const Fixture fixture = program.fixtures[next];
      deflator = value_claims(path, fixture, deflator);
      value_rights(path, fixture, deflator);
      if (record) path.history[program.deflators + next] = deflator;
    }
  }
}

template <class Variant, class Path>
GS_INLINE void sweep_back(const Path& path) {
  using Lane = Path::Lane;
  const auto& program = path.program;
  for (int i = 0; i < program.rates; ++i) path.adjoint[i] = Lane(0);

  Lane later(0);
  for (int index = program.panel_count - 1; index >= 0; --index) {
    const Panel panel = program.panels[index];
    if (panel.checkpoint >= 0) {
      copy_groups(path.history.from(panel.checkpoint), path.curve.from(panel.first),
                  panel.last - panel.first);
    }
    const int first = index == 0 ? 0 : program.panels[index - 1].fixtures_end;
    for (int next = panel.fixtures_end - 1; next >= first; --next) {
      const Fixture fixture = program.fixtures[next];
      const Lane deflator = path.history[program.deflators + next];
      later =
          differentiate_claims(path, fixture, deflator, differentiate_rights(path, fixture, deflator, later));
    }
    with_depth<Variant>(panel, [&]<int depth>() {
      if (program.greeks == Greeks::all) {
        retreat_panel<Variant, depth, true>(path, panel);
      } else {
        retreat_panel<Variant, depth, false>(path, panel);
      }
    });
  }

  for (int group = 0; group < program.rates; group += group_size) {
    const Column<Lane> adjoint = path.adjoint.from(group);
    path.outputs.add(std::array{adjoint[0], adjoint[1], adjoint[2], adjoint[3]},
                     [first = program.deltas + group](int r) { return first + r; });
  }
}

}  // namespace gridstride::finance
