#include "finance/rates/quote_jacobian.hpp"

#include <algorithm>
#include <numeric>

#include "finance/marks/swaption_cube.hpp"

namespace gridstride::finance::rates {
namespace {

using Labels = std::vector<std::string>;

Labels curve_labels(const Curve& curve, std::vector<bool>& is_parallel) {
  Labels labels;
  for (const Curve* part : all_curves(curve)) {
    const std::string prefix = part == &curve ? "" : fmt::format("{} ", Calendar(*part).conventions().name);
    for (const Curve::Pillar& pillar : part->pillars()) {
      labels.push_back(prefix + pillar.label);
      is_parallel.push_back(pillar.quote.kind != QuoteKind::basis_swap);
    }
  }
  return labels;
}

Labels volatility_labels(const Calibration& fit, std::vector<bool>& is_parallel) {
  Labels labels;
  const auto add = [&](const auto& quote, bool parallel) {
    labels.push_back(quote.label());
    is_parallel.push_back(parallel);
  };
  const auto nodes = cube_nodes(fit);
  for (const SwaptionQuote& quote : fit.quotes) add(quote, true);
  for (const SwaptionQuote& quote : fit.smile)
    add(quote, !nodes.at({quote.expiry, quote.tenor}).at_the_money);
  for (const CapQuote& quote : fit.caps) add(quote, true);
  return labels;
}

/// Returns the derivative of the log of each step's VarianceStep::deviation by each volatility of variance.
std::vector<std::vector<double>> deviation_slopes(const Calibration& fit, const Timeline& timeline,
                                                  int steps) {
  const std::vector<double>& volatilities = fit.variance_volatility.values;
  std::vector<std::vector<double>> slopes;
  for (int step = 0; step < steps; ++step) {
    const auto [from, to] = timeline.variance_times(step);
    std::vector<double>& row = slopes.emplace_back(variance_weights(fit, from, to));
    double variance = 0;
    for (std::size_t k = 0; k < row.size(); ++k) variance += (row[k] *= volatilities[k]) * volatilities[k];
    for (double& slope : row) slope /= variance;
  }
  return slopes;
}

void add_scaled(std::span<double> to, std::span<const double> row, double scale) {
  for (std::size_t k = 0; scale != 0 && k < row.size(); ++k) to[k] += scale * row[k];
}

void add_residuals(std::span<const Position> book, const OutputLayout& layout, std::span<const double> raw,
                   std::span<double> gradient) {
  if (layout.residuals.empty()) return;
  auto output = layout.residuals.begin();
  for (const Position& position : book) {
    for (const GridOption& opportunity : position.opportunities) {
      const double by_residual = raw[*output++];
      for (const auto [node, slope] : opportunity.residual_slopes) gradient[node] += by_residual * slope;
    }
  }
}

}  // namespace

QuoteJacobian::QuoteJacobian(const LiborMarketModel& given, const Model* model, Greeks wanted, bool simulates,
                             int threads)
    : given_(given), model_(model), wanted_(wanted), layout_(given) {
  using enum GreekList::Form;
  std::size_t next = 0;
  const auto add_list = [&](std::string_view name, GreekList::Form form, Labels labels) {
    const std::size_t first = std::exchange(next, next + labels.size());
    lists_.emplace_back(GreekList{name, form, {}, std::make_shared<const Labels>(std::move(labels))}, first);
  };
  Labels of_forwards;
  Labels of_slots;
  for (int i = 0; i < periods(); ++i) {
    of_forwards.push_back(fmt::format("{:.2f} to {:.2f}", model->times[i], model->times[i + 1]));
    if (i > 0) of_slots.push_back(std::to_string(i));
  }
  add_list("forwards", numbered, std::move(of_forwards));
  add_list("volatility", numbered, std::move(of_slots));
  if (given.curve) {
    curves_ = *given.curve;
    add_list("curve_quotes", labelled, curve_labels(*given.curve, is_parallel_));
  }
  if (given.calibration)
    add_list("vol_quotes", labelled, volatility_labels(*given.calibration, is_parallel_));
  lists_.insert(lists_.end(), {{{"parallel_delta", total}, next + 1}, {{"parallel_vega", total}, next + 2}});
  if (is_dated(given) && wanted == Greeks::all) lists_.emplace_back(GreekList{"time_decay", single}, next);
  if (given.calibration && simulates && wanted != Greeks::none)
    fit_.emplace(given, *given.calibration, threads);
}

GreekLists QuoteJacobian::named(std::span<const Estimate> greeks) const {
  GreekLists lists;
  for (const auto& [empty, first] : lists_) {
    if (greeks.empty() && empty.form == GreekList::Form::single) continue;
    GreekList& list = lists.emplace_back(empty);
    const bool is_vega =
        list.name == "volatility" || list.name == "vol_quotes" || list.name == "parallel_vega";
    if (greeks.empty() || (is_vega && wanted_ != Greeks::all)) continue;
    const auto own = greeks.subspan(first, list.is_one_number() ? 1 : list.labels->size());
    list.values.assign(own.begin(), own.end());
  }
  return lists;
}

void QuoteJacobian::add(GreekLists& lists, std::span<const double> greeks) const {
  for (std::size_t k = 0; k < lists.size(); ++k) {
    for (std::size_t i = 0; i < lists[k].values.size(); ++i)
      lists[k].values[i].value += greeks[lists_[k].second + i];
  }
}

void QuoteJacobian::complete(double value, std::span<double> gradient, std::span<double> greeks) const {
  if (fit_) fit_->pass_to_quotes(gradient);
  const auto by_quote = greeks.subspan(periods() + slots(), is_parallel_.size());
  if (given_.curve) add_quote_gradient(*given_.curve, gradient, by_quote);
  std::ranges::copy(gradient.subspan(layout_.quotes, layout_.surface - layout_.quotes),
                    by_quote.subspan(layout_.grid).begin());

  constexpr double day = 1.0 / 365;
  const auto totals = greeks.last(3);
  if (is_dated(given_))
    totals[0] = (value * std::expm1(-curves_.log_discount(0, day))) + (day * gradient[layout_.elapsed]);
  for (std::size_t k = 0; k < by_quote.size(); ++k)
    totals[k < layout_.grid ? 1 : 2] += is_parallel_[k] ? by_quote[k] : 0;
  const auto sum = [](std::span<const double> list) {
    return std::accumulate(list.begin(), list.end(), 0.0);
  };
  if (!given_.curve) totals[1] = sum(greeks.first(periods()));
  if (!given_.calibration) totals[2] = sum(greeks.subspan(periods(), slots()));
}

std::vector<double> QuoteJacobian::of_closed_form(double value, std::vector<double> gradient) const {
  std::vector<double> greeks(count());
  // When a forward rises, every later discount factor falls.
  double later = 0;
  for (std::size_t point = layout_.elapsed - layout_.grid; point-- > 1;) {
    later += gradient[layout_.grid + point];
    if (const std::size_t i = point - 1; std::cmp_less(i, periods()))
      greeks[i] = -later / ((1 / model_->accruals[i]) + model_->forwards[i]);
  }
  complete(value, gradient, greeks);
  return greeks;
}

void QuoteJacobian::add_forwards(const OutputLayout& layout, std::span<const double> raw,
                                 std::span<double> gradient, std::span<double> by_forward) const {
  const Model& model = *model_;
  for (int i = 0; i < std::min(layout.rates, model.periods); ++i) {
    const double level = model.level(i);
    const double by_log_level = raw[layout.deltas + i];
    by_forward[i] = by_log_level / level;
    if (given_.calibration) {
      // The forward's lognormal volatility is its normal one over its level.
      const double by_level =
          given_.calibration->level > 0 ? (by_log_level - raw[layout.by_forward + i]) / level : by_forward[i];
      by_forward[i] = by_level;
      if (!model.skew_shares.empty()) {
        // At a given level, the displacement enters only by the factor 1 - τ d in the forward's state and in
        // its period's discount factor. A fitted skew is 1 / level, and holds as the forward moves.
        const double by_displacement = (by_log_level + raw[layout.by_forward + layout.rates + i]) /
                                       ((1 / model.accruals[i]) - model.displacements[i]);
        by_forward[i] = -by_displacement;
        const double by_skew = -level * level * (by_level + by_displacement);
        const auto [after, share] = model.skew_shares[i];
        gradient[layout_.skews + after] += share * by_skew;
        gradient[layout_.skews + after - 1] += (1 - share) * by_skew;
      }
    }
    if (!given_.curve) continue;
    // log(1 + τ L) is the difference of the log discount factors at the period's ends.
    const double by_log = by_forward[i] * ((1 / model.accruals[i]) + model.forwards[i]);
    const auto add = [&](std::size_t node, double slope) { gradient[node] += slope; };
    curves_.differentiate(0, model.times[i], by_log, add);
    curves_.differentiate(0, model.times[i + 1], -by_log, add);
  }
}

void QuoteJacobian::add_vegas(const Timeline& timeline, const OutputLayout& layout,
                              std::span<const double> raw, std::span<double> gradient,
                              std::span<double> by_slot) const {
  const Model& model = *model_;
  for (int row = 0; row < std::ssize(layout.vegas); ++row) {
    const int interval = timeline.interval_of_row(row);
    const auto [first, count] = layout.vegas[row];
    for (int place = -layout.periods_live_after_start; place < std::min(count, model.periods) - 1; ++place) {
      const int slot = std::max(place, 0);
      const double volatility = model.volatility[interval][slot];
      const double vega = raw[first + place] / (model.smile ? volatility : 1);
      by_slot[slot] += vega;
      // As time passes, the variance of the first step is used up.
      if (row == 0 && model.dated)
        gradient[layout_.elapsed] -= vega * volatility / (2 * timeline.first_row_length());
      if (!given_.calibration) continue;
      const std::vector<double>& knots = given_.calibration->volatility[interval];
      const auto [after, share] = model.knot_shares[slot];
      double* const by_log = &gradient[layout_.surface + (interval * knots.size())];
      by_log[after] += share * vega * knots[after];
      by_log[after - 1] += (1 - share) * vega * knots[after - 1];
    }
  }
}

montecarlo::BatchSums QuoteJacobian::apply(std::span<const Position> book, const Timeline& timeline,
                                           const OutputLayout& layout, const montecarlo::BatchSums& outputs,
                                           int threads) const {
  const auto by_variance = given_.calibration ? deviation_slopes(*given_.calibration, timeline, layout.steps)
                                              : std::vector<std::vector<double>>();

  const auto map = [&](std::span<const double> raw, std::span<double> greeks) {
    std::vector<double> gradient(layout_.size);
    add_forwards(layout, raw, gradient, greeks);
    add_vegas(timeline, layout, raw, gradient, greeks.subspan(periods()));
    add_residuals(book, layout, raw, gradient);
    for (const auto& [output, node, slope] : layout.by_node) gradient[node] += slope * raw[output];
    for (std::size_t step = 0; step < by_variance.size(); ++step)
      add_scaled(std::span(gradient).subspan(layout_.variance), by_variance[step],
                 raw[layout.by_variance + step]);
    double value = 0;
    for (std::size_t t = 0; t < book.size(); ++t) {
      const double own = raw[t] * book[t].notional / layout.largest_notional;
      value += own;
      add_scaled(gradient, book[t].notional_slopes, own);
    }
    complete(value, gradient, greeks);
    for (double& greek : greeks) greek *= layout.largest_notional;
  };
  return outputs.mapped(static_cast<std::int64_t>(count()), map, threads);
}

}  // namespace gridstride::finance::rates
