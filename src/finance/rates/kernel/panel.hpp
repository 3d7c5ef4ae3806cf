/// Advances the curve through a panel, which is a run of consecutive time steps, and takes it back again with
/// its adjoint. The steps' drift sums stay in registers while each forward is loaded and stored only once.
#pragma once

#include <array>
#include <numbers>
#include <type_traits>

#include "finance/rates/kernel/path.hpp"
#include "finance/rates/kernel/step.hpp"
#include "finance/rates/kernel/variance.hpp"

namespace gridstride::finance::rates {

/// Supplies each group's volatility scales by [step][forward]. A GPU loads them one group ahead of their use.
template <class Real, int depth>
class ScaleStream {
 public:
  GS_INLINE ScaleStream(const Quad<Real>* first, int direction) : at_(first), stride_(direction * depth) {
    GS_UNROLL
    for (int t = 0; t < depth; ++t) loaded_[t] = at_[t];
  }

  GS_INLINE const Quad<Real>& operator[](int step) const { return on_gpu ? loaded_[step] : at_[step]; }

  /// Marks a step's scales as used by this group. Releasing the last step moves on to the next group.
  GS_INLINE void release(int step) {
    loaded_[step] = at_[stride_ + step];
    if (step == depth - 1) at_ += stride_;
  }

 private:
  const Quad<Real>* at_;
  std::ptrdiff_t stride_;
  std::array<Quad<Real>, depth> loaded_;
};

/// Turns the table's scales into a path's own, over the steps of a panel. Without a smile they are the same.
template <class Lane, class Variant, int depth>
class PathScales {
 public:
  using Scale = std::conditional_t<Variant::smile, Lane, RealOf<Lane>>;

  template <class Path>
  GS_INLINE PathScales([[maybe_unused]] const Path& path, [[maybe_unused]] const Panel& panel) {
    if constexpr (Variant::smile) {
      GS_UNROLL
      for (int t = 0; t < depth; ++t) factors_[t] = volatility_factor(path, panel.step + t);
    }
  }

  GS_INLINE Scale operator()([[maybe_unused]] int step, RealOf<Lane> scale) const {
    if constexpr (Variant::smile) {
      return factors_[step] * Lane(scale);
    } else {
      return scale;
    }
  }

 private:
  std::array<Lane, depth> factors_;
};

/// Returns the place of a group's drift weights on the tape. With a tape, every panel has a single step.
template <class Variant, class Path>
GS_INLINE auto tape_of(const Path& path, const Panel& panel, int group) {
  constexpr int stages = Variant::predictor_corrector ? 2 : 1;
  return path.history.from(path.program.tape +
                           (stages * ((group_size * panel.scales) + group - panel.first)));
}

template <class Variant, class Lane, class GroupWeights>
GS_INLINE void write_tape(const Column<Lane> tape, const GroupWeights& weights) {
  GS_UNROLL
  for (int r = 0; r < group_size; ++r) {
    tape[r] = weights.start[r];
    if constexpr (Variant::predictor_corrector) tape[group_size + r] = weights.predicted[r];
  }
}

/// Advances the curve. With `record`, each step's total sums replace its draws, for reverse_panel() to read.
template <class Variant, int depth, class Path>
GS_OUTLINE void advance_panel(const Path path, const Panel panel, bool record) {
  using Lane = Path::Lane;
  using Real = Path::Real;
  using Sum = StepSums<Lane, Variant>::Sum;
  const Program<Real>& program = path.program;
  const int factors = program.factors;
  const int stride = program.draws.factors;
  const Column<Lane> totals = path.history.from(panel.step * stride);
  const PathScales<Lane, Variant, depth> own(path, panel);

  std::array<StepSums<Lane, Variant>, depth> sums;
  GS_UNROLL
  for (int t = 0; t < depth; ++t) {
    sums[t].drift.clear(program, path.drift_memory, 0);
    sums[t].drift.load(totals.from(t * stride), factors, Real(root_log2e));
    if constexpr (Variant::predictor_corrector) sums[t].correction.clear(program, path.drift_memory, 1);
  }

  ScaleStream<Real, depth> stream(program.scales + panel.scales, 1);
  GS_NO_UNROLL
  for (int group = panel.first; group < panel.last; group += group_size) {
    const Column<Lane> curve = path.curve.from(group);
    std::array<Lane, group_size> state;
    std::array<typename Sum::Loading, group_size> loadings;
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) {
      state[r] = curve[r];
      loadings[r] = Sum::loading(program, group + r);
    }
    GS_UNROLL
    for (int t = 0; t < depth; ++t) {
      VolLoadings<decltype(own(0, 0)), typename Sum::Loading, group_size> vols{{}, loadings};
      GS_UNROLL
      for (int r = 0; r < group_size; ++r) vols.scales[r] = own(t, stream[t][r]);
      const auto weights = advance(state, sums[t], vols);
      stream.release(t);
      if (Variant::taped && record) write_tape<Variant>(tape_of<Variant>(path, panel, group), weights);
    }
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) curve[r] = state[r];
  }

  if (!record) return;
  GS_UNROLL
  for (int t = 0; t < depth; ++t) {
    sums[t].drift.store(totals.from(t * stride), factors);
    if constexpr (Variant::predictor_corrector) {
      sums[t].correction.store(totals.from(program.corrections + (t * stride)), factors);
    }
  }
}

