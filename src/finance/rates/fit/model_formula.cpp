#include "finance/rates/fit/model_formula.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "finance/marks/option_formulas.hpp"
#include "finance/rates/grid_option.hpp"

namespace gridstride::finance::rates {
namespace {

Active dot(std::span<const double> weights, std::span<const Active> numbers) {
  std::vector<Slope> slopes(weights.size());
  double value = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    value += weights[k] * numbers[k].value;
    slopes[k] = {numbers[k], weights[k]};
  }
  return with_slopes(value, slopes);
}

}  // namespace

Active SmileShape::time_value(const Active& moneyness, const Active& deviation) const {
  const Active level = 1 / skew;
  if (dispersion.value == 0) return displaced_black(moneyness, level, deviation * skew);
  // These are the positive nodes of the eight-point rule for a standard normal, with their weights.
  constexpr auto rule =
      std::to_array<std::pair<double, double>>({{0.5390798113513751, 0.3730122576790775},
                                                {1.636519042435108, 0.117239907661759},
                                                {2.802485861287542, 0.009635220120788266},
                                                {4.144547186125894, 0.00011261453837536762}});
  const Active spread = sqrt_of(dispersion) / 2;
  const Active median = deviation * skew * exp_of(-dispersion / 4);
  Active value;
  for (const auto& [node, weight] : rule) {
    const Active factor = exp_of(node * spread);
    value += weight * (displaced_black(moneyness, level, median * factor) +
                       displaced_black(moneyness, level, median / factor));
  }
  return value;
}

Active swap_skew(const Calibration& fit, std::span<const Active> skews, double accrual, double start,
                 double end) {
  // The forwards are weighted as on a typical curve, so that the fit of the smile does not depend on the
  // curve.
  constexpr double typical_rate = 0.035;
  const int count = static_cast<int>(std::ceil(4 * (end - start)));
  std::vector<double> weights(skews.size());
  double total = 0;
  for (int k = 0; k < count; ++k) {
    const double time = std::lerp(start, end, (k + 0.5) / count);
    const double discount = std::exp(-typical_rate * time);
    const auto [after, share] = between_knots(fit.skew.times, time);
    weights[after] += share * discount;
    weights[after - 1] += (1 - share) * discount;
    total += discount;
  }
  // A yearly rate compounds its forwards, which by itself makes it move more where rates are higher.
  return (dot(weights, skews) / total) + std::max(std::min(end - start, 1.0) - accrual, 0.0);
}

Active variance_dispersion(const Calibration& fit, std::span<const Active> volatilities, double expiry) {
  if (volatilities.empty()) return 0;
  // With C the covariance of the log variance at two times, the result is made of the means of C, of its
  // square, and of the square of its mean over one of the times. They match the mean of the root of the
  // variance to second order.
  constexpr int points = 16;
  std::array<std::vector<double>, points> weights;
  std::array<double, points> variances{};
  std::array<double, points> decays{};
  for (int k = 0; k < points; ++k) {
    weights[k] = variance_weights(fit, 0, expiry * (k + 0.5) / points);
    for (std::size_t p = 0; p < volatilities.size(); ++p)
      variances[k] += weights[k][p] * volatilities[p].value * volatilities[p].value;
    // Two times in one cell are a third of it apart on average.
    decays[k] = std::exp(-fit.variance_reversion * expiry * (k == 0 ? 1.0 / 3 : k) / points);
  }
  // This is C over the variance at the earlier time.
  const auto share = [&](int i, int j) {
    return decays[std::abs(i - j)] * (i == j ? 1 - (1 / (6 * (i + 0.5))) : 1);
  };
  std::array<double, points> rows{};
  double mean = 0;
  double second_order = 0;
  for (int i = 0; i < points; ++i) {
    for (int j = 0; j < points; ++j) {
      const double covariance = variances[std::min(i, j)] * share(i, j);
      rows[i] += covariance / points;
      second_order += covariance * covariance / (2 * points * points);
    }
    mean += rows[i] / points;
    second_order -= 1.5 * rows[i] * rows[i] / points;
  }

  std::array<double, points> by_variance{};
  for (int i = 0; i < points; ++i) {
    for (int j = 0; j < points; ++j) {
      const double covariance = variances[std::min(i, j)] * share(i, j);
      by_variance[std::min(i, j)] +=
          share(i, j) * (1 + covariance - (3 * rows[i]) + (2 * mean)) / (points * points);
    }
  }
  std::vector<Slope> slopes(volatilities.size());
  for (std::size_t p = 0; p < slopes.size(); ++p) {
    slopes[p].first = volatilities[p];
    for (int k = 0; k < points; ++k)
      slopes[p].second += 2 * volatilities[p].value * weights[k][p] * by_variance[k];
  }
  return with_slopes(mean + second_order + (mean * mean), slopes);
}

RateOption quoted_swaption(const Curve& curve, Index index, const SwaptionQuote& quote) {
  const Projection projection = Projection::of(curve, index);
  const Date expiry = projection.calendar.expiry({quote.expiry});
  const SwapLegs legs = projection.quoted_swap(expiry, quote.tenor);
  // Its strike does not matter, since the formula works with the swap rate.
  return {.time = projection.calendar.time(expiry),
          .flows = legs.payer(0),
          .carrier = projection.curve == 0 ? CashFlows{} : legs.annuity,
          .annuity = legs.annuity};
}

ModelFormula::ModelFormula(MarketTape& market, const Calibration& fit, const Model& model,
                           const Factors& factors)
    : market_(market), fit_(fit), model_(model), factors_(factors) {
  const RiskLayout& layout = market.layout();
  for (const double time : model.times) discounts_.push_back(market.discount(time));
  for (const double skew : fit.skew.values)
    skews_.push_back(market.input(layout.skews + skews_.size(), skew));
  for (const double value : fit.variance_volatility.values)
    variance_volatilities_.push_back(market.input(layout.variance + variance_volatilities_.size(), value));
  market.tape().keep();
}

