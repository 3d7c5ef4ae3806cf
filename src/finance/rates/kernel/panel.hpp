/// Advances the curve through a Panel. The steps' drift sums stay in registers while each forward is loaded
/// and stored only once.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "finance/rates/kernel/path.hpp"
#include "finance/rates/kernel/step.hpp"
#include "finance/rates/kernel/variance.hpp"

namespace gridstride::finance::rates {

/// What is fixed at compile time for one kind of panel.
template <class Variant, Panel::Kind kind, int most_slices = Variant::most_slices>
struct PanelShape {
  static constexpr int depth = kind == Panel::single_step ? 1 : Variant::depth;
  static constexpr int slices = kind == Panel::diagonal ? most_slices : 1;

  /// The drift sums of the panel's steps, indexed by [slice][step in the slice].
  template <class Lane>
  using Sums = std::array<std::array<StepSums<Lane, Variant>, depth>, slices>;

  /// Returns the number of slices in which any forward of a group still moves.
  GS_INLINE static int slices_moving(const Panel& panel, int group) {
    return slices > 1 ? std::min(panel.depth, group + group_size - panel.first) / depth : 1;
  }

  /// Returns step t of a slice among the path's steps. The last real step stands in for the padding.
  GS_INLINE static int step_of(const Panel& panel, int slice, int t) {
    return panel.step + (depth == 1 ? 0 : std::min((slice * depth) + t, panel.depth - 1));
  }
};

/// The scales of a group over the steps of a slice, indexed by [step][forward in the group].
template <class Scale, int depth>
using SliceScales = std::array<Group<Scale>, depth>;

/// Supplies a panel's scales. With a smile, each path multiplies the table's by factors of its own.
template <class Path, class Variant, Panel::Kind kind>
class PanelScales {
  using Lane = Path::Lane;
  using Real = Path::Real;
  using Shape = PanelShape<Variant, kind>;

 public:
  using Scale = std::conditional_t<Variant::smile, Lane,
                                   std::conditional_t<kind == Panel::diagonal, TabledScale<Real>, Real>>;

  GS_INLINE PanelScales(const Path& path, const Panel& panel)
      : table_(kind == Panel::diagonal ? path.constants : path.program.scales + panel.scales),
        first_(panel.first) {
    if constexpr (Variant::smile) {
      GS_UNROLL
      for (int t = 0; t < Shape::depth; ++t)
        factors_[t] = volatility_factor(path, Shape::step_of(panel, 0, t));
    }
    if constexpr (kind != Panel::diagonal)
      warm(table_, (panel.last - panel.first) / group_size * Variant::depth);
  }

  GS_INLINE SliceScales<Scale, Shape::depth> operator()([[maybe_unused]] int group,
                                                        [[maybe_unused]] const PanelConstants& constants,
                                                        [[maybe_unused]] int slice) const {
    SliceScales<Scale, Shape::depth> scales;
    if constexpr (kind == Panel::diagonal) {
      std::array<Quad<Real>, 2 * tabled_multiples> near;
      GS_UNROLL
      for (int k = 0; k < 2 * tabled_multiples; ++k)
        near[k] = table_[constants.scales - (tabled_multiples * slice) + k];
      GS_UNROLL
      for (int k = 0; k < Shape::depth * group_size; ++k) {
        const int entry = group_size + (k % group_size) - (k / group_size);
        const auto multiple = [&](int which) {
          return near[(entry / group_size * tabled_multiples) + which][entry % group_size];
        };
        scales[k / group_size][k % group_size] = {multiple(0), multiple(1), multiple(2)};
      }
    } else {
      const Quad<Real>* rows = table_ + (static_cast<unsigned>(group - first_) / group_size * Variant::depth);
      GS_UNROLL
      for (int t = 0; t < Shape::depth; ++t) {
        const Quad<Real> row = rows[t];
        scales[t] = {own(t, row[0]), own(t, row[1]), own(t, row[2]), own(t, row[3])};
      }
    }
    return scales;
  }

 private:
  [[nodiscard]] GS_INLINE Scale own([[maybe_unused]] int step, Real scale) const {
    if constexpr (Variant::smile) {
      return factors_[step] * Lane(scale);
    } else {
      return scale;
    }
  }

