#include "gridstride/curve.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/market/curve_instruments.hpp"

namespace gridstride {
namespace {

using namespace finance;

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

/// Fits one pillar after another. Where a swap pays after its own pillar, it depends slightly on the next,
/// and the sweep over the pillars is repeated (the Gauss-Seidel method).
class Curve::Bootstrap {
 public:
  Bootstrap(Curve& curve, std::vector<CurveInstrument> instruments)
      : curve_(curve), instruments_(std::move(instruments)) {
    const auto pays_after_pillar = [](const CurveInstrument& instrument) {
      return instrument.annuity.back().time > instrument.pillar;
    };
    // Each sweep shrinks the error by about the size of a coupon.
    const int sweeps = std::ranges::any_of(instruments_, pays_after_pillar) ? 16 : 1;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t k = 0; k < instruments_.size(); ++k) {
        if (sweep == 0) add_pillar(instruments_[k]);
        fit_pillar(k);
      }
    }
    differentiate(sweeps);
  }

 private:
  /// Until differentiate() ends, each pillar's own log discount factor stands in for its quote.
  void add_pillar(const CurveInstrument& instrument) {
    const double time = instrument.pillar;
    Pillar& pillar = curve_.pillars_.emplace_back(
        Pillar{instrument.label, instrument.quote, time, std::exp(-instrument.quote.rate * time)});
    if (curve_.index_ && curve_.date_)
      pillar.date = std::chrono::sys_days(*curve_.date_) + std::chrono::days(std::lround(365 * time));
    curve_.gradients_.emplace_back(curve_.pillars_.size()).back() = 1;
  }

  /// The derivatives of an instrument's value by each pillar's log discount factor.
  [[nodiscard]] std::vector<double> slopes_of(const CurveInstrument& instrument) const {
    std::vector<double> slopes(instruments_.size());
    add_gradient(curve_, instrument.flows, slopes);
    return slopes;
  }

  /// Newton's method.
  void fit_pillar(std::size_t k) {
    const CurveInstrument& instrument = instruments_[k];
    double change = 1;
    for (int iteration = 0; iteration < 100 && !(std::abs(change) < 1e-12); ++iteration) {
      change = std::clamp(-present_value(curve_, instrument.flows) / slopes_of(instrument)[k], -2.0, 2.0);
      curve_.pillars_[k].discount *= std::exp(change);
    }
    require(std::abs(change) < 1e-12, "the {} quote: no positive discount factor fits {:g}%",
            instrument.label, 100 * instrument.quote.rate);
  }

  /// Each instrument stays at par as the quotes move, which is a linear system for the pillars' gradients.
  void differentiate(int sweeps) {
    const std::size_t count = instruments_.size();
    std::vector<std::vector<double>> slopes(count);
    std::ranges::transform(instruments_, slopes.begin(), [&](const auto& each) { return slopes_of(each); });
    std::vector<std::vector<double>> gradients(count);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t k = 0; k < count; ++k) {
        std::vector<double> row(count);
        row[k] = present_value(curve_, instruments_[k].annuity);
        for (std::size_t other = 0; other < count; ++other) {
          for (std::size_t quote = 0; other != k && quote < gradients[other].size(); ++quote)
            row[quote] -= slopes[k][other] * gradients[other][quote];
        }
        for (double& entry : row) entry /= slopes[k][k];
        while (row.size() > k + 1 && row.back() == 0) row.pop_back();
        gradients[k] = std::move(row);
      }
    }
    curve_.gradients_ = std::move(gradients);
  }

  Curve& curve_;
  std::vector<CurveInstrument> instruments_;
};

Curve::Curve(std::optional<Index> index, std::optional<Date> date, std::span<const CurveQuote> quotes,
             BootstrapOptions options)
    : index_(index), date_(date), options_(std::move(options)) {
  require(!quotes.empty() && quotes.size() <= max_quotes, "a curve needs from 1 to {} quotes, not {}",
          max_quotes, quotes.size());
  const Bootstrap fitted(
      *this, index && date ? overnight_instruments(Calendar(*index, *date), quotes, options_, warnings)
                           : par_bonds(quotes));
}

Curve Curve::from_par_yields(std::span<const CurveQuote> yields, std::optional<Date> date) {
  return {std::nullopt, date, yields, {}};
}

Curve Curve::from_overnight_swaps(Index index, Date date, std::span<const CurveQuote> rates,
                                  const BootstrapOptions& options) {
  return {index, date, rates, options};
}

Curve Curve::shifted(double shift) const {
  std::vector<CurveQuote> quotes;
  quotes.reserve(pillars_.size());
  for (const Pillar& pillar : pillars_) quotes.emplace_back(pillar.quote).rate += shift;
  return {index_, date_, quotes, options_};
}

double Curve::discount(double time) const {
  const auto [after, weight] = bracket(pillars_, time);
  const double before = after == 0 ? 1 : pillars_[after - 1].discount;
  return before * std::pow(pillars_[after].discount / before, weight);
}

void Curve::add_log_gradient(double time, double scale, std::span<double> gradient) const {
  const auto add = [&](const std::vector<double>& row, double share) {
    for (std::size_t k = 0; k < row.size(); ++k) gradient[k] += share * row[k];
  };
  const auto [after, weight] = bracket(pillars_, time);
  add(gradients_[after], scale * weight);
  if (after > 0) add(gradients_[after - 1], scale * (1 - weight));
}

}  // namespace gridstride