Actives ModelFormula::weights_of(const RateOption& option, const GridCashFlows& flows, const Active& swap,
                                 const Active& annuity) {
  const auto discounts = std::span(discounts_).subspan(flows.first);
  const GridCashFlows carrier = carrier_on_grid(model_, option, flows);
  const GridCashFlows fixed = spread_on_grid(model_.times, option.annuity, flows);
  const Active residual = (swap - dot(flows.amounts, discounts)) / dot(carrier.amounts, discounts);
  const Active to_par = swap / annuity;
  const Active per_annuity = -option.direction * model_.accruals[0] / annuity;
  // When a forward rises, all that is paid after its period shrinks.
  Actives weights(flows.amounts.size() - 1);
  Active later;
  for (std::size_t k = weights.size(); k > 0; --k) {
    later += discounts[k] * with_slopes(flows.amounts[k] + (residual.value * carrier.amounts[k]) -
                                            (to_par.value * fixed.amounts[k]),
                                        {{residual, carrier.amounts[k]}, {to_par, -fixed.amounts[k]}});
    weights[k - 1] = per_annuity * later * discounts[k] / discounts[k - 1];
  }
  return weights;
}

Active ModelFormula::normal_variance(double expiry, int first, const Actives& weights) {
  const int count = static_cast<int>(weights.size());
  const int factors = model_.factors;
  const double accrual = model_.accruals[0];
  const RiskLayout& layout = market_.layout();
  std::vector<Slope> slopes;
  for (const Active& weight : weights) slopes.emplace_back(weight, 0);
  std::vector<double> by_knot(fit_.times_left.size());
  std::vector<double> shock(factors);
  double variance = 0;

  // Adds the variance of a stretch of time in period n, and its derivatives.
  const auto add_stretch = [&](const std::vector<double>& volatility, int n, double length) {
    const auto slot_of = [&](int k) { return std::max(first + k - n - 1, 0); };
    const double* loadings = &factors_.loadings[static_cast<std::size_t>(first) * factors];
    std::ranges::fill(shock, 0);
    for (int k = 0; k < count; ++k) {
      const double term = weights[k].value * volatility[slot_of(k)];
      for (int f = 0; f < factors; ++f) shock[f] += term * loadings[(k * factors) + f];
    }
    const double rate = std::inner_product(shock.begin(), shock.end(), shock.begin(), 0.0);
    if (variance == 0) slopes.emplace_back(market_.input(layout.elapsed, 0), -rate);
    variance += length * rate;
    for (int k = 0; k < count; ++k) {
      const double pull =
          2 * length *
          std::inner_product(shock.begin(), shock.end(), loadings + (std::ptrdiff_t{k} * factors), 0.0);
      slopes[k].second += pull * volatility[slot_of(k)];
      const auto [after, share] = model_.knot_shares[slot_of(k)];
      by_knot[after] += share * pull * weights[k].value;
      by_knot[after - 1] += (1 - share) * pull * weights[k].value;
    }
  };

  double start = 0;
  for (std::size_t interval = 0; start < expiry; ++interval) {
    const double end = interval < fit_.times.size() ? std::min(fit_.times[interval], expiry) : expiry;
    std::ranges::fill(by_knot, 0);
    for (int n = static_cast<int>(start / accrual); n * accrual < end; ++n) {
      const double length = std::min(end, (n + 1) * accrual) - std::max(start, n * accrual);
      if (length > 0) add_stretch(model_.volatility[interval], n, length);
    }
    for (std::size_t knot = 0; knot < by_knot.size(); ++knot) {
      if (by_knot[knot] == 0) continue;
      slopes.emplace_back(market_.input(layout.surface + (interval * by_knot.size()) + knot, 0),
                          by_knot[knot] * fit_.volatility[interval][knot]);
    }
    start = end;
  }
  return with_slopes(variance, slopes);
}

ModelFormula::SwapRate ModelFormula::rate_of(const RateOption& option) {
  const Active swap = market_.present_value(option.flows);
  const Active annuity = market_.present_value(option.annuity);
  const GridCashFlows flows = spread_on_grid(model_.times, option.flows);
  Actives weights = weights_of(option, flows, swap, annuity);
  const double accrual = model_.accruals[0];
  Active level;
  for (std::size_t k = 0; skews_.empty() && k < weights.size(); ++k) {
    const std::size_t i = flows.first + k;
    const Active displaced =
        weights[k] * ((((discounts_[i] / discounts_[i + 1]) - 1) / accrual) + model_.displacements[i]);
    level += displaced;
    if (fit_.level == 0) weights[k] = displaced;
  }
  const Active deviation =
      sqrt_of(normal_variance(option.time, flows.first, weights)) * (fit_.level > 0 ? fit_.level : 1);
  const auto [start, end] = std::ranges::minmax(option.flows, {}, &CashFlow::time);
  return {annuity,
          -option.direction * swap / annuity,
          deviation,
          {skews_.empty() ? 1 / level : swap_skew(fit_, skews_, accrual, start.time, end.time),
           variance_dispersion(fit_, variance_volatilities_, option.time)}};
}

Active ModelFormula::price(const RateOption& option) {
  const SwapRate rate = rate_of(option);
  return rate.annuity * (intrinsic_value(rate.moneyness, option.direction) +
                         rate.shape.time_value(rate.moneyness, rate.deviation));
}

}  // namespace gridstride::finance::rates
