#include "finance/rates/plan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace gridstride::finance::rates {
namespace {

/// Undoing steps magnifies rounding by at most I0(√v), where v is the sum of σ²τ over the forwards and steps
/// undone. This much allows 11 times in the worst case; past it the reverse sweep restarts from a saved
/// curve.
constexpr double max_variance_undone = 16;

double curve_variance(const Problem& problem, int step, int depth, int last) {
  double variance = 0;
  for (int n = step; n < step + depth; ++n) {
    for (int i = 0; i < last; ++i)
      variance +=
          std::pow(problem.timeline.volatility(problem.model, n, i), 2) * problem.timeline.lengths()[n];
  }
  return variance;
}

/// A deep panel sums vegas along diagonals, so each of its steps must be one period on from the last, in one
/// row of vegas, and must stop one forward.
bool runs_evenly(const Timeline& timeline, int step, int depth) {
  for (int t = 1; t < depth; ++t) {
    if (timeline.period(step + t) != timeline.period(step) + t ||
        timeline.vega_row(step + t) != timeline.vega_row(step))
      return false;
  }
  return timeline.period(step) + 1 >= timeline.periods_live_after_start();
}

/// Returns how much each of a step's draws matters, for the order of Sobol's dimensions.
std::vector<double> draw_importance(const Problem& problem) {
  std::vector<double> importance = problem.factors.variances;
  if (problem.model.random_variance) importance.push_back(importance[0] / 4);
  return importance;
}

}  // namespace

template <class Real>
Plan<Real>::Plan(const Problem& problem, const Simulation& simulation, const RunOptions& options)
    : factors_(problem.model.factors),
      compiled_factors_(compiled_factors(factors_, problem.model.smile)),
      payoffs_(problem),
      draws_(simulation, options.paths, problem.timeline.lengths(), draw_importance(problem),
             options.merged_draws) {
  shape_.predictor_corrector = simulation.scheme == Scheme::predictor_corrector;
  shape_.factors = factors_;
  shape_.smile = problem.model.smile;
  shape_.greeks = options.greeks;
  shape_.block_count = static_cast<int>(payoffs_.blocks.size());
  add_panels(problem, deepest_panel(options.on_gpu, compiled_factors_));
  add_rates(problem);
  if (shape_.smile) add_variance(problem);
  lay_out_memory(problem, options);
  lay_out_outputs(problem);
}

template <class Real>
void Plan<Real>::find_bounds(std::span<const Position> book, const std::vector<std::size_t>& indices,
                             int thinning) {
  for (const std::size_t t : indices) fits_.insert(fits_.end(), book[t].fits->begin(), book[t].fits->end());
  layout_.bounded = indices;
  layout_.count = shape_.outputs = outputs_per_bound * static_cast<int>(indices.size());
  thinning_ = thinning;
}

template <class Real>
void Plan<Real>::add_panels(const Problem& problem, int deepest) {
  const Timeline& timeline = problem.timeline;
  const auto& needs = payoffs_.needs;
  const int steps = shape_.steps = needs.back().point;
  // A panel must stop where a payoff needs forwards that are still moving; a caplet's stays put once it has
  // fixed.
  std::vector<bool> stops(steps + 1);
  // For each point, one past the last forward that any payoff from that point on needs.
  std::vector<int> forwards_needed(steps + 1);
  for (const auto& need : needs) {
    forwards_needed[need.point] = need.forwards_needed;
    stops[need.point] = need.moving;
  }
  for (int n = steps; n > 0; --n)
    forwards_needed[n - 1] = std::max(forwards_needed[n - 1], forwards_needed[n]);
  shape_.rates = round_up(forwards_needed[0], group_size);

  const auto add_panel = [&](int step, int depth, int first, int last) {
    const auto after = std::ranges::upper_bound(needs, step + depth, {}, &PayoffTables<Real>::Need::point);
    panels_.push_back({.step = step,
                       .depth = depth,
                       .first = first,
                       .last = last,
                       .scales = static_cast<int>(scales_.size()),
                       .vega = 0,
                       .checkpoint = -1,
                       .events_end = static_cast<int>(after - needs.begin())});
    add_scales(problem, panels_.back());
  };
  scales_.resize(max_depth);
  add_panel(0, 0, 0, 0);
  for (int step = 0; step < steps; step += panels_.back().depth) {
    const int last = forwards_needed[step + 1];
    const auto inside = stops.begin() + step + 1;
    const auto fits = [&](int depth) {
      return depth <= deepest && step + depth <= steps &&
             std::find(inside, inside + depth - 1, true) == inside + depth - 1 &&
             runs_evenly(timeline, step, depth) &&
             curve_variance(problem, step, depth, last) <= max_variance_undone;
    };
    int depth = 1;
    for (const int deeper : {4, max_depth}) depth = fits(deeper) ? deeper : depth;
    const int width = round_up(
        last - std::max(timeline.period(step) + 1 - timeline.periods_live_after_start(), 0), group_size);
    const int first = std::max(last - width, 0);
    add_panel(step, depth, first, first + width);
  }
  scales_.resize(scales_.size() + max_depth);
  shape_.panel_count = static_cast<int>(panels_.size());
  for (const double length : timeline.lengths()) root_lengths_.push_back(Real(std::sqrt(length)));
}

