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
  Bootstrap(Curve& curve, const Curve* discounting, std::vector<CurveInstrument> instruments)
      : curve_(curve),
        nodes_(discounting != nullptr ? CurveSet(*discounting) : CurveSet()),
        first_(nodes_.nodes()),
        instruments_(std::move(instruments)) {
    const auto pays_after_pillar = [](const CurveInstrument& instrument) {
      return instrument.annuity.back().time > instrument.pillar;
    };
    // Each sweep shrinks the error by about the size of a coupon.
    const int sweeps = std::ranges::any_of(instruments_, pays_after_pillar) ? 16 : 1;
    nodes_.add_curve();
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t k = 0; k < instruments_.size(); ++k) {
        const CurveInstrument& instrument = instruments_[k];
        if (sweep == 0) nodes_.add_node(instrument.pillar, -instrument.quote.rate * instrument.pillar);
        fit_pillar(k);
      }
    }
    for (std::size_t k = 0; k < instruments_.size(); ++k) add_pillar(k);
    differentiate(discounting, sweeps);
  }

 private:
  void add_pillar(std::size_t k) {
    const CurveInstrument& instrument = instruments_[k];
    const double time = instrument.pillar;
    Pillar& pillar = curve_.pillars_.emplace_back(
        Pillar{instrument.label, instrument.quote, time, std::exp(nodes_.log_at(first_ + k))});
    if (curve_.index_ && curve_.date_)
      pillar.date = std::chrono::sys_days(*curve_.date_) + std::chrono::days(std::lround(365 * time));
  }

  /// The derivatives of an instrument's value by each node's log discount factor.
  [[nodiscard]] std::vector<double> slopes_of(const CurveInstrument& instrument) const {
    std::vector<double> slopes(nodes_.nodes());
    add_gradient(nodes_, instrument.flows, slopes);
    return slopes;
  }

  /// Newton's method.
  void fit_pillar(std::size_t k) {
    const CurveInstrument& instrument = instruments_[k];
    double change = 1;
    for (int iteration = 0; iteration < 100 && !(std::abs(change) < 1e-12); ++iteration) {
      change =
          std::clamp(-present_value(nodes_, instrument.flows) / slopes_of(instrument)[first_ + k], -2.0, 2.0);
      nodes_.log_at(first_ + k) += change;
    }
    require(std::abs(change) < 1e-12, "the {} quote: no positive discount factor fits {:g}%",
            instrument.label, 100 * instrument.quote.rate);
  }

  /// Each instrument stays at par as the quotes move, which is a linear system for the pillars' gradients.
  void differentiate(const Curve* discounting, int sweeps) {
    std::vector<std::vector<double>> slopes(instruments_.size());
    std::ranges::transform(instruments_, slopes.begin(), [&](const auto& each) { return slopes_of(each); });
    std::vector<std::vector<double>> gradients;
    if (discounting != nullptr) {
      for (const Curve* part : all_curves(*discounting))
        gradients.insert(gradients.end(), part->gradients_.begin(), part->gradients_.end());
    }
    const std::size_t count = nodes_.nodes();
    gradients.resize(count);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t node = first_; node < count; ++node) {
        const std::vector<double>& own = slopes[node - first_];
        std::vector<double> row(count);
        row[node] = present_value(nodes_, instruments_[node - first_].annuity);
        for (std::size_t other = 0; other < count; ++other) {
          for (std::size_t quote = 0; other != node && quote < gradients[other].size(); ++quote)
            row[quote] -= own[other] * gradients[other][quote];
        }
        for (double& entry : row) entry /= own[node];
        while (row.size() > node + 1 && row.back() == 0) row.pop_back();
        gradients[node] = std::move(row);
      }
    }
    curve_.gradients_.assign(gradients.begin() + static_cast<std::ptrdiff_t>(first_), gradients.end());
  }

  Curve& curve_;
  CurveSet nodes_;
  /// The nodes before this one are those of the curves that were there already.
  std::size_t first_;
  std::vector<CurveInstrument> instruments_;
};

Curve::Curve(std::optional<Index> index, std::optional<Date> date, std::span<const CurveQuote> quotes,
             BootstrapOptions options, const Curve* discounting)
    : index_(index), date_(date), options_(std::move(options)) {
  require(!quotes.empty() && quotes.size() <= max_quotes, "a curve needs from 1 to {} quotes, not {}",
          max_quotes, quotes.size());
  const Bootstrap fitted(
      *this, discounting,
      index && date ? index_instruments(Calendar(*index, *date), discounting, quotes, options_, warnings)
                    : par_bonds(quotes));
}

Curve Curve::from_par_yields(std::span<const CurveQuote> yields, std::optional<Date> date) {
  return {std::nullopt, date, yields, {}, nullptr};
}

Curve Curve::from_overnight_swaps(Index index, Date date, std::span<const CurveQuote> rates,
                                  const BootstrapOptions& options) {
  return {index, date, rates, options, nullptr};
}

Curve Curve::with_projection(Index index, std::span<const CurveQuote> rates,
                             const BootstrapOptions& options) const {
  const IndexConventions& wanted = conventions_of(index);
  require(
      index_ && conventions_of(*index_).is_overnight() && conventions_of(*index_).currency == wanted.currency,
      "{} must be discounted on an overnight curve in {}", wanted.name, wanted.currency);
  require(curve_of(index) == nullptr, "the curve has {} already", wanted.name);
  Curve both = *this;
  both.projections_.push_back(Curve(index, date_, rates, options, this));
  return both;
}

const Curve* Curve::curve_of(Index index) const {
  if (index_ == index) return this;
  const auto found = std::ranges::find(projections_, std::optional(index), &Curve::index_);
  return found == projections_.end() ? nullptr : &*found;
}

Curve Curve::shifted(double shift) const {
  const auto moved = [&](const Curve& curve, const Curve* discounting) {
    std::vector<CurveQuote> quotes;
    quotes.reserve(curve.pillars_.size());
    for (const Pillar& pillar : curve.pillars_)
      quotes.emplace_back(pillar.quote).rate += pillar.quote.kind == QuoteKind::basis_swap ? 0 : shift;
    return Curve(curve.index_, date_, quotes, curve.options_, discounting);
  };
  Curve curve = moved(*this, nullptr);
  for (const Curve& projection : projections_) curve.projections_.push_back(moved(projection, &curve));
  return curve;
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
