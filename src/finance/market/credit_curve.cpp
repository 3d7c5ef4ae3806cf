#include "finance/market/credit_curve.hpp"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <map>

#include "core/require.hpp"
#include "finance/market/calendar.hpp"

namespace gridstride::finance {
namespace {

constexpr double premium_period = 0.25;
constexpr double max_cds_tenor = 100;
/// At this rate a default within days is certain, so no higher one can raise a swap's value.
constexpr double max_hazard_rate = 1000;

/// Returns the quotes in order of their tenors.
std::vector<CdsQuote> checked_quotes(const Credit& credit) {
  require(credit.recovery >= 0 && credit.recovery < 1,
          "the recovery must be at least 0 and less than 1, such as 0.4, not {:g}", credit.recovery);
  require(std::isfinite(credit.hazard_rate) && credit.hazard_rate >= 0,
          "the hazard rate must be finite and not negative, not {:g}", credit.hazard_rate);
  require(credit.hazard_rate == 0 || credit.cds.empty(), "give a hazard rate or CDS quotes, not both");
  std::vector<CdsQuote> quotes = credit.cds;
  for (const CdsQuote& quote : quotes) {
    require(quote.tenor >= 1.0 / 365 && quote.tenor <= max_cds_tenor,
            "a CDS quote's tenor must be from a day to {:g} years, not {:g} years", max_cds_tenor,
            quote.tenor);
    require(std::isfinite(quote.spread) && quote.spread >= 0,
            "the {} CDS spread must be finite and not negative, not {:g}", tenor_label(quote.tenor),
            quote.spread);
  }
  std::ranges::sort(quotes, {}, &CdsQuote::tenor);
  for (std::size_t k = 1; k < quotes.size(); ++k)
    require(quotes[k].tenor - quotes[k - 1].tenor > 1e-6, "there are two CDS quotes for {}",
            tenor_label(quotes[k].tenor));
  return quotes;
}

}  // namespace

/// One period of a swap's premiums.
struct CreditCurve::Period {
  /// A time at which something is paid, by its position in `discount_times_`.
  struct Payment {
    std::size_t position;
    double discount;
  };
  double start;
  double end;
  Payment middle;
  Payment last;

