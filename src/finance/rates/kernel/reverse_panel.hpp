/// Takes the adjoint back through a Panel, along with the curve or else from the tape.
#pragma once

#include <array>

#include "finance/rates/kernel/panel.hpp"
#include "finance/rates/kernel/vegas.hpp"

namespace gridstride::finance::rates {

/// The reverse of advance_panel(). It starts from the total sums that the forward sweep saved.
template <class Variant, Panel::Kind kind, class Vegas, class Path>
class PanelReversal {
  using Lane = Path::Lane;
  using Real = Path::Real;
  using Shape = PanelShape<Variant, kind>;
  using Sum = StepSums<Lane, Variant>::Sum;
  using Scales = PanelScales<Path, Variant, kind>;
  static constexpr int depth = Shape::depth;
  /// The seeds of a group, indexed by [forward][step].
  using Seeds = Group<std::array<Lane, depth>>;

 public:
  GS_INLINE PanelReversal(const Path& path, const Panel& panel, PanelConstants constants)
      : path_(path), panel_(panel), constants_(constants), scales_of_(path, panel), vegas_(path, panel) {
    const Program<Real>& program = path.program;
    for_each_step<Shape>([&](int slice, int t) GS_INLINE_LAMBDA {
      const Column<Lane> totals = path.history.from(Shape::step_of(panel, slice, t) * program.draws.factors);
      auto& sums = sums_[slice][t];
      sums.drift.clear(program, path.drift_memory(), 0);
      sums.drift.load(totals, program.factors, 1);
      adjoint_sums_[slice][t].drift.clear(program, path.drift_memory(), 1);
      if constexpr (Variant::predictor_corrector) {
        sums.correction.clear(program, path.drift_memory(), 2);
        sums.correction.load(totals.from(program.corrections), program.factors, Real(0.5));
        adjoint_sums_[slice][t].correction.clear(program, path.drift_memory(), 3);
      }
    });
    // The sums for the slice before are fetched meanwhile.
    constexpr int groups_before = divide_up(depth * Variant::factors, group_size);
    GS_UNROLL
    for (int k = 1; k <= groups_before; ++k) {
      const Column<Lane> totals =
          path.history.from(std::max((panel.step * program.draws.factors) - (k * group_size), 0));
      prefetch_group(totals);
      if constexpr (Variant::predictor_corrector) prefetch_group(totals.from(program.corrections));
    }
  }

  GS_INLINE void run() {
    const Column<Lane> adjoint = path_.history.from(path_.program.adjoint);
    // A GPU loads the adjoints a group ahead.
    Group<Lane> next = load_history(adjoint.from(panel_.last - group_size));
    GS_NO_UNROLL
    for (int group = panel_.last - group_size; group >= panel_.first; group -= group_size) {
      Group<Lane> adjoints = on_gpu ? next : load_history(adjoint.from(group));
      if constexpr (on_gpu) next = load_history(adjoint.from(std::max(group - group_size, 0)));
      if constexpr (Variant::taped) {
        reverse_by_tape(group, adjoints);
      } else {
        reverse_by_undoing(group, adjoints);
      }
      store_history(adjoints, adjoint.from(group));
      vegas_.finish_group(group);
      constants_ = constants_.after(-1);
    }
    vegas_.finish();
  }

 private:
  /// Only a slice takes seeds between its steps. A compiler may drop -0.0 from a sum, but not +0.0.
  [[nodiscard]] GS_INLINE Seeds load_seeds(int group) const {
    Seeds seeds;
    GS_UNROLL
    for (int k = 0; k < group_size * depth; ++k) seeds[k / depth][k % depth] = Lane(Real(-0.0));
    if constexpr (kind == Panel::slice) {
      const int place = group - panel_.first;
      if (place > panel_.seeded) return seeds;
      GS_UNROLL
      for (int t = 0; t < depth; ++t) {
        const Column<Lane> row = path_.history.from(panel_.seeds + (t * panel_.seeded) + place);
        if (place > 0) prefetch_group(row.from(-group_size));
        if (place == panel_.seeded) continue;
        const Group<Lane> loaded = load_history(row);
        GS_UNROLL
        for (int r = 0; r < group_size; ++r) seeds[r][t] = loaded[r];
      }
    }
    return seeds;
  }

