#include "finance/rates/plan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "finance/rates/variance_steps.hpp"

namespace gridstride::finance::rates {
namespace {

double scale_per_volatility(const Problem& problem, int step) {
  return std::sqrt(problem.timeline.lengths()[step] * std::numbers::log2e);
}

}  // namespace

std::vector<double> draw_importance(const Problem& problem) {
  std::vector<double> importance = problem.factors.variances;
  if (problem.model.random_variance) importance.push_back(importance[0] / 4);
  return importance;
}

template <class Real>
Plan<Real>::Plan(const Problem& problem, const Simulation& simulation, const RunOptions& options)
    : factors_(problem.model.factors),
      compiled_factors_(compiled_factors(factors_, problem.model.smile)),
      slice_depth_(slice_depth(options.on_gpu, compiled_factors_)),
      payoffs_(problem, problem.model.dated && options.greeks != Greeks::none, options.quarter_rules),
      draws_(simulation, options.paths, problem.timeline.lengths(), draw_importance(problem),
             options.merged_draws) {
  shape_.predictor_corrector = simulation.scheme == Scheme::predictor_corrector;
  shape_.factors = factors_;
  shape_.smile = problem.model.smile;
  shape_.greeks = options.greeks;
  shape_.rule_sets = options.quarter_rules ? quarter_count : 1;
  shape_.decisions = static_cast<int>(payoffs_.options.decisions.size());
  shape_.steps = payoffs_.events.back().step;
  shape_.last_period = payoffs_.events.back().period;
  shape_.loading_quads = divide_up(std::max(factors_, compiled_factors_), 4);
  if (shape_.smile) add_variance(problem);
  lay_out_memory(problem, options);
  add_rates(problem);
  add_scales(problem);
  add_panel_constants(problem);
  lay_out_outputs(problem);
}

template <class Real>
void Plan<Real>::find_bounds(std::span<const Position> book, const std::vector<std::size_t>& indices,
                             int thinning) {
  fits_.reserve(payoffs_.stages.all.size());
  for (const std::size_t t : indices) fits_.insert(fits_.end(), book[t].fits->begin(), book[t].fits->end());
  layout_.bounded = indices;
  layout_.count = shape_.outputs = shape_.strip_outputs =
      outputs_per_bound * static_cast<int>(indices.size());
  thinning_ = thinning;
}

template <class Real>
void Plan<Real>::add_scales(const Problem& problem) {
  for (const Panel& panel : reverse_panels_) {
    if (panel.kind == Panel::today || panel.kind == Panel::diagonal) continue;
    scales_.resize(panel.scales + ((panel.last - panel.first) / group_size * slice_depth_));
    for (int t = 0; t < panel.depth; ++t) {
      const double root = scale_per_volatility(problem, panel.step + t);
      for (int k = 0; k < panel.last - panel.first; ++k) {
        scales_[panel.scales + (k / group_size * slice_depth_) + t][k % group_size] =
            Real(problem.timeline.volatility(problem.model, panel.step + t, panel.first + k) * root);
      }
    }
  }
  // A single step of a slice brings the rest of the slice into the cache, and may read this far past it.
  scales_.resize(scales_.size() + slice_depth_);
}

template <class Real>
void Plan<Real>::add_panel_constants(const Problem& problem) {
  const auto add = [&](const Panel& panel, int group) {
    const int scales = panel.kind == Panel::diagonal ? add_diagonal_scales(problem, panel) : 0;
    panel_constants_.push_back({group, scales + (tabled_multiples * (group - panel.first) / group_size)});
  };
  for (const Panel& panel : forward_panels_) add(panel, panel.first);
  for (const Panel& panel : reverse_panels_) add(panel, panel.last - group_size);
}

/// Returns where a diagonal panel's scales are. Those of later panels are mostly a part of the first one's.
template <class Real>
int Plan<Real>::add_diagonal_scales(const Problem& problem, const Panel& panel) {
  std::vector<Quad<Real>> own(tabled_multiples * (1 + ((panel.last - panel.first) / group_size)));
  const double root = scale_per_volatility(problem, panel.step);
  for (int k = 0; k < panel.last - panel.first; ++k) {
    const Real scale = Real(problem.timeline.volatility(problem.model, panel.step, panel.first + k) * root);
    const int first = tabled_multiples * (1 + (k / group_size));
    own[first][k % group_size] = scale;
    own[first + 1][k % group_size] = scale / 2;
    own[first + 2][k % group_size] = scale * std::numbers::ln2_v<Real>;
  }
  const auto place = std::ranges::search(constants_, own).begin() - constants_.begin();
  if (place == std::ssize(constants_)) constants_.insert(constants_.end(), own.begin(), own.end());
  return static_cast<int>(place);
}

template <class Real>
void Plan<Real>::add_rates(const Problem& problem) {
  const Model& model = problem.model;
  periods_.resize(shape_.rates + group_size);
  starts_.resize(periods_.size() / group_size);
  if (compiled_factors_ != 1)
    constants_.resize(static_cast<std::size_t>(shape_.rates) * shape_.loading_quads);
  for (int i = 0; i < std::min(shape_.rates, model.periods); ++i) {
    const double accrual = model.accruals[i];
    const double least_growth = 1 - (accrual * model.displacements[i]);
    periods_[i] = {.scale = Real(1 / least_growth),
                   .shift = Real(-accrual * model.displacements[i] / least_growth),
                   .accrual = Real(accrual)};
    starts_[i / group_size][i % group_size] = Real(state_today(model, i));
    for (int k = 0; k < factors_ && compiled_factors_ != 1; ++k) {
      constants_[(i * shape_.loading_quads) + (k / 4)][k % 4] =
          Real(problem.factors.loadings[(i * factors_) + k]);
    }
  }
}

template <class Real>
void Plan<Real>::add_variance(const Problem& problem) {
  variance_steps_.resize(round_up(shape_.steps, group_size) + 1);
  auto next = variance_steps_.begin();
  for (const auto [held, shift, decay, deviation] :
       variance_steps(problem.given, problem.timeline, shape_.steps))
    *next++ = {held, Real(shift), Real(decay), Real(deviation)};
}

template <class Real>
void Plan<Real>::lay_out_memory(const Problem& problem, const RunOptions& options) {
  const auto reserve = [&](auto count) {
    return std::exchange(shape_.history_size, shape_.history_size + static_cast<int>(count));
  };
  const int draws = draws_.stored();
  reserve(draws);
  shape_.alive = reserve(payoffs_.alive_slots);
  shape_.sample_values = sample_size * static_cast<int>(payoffs_.stages.all.size());
  shape_.variances = reserve(variance_steps_.size());
  shape_.adjoint = shape_.history_size;

  const bool taped = uses_tape(options.on_gpu, compiled_factors_);
  const int slices =
      diagonal_slices<Real>(options.on_gpu, compiled_factors_, shape_.predictor_corrector, shape_.smile);
  const int joined =
      joined_slices<Real>(options.on_gpu, compiled_factors_, shape_.predictor_corrector, shape_.smile);
  PanelSchedule schedule(problem, payoffs_.events,
                         {slice_depth_, slices, shape_.greeks == Greeks::none ? joined : 0, !taped},
                         shape_.adjoint);
  forward_panels_ = std::move(schedule.forward);
  reverse_panels_ = std::move(schedule.reverse);
  shape_.forward_panel_count = static_cast<int>(forward_panels_.size());
  shape_.reverse_panel_count = static_cast<int>(reverse_panels_.size());
  shape_.rates = schedule.rates;

  const int sweeps = shape_.greeks == Greeks::none ? 1 : 2;
  const int sums = shape_.predictor_corrector ? 2 : 1;
  const int sum_size = compiled_factors_ == any_factors ? 4 * shape_.loading_quads : 0;
  shape_.weights = shape_.rates + group_size + (sweeps * sums * sum_size);
  shape_.state_size = shape_.weights + (options.on_gpu ? 0 : shape_.rates + group_size);
  if (shape_.greeks == Greeks::none) return;

  shape_.history_size = schedule.history_end;
  shape_.by_step = reserve(variance_steps_.size());
  shape_.by_forward = reserve(shape_.smile ? 2 * shape_.rates : 0);
  shape_.corrections = reserve((sums - 1) * draws);
  const Panel& last = reverse_panels_.back();
  if (taped) shape_.tape = reserve(sums * ((group_size * last.scales) + last.last - last.first));
}

/// Lays out the vegas from the output `first` on, and returns their end.
template <class Real>
int Plan<Real>::lay_out_vegas(const Problem& problem, int first) {
  const Timeline& timeline = problem.timeline;
  // A panel also writes for the forwards on either side of the moving ones that share a group or a slice.
  constexpr int margin = 3 * group_size;
  slices_.resize(reverse_panels_.size());
  for (const Panel& panel : reverse_panels_) {
    for (int t = 0; t < slice_depth_ && panel.depth > 0; ++t) {
      const int step = panel.step + std::min(t, panel.depth - 1);
      const int period = timeline.period(step);
      while (std::ssize(layout_.vegas) <= timeline.vega_row(step)) {
        layout_.vegas.push_back(
            {first + margin + layout_.periods_live_after_start, std::max(shape_.rates - period, 0)});
        first = layout_.vegas.back().first + layout_.vegas.back().slots + group_size;
      }
      Slice<Real>& slice = slices_[panel.slices];
      slice.vegas[t] = layout_.vegas.back().first - period - 1;
      if (t < panel.depth)
        slice.per_volatility[t] = Real(std::sqrt(timeline.lengths()[step] * std::numbers::ln2));
    }
  }
  return first;
}

template <class Real>
void Plan<Real>::lay_out_outputs(const Problem& problem) {
  layout_.largest_notional = payoffs_.largest_notional;
  layout_.deltas = shape_.deltas = payoffs_.outputs;
  layout_.rates = shape_.rates;
  layout_.periods_live_after_start = problem.timeline.periods_live_after_start();
  int count = payoffs_.outputs + (shape_.greeks == Greeks::none ? 0 : shape_.rates);
  const bool has_vegas = shape_.smile ? shape_.greeks != Greeks::none : shape_.greeks == Greeks::all;
  if (has_vegas) count = lay_out_vegas(problem, count);
  if (shape_.smile && has_vegas) {
    layout_.by_forward = shape_.forward_outputs = count;
    layout_.by_variance = shape_.variance_outputs = count + (2 * shape_.rates);
    layout_.steps = shape_.steps;
    count = layout_.by_variance + round_up(shape_.steps, group_size);
  }
  shape_.strip_outputs = count;
  shape_.has_strips = !payoffs_.options.strips.empty();
  shape_.outputs = payoffs_.place_strip_outputs(count);
  layout_.count = shape_.rule_sets * shape_.outputs;
  layout_.residuals = std::move(payoffs_.residual_outputs);
}

template <class Real>
double Plan<Real>::cost() const {
  const double per_rate_step = (shape_.predictor_corrector ? 2 : 1) * (10 + (2.0 * factors_));
  const OptionTables<Real>& options = payoffs_.options;
  double rate_steps = 0;
  for (const Panel& panel : reverse_panels_) rate_steps += panel.depth * (panel.last - panel.first);
  const double forward = (per_rate_step * rate_steps) + (10.0 * std::ssize(payoffs_.swap_payoffs)) +
                         (8.0 * std::ssize(options.rows)) + (60.0 * std::ssize(options.option_quads)) +
                         (6.0 * std::ssize(options.caplets)) + (1000.0 * std::ssize(fits_));
  return shape_.rule_sets * forward * (shape_.greeks == Greeks::none ? 1 : 3) * (sizeof(Real) == 8 ? 3 : 1);
}

template class Plan<float>;
template class Plan<double>;

}  // namespace gridstride::finance::rates