  [[nodiscard]] double accrual() const { return (end - start) * 365 / 360; }
  /// These are what the buyer of protection gains, as of today, on a default in the period and on survival.
  [[nodiscard]] double on_default(double spread, double recovery) const {
    return middle.discount * (1 - recovery - (spread * accrual() / 2));
  }
  [[nodiscard]] double on_survival(double spread) const { return -last.discount * spread * accrual(); }
};

CreditCurve::CreditCurve(const Credit& credit, const std::function<double(double)>& discount) {
  const std::vector<CdsQuote> quotes = checked_quotes(credit);
  if (quotes.empty()) {
    starts_ = {0};
    hazards_ = {credit.hazard_rate};
    integrals_ = {0};
    return;
  }

  // The swaps share most of their dates, and each is discounted once.
  std::map<double, Period::Payment> payments;
  const auto payment_at = [&](double time) {
    const auto [entry, is_new] = payments.try_emplace(time);
    if (is_new) {
      entry->second = {discount_times_.size(), discount(time)};
      require(std::isfinite(entry->second.discount) && entry->second.discount > 0,
              "the CDS quotes need a positive discount factor at {:g} years", time);
      discount_times_.push_back(time);
    }
    return entry->second;
  };
  for (const CdsQuote& quote : quotes) {
    std::vector<Period> periods;
    const int count = static_cast<int>(std::ceil((quote.tenor / premium_period) - 1e-9));
    for (int k = 0; k < count; ++k) {
      const double start = k * premium_period;
      const double end = k + 1 < count ? start + premium_period : quote.tenor;
      periods.push_back({start, end, payment_at((start + end) / 2), payment_at(end)});
    }
    fit(quote, credit.recovery, periods);
    swaps_.push_back(slopes(quote.spread, credit.recovery, periods));
  }
}

void CreditCurve::fit(const CdsQuote& quote, double recovery, std::span<const Period> periods) {
  const double start = tenors_.empty() ? 0 : tenors_.back();
  integrals_.push_back(tenors_.empty() ? 0
                                       : integrals_.back() + (hazards_.back() * (start - starts_.back())));
  starts_.push_back(start);
  hazards_.push_back(0);
  tenors_.push_back(quote.tenor);
  const auto value = [&](double hazard) {
    hazards_.back() = hazard;
    double sum = 0;
    double before = 1;
    for (const Period& period : periods) {
      const double after = survival(period.end);
      sum += ((before - after) * period.on_default(quote.spread, recovery)) +
             (after * period.on_survival(quote.spread));
      before = after;
    }
    return sum;
  };

  const double at_zero = value(0);
  require(at_zero <= 1e-15,
          "the {} CDS spread of {:g}bp is too low beside the shorter ones: it needs a negative hazard rate",
          tenor_label(quote.tenor), 1e4 * quote.spread);
  if (at_zero >= 0) return;
  double high = std::clamp(2 * quote.spread / (1 - recovery), 1e-6, max_hazard_rate);
  while (value(high) <= 0) {
    require(high < max_hazard_rate,
            "the {} CDS spread of {:g}bp is too high for any hazard rate, with a recovery of {:g}",
            tenor_label(quote.tenor), 1e4 * quote.spread, recovery);
    high *= 4;
  }
  std::uintmax_t iterations = 200;
  const auto [below, above] = boost::math::tools::toms748_solve(
      value, 0.0, high, boost::math::tools::eps_tolerance<double>(48), iterations);
  hazards_.back() = (below + above) / 2;
}

CreditCurve::SwapSlopes CreditCurve::slopes(double spread, double recovery,
                                            std::span<const Period> periods) const {
  SwapSlopes swap;
  swap.by_hazard.resize(hazards_.size());
  for (const Period& period : periods) {
    const double survives = survival(period.end);
    const double defaults = survival(period.start) - survives;
    const double on_default = period.on_default(spread, recovery);
    const double on_survival = period.on_survival(spread);
    add_slopes(period.start, on_default, swap.by_hazard);
    add_slopes(period.end, on_survival - on_default, swap.by_hazard);
    swap.by_spread -=
        period.accrual() * ((defaults * period.middle.discount / 2) + (survives * period.last.discount));
    swap.by_recovery -= defaults * period.middle.discount;
    swap.by_log_discount.emplace_back(period.middle.position, defaults * on_default);
    swap.by_log_discount.emplace_back(period.last.position, survives * on_survival);
  }
  require(swap.by_hazard.back() > 0,
          "the {} CDS spread does not fix a hazard rate, as default before then is certain",
          tenor_label(tenors_.back()));
  return swap;
}

std::size_t CreditCurve::piece_at(double time) const {
  return static_cast<std::size_t>(std::lower_bound(starts_.begin() + 1, starts_.end(), time) -
                                  starts_.begin()) -
         1;
}

double CreditCurve::survival(double time) const {
  if (time <= 0) return 1;
  const std::size_t piece = piece_at(time);
  return std::exp(-integrals_[piece] - (hazards_[piece] * (time - starts_[piece])));
}

void CreditCurve::add_slopes(double time, double weight, std::span<double> by_hazard) const {
  if (time <= 0) return;
  const double scale = -weight * survival(time);
  const std::size_t piece = piece_at(time);
  for (std::size_t k = 0; k < piece; ++k) by_hazard[k] += scale * (starts_[k + 1] - starts_[k]);
  by_hazard[piece] += scale * (time - starts_[piece]);
}

std::vector<std::string> CreditCurve::labels() const {
  if (tenors_.empty()) return {"hazard_rate"};
  std::vector<std::string> labels;
  labels.reserve(tenors_.size());
  for (const double tenor : tenors_) labels.push_back(tenor_label(tenor));
  return labels;
}

CreditGradient CreditCurve::gradient(std::span<const double> times, std::span<const double> weights) const {
  std::vector<double> by_hazard(hazards_.size());
  for (std::size_t k = 0; k < times.size(); ++k) add_slopes(times[k], weights[k], by_hazard);
  CreditGradient gradient;
  gradient.by_quote = by_hazard;
  gradient.by_log_discount.reserve(discount_times_.size());
  for (const double time : discount_times_) gradient.by_log_discount.emplace_back(time, 0);

  // By the implicit function theorem, an input that moves a swap's value moves its hazard rate so as to keep
  // it at par. A swap depends on no later rate, so the swaps are taken from the longest back.
  for (std::size_t k = swaps_.size(); k-- > 0;) {
    const SwapSlopes& swap = swaps_[k];
    const double by_value = -by_hazard[k] / swap.by_hazard[k];
    for (std::size_t earlier = 0; earlier < k; ++earlier)
      by_hazard[earlier] += by_value * swap.by_hazard[earlier];
    gradient.by_quote[k] = by_value * swap.by_spread;
    gradient.by_recovery += by_value * swap.by_recovery;
    for (const auto& [position, slope] : swap.by_log_discount)
      gradient.by_log_discount[position].second += by_value * slope;
  }
  return gradient;
}

}  // namespace gridstride::finance