template <class Real>
void Plan<Real>::add_scales(const Problem& problem, const Panel& panel) {
  for (int group = panel.first; group < panel.last; group += group_size) {
    for (int step = panel.step; step < panel.step + panel.depth; ++step) {
      const double root = std::sqrt(problem.timeline.lengths()[step] * std::numbers::log2e);
      Quad<Real>& scales = scales_.emplace_back();
      for (int k = 0; k < group_size; ++k)
        scales[k] = Real(problem.timeline.volatility(problem.model, step, group + k) * root);
    }
  }
}

template <class Real>
void Plan<Real>::add_rates(const Problem& problem) {
  const Model& model = problem.model;
  shape_.loading_quads = divide_up(std::max(factors_, compiled_factors_), 4);
  periods_.resize(shape_.rates);
  loadings_.resize(static_cast<std::size_t>(shape_.rates) * shape_.loading_quads);
  for (int i = 0; i < std::min(shape_.rates, model.periods); ++i) {
    const double accrual = model.accruals[i];
    const double least_growth = 1 - (accrual * model.displacements[i]);
    periods_[i] = {.start = Real(-std::log2(accrual * model.level(i) / least_growth)),
                   .accrual = Real(accrual),
                   .scale = Real(1 / least_growth),
                   .shift = Real(-accrual * model.displacements[i] / least_growth)};
    for (int k = 0; k < factors_; ++k) {
      loadings_[(i * shape_.loading_quads) + (k / 4)][k % 4] =
          Real(problem.factors.loadings[(i * factors_) + k]);
    }
  }
}

template <class Real>
void Plan<Real>::add_variance(const Problem& problem) {
  variance_steps_.resize(round_up(shape_.steps, group_size) + 1);
  if (!problem.given.calibration) return;
  const Calibration& fit = *problem.given.calibration;
  const Timeline& timeline = problem.timeline;
  // The kernel's y is the log2 of the factor on the volatilities, which is the root of that on the variance.
  constexpr double to_y = std::numbers::log2e / 2;
  double variance = 0;
  for (int step = 0; step < shape_.steps; ++step) {
    const auto [from, to] = timeline.variance_times(step);
    const std::vector<double> weights = variance_weights(fit, from, to);
    double added = 0;
    for (std::size_t k = 0; k < weights.size(); ++k)
      added += weights[k] * std::pow(to_y * fit.variance_volatility.values[k], 2);
    added /= timeline.parts();
    const int held = timeline.first_part(step);
    const double decay = held == step ? std::exp(-fit.variance_reversion * (to - from)) : 1;
    const Real shift = held == step ? Real(std::numbers::ln2 * variance) : variance_steps_[held].shift;
    variance_steps_[step] = {held, shift, Real(decay), Real(std::sqrt(added))};
    variance = (decay * decay * variance) + added;
  }
  variance_steps_[shape_.steps] = {shape_.steps, Real(std::numbers::ln2 * variance), 0, 0};
}

