#include "finance/lmm_plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <utility>

namespace gridstride::finance {
namespace {

/// Undoing steps magnifies rounding by at most I0(√v), where v is the sum of σ²τ over the forwards and steps
/// undone. This much allows 11 times in the worst case; past it the reverse sweep restarts from a saved
/// curve.
constexpr double max_variance_undone = 16;

double curve_variance(const Model& model, int step, int depth, int last) {
  double variance = 0;
  for (int n = step; n < step + depth; ++n) {
    for (int i = n + 1; i < last; ++i) variance += std::pow(model.volatility(n, i), 2) * model.accruals[n];
  }
  return variance;
}

bool is_strip(const GridTrade& trade) {
  return trade.type == TradeType::cap || trade.type == TradeType::floor;
}

}  // namespace

int steps_needed(std::span<const GridTrade> book) {
  int steps = 0;
  for (const GridTrade& trade : book) steps = std::max(steps, is_strip(trade) ? trade.last - 1 : trade.first);
  return steps;
}

template <class Real>
Plan<Real>::Plan(const Model& model, std::span<const GridTrade> book, const Simulation& simulation,
                 std::int64_t paths, bool for_gpu)
    : factors_(principal_factors(std::span(model.times).first(model.periods), model.correlation_decay,
                                 model.factors)),
      draws_(simulation, paths, std::span(model.accruals).first(steps_needed(book)), factors_.variances) {
  shape_.predictor_corrector = simulation.scheme == Scheme::predictor_corrector;
  shape_.greeks = simulation.greeks;
  const bool by_step = simulation.volatility_by_step && simulation.greeks == Greeks::all;
  add_claims(book);
  const int steps = dates_.back().period;
  add_panels(model, steps, by_step ? 1 : deepest_panel(for_gpu, compiled_factors(model.factors)));
  add_rates(model);
  lay_out_memory(model, steps, uses_tape(for_gpu, compiled_factors(model.factors)));
  lay_out_outputs(static_cast<int>(book.size()), by_step);
}

template <class Real>
void Plan<Real>::add_claims(std::span<const GridTrade> book) {
  double largest = 0;
  std::map<std::pair<int, int>, std::vector<int>> trades_by_swap;
  for (int index = 0; index < std::ssize(book); ++index) {
    const GridTrade& trade = book[index];
    largest = std::max(largest, std::abs(trade.notional));
    if (is_strip(trade)) {
      for (int i = trade.first; i < trade.last; ++i) trades_by_swap[{i, i + 1}].push_back(index);
    } else {
      trades_by_swap[{trade.first, trade.last}].push_back(index);
    }
  }
  layout_.largest_notional = largest > 0 ? largest : 1;

  for (const auto& [swap, trades] : trades_by_swap) {
    if (dates_.empty() || dates_.back().period != swap.first) {
      dates_.push_back({.period = swap.first,
                        .previous = dates_.empty() ? 0 : dates_.back().period,
                        .first_swap = static_cast<int>(swaps_.size()),
                        .last_swap = 0});
    }
    const int first_claim = static_cast<int>(claims_.size());
    for (const int index : trades) {
      const GridTrade& trade = book[index];
      claims_.push_back({.floating = Real(trade.direction),
                         .fixed = Real(-trade.direction * trade.strike),
                         .floor = trade.type == TradeType::swap ? -std::numeric_limits<Real>::infinity() : 0,
                         .weight = Real(trade.notional / layout_.largest_notional)});
      claim_outputs_.push_back(index);
    }
    // Padding pays nothing, into the spare output after the trades.
    claims_.resize(round_up<std::size_t>(claims_.size(), 4));
    claim_outputs_.resize(claims_.size(), static_cast<int>(book.size()));
    swaps_.push_back(
        {.end = swap.second, .first_claim = first_claim, .last_claim = static_cast<int>(claims_.size())});
    dates_.back().last_swap = static_cast<int>(swaps_.size());
  }
}

template <class Real>
void Plan<Real>::add_panels(const Model& model, int steps, int deepest) {
  // A panel must stop where a claim needs forwards that have not fixed; a caplet's stays put once it has.
  std::vector<bool> needs_curve(steps + 1);
  std::vector<int> reach(steps + 1);  // the end of the forwards that any claim from this date on needs
  for (const Date& date : dates_) {
    reach[date.period] = swaps_[date.last_swap - 1].end;
    needs_curve[date.period] = reach[date.period] > date.period + 1;
  }
  for (int n = steps; n > 0; --n) reach[n - 1] = std::max(reach[n - 1], reach[n]);
  shape_.rates = round_up(reach[0], group_size);

  const auto dates_up_to = [&](int period) {
    return static_cast<int>(std::ranges::upper_bound(dates_, period, {}, &Date::period) - dates_.begin());
  };
  panels_.push_back({.step = 0,
                     .depth = 0,
                     .first = 0,
                     .last = 0,
                     .scales = 0,
                     .vega = 0,
                     .checkpoint = -1,
                     .dates_end = dates_up_to(0)});
  scales_.resize(max_depth);
  for (int step = 0; step < steps; step += panels_.back().depth) {
    const int last = reach[step + 1];
    const auto inside = needs_curve.begin() + step + 1;
    const auto fits = [&](int depth) {
      return depth <= deepest && step + depth <= steps &&
             std::find(inside, inside + depth - 1, true) == inside + depth - 1 &&
             curve_variance(model, step, depth, last) <= max_variance_undone;
    };
    int depth = 1;
    for (const int deeper : {4, max_depth}) depth = fits(deeper) ? deeper : depth;
    const int width = round_up(last - step - 1, group_size);
    const int first = std::max(last - width, 0);
    panels_.push_back({.step = step,
                       .depth = depth,
                       .first = first,
                       .last = first + width,
                       .scales = static_cast<int>(scales_.size()),
                       .vega = 0,
                       .checkpoint = -1,
                       .dates_end = dates_up_to(step + depth)});
    add_scales(model, panels_.back());
  }
  scales_.resize(scales_.size() + max_depth);
  shape_.panel_count = static_cast<int>(panels_.size());
  for (int step = 0; step < steps; ++step) root_lengths_.push_back(Real(std::sqrt(model.accruals[step])));
}

template <class Real>
void Plan<Real>::add_scales(const Model& model, const Panel& panel) {
  for (int group = panel.first; group < panel.last; group += group_size) {
    for (int step = panel.step; step < panel.step + panel.depth; ++step) {
      Quad<Real>& scales = scales_.emplace_back();
      for (int k = 0; k < group_size; ++k) {
        scales[k] =
            Real(model.volatility(step, group + k) * std::sqrt(model.accruals[step] * std::numbers::log2e));
      }
    }
  }
}

template <class Real>
void Plan<Real>::add_rates(const Model& model) {
  shape_.loading_quads = divide_up(std::max(model.factors, compiled_factors(model.factors)), 4);
  periods_.resize(shape_.rates);
  loadings_.resize(static_cast<std::size_t>(shape_.rates) * shape_.loading_quads);
  for (int i = 0; i < std::min(shape_.rates, model.periods); ++i) {
    const double accrual = model.accruals[i];
    const double least_growth = 1 - (accrual * model.displacement);
    periods_[i] = {
        .start = Real(-std::log2(accrual * (model.forwards[i] + model.displacement) / least_growth)),
        .accrual = Real(accrual),
        .scale = Real(1 / least_growth),
        .shift = Real(-accrual * model.displacement / least_growth)};
    for (int k = 0; k < model.factors; ++k) {
      loadings_[(i * shape_.loading_quads) + (k / 4)][k % 4] =
          Real(factors_.loadings[(i * model.factors) + k]);
    }
  }
}

template <class Real>
void Plan<Real>::lay_out_memory(const Model& model, int steps, bool taped) {
  const int sweeps = shape_.greeks == Greeks::none ? 1 : 2;
  const int sums = shape_.predictor_corrector ? 2 : 1;
  const int sum_size = compiled_factors(model.factors) == any_factors ? 4 * shape_.loading_quads : 0;
  shape_.state_size = sweeps * (shape_.rates + (sums * sum_size));

  const int draws = round_up(steps * model.factors, 4);
  shape_.history_size = draws;
  if (shape_.greeks == Greeks::none) return;
  shape_.corrections = draws;
  shape_.deflators = sums * draws;
  shape_.history_size = shape_.deflators + static_cast<int>(dates_.size());
  if (taped) {
    shape_.tape = shape_.history_size;
    shape_.history_size += sums * group_size * static_cast<int>(scales_.size());
    return;
  }

  double undone = 0;
  for (auto panel = panels_.rbegin(); panel->depth > 0; ++panel) {
    const double variance = curve_variance(model, panel->step, panel->depth, panel->last);
    if (undone > 0 && undone + variance > max_variance_undone) {
      panel->checkpoint =
          std::exchange(shape_.history_size, shape_.history_size + panel->last - panel->first);
      undone = 0;
    }
    undone += variance;
  }
}

template <class Real>
void Plan<Real>::lay_out_outputs(int trades, bool by_step) {
  int count = trades + 1;
  layout_.deltas = shape_.deltas = count;
  layout_.rates = shape_.rates;
  if (shape_.greeks != Greeks::none) count += shape_.rates;
  if (shape_.greeks == Greeks::all) {
    // A panel also writes for up to a group of forwards on either side of the live ones.
    const int slot_zero = count + group_size;
    if (!by_step) count = slot_zero + shape_.rates + group_size;
    for (Panel& panel : panels_) {
      panel.vega = by_step ? count - panel.first : slot_zero - panel.step - 1;
      if (by_step) count += panel.last - panel.first + group_size;
      for (int t = 0; t < panel.depth; ++t) {
        layout_.vega.push_back(panel.vega - t);
        layout_.vega_end.push_back(panel.last);
      }
    }
  }
  layout_.count = shape_.outputs = count;
}

template <class Real>
double Plan<Real>::cost() const {
  const double per_rate_step =
      (shape_.predictor_corrector ? 2 : 1) * (10 + (2.0 * std::ssize(factors_.variances)));
  const double forward = (per_rate_step * group_size * std::ssize(scales_)) + (10.0 * std::ssize(claims_));
  return forward * (shape_.greeks == Greeks::none ? 1 : 3) * (sizeof(Real) == 8 ? 3 : 1);
}

template class Plan<float>;
template class Plan<double>;

}  // namespace gridstride::finance