  GS_INLINE void reverse_by_undoing(int group, Group<Lane>& adjoints) {
    constexpr int sharing = kind == Panel::diagonal && Variant::factors == 1 ? 2 : 1;
    const Seeds seeds = load_seeds(group);
    Group<Lane> states = load_group(path_.curve.from(group));
    const auto loadings = group_loadings<Sum>(path_, constants_.forward);
    const int moving = Shape::slices_moving(panel_, group);
    GS_UNROLL
    for (int slice = Shape::slices - 1; slice >= 0; --slice) {
      if (slice > 0 && slice >= moving) continue;
      const auto scales = scales_of_(group, constants_, slice);
      GS_UNROLL
      for (int r = group_size - 1; r >= 0; --r) {
        std::array<typename Scales::Scale, depth> own_scales;
        GS_UNROLL
        for (int t = 0; t < depth; ++t) own_scales[t] = scales[t][r];
        const auto by_scale = reverse_step<sharing>(states[r], adjoints[r], sums_[slice],
                                                    adjoint_sums_[slice], own_scales, loadings[r], seeds[r]);
        GS_UNROLL
        for (int t = 0; t < depth; ++t) vegas_.add(slice, t, r, own_scales[t], by_scale[t]);
      }
    }
    store_group(states, path_.curve.from(group));
  }

  GS_INLINE void reverse_by_tape(int group, Group<Lane>& all_adjoints) {
    // Sums in memory are read once for the whole group. Sums in registers leave room for only one forward.
    constexpr int count = Variant::factors == any_factors ? group_size : 1;
    const auto scales = scales_of_(group, constants_, 0)[0];
    const Column<Lane> tape = tape_of<Variant>(path_, panel_, group);
    GS_UNROLL
    for (int last = group_size - 1; last >= 0; last -= count) {
      std::array<Lane, count> adjoints;
      Weights<Lane, count> weights;
      VolLoadings<typename Scales::Scale, typename Sum::Loading, count> vols;
      GS_UNROLL
      for (int k = 0; k < count; ++k) {
        adjoints[k] = all_adjoints[last - k];
        weights.start[k] = tape[last - k];
        if constexpr (Variant::predictor_corrector) weights.predicted[k] = tape[group_size + last - k];
        vols.scales[k] = scales[last - k];
        vols.loadings[k] = Sum::loading(path_.program, path_.constants, group + last - k);
      }
      const auto by_scale = reverse_step_by_tape(adjoints, sums_[0][0], adjoint_sums_[0][0], vols, weights);
      GS_UNROLL
      for (int k = 0; k < count; ++k) {
        all_adjoints[last - k] = adjoints[k];
        vegas_.add(0, 0, last - k, vols.scales[k], by_scale[k]);
      }
    }
  }

  const Path& path_;
  const Panel& panel_;
  PanelConstants constants_;
  Scales scales_of_;
  Vegas vegas_;
  Shape::template Sums<Lane> sums_;
  Shape::template Sums<Lane> adjoint_sums_;
};

template <class Variant, Panel::Kind kind, class Vegas, class Path>
GS_OUTLINE void reverse_panel_with(const Path path, const Panel panel, PanelConstants constants) {
  PanelReversal<Variant, kind, Vegas, Path>(path, panel, constants).run();
}

template <class Variant, Panel::Kind kind, class Path>
GS_INLINE void reverse_panel(const Path& path, const Panel& panel, PanelConstants constants) {
  using Vegas =
      std::conditional_t<kind == Panel::diagonal, DiagonalVegas<Path, Variant>, SliceVegas<Path, Variant>>;
  // With a smile even a delta needs the vegas, since a forward's lognormal volatility moves with it.
  if constexpr (!Variant::smile) {
    if (path.program.greeks != Greeks::all) {
      reverse_panel_with<Variant, kind, NoVegas>(path, panel, constants);
      return;
    }
  }
  reverse_panel_with<Variant, kind, Vegas>(path, panel, constants);
}

}  // namespace gridstride::finance::rates
