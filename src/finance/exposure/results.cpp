#include "finance/exposure/results.hpp"

#include <algorithm>
#include <numeric>

#include "core/require.hpp"

namespace gridstride::finance::exposure {
namespace {

using montecarlo::BatchSums;

CreditCurve curve_of(const std::string& place, const Credit& credit, const script::Market& market) {
  return located(place,
                 [&] { return CreditCurve(credit, [&](double time) { return market.discount(time); }); });
}

/// Returns the weighted sum of an output of each close-out, of which `first` is the first one's.
double weighted(std::span<const double> weights, const SetOutputs& layout, int first,
                std::span<const double> outputs) {
  double sum = 0;
  for (std::size_t d = 0; d < weights.size(); ++d) sum += weights[d] * outputs[first + (d * layout.each)];
  return sum;
}

double cva_of(const TrainedSet& set, std::span<const double> outputs) {
  return weighted(set.credit.cva, set.outputs, set.outputs.epe(0), outputs);
}

constexpr std::size_t adjustment_count = 4;

void add_adjustments(const TrainedSet& set, std::span<const double> outputs, std::span<double> sums) {
  const SetOutputs& layout = set.outputs;
  sums[0] += cva_of(set, outputs);
  sums[1] += weighted(set.credit.dva, layout, layout.ene(0), outputs);
  sums[2] += weighted(set.credit.fca, layout, layout.epe(0), outputs);
  sums[3] += weighted(set.credit.fba, layout, layout.ene(0), outputs);
}

/// Noise can take the estimate of an exposure that is nearly zero below that.
Estimate at_least_zero(Estimate estimate) {
  estimate.value = estimate.value > 0 ? estimate.value : 0;
  return estimate;
}

Adjustments adjustments_of(std::span<const Estimate> estimates) {
  return {at_least_zero(estimates[0]), at_least_zero(estimates[1]), estimates[2], estimates[3]};
}

/// `above` has the share of the paths above each level.
double quantile_from(const QuantileLevels& found, std::span<const Estimate> above, double quantile) {
  const auto& levels = found.levels;
  const double tail = 1 - quantile;
  const auto k = static_cast<std::size_t>(
      std::ranges::find_if(above, [&](const Estimate& share) { return share.value <= tail; }) -
      above.begin());
  if (k == 0) return std::max(levels[0] - (found.slope * (tail - above[0].value)), 0.0);
  if (k == levels.size()) return levels.back() + (found.slope * (above.back().value - tail));
  return std::lerp(levels.at(k - 1), levels.at(k),
                   (above[k - 1].value - tail) / (above[k - 1].value - above[k].value));
}

/// Reads the results of one set.
class SetReader {
 public:
  /// `sums` and `means` have every set's outputs.
  SetReader(const TrainedSet& set, const BatchSums& sums, std::span<const Estimate> means,
            std::span<const std::string> ids, int threads)
      : set_(set), layout_(set.outputs), sums_(sums), means_(means), ids_(ids), threads_(threads) {}

  [[nodiscard]] NettingSetExposure read(double quantile, bool with_credit_risk) const {
    NettingSetExposure found{adjustments_of(
        mapped(adjustment_count, [&](auto outputs, auto own) { add_adjustments(set_, outputs, own); }))};
    found.id = set_.held.terms.id;
    found.value = means_[layout_.value];
    for (const auto& holding : set_.held.holdings) found.value.value += holding->certain_value();
    const Schedule& schedule = set_.held.schedule;
    for (std::size_t d = 0; d < schedule.dates.size(); ++d) {
      const double time = schedule.dates[d];
      ExposurePoint& point = found.profile.emplace_back(
          ExposurePoint{time, {0, 0}, {0, 0}, 0, set_.credit.curve.survival(time)});
      if (d >= schedule.closeouts.size()) continue;
      point.epe = at_least_zero(means_[layout_.epe(d)]);
      point.ene = at_least_zero(means_[layout_.ene(d)]);
      point.pfe = quantile_from(set_.fits.quantiles[d],
                                means_.subspan(layout_.counts(d), level_offsets.size()), quantile);
    }
    if (layout_.has_shares) add_shares(found);
    if (set_.fits.views.size() > 1) add_increments(found);
    if (with_credit_risk) add_credit_risk(found);
    return found;
  }

 private:
  [[nodiscard]] std::vector<Estimate> mapped(std::size_t count, const BatchSums::LinearMap& map) const {
    return sums_.mapped(static_cast<std::int64_t>(count), map, threads_).estimates();
  }

  /// An independent amount, and what a minimum transfer leaves uncalled, belong to no trade. So the shares
  /// are scaled to add up to the exposure.
  void add_shares(NettingSetExposure& found) const {
    const auto& holdings = set_.held.holdings;
    std::vector<double> scales;
    std::vector<double> losses = set_.credit.cva;
    for (std::size_t d = 0; d < losses.size(); ++d) {
      double sum = 0;
      for (const Estimate& share : means_.subspan(layout_.shares(d), holdings.size())) sum += share.value;
      losses[d] *= scales.emplace_back(sum != 0 ? found.profile[d].epe.value / sum : 0);
    }
    const std::vector<Estimate> cvas = mapped(holdings.size(), [&](auto outputs, auto own) {
      for (int h = 0; h < std::ssize(own); ++h)
        own[h] = weighted(losses, layout_, layout_.shares(0) + h, outputs);
    });
    std::map<std::size_t, std::size_t> holding_of;
    for (std::size_t h = 0; h < holdings.size(); ++h) holding_of[holdings[h]->trades[0]] = h;
    for (const std::size_t t : set_.held.terms.trades) {
      const std::size_t h = holding_of.at(t);
      TradeShare& share =
          found.trades.emplace_back(TradeShare{ids_[t], cvas[h], {found.profile.size(), Estimate{0, 0}}});
      for (std::size_t d = 0; d < scales.size(); ++d) {
        const auto [value, error] = means_[layout_.shares(d) + h];
        share.epe[d] = {value * scales[d], error ? std::optional(*error * std::abs(scales[d])) : error};
      }
    }
  }

