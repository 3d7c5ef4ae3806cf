#include "finance/assets/model_slopes.hpp"

#include <algorithm>
#include <cmath>

#include "finance/assets/dynamics.hpp"
#include "finance/assets/market.hpp"

namespace gridstride::finance::assets {
namespace {

/// Returns derivatives at the first and the last time that have the same two sums as all of those between.
std::array<TimedSlope, 2> at_ends(const TimedOutputs& outputs, std::span<const double> sums) {
  const double span = outputs.last - outputs.first;
  const double later = span > 0 ? sums[outputs.output + 1] / span : 0;
  return {{{outputs.first, sums[outputs.output] - later}, {outputs.last, later}}};
}

/// Adds what acts through an asset's forward: its spot, its carry and its cash dividends.
void add_forward_slopes(const SteppedMarket& stepped, int place, const ModelLayout::OfAsset& layout,
                        std::span<const double> sums, MarketSlopes& slopes) {
  const int position = stepped.timeline.assets()[place];
  const Asset& asset = stepped.asset(place);
  const Carry carry(stepped.market, asset);
  double by_log_pure_spot = 0;
  for (const TimedOutputs& segment : layout.segments) {
    for (const auto& [time, slope] : at_ends(segment, sums)) slopes.add_by_log_growth(position, time, slope);
    by_log_pure_spot += sums[segment.output + by_growth] - sums[segment.output + by_log_escrow] -
                        sums[segment.output + by_log_drop];
  }
  const double by_pure_spot = by_log_pure_spot / carry.pure_spot();
  // A dividend in escrow comes out of the pure spot, and is in the price of every segment before it.
  double by_escrow = -by_pure_spot;
  auto segment = layout.segments.begin();
  for (const CashDividend& dividend : asset.dividends) {
    for (; segment != layout.segments.end() && segment->first < dividend.time - 1e-9; ++segment) {
      if (const double escrow = carry.escrow(segment->first); escrow > 0)
        by_escrow += sums[segment->output + by_log_escrow] / escrow;
    }
    const double by_own_drop = segment == layout.segments.end() ? 0 : sums[segment->output + by_log_drop];
    slopes.add_by_log_growth(position, dividend.time,
                             carry.escrowed() ? -by_escrow * carry.drop(dividend) : -by_own_drop);
  }
  AssetSlopes& own = slopes.assets[position];
  own.scaling_delta =
      by_pure_spot + (sums[layout.sums + direct_by_start] / asset.spot) + sums[layout.sums + by_price_today];
  own.delta = (sums[layout.sums + by_start] / carry.pure_spot()) + sums[layout.sums + by_price_today];
}

constexpr double one_day = 1.0 / 365;

double volatility_today(const Asset& asset) {
  return std::sqrt(typical_variance(asset, dividend_gap) / dividend_gap);
}

/// Adds the gammas. It returns the diffusion's generator applied to the value, if no asset follows Heston.
double add_gammas(const SteppedMarket& stepped, const ModelLayout& layout, std::span<const double> sums,
                  std::span<const double> mean_deltas, MarketSlopes& slopes) {
  const int count = stepped.asset_count();
  std::vector<double> pure_spots(count);
  std::vector<double> volatilities(count);
  std::vector<double> periods(count);
  for (int i = 0; i < count; ++i) {
    pure_spots[i] = Carry(stepped.market, stepped.asset(i)).pure_spot();
    periods[i] = std::max(stepped.timeline.time(stepped.first_period(i)), dividend_gap);
    volatilities[i] = volatility_today(stepped.asset(i));
  }
  const std::vector<int>& positions = stepped.timeline.assets();
  double generator = 0;
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < count; ++j) {
      const double second = sums[layout.gammas + (i * count) + j] -
                            (mean_deltas[i] * sums[layout.assets[j].sums + score]) -
                            (i == j ? sums[layout.assets[i].sums + by_start] : 0);
      // A pair has two estimates, and that with the score of the longer period has less noise.
      const double share = periods[j] / (periods[i] + periods[j]);
      generator +=
          stepped.correlation.matrix[(i * count) + j] * volatilities[i] * volatilities[j] * second * share;
      const double gamma = second / (pure_spots[i] * pure_spots[j]);
      const double today = layout.gammas_today < 0 ? 0 : sums[layout.gammas_today + (i * count) + j];
      if (i == j) {
        slopes.assets[positions[i]].gamma = gamma + today;
      } else {
        slopes.cross_gamma[slopes.pair(positions[i], positions[j])] += (gamma * share) + today;
      }
    }
  }
  return generator;
}

