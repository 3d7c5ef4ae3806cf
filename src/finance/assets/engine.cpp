#include "finance/assets/engine.hpp"

#include <cmath>
#include <set>

#include "finance/assets/dynamics.hpp"
#include "finance/assets/market.hpp"
#include "finance/assets/model_slopes.hpp"
#include "finance/assets/scripted/market_path.hpp"
#include "finance/equity/model.hpp"

namespace gridstride::finance::assets {
namespace {

using montecarlo::BatchSums;

/// The driver may take 16 times the steps, and a path keeps a few numbers for each step of each asset.
constexpr int most_asset_steps_to_divide = 50'000;

/// Whether a price may fall so low that it cannot pay its cash dividends, which would raise its mean.
bool may_miss_dividends(const Carry& carry, const Asset& asset, double expiry) {
  double drops = 0;
  for (const CashDividend& dividend : asset.dividends)
    drops += dividend.time <= expiry ? carry.drop(dividend) : 0;
  const double variance = typical_variance(asset, expiry);
  const double deviations = std::holds_alternative<HestonVariance>(asset.dynamics) ? 10 : 5;
  return !carry.escrowed() &&
         drops > asset.spot * std::exp(-(deviations * std::sqrt(variance)) - (variance / 2));
}

/// Returns the mean of the control variate that the contract's payoff gives.
montecarlo::ControlVariate control_of(const EquityMarket& market, std::span<const Carry> carries,
                                      const Contract& contract) {
  constexpr montecarlo::ControlVariate unusable{.rare_size = HUGE_VAL};
  if (contract.volatility * std::sqrt(contract.expiry) < 1e-4) return unusable;
  if (contract.rule) return {};
  const bool averaged = contract.product == Product::asian && contract.combine == Combine::sum;
  double mean = 0;
  for (const auto& [position, weight] : contract.legs) {
    const Asset& asset = market.assets[position];
    const Carry& carry = carries[position];
    if (may_miss_dividends(carry, asset, contract.expiry) ||
        (contract.performance && !asset.dividends.empty()))
      return unusable;
    double forward = averaged ? 0 : carry.forward(contract.expiry);
    for (std::size_t k = 0; averaged && k < contract.dates.size(); ++k)
      forward += contract.share * carry.forward(contract.dates[k]);
    mean += weight * forward / (contract.performance ? carry.forward(contract.start) : 1);
  }
  return {mean};
}

bool is_certain(const Contract& contract) {
  return contract.expiry == 0 || (contract.product == Product::asian && contract.dates.empty());
}

}  // namespace

Engine::Engine(const EquityMarket& market, std::span<const Contract> book, const Simulation& simulation,
               int threads)
    : market_(&market),
      timeline_(std::make_shared<const Timeline>(market, book, simulation)),
      correlation_(std::make_shared<const Correlation>(market, timeline_->assets())),
      kernel_greeks_(simulation.greeks),
      bump_share_(equity::bump_share(simulation)),
      controlled_(is_controlled(simulation)),
      chooses_steps_(timeline_->has_bias() && simulation.steps_per_year == 0 && !simulation.normals &&
                     steps() * stepped().asset_count() <= most_asset_steps_to_divide) {
  std::set<int> traded;
  for (const Contract& contract : book) {
    for (const WeightedAsset& leg : contract.legs) traded.insert(leg.asset);
  }
  // The carry of a fitted asset acts through its fit too, so even its deltas need the vegas.
  if (kernel_greeks_ == Greeks::delta &&
      std::ranges::any_of(traded, [&](int asset) { return market.assets[asset].fit.has_value(); }))
    kernel_greeks_ = Greeks::all;
  greeks_ = std::make_shared<const GreekRow>(market, std::vector(traded.begin(), traded.end()),
                                             simulation.greeks, has_second_order(stepped()), threads);
}

bool has_second_order(const SteppedMarket& stepped) {
  for (int place = 0; place < stepped.asset_count() && stepped.timeline.steps() > 0; ++place) {
    const double time = stepped.timeline.time(stepped.first_period(place));
    if (typical_variance(stepped.asset(place), time) <= 1e-11 * time) return false;
  }
  return !stepped.correlation.singular;
}

Engine Engine::in_market(const EquityMarket& moved) const {
  Engine other = *this;
  other.market_ = &moved;
  other.kernel_greeks_ = Greeks::none;
  other.bounded_ = false;
  return other;
}

Engine Engine::with_steps_divided(int parts) const {
  Engine finer = *this;
  finer.timeline_ = std::make_shared<const Timeline>(timeline_->divided(parts));
  return finer;
}

BatchSums Engine::prices(std::span<const Contract> trades, const RawSums<Layout>& raw) const {
  const std::vector<SimulatedPart>& parts = raw.parts[0].layout.parts;
  std::vector<Carry> carries;
  carries.reserve(market_->assets.size());
  for (const Asset& asset : market_->assets) carries.emplace_back(*market_, asset);
  std::vector<montecarlo::ControlVariate> controls;
  for (std::size_t k = 0; controlled_ && k < parts.size(); ++k)
    controls.push_back(control_of(*market_, carries, parts[k].in(trades)));
  const bool bounded = raw.parts.size() > 1;
  const std::size_t uppers = 1 + trades.size();
  const auto count = static_cast<std::int64_t>(uppers + (bounded ? trades.size() : 0));
  const auto priced = [&](const BatchSums& values, std::size_t spacing) {
    return values.mapped(count, [&](auto outputs, auto prices) {
      for (std::size_t k = 0; k < parts.size(); ++k) {
        add_price(prices, parts[k].trade, parts[k].in(trades).notional, outputs[spacing * k]);
        if (bounded) prices[uppers + parts[k].trade] = prices[1 + parts[k].trade];
      }
    });
  };
  BatchSums prices =
      controls.empty() ? priced(raw.parts[0].sums, 2) : priced(raw.parts[0].sums.controlled(controls), 1);
  if (!bounded) return prices;
  const std::vector<SimulatedPart>& early = raw.parts[1].layout.parts;
  return prices.plus(raw.parts[1].sums.mapped(count, [&](auto outputs, auto gaps) {
    for (std::size_t k = 0; k < early.size(); ++k)
      gaps[uppers + early[k].trade] = early[k].in(trades).notional * outputs[(2 * k) + 1];
  }));
}

BatchSums Engine::greek_sums(std::span<const Contract> /*trades*/, const RawSums<Layout>& raw,
                             int threads) const {
  const Layout& layout = raw.parts[0].layout;
  return greeks_from(stepped(), *greeks_, layout.model, layout.largest_notional, raw.parts[0].sums, threads);
}

std::unique_ptr<script::Market> Engine::script_market() const {
  return market_for_scripts(stepped(), greeks_);
}

double Engine::rare_payoff(const Contract& contract) const {
  if (contract.on_grid || is_certain(contract)) return 0;
  // As on one share, a path that gets past a far strike at all goes about half a standard deviation further.
  const double excess = std::min(contract.volatility * std::sqrt(contract.expiry - contract.start) / 2, 0.5);
  const double size = contract.product == Product::digital && excess > 0 ? 1 : contract.gross * excess;
  return 1.5 * std::abs(contract.notional) * size * std::exp(log_discount(*market_, contract.expiry));
}

void Engine::allow_for_rare_paths(std::span<const Contract> trades, BookValue& value) const {
  // As on one share, a rare payoff is taken to be this many standard deviations away.
  constexpr double z = 3;
  // These are the variances that such paths add to each asset's delta, gamma and vega.
  std::vector<std::array<double, 3>> variances(market_->assets.size());
  for (const Contract& contract : trades) {
    const double deviation = contract.volatility * std::sqrt(contract.expiry - contract.start);
    if (deviation < 1e-6 || contract.start > 0) continue;
    const double one_path = rare_payoff(contract) / static_cast<double>(value.run.paths);
    for (const auto& [asset, weight] : contract.legs) {
      const double by_spot = z * std::abs(weight) / (contract.gross * deviation);
      const std::array slopes{by_spot, by_spot * by_spot,
                              z * by_spot * market_->assets[asset].spot * std::sqrt(contract.expiry)};
      for (std::size_t k = 0; k < slopes.size(); ++k)
        variances[asset].at(k) += std::pow(one_path * slopes.at(k), 2);
    }
  }
  constexpr auto names = std::to_array<std::string_view>({"spot", "gamma", "volatility"});
  for (GreekList& list : value.book.greeks) {
    const auto k = static_cast<std::size_t>(std::ranges::find(names, list.name) - names.begin());
    auto& error = list.values[0].error;
    if (k < names.size() && list.asset && error)
      error = std::hypot(*error, std::sqrt(variances[*list.asset].at(k)));
  }
}

void Engine::finish(std::span<const Contract> trades, const PassSums& pass, BookValue& value) const {
  const std::vector<Estimate> prices = pass.prices.estimates();
  MarketSlopes known(*market_);
  double known_total = 0;
  for (std::size_t t = 0; t < trades.size(); ++t) {
    const Contract& contract = trades[t];
    PositionValue& trade = value.trades[t];
    if (contract.rule && prices.size() > 1 + trades.size()) trade.upper = prices[1 + trades.size() + t];
    if (is_certain(contract)) {
      trade.price.error = 0;
      trade.method = Method::exact;
    }
    if (!contract.known) continue;
    const auto [asset, weight] = contract.legs[0];
    known.add(asset, *contract.known, contract.notional * weight);
    known_total += known_value(contract);
    trade.price = {known_value(contract), 0.0};
    trade.upper = {trade.price.value + (contract.notional * weight * contract.known->error), 0.0};
    trade.method = Method::finite_differences;
  }
  value.book.price.value += known_total;
  for (PartialPrice& partial : value.convergence) partial.price.value += known_total;
  if (!pass.greeks) return;
  std::vector<Estimate> estimates = pass.greeks->estimates();
  std::vector<double> row(estimates.size());
  greeks_->write(known, row);
  for (std::size_t k = 0; k < row.size(); ++k) estimates[k].value += row[k];
  value.book.greeks = greeks_->lists(estimates);
  allow_for_rare_paths(trades, value);
}

}  // namespace gridstride::finance::assets