/// Sums a panel's vegas as the groups pass from last to first. Pairs (forward, step) on one diagonal have the
/// same number of periods left, and so share a volatility. Only each diagonal's total is summed across paths,
/// which divides that work by `depth`.
template <class Lane, int depth>
class VegaWindow {
 public:
  GS_INLINE VegaWindow() {
    GS_UNROLL
    for (int k = 0; k < size; ++k) window_[k] = Lane(0);
  }

  GS_INLINE void add(int forward_in_group, int step, RealOf<Lane> weight, const Lane& value) {
    Lane& sum = window_[forward_in_group - step + depth - 1];
    sum = mul_add(weight, value, sum);
  }

  /// Returns the diagonals that the previous group completed, and moves the window down by one group.
  GS_INLINE std::array<Lane, group_size> retire() {
    std::array<Lane, group_size> finished;
    GS_UNROLL
    for (int r = 0; r < group_size; ++r) finished[r] = window_[depth - 1 + r];
    GS_UNROLL
    for (int k = size - 1; k >= 0; --k) window_[k] = k >= group_size ? window_[k - group_size] : Lane(0);
    return finished;
  }

 private:
  static constexpr int size = group_size + depth - 1;
  std::array<Lane, size> window_;
};

/// Takes the group that starts at forward `group` back through a panel's steps. For each forward and step it
/// calls `add_vega(forward in the group, step, scale, derivative by the scale)`. `scale_of(step, forward in
/// the group)` gives the scales.
template <class Path, class Scales, class Lane, class Variant, std::size_t depth, class AddVega>
GS_INLINE void reverse_group(const Path& path, int group, const Scales& scale_of,
                             std::array<StepSums<Lane, Variant>, depth>& sums,
                             std::array<StepSums<Lane, Variant>, depth>& adjoint_sums,
                             const AddVega& add_vega) {
  using Sum = StepSums<Lane, Variant>::Sum;
  const Column<Lane> curve = path.curve.from(group);
  const Column<Lane> adjoint = path.adjoint.from(group);
  std::array<Lane, group_size> states;
  std::array<Lane, group_size> adjoints;
  std::array<typename Sum::Loading, group_size> loadings;
  GS_UNROLL
  for (int r = group_size - 1; r >= 0; --r) {
    states[r] = curve[r];
    adjoints[r] = adjoint[r];
    loadings[r] = Sum::loading(path.program, group + r);
  }
  GS_UNROLL
  for (int r = group_size - 1; r >= 0; --r) {
    std::array<decltype(scale_of(0, 0)), depth> own_scales;
    GS_UNROLL
    for (int t = 0; t < int{depth}; ++t) own_scales[t] = scale_of(t, r);
    const auto by_scale = reverse_step(states[r], adjoints[r], sums, adjoint_sums, own_scales, loadings[r]);
    curve[r] = states[r];
    adjoint[r] = adjoints[r];
    GS_UNROLL
    for (int t = 0; t < int{depth}; ++t) add_vega(r, t, own_scales[t], by_scale[t]);
  }
}

template <class Path, class Scales, class Lane, class Variant, class AddVega>
GS_INLINE void reverse_group_by_tape(const Path& path, int group, Column<Lane> tape, const Scales& scale_of,
                                     StepSums<Lane, Variant>& sums, StepSums<Lane, Variant>& adjoint_sums,
                                     const AddVega& add_vega) {
  using Sum = StepSums<Lane, Variant>::Sum;
  // Sums in memory are read once for the whole group. Sums in registers leave room for only one forward.
  constexpr int count = Variant::factors == any_factors ? group_size : 1;
  GS_UNROLL
  for (int last = group_size - 1; last >= 0; last -= count) {
    std::array<Lane, count> states;
    std::array<Lane, count> adjoints;
    Weights<Lane, count> weights;
    VolLoadings<decltype(scale_of(0, 0)), typename Sum::Loading, count> vols;
    GS_UNROLL
    for (int k = 0; k < count; ++k) {
      states[k] = path.curve[group + last - k];
      adjoints[k] = path.adjoint[group + last - k];
      weights.start[k] = tape[last - k];
      if constexpr (Variant::predictor_corrector) weights.predicted[k] = tape[group_size + last - k];
      vols.scales[k] = scale_of(0, last - k);
      vols.loadings[k] = Sum::loading(path.program, group + last - k);
    }
    const auto by_scale = reverse_step_by_tape(states, adjoints, sums, adjoint_sums, vols, weights);
    GS_UNROLL
    for (int k = 0; k < count; ++k) {
      path.curve[group + last - k] = states[k];
      path.adjoint[group + last - k] = adjoints[k];
      add_vega(last - k, 0, vols.scales[k], by_scale[k]);
    }
  }
}