void add_correlation_slopes(const SteppedMarket& stepped, const ModelLayout& layout,
                            std::span<const double> sums, MarketSlopes& slopes) {
  const int count = stepped.asset_count();
  const std::vector<int>& positions = stepped.timeline.assets();
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < count; ++j) {
      if (i == j) continue;
      // Where both assets have an adjoint, each gives an estimate of the whole.
      const double share = stepped.heston(i) == nullptr && stepped.heston(j) == nullptr ? 0.5 : 1;
      slopes.by_correlation[slopes.pair(positions[i], positions[j])] +=
          (share * sums[layout.correlations + (i * count) + j]) +
          sums[layout.observed_correlations + (i * count) + j];
    }
  }
}

/// This is linear in the sums. Each asset's mean delta makes its score a control variate for its gamma.
MarketSlopes slopes_from(const SteppedMarket& stepped, const ModelLayout& layout,
                         std::span<const double> sums, std::span<const double> mean_deltas) {
  const EquityMarket& market = stepped.market;
  MarketSlopes slopes(market);
  // Time decay follows from the pricing equation: the value earns the rate, less what the assets' moves add.
  const double generator = add_gammas(stepped, layout, sums, mean_deltas, slopes);
  slopes.theta = -(layout.ageing >= 0 ? sums[layout.ageing] : generator);
  double to_come = sums[layout.payments[0].output + 1];
  for (const TimedOutputs& payments : std::span(layout.payments).subspan(1)) {
    for (const auto& [time, slope] : at_ends(payments, sums)) slopes.add_by_log_discount(time, slope);
    to_come += sums[payments.output];
  }
  slopes.theta -= to_come * log_discount(market, one_day) / one_day;
  for (int place = 0; place < stepped.asset_count(); ++place) {
    const ModelLayout::OfAsset& own = layout.assets[place];
    const Asset& asset = stepped.asset(place);
    add_forward_slopes(stepped, place, own, sums, slopes);
    const Carry carry(market, asset);
    slopes.theta -=
        sums[own.sums + by_start] * asset.spot / carry.pure_spot() * carry.log_growth(one_day) / one_day;
    std::vector<double>& by_parameter = slopes.assets[stepped.timeline.assets()[place]].by_parameter;
    std::ranges::copy(sums.subspan(own.parameters, own.parameter_count), by_parameter.begin());
    if (std::holds_alternative<ConstantVolatility>(asset.dynamics))
      by_parameter[0] = sums[own.sums + by_volatility];
  }
  add_correlation_slopes(stepped, layout, sums, slopes);
  return slopes;
}

}  // namespace

montecarlo::BatchSums greeks_from(const SteppedMarket& stepped, const GreekRow& greeks,
                                  const ModelLayout& layout, double notional,
                                  const montecarlo::BatchSums& sums, int threads) {
  const std::vector<Estimate> means = sums.estimates();
  std::vector<double> mean_deltas;
  mean_deltas.reserve(layout.assets.size());
  for (const ModelLayout::OfAsset& asset : layout.assets)
    mean_deltas.push_back(means[asset.sums + by_start].value);
  const auto map = [&](std::span<const double> outputs, std::span<double> row) {
    greeks.write(slopes_from(stepped, layout, outputs, mean_deltas), row);
    for (double& greek : row) greek *= notional;
  };
  return sums.mapped(greeks.size(), map, threads);
}

}  // namespace gridstride::finance::assets