  const Quad<Real>* table_;
  int first_;
  std::array<Lane, Shape::depth> factors_;
};

/// Calls `visit(slice, t)` for each step of a panel, padding included.
template <class Shape, class Visit>
GS_INLINE void for_each_step(const Visit& visit) {
  GS_UNROLL
  for (int slice = 0; slice < Shape::slices; ++slice) {
    GS_UNROLL
    for (int t = 0; t < Shape::depth; ++t) visit(slice, t);
  }
}

template <class Sum, class Path>
GS_INLINE Group<typename Sum::Loading> group_loadings(const Path& path, int group) {
  const auto of = [&](int r)
                      GS_INLINE_LAMBDA { return Sum::loading(path.program, path.constants, group + r); };
  return {of(0), of(1), of(2), of(3)};
}

/// Returns the place of a group's drift weights on the tape. With a tape, every panel has a single step.
template <class Variant, class Path>
GS_INLINE auto tape_of(const Path& path, const Panel& panel, int group) {
  constexpr int stages = Variant::predictor_corrector ? 2 : 1;
  return path.history.from(path.program.tape +
                           (stages * ((group_size * panel.scales) + group - panel.first)));
}

template <class Variant, class Lane>
GS_INLINE void write_tape(Column<Lane> tape, const Weights<Lane, group_size>& weights) {
  store_group(weights.start, tape);
  if constexpr (Variant::predictor_corrector) store_group(weights.predicted, tape.from(group_size));
}

/// Replaces each step's draws by its total sums, for the reverse sweep to start from.
template <class Variant, class Shape, class Path, class Sums>
GS_INLINE void save_totals(const Path& path, const Panel& panel, const Sums& sums) {
  const auto& program = path.program;
  for_each_step<Shape>([&](int slice, int t) GS_INLINE_LAMBDA {
    if ((slice * Shape::depth) + t >= panel.depth) return;
    const auto totals = path.history.from((panel.step + (slice * Shape::depth) + t) * program.draws.factors);
    sums[slice][t].drift.store(totals, program.factors);
    if constexpr (Variant::predictor_corrector)
      sums[slice][t].correction.store(totals.from(program.corrections), program.factors);
  });
}

/// Takes `count` groups of forwards, from `group` on, through all the steps of a panel in which they move.
template <class Variant, Panel::Kind kind, std::size_t count, class Path, class Sums, class Lane>
GS_INLINE void advance_groups(const Path& path, const Panel& panel, int group, PanelConstants constants,
                              const PanelScales<Path, Variant, kind>& scales_of, Sums& sums,
                              std::array<Group<Lane>, count> states) {
  using Shape = PanelShape<Variant, kind, int{std::tuple_size_v<Sums>}>;
  using Sum = StepSums<Lane, Variant>::Sum;
  using Scale = PanelScales<Path, Variant, kind>::Scale;
  // One factor leaves the GPU waiting on its special functions, and more leave it short of other
  // instructions.
  constexpr int sharing = kind == Panel::diagonal && Variant::factors == 1 ? 4 : 1;
  std::array<VolLoadings<Scale, typename Sum::Loading, group_size>, count> vols;
  GS_UNROLL
  for (int k = 0; k < int{count}; ++k)
    vols[k].loadings = group_loadings<Sum>(path, constants.after(k).forward);
  const int moving = Shape::slices_moving(panel, group);
  GS_UNROLL
  for (int slice = 0; slice < Shape::slices; ++slice) {
    if (slice > 0 && slice >= moving) break;
    GS_UNROLL
    for (int index = 0; index < Shape::depth * int{count}; ++index) {
      const int t = index / int{count};
      const int k = index % int{count};
      vols[k].scales = scales_of(group + (k * group_size), constants.after(k), slice)[t];
      const auto weights = advance<sharing>(states[k], sums[slice][t], vols[k]);
      if (Variant::taped && path.greeks) write_tape<Variant>(tape_of<Variant>(path, panel, group), weights);
    }
  }
  GS_UNROLL
  for (int k = 0; k < int{count}; ++k) store_group(states[k], path.curve.from(group + (k * group_size)));
}

template <class Variant, Panel::Kind kind, class Path>
GS_OUTLINE void advance_panel(const Path path, const Panel panel, PanelConstants constants) {
  using Lane = Path::Lane;
  using Real = Path::Real;
  using Shape =
      PanelShape<Variant, kind, Path::Outputs::may_lack_greeks ? Variant::most_joined : Variant::most_slices>;
  const Program<Real>& program = path.program;

  typename Shape::template Sums<Lane> sums;
  for_each_step<Shape>([&](int slice, int t) GS_INLINE_LAMBDA {
    const Column<Lane> draws = path.history.from(Shape::step_of(panel, slice, t) * program.draws.factors);
    sums[slice][t].drift.clear(program, path.drift_memory(), 0);
    sums[slice][t].drift.load(draws, program.factors, Real(root_log2e));
    if constexpr (Variant::predictor_corrector)
      sums[slice][t].correction.clear(program, path.drift_memory(), 1);
  });

  if constexpr (kind == Panel::single_step)
    prefetch_group(path.history.from((panel.step + 1) * program.draws.factors));
  const PanelScales<Path, Variant, kind> scales_of(path, panel);

  // Four forwards that share a reciprocal make one long chain of instructions. So where two groups move in
  // the same slices, they go together.
  constexpr bool pairs = kind == Panel::diagonal && Variant::factors == 1 && sizeof(Real) == 4;
  const int triangle_end = panel.first + panel.depth - group_size;
  const int pairs_start =
      pairs ? panel.last - (std::max(panel.last - triangle_end, 0) / (2 * group_size) * 2 * group_size)
            : panel.last;
  const auto states_of = [&](int group) GS_INLINE_LAMBDA { return load_group(path.curve.from(group)); };
  Group<Lane> next = states_of(panel.first);
  GS_NO_UNROLL
  for (int group = panel.first; group < pairs_start; group += group_size, constants = constants.after(1)) {
    const Group<Lane> states = on_gpu ? next : states_of(group);
    if constexpr (on_gpu) next = states_of(group + group_size);
    advance_groups<Variant, kind, 1>(path, panel, group, constants, scales_of, sums,
                                     std::array<Group<Lane>, 1>{states});
  }
  if constexpr (pairs) {
    GS_NO_UNROLL
    for (int group = pairs_start; group < panel.last;
         group += 2 * group_size, constants = constants.after(2)) {
      advance_groups<Variant, kind, 2>(path, panel, group, constants, scales_of, sums,
                                       std::array{states_of(group), states_of(group + group_size)});
    }
  }
  if (path.greeks) save_totals<Variant, Shape>(path, panel, sums);
}

}  // namespace gridstride::finance::rates