template <class Real>
void Plan<Real>::lay_out_memory(const Problem& problem, const RunOptions& options) {
  const int sweeps = shape_.greeks == Greeks::none ? 1 : 2;
  const int sums = shape_.predictor_corrector ? 2 : 1;
  const int sum_size = compiled_factors_ == any_factors ? 4 * shape_.loading_quads : 0;
  shape_.state_size = sweeps * (shape_.rates + (sums * sum_size));

  const auto reserve = [&](auto count) {
    return std::exchange(shape_.history_size, shape_.history_size + static_cast<int>(count));
  };
  const int draws = draws_.stored();
  reserve(draws);
  shape_.alive = reserve(1 + payoffs_.decisions);
  shape_.sample_values = sample_size * static_cast<int>(payoffs_.stages.all.size());
  shape_.variances = reserve(variance_steps_.size());
  if (shape_.greeks == Greeks::none) return;
  shape_.by_step = reserve(variance_steps_.size());
  shape_.by_forward = reserve(shape_.smile ? 2 * shape_.rates : 0);
  shape_.corrections = reserve((sums - 1) * draws);
  shape_.deflators = reserve(payoffs_.events.size());
  if (uses_tape(options.on_gpu, compiled_factors_)) {
    shape_.tape = reserve(scales_.size() * group_size * sums);
    return;
  }

  double undone = 0;
  for (auto panel = panels_.rbegin(); panel->depth > 0; ++panel) {
    const double variance = curve_variance(problem, panel->step, panel->depth, panel->last);
    if (undone > 0 && undone + variance > max_variance_undone) {
      panel->checkpoint = reserve(panel->last - panel->first);
      undone = 0;
    }
    undone += variance;
  }
}

template <class Real>
void Plan<Real>::lay_out_outputs(const Problem& problem) {
  layout_.largest_notional = payoffs_.largest_notional;
  layout_.residuals = static_cast<int>(problem.book.size()) + 1;
  layout_.deltas = shape_.deltas = payoffs_.outputs;
  layout_.rates = shape_.rates;
  layout_.periods_live_after_start = problem.timeline.periods_live_after_start();
  int count = shape_.greeks == Greeks::none ? layout_.residuals : layout_.deltas + shape_.rates;
  const bool has_vegas = shape_.smile ? shape_.greeks != Greeks::none : shape_.greeks == Greeks::all;
  for (Panel& panel : panels_) {
    if (!has_vegas || panel.depth == 0) continue;
    const int period = problem.timeline.period(panel.step);
    while (std::ssize(layout_.vegas) <= problem.timeline.vega_row(panel.step)) {
      // A panel also writes for up to a group of forwards on either side of the moving ones.
      layout_.vegas.push_back(
          {count + group_size + layout_.periods_live_after_start, std::max(shape_.rates - period, 0)});
      count = layout_.vegas.back().first + layout_.vegas.back().slots + group_size;
    }
    panel.vega = layout_.vegas.back().first - period - 1;
  }
  if (shape_.smile && has_vegas) {
    layout_.by_forward = shape_.forward_outputs = count;
    layout_.by_variance = shape_.variance_outputs = count + (2 * shape_.rates);
    layout_.steps = shape_.steps;
    count = layout_.by_variance + round_up(shape_.steps, group_size);
  }
  layout_.count = shape_.outputs = count;
}

template <class Real>
double Plan<Real>::cost() const {
  const double per_rate_step = (shape_.predictor_corrector ? 2 : 1) * (10 + (2.0 * factors_));
  const double forward = (per_rate_step * group_size * std::ssize(scales_)) +
                         (10.0 * std::ssize(payoffs_.swap_payoffs)) +
                         (30.0 * std::ssize(payoffs_.block_rows)) +
                         (10.0 * std::ssize(payoffs_.option_terms)) + (1000.0 * std::ssize(fits_));
  return forward * (shape_.greeks == Greeks::none ? 1 : 3) * (sizeof(Real) == 8 ? 3 : 1);
}

template class Plan<float>;
template class Plan<double>;

}  // namespace gridstride::finance::rates