  void add_increments(NettingSetExposure& found) const {
    const std::vector<View>& views = set_.fits.views;
    const std::vector<Estimate> added = mapped(views.size() - 1, [&](auto outputs, auto own) {
      for (std::size_t k = 0; k < own.size(); ++k)
        own[k] = (k == 0 ? cva_of(set_, outputs) : outputs[layout_.views + k]) - outputs[layout_.views];
    });
    found.incremental_cva = added[0];
    for (std::size_t v = 1; v < views.size(); ++v) {
      if (const auto& trade = views[v].new_trade) found.new_trades.push_back({ids_[*trade], added[v - 1]});
    }
  }

  void add_credit_risk(NettingSetExposure& found) const {
    const std::vector<std::string> labels = set_.credit.curve.labels();
    const std::vector<Estimate> risks = mapped(labels.size() + 2, [&](auto outputs, auto own) {
      std::vector<double> epe(set_.credit.cva.size());
      for (std::size_t d = 0; d < epe.size(); ++d) epe[d] = outputs[layout_.epe(d)];
      const CreditGradient gradient = set_.credit.gradient(epe);
      std::ranges::copy(gradient.by_quote, own.begin());
      own[labels.size()] = std::accumulate(gradient.by_quote.begin(), gradient.by_quote.end(), 0.0);
      own.back() = gradient.by_recovery;
    });
    for (std::size_t k = 0; k < labels.size(); ++k) found.credit_quotes.push_back({labels[k], risks[k]});
    found.parallel_credit = risks[labels.size()];
    found.by_recovery = risks.back();
  }

  const TrainedSet& set_;
  const SetOutputs& layout_;
  const BatchSums& sums_;
  std::span<const Estimate> means_;
  std::span<const std::string> ids_;
  int threads_;
};

}  // namespace

SetCredit::SetCredit(const HeldSet& set, const ExposureSettings& settings, const script::Market& market)
    : curve(curve_of(fmt::format("netting set '{}'", set.terms.id), set.terms.credit, market)),
      dates_(set.schedule.dates),
      loss_given_default_(1 - set.terms.credit.recovery) {
  dates_.resize(set.schedule.closeouts.size());
  const Credit own_credit = settings.own_credit.value_or(Credit());
  const CreditCurve own = curve_of("our own credit", own_credit, market);
  double start = 0;
  for (const double end : dates_) {
    cva.push_back(loss_given_default_ * (curve.survival(start) - curve.survival(end)));
    dva.push_back((1 - own_credit.recovery) * (own.survival(start) - own.survival(end)));
    const double funded_years = (end - start) * curve.survival(start) * own.survival(start);
    fca.push_back(settings.borrowing_spread * funded_years);
    fba.push_back(settings.lending_spread * funded_years);
    start = end;
  }
}

CreditGradient SetCredit::gradient(std::span<const double> epe) const {
  std::vector<double> weights(epe.size());
  for (std::size_t d = 0; d < epe.size(); ++d)
    weights[d] = loss_given_default_ * ((d + 1 < epe.size() ? epe[d + 1] : 0) - epe[d]);
  CreditGradient found = curve.gradient(dates_, weights);
  found.by_recovery -= std::inner_product(cva.begin(), cva.end(), epe.begin(), 0.0) / loss_given_default_;
  return found;
}

BatchSums total_cva(std::span<const TrainedSet> sets, const BatchSums& sums) {
  return sums.mapped(1, [&](auto outputs, auto total) {
    for (const TrainedSet& set : sets) total[0] += cva_of(set, outputs);
  });
}

ExposureResult read_results(std::span<const TrainedSet> sets, const BatchSums& sums,
                            std::span<const std::string> ids, double quantile, bool with_credit_risk,
                            int threads) {
  const auto check_and_copy = [&](auto outputs, auto own) {
    for (const TrainedSet& set : sets) {
      for (const auto& holding : set.held.holdings) holding->check(outputs);
    }
    std::ranges::copy(outputs.first(own.size()), own.begin());
  };
  const BatchSums own = sums.mapped(sets.back().outputs.end, check_and_copy, threads);
  const std::vector<Estimate> means = own.estimates();
  const BatchSums totals = own.mapped(adjustment_count, [&](auto outputs, auto adjustments) {
    for (const TrainedSet& set : sets) add_adjustments(set, outputs, adjustments);
  });
  ExposureResult result{adjustments_of(totals.estimates())};
  result.convergence = totals.convergence();
  for (const TrainedSet& set : sets)
    result.netting_sets.push_back(SetReader(set, own, means, ids, threads).read(quantile, with_credit_risk));
  return result;
}

}  // namespace gridstride::finance::exposure
