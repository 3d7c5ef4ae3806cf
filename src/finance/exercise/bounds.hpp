/// Turns the samples of new paths into a lower and an upper bound on an option's value.
///
/// With Z the deflated exercise value and M the fitted martingale, the lower bound is the mean of Z - M at
/// the rule's exercise. M has mean zero there, so it is a control variate. The upper bound is the mean of the
/// greatest Z - M along the path, by the duality of Rogers (2002) and of Haugh and Kogan (2004).
#pragma once

#include "finance/exercise/regression.hpp"
#include "montecarlo/cpu_tiles.hpp"

namespace gridstride::montecarlo {
template <class Real>
struct Round;
}  // namespace gridstride::montecarlo

namespace gridstride::finance {

/// Option k adds its lower bound to output 2k, and the gap from there to its upper bound to the next.
inline constexpr int outputs_per_bound = 2;

/// The stages of some options with their fits, in the memory of a back end.
struct BoundTables {
  const Stage* stages;
  const Regressions* fits;
  const int* starts;
  int options;
  int stage_count;
};

/// `place` turns each vector into a pointer that the back end can read.
template <class Place>
BoundTables bound_tables(const Stages& stages, const std::vector<Regressions>& fits, const Place& place) {
  return {place(stages.all), place(fits), place(stages.starts), stages.options(),
          static_cast<int>(stages.all.size())};
}

/// The two bounds of one path, on their way back from the last stage.
template <class Real>
struct PathBounds {
  PathValue<Real> lower{0, 0};
  PathValue<Real> upper{0, 0};

  GS_INLINE void go_back(const Stage& stage, const Regressions& fit, const Samples<Real>& sample) {
    const int bin = fit.binning.bin_of(sample[exercise_value]);
    const Fitted<Real> fitted =
        evaluate(fit.coefficients[bin], regressors(fit.binning, bin, sample, stage), sample[value_deflator]);
    lower.follow_rule(stage, sample[exercise_value], sample[value_deflator], fitted);
    // No best rule exercises at a loss, so leaving those dates out keeps the bound, and tightens it.
    const Real paid = sample[exercise_value] * sample[value_deflator];
    upper.go_back(stage, fitted.increment,
                  [&](Real waiting) { return paid > 0 && paid > waiting ? paid : waiting; });
  }

  [[nodiscard]] GS_INLINE std::array<Real, outputs_per_bound> outputs() const {
    return {lower.waiting, upper.waiting - lower.waiting};
  }
};

template <class Real>
using MakeRecorder = std::function<std::unique_ptr<montecarlo::TileRunner>(Recording<Real>)>;

/// Returns a runner that has a model's runner record each tile, and then adds the tile's bounds to its batch.
template <class Real>
std::unique_ptr<montecarlo::TileRunner> make_bounds_runner(const BoundTables& tables, std::int64_t paths,
                                                           const MakeRecorder<Real>& make_recorder);

/// Adds the bounds to a round's rows, once the model's kernel has recorded the round's `samples`.
template <class Real>
void add_bounds_on_gpu(runtime::Gpu& gpu, const BoundTables& tables, const Real* samples,
                       const montecarlo::Round<Real>& round);

}  // namespace gridstride::finance
