/// Simulates one path of the LIBOR market model. A forward sweep over the time steps gives the prices, and a
/// reverse sweep gives pathwise Greeks by the adjoint method of Giles and Glasserman (2006). Only the forward
/// sweep visits the payoffs. They leave their derivatives by the curve, the seeds, in the path's history.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "finance/rates/kernel/dated_payoffs.hpp"
#include "finance/rates/kernel/grid_payoffs.hpp"
#include "finance/rates/kernel/reverse_panel.hpp"
#include "finance/rates/kernel/strips.hpp"
#include "random/draws.hpp"

namespace gridstride::finance::rates {

template <class Path, class Lane>
GS_INLINE void output_groups(const Path& path, Column<Lane> values, int count, int first_output) {
  stream_history(values, count, [&](int first, const Group<Lane>& group) GS_INLINE_LAMBDA {
    path.outputs.add(group, [start = first_output + first](int r) { return start + r; });
  });
}

/// Copies a panel's forwards to its checkpoint, or back from there.
template <bool save, class Path>
GS_INLINE void copy_checkpoint(const Path& path, const Panel& panel) {
  const auto curve = path.curve.from(panel.first);
  const auto saved = path.history.from(panel.checkpoint);
  stream_groups(
      panel.last - panel.first,
      [&](int first)
          GS_INLINE_LAMBDA { return save ? load_group(curve.from(first)) : load_history(saved.from(first)); },
      [&](int first, const auto& group)
          GS_INLINE_LAMBDA { store_group(group, (save ? saved : curve).from(first)); });
}

/// What a path carries from one event date to the next.
template <class Lane>
struct Account {
  /// This is 1 / numeraire. Every output is proportional to it, so a zero masks a whole path.
  Lane deflator;
  /// With Greeks, this is the book's value from the dates so far.
  Lane value;
};

template <class Path, class Lane>
GS_INLINE void value_event(const Path& path, const EventDate event, Account<Lane>& account) {
  const auto& program = path.program;
  path.observe(event);
  // A forward that has fixed is in the numeraire of every later payoff. The reverse sweep seeds it with the
  // value of all payoffs, so the earlier ones are taken off here.
  for_each_weight(path, event.previous, event.period, [&](int i, const Lane& weight) GS_INLINE_LAMBDA {
    take_coupon(account.deflator, program.periods[i], weight);
    if (path.greeks) path.seed(program.adjoint, i, weight, -account.value);
  });
  if (event.first_swap < event.last_swap) account.value += value_grid_payoffs(path, event, account.deflator);
  for (int index = event.first_block; index < event.last_block; ++index)
    account.value += value_block(path, event, program.payoffs.blocks[index], account.deflator);
  for (int index = event.first_strip; index < event.last_strip; ++index)
    account.value += value_strip(path, event, program.payoffs.strips[index], account.deflator);
}

/// Simulates the lane's paths and adds each trade's value to its output. Paths numbered `path_count` or
/// higher add nothing. With Greeks it leaves what sweep_back() needs in the path's history, and returns the
/// book's value.
template <class Variant, class Path>
GS_INLINE Path::Lane sweep_forward(const Path& path, random::LanePaths paths, std::int64_t path_count) {
  using Lane = Path::Lane;
  const auto& program = path.program;
  random::fill_normals(program.draws, paths, path.history);
  if constexpr (Variant::smile) simulate_variance(path);
  stream_groups(
      program.rates + group_size,
      [&](int first) GS_INLINE_LAMBDA { return program.starts[first / group_size]; },
      [&](int first, const auto& starts) GS_INLINE_LAMBDA {
        store_group({Lane(starts[0]), Lane(starts[1]), Lane(starts[2]), Lane(starts[3])},
                    path.curve.from(first));
      });
  path.history[program.alive] = Lane(1);
  if (path.greeks) {
    clear_groups(path.history.from(program.adjoint), program.rates);
    if constexpr (Variant::smile) clear_groups(path.history.from(program.by_forward), 2 * program.rates);
  }

  Account<Lane> account{random::present<Lane>(paths, path_count), Lane(0)};
  int next = 0;
  const Panel* panels = program.forward_panels;
  for (int index = 0; index < program.forward_panel_count; ++index) {
    const Panel panel = *panels++;
    const PanelConstants constants = path.panel_constants[index];
    if (panel.kind == Panel::single_step) advance_panel<Variant, Panel::single_step>(path, panel, constants);
    if constexpr (Variant::depth > 1) {
      if (panel.kind == Panel::slice) advance_panel<Variant, Panel::slice>(path, panel, constants);
    }
    if constexpr (Variant::most_slices > 0) {
      if (panel.kind == Panel::diagonal) advance_panel<Variant, Panel::diagonal>(path, panel, constants);
    }
    if (path.greeks && panel.checkpoint >= 0) copy_checkpoint<true>(path, panel);
    if (path.greeks) clear_groups(path.history.from(panel.seeds), panel.seeded);
    for (; next < panel.events_end; ++next) value_event(path, program.payoffs.events[next], account);
  }
  return account.value;
}

/// Adds the seeds at a panel's end to the adjoint.
template <class Path>
GS_INLINE void take_seeds(const Path& path, const Panel& panel) {
  const auto adjoint = path.history.from(path.program.adjoint + panel.first);
  stream_history(path.history.from(panel.seeds), panel.seeded,
                 [&](int first, const auto& seeds) GS_INLINE_LAMBDA {
                   GS_UNROLL
                   for (int r = 0; r < group_size; ++r) accumulate(adjoint.from(first)[r], seeds[r]);
                 });
}

/// `value` is what sweep_forward() returned.
template <class Variant, class Path, class Lane>
GS_INLINE void sweep_back(const Path& path, const Lane& value) {
  const auto& program = path.program;
  for_each_weight(path, 0, program.last_period, [&](int i, const Lane& weight) GS_INLINE_LAMBDA {
    path.seed(program.adjoint, i, weight, value);
  });
  const Panel* panels = program.reverse_panels + program.reverse_panel_count;
  for (int index = program.reverse_panel_count - 1; index >= 0; --index) {
    const Panel panel = *--panels;
    const PanelConstants constants = path.panel_constants[program.forward_panel_count + index];
    if (panel.checkpoint >= 0) copy_checkpoint<false>(path, panel);
    if (panel.kind != Panel::slice) take_seeds(path, panel);
    constexpr Panel::Kind usual = Variant::depth > 1 ? Panel::slice : Panel::single_step;
    if (panel.kind == usual) reverse_panel<Variant, usual>(path, panel, constants);
    if constexpr (Variant::most_slices > 0) {
      if (panel.kind == Panel::diagonal) reverse_panel<Variant, Panel::diagonal>(path, panel, constants);
    }
  }

  output_groups(path, path.history.from(program.adjoint), program.rates, program.deltas);
  if constexpr (Variant::smile) {
    output_groups(path, path.history.from(program.by_forward), 2 * program.rates, program.forward_outputs);
    differentiate_variance(path);
  }
}

}  // namespace gridstride::finance::rates
