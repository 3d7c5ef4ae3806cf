#include "gridstride/curve.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/flows.hpp"

namespace gridstride {
namespace {

using namespace finance;

constexpr double max_tenor = 100;
constexpr std::size_t max_quotes = 200;

/// A bill or a bond at par is a swap: its price less its principal pays for its coupons, which roll back from
/// maturity.
SwapLegs par_bond(double tenor) {
  SwapLegs legs{.floating = {{1, 0}, {-1, tenor}}, .annuity = {}};
  for (int coupon = 0; coupon == 0 || tenor - (0.5 * coupon) > 1e-9; ++coupon) {
    const double time = tenor - (0.5 * coupon);
    legs.annuity.push_back({std::min(time, 0.5), time});
  }
  return legs;
}

/// log discount(time) is `weight` times that of pillar `after`, plus the rest times that of the one before.
struct Bracket {
  std::size_t after;
  double weight;
};

Bracket bracket(const std::vector<Curve::Pillar>& pillars, double time) {
  const auto after =
      std::ranges::lower_bound(pillars.begin(), pillars.end() - 1, time, {}, &Curve::Pillar::time);
  const double start = after == pillars.begin() ? 0 : (after - 1)->time;
  return {static_cast<std::size_t>(after - pillars.begin()), (time - start) / (after->time - start)};
}

}  // namespace

Curve::Curve(std::optional<Index> index, std::optional<Date> date, std::span<const CurveQuote> quotes)
    : index_(index), date_(date) {
  require(!quotes.empty() && quotes.size() <= max_quotes, "a curve needs from 1 to {} quotes, not {}",
          max_quotes, quotes.size());
  for (const CurveQuote& quote : quotes) {
    require(quote.tenor > 0 && quote.tenor <= max_tenor,
            "a tenor is {:g} years; it must be above 0 and at most {}", quote.tenor, max_tenor);
    require(std::isfinite(quote.rate), "the {} quote is not a finite number", tenor_label(quote.tenor));
  }
  std::vector<CurveQuote> sorted(quotes.begin(), quotes.end());
  std::ranges::sort(sorted, {}, &CurveQuote::tenor);
  for (const CurveQuote& quote : sorted) {
    located(fmt::format("the {} quote", tenor_label(quote.tenor)), [&] { add_pillar(quote, sorted.size()); });
  }
}

Curve Curve::from_par_yields(std::span<const CurveQuote> yields, std::optional<Date> date) {
  return {std::nullopt, date, yields};
}

Curve Curve::from_overnight_swaps(Index index, Date date, std::span<const CurveQuote> rates) {
  return {index, date, rates};
}

Curve Curve::shifted(double shift) const {
  std::vector<CurveQuote> quotes;
  quotes.reserve(pillars_.size());
  for (const Pillar& pillar : pillars_) quotes.push_back({pillar.quote.tenor, pillar.quote.rate + shift});
  return {index_, date_, quotes};
}

double Curve::discount(double time) const {
  const auto [after, weight] = bracket(pillars_, time);
  const double before = after == 0 ? 1 : pillars_[after - 1].discount;
  return before * std::pow(pillars_[after].discount / before, weight);
}

void Curve::add_log_gradient(double time, double scale, std::span<double> gradient) const {
  const auto [after, weight] = bracket(pillars_, time);
  for (std::size_t k = 0; k <= after; ++k) {
    gradient[k] += scale * ((weight * gradients_[after][k]) +
                            (after == 0 ? 0 : (1 - weight) * gradients_[after - 1][k]));
  }
}

void Curve::add_pillar(const CurveQuote& quote, std::size_t quotes) {
  const SwapLegs legs =
      index_ && date_ ? quoted_swap(Calendar(*this), *date_, quote.tenor) : par_bond(quote.tenor);
  const Flows flows = legs.payer(quote.rate);
  const double time = std::ranges::max(legs.annuity, {}, &Flow::time).time;
  if (!pillars_.empty() && time - pillars_.back().time < 1e-9)
    refuse("it has the same maturity as {}", pillars_.back().label);
  const std::size_t last = pillars_.size();
  Pillar& pillar =
      pillars_.emplace_back(Pillar{tenor_label(quote.tenor), quote, time, std::exp(-quote.rate * time)});
  if (index_ && date_)
    pillar.date = std::chrono::sys_days(*date_) + std::chrono::days(std::lround(365 * time));

  // Newton's method. While it runs, the new pillar's own log discount factor stands in for its quote.
  gradients_.emplace_back(quotes)[last] = 1;
  std::vector<double> slopes;
  double change = 1;
  for (int iteration = 0; iteration < 100 && !(std::abs(change) < 1e-12); ++iteration) {
    slopes.assign(quotes, 0);
    add_gradient(*this, flows, slopes);
    change = std::clamp(-present_value(*this, flows) / slopes[last], -2.0, 2.0);
    pillar.discount *= std::exp(change);
  }
  require(std::abs(change) < 1e-12, "no positive discount factor fits {:g}%", 100 * quote.rate);

  // The swap stays at par as the quotes move.
  for (std::size_t k = 0; k < last; ++k) gradients_[last][k] = -slopes[k] / slopes[last];
  gradients_[last][last] = present_value(*this, legs.annuity) / slopes[last];
}

}  // namespace gridstride