/// Undoes advance_panel(), and propagates the adjoint back through the same steps.
template <class Variant, int depth, bool vegas, class Path>
GS_OUTLINE void reverse_panel(const Path path, const Panel panel) {
  using Lane = Path::Lane;
  using Real = Path::Real;
  const Program<Real>& program = path.program;
  const int factors = program.factors;
  const int stride = program.draws.factors;
  const Column<Lane> totals = path.history.from(panel.step * stride);
  const PathScales<Lane, Variant, depth> own(path, panel);

  std::array<StepSums<Lane, Variant>, depth> sums;
  std::array<StepSums<Lane, Variant>, depth> adjoint_sums;
  std::array<Real, depth> per_volatility;  // d scale / d σ, over the log2 e that reverse_step() leaves in
  std::array<Lane, depth> by_step;
  GS_UNROLL
  for (int t = 0; t < depth; ++t) {
    sums[t].drift.clear(program, path.drift_memory, 0);
    sums[t].drift.load(totals.from(t * stride), factors, 1);
    adjoint_sums[t].drift.clear(program, path.drift_memory, 1);
    if constexpr (Variant::predictor_corrector) {
      sums[t].correction.clear(program, path.drift_memory, 2);
      sums[t].correction.load(totals.from(program.corrections + (t * stride)), factors, 1);
      adjoint_sums[t].correction.clear(program, path.drift_memory, 3);
    }
    per_volatility[t] = program.root_lengths[panel.step + t] * Real(1 / root_log2e);
    by_step[t] = Lane(0);
  }

  constexpr Real ln2 = std::numbers::ln2_v<Real>;
  VegaWindow<Lane, depth> window;
  const int last_group = panel.last - group_size;
  ScaleStream<Real, depth> stream(
      program.scales + panel.scales + ((last_group - panel.first) / group_size * depth), -1);
  GS_NO_UNROLL
  for (int group = last_group; group >= panel.first; group -= group_size) {
    const auto finished = window.retire();
    const auto scale_of = [&](int t, int r) GS_INLINE_LAMBDA { return own(t, stream[t][r]); };
    std::array<Lane, group_size> by_forward{Lane(0), Lane(0), Lane(0), Lane(0)};
    const auto add_vega = [&]([[maybe_unused]] int r, [[maybe_unused]] int t,
                              [[maybe_unused]] const auto& scale, [[maybe_unused]] const Lane& by_scale)
                              GS_INLINE_LAMBDA {
                                if constexpr (Variant::smile) {
                                  const Lane by_log = scale * by_scale;
                                  window.add(r, t, ln2, by_log);
                                  by_forward[r] = mul_add(ln2, by_log, by_forward[r]);
                                  by_step[t] = mul_add(ln2, by_log, by_step[t]);
                                } else if constexpr (vegas) {
                                  window.add(r, t, per_volatility[t], by_scale);
                                }
                              };
    if constexpr (Variant::taped) {
      reverse_group_by_tape(path, group, tape_of<Variant>(path, panel, group), scale_of, sums[0],
                            adjoint_sums[0], add_vega);
    } else {
      reverse_group(path, group, scale_of, sums, adjoint_sums, add_vega);
    }
    GS_UNROLL
    for (int t = 0; t < depth; ++t) stream.release(t);
    if constexpr (Variant::smile) {
      GS_UNROLL
      for (int r = 0; r < group_size; ++r) path.add_by_forward(group + r, by_forward[r]);
    }
    // Vegas are output one group late, so that this group's work hides the latency of summing across paths.
    if constexpr (vegas)
      path.outputs.add(finished, [&](int r) { return panel.vega + group + group_size + r; });
  }
  // What stays in the window belongs to forwards that had already fixed.
  if constexpr (vegas) path.outputs.add(window.retire(), [&](int r) { return panel.vega + panel.first + r; });
  if constexpr (Variant::smile) {
    GS_UNROLL
    for (int t = 0; t < depth; ++t) path.history[program.by_step + panel.step + t] = by_step[t];
  }
}

}  // namespace gridstride::finance::rates
