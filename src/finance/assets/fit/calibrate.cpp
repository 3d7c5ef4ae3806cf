#include <fmt/ranges.h>

#include <map>

#include "core/require.hpp"
#include "finance/assets/fit/american_chain.hpp"
#include "finance/assets/fit/black.hpp"
#include "finance/assets/fit/families.hpp"
#include "finance/assets/fit/screening.hpp"
#include "finance/assets/fit/weights.hpp"
#include "gridstride/equity_calibration.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/threads.hpp"

namespace gridstride {
namespace finance::assets {
namespace {

/// A quote may be off by this share of its volatility before it is left out. A table has been cleaned once,
/// and does not show its ticks.
constexpr double price_tolerance = 0.003;
constexpr double table_tolerance = 0.02;

void check_chain(const OptionChain& chain) {
  constexpr std::size_t most_quotes = 100'000;
  constexpr std::size_t most_expiries = 200;
  constexpr std::size_t most_an_expiry = 4000;
  require(chain.prices.empty() || chain.volatilities.empty(),
          "a chain has prices or volatilities, and not both");
  const std::size_t count = chain.prices.size() + chain.volatilities.size();
  require(count > 0 && count <= most_quotes, "the chain has {} quotes; it must have from 1 to {}", count,
          most_quotes);
  std::map<double, std::size_t> expiries;
  const auto check_option = [&](double expiry, double strike) {
    require(expiry >= 1e-4 && expiry <= 50,
            "a quote expires in {:g} years; it must be from an hour to 50 years", expiry);
    require(strike > 0 && std::isfinite(strike), "a quote's strike is {}; it must be above zero", strike);
    require(++expiries[expiry] <= most_an_expiry, "the expiry at {:.4g} years has more than {} quotes",
            expiry, most_an_expiry);
  };
  for (const auto& [expiry, strike, side, price] : chain.prices) {
    check_option(expiry, strike);
    require(price >= 0 && std::isfinite(price), "an option's price is {}; it must not be negative", price);
  }
  for (const auto& [expiry, strike, volatility] : chain.volatilities) {
    check_option(expiry, strike);
    require(volatility >= 0.005 && volatility <= 4,
            "a quote's volatility is {}; it must be from 0.005 to 4, as a decimal: 0.2 is 20%", volatility);
  }
  require(expiries.size() <= most_expiries, "the chain has {} expiries; it may have at most {}",
          expiries.size(), most_expiries);
}

/// Sets the forwards of the result's asset from the prices, and returns their volatilities.
std::vector<SmileQuote> quotes_of_prices(const EquityMarket& market,
                                         std::span<const OptionChain::Price> chain,
                                         AssetCalibration& result) {
  std::vector prices = pair_up(chain);
  const double tick = tick_of(chain, result.asset.spot);
  if (std::optional european = european_equivalents(market, result.asset, prices, tick)) {
    prices = std::move(*european);
    result.warnings.emplace_back(
        "the prices are those of American options, so the premium for early exercise was taken off each; "
        "that of a call is right only if the asset lists its cash dividends");
  }
  const std::vector parities = find_parities(market, prices);
  if (parities.empty()) {
    result.warnings.emplace_back(
        "no strike has both a call and a put, so the forwards are those of the asset's own dividends, and "
        "the "
        "options are taken for European");
  }
  warn_of_discounts(market, parities, result.warnings);
  result.asset = with_forwards(market, result.asset, parities);
  check_carry(market, result.asset);
  std::vector quotes = smile_quotes(market, Carry(market, result.asset, true), prices, tick);
  allow_for_noise(quotes);
  mark_arbitrage(quotes, price_tolerance);
  mark_stale(quotes, price_tolerance);
  return quotes;
}

std::vector<SmileQuote> quotes_of_table(const Carry& carry, std::span<const OptionChain::Volatility> table) {
  std::vector quotes = smile_quotes(carry, table);
  mark_arbitrage(quotes, table_tolerance);
  return quotes;
}

/// Returns a text such as "3 not convex in the strike; 1 too far from the money".
std::string count_reasons(const SurfaceFit& fit) {
  std::map<std::string_view, int> counts;
  for (const SurfaceFit::LeftOut& quote : fit.left_out) ++counts[quote.reason];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [reason, count] : counts) parts.push_back(fmt::format("{}: {}", reason, count));
  return fmt::to_string(fmt::join(parts, "; "));
}

/// Returns the fit without the model's volatilities.
SurfaceFit fit_to_make(std::vector<SmileQuote> quotes, EquityModelKind kind, bool from_prices) {
  SurfaceFit fit;
  for (const SmileQuote& quote : quotes) {
    if (!quote.fault.empty()) fit.left_out.push_back({quote.expiry, quote.strike, std::string(quote.fault)});
  }
  std::erase_if(quotes, [](const SmileQuote& quote) { return !quote.fault.empty(); });
  require(!quotes.empty(), "no quote can be used ({}); check the spot, and the units of the strikes",
          count_reasons(fit));
  const std::vector weights = fit_weights(quotes, kind, from_prices);
  for (std::size_t k = 0; k < quotes.size(); ++k) {
    const SmileQuote& quote = quotes[k];
    fit.quotes.push_back(
        {.expiry = quote.expiry,
         .strike = quote.strike,
         .market = quote.volatility,
         .delta = black_call_delta(quote.log_moneyness, quote.volatility * std::sqrt(quote.expiry)),
         .weight = weights[k]});
  }
  return fit;
}

std::vector<AssetDynamics> starts_of(EquityModelKind kind, std::span<const Target> targets) {
  if (kind == EquityModelKind::black_scholes) return constant_starts(targets);
  return kind == EquityModelKind::heston ? heston_starts(targets) : local_volatility_starts(targets);
}

/// Returns the start that leads to the least cost in a rough fit, moved to where that fit ends.
Eigen::VectorXd best_start(const ModelFamily& family, const LeastSquares& problem,
                           std::span<const AssetDynamics> starts, int threads) {
  if (starts.size() == 1) return family.point_of(starts[0]);
  std::vector<std::optional<LeastSquares::Evaluation>> fits(starts.size());
  runtime::share_each(threads, std::ssize(starts),
                      [&](std::int64_t k) { fits[k] = problem.minimise(family.point_of(starts[k]), 1e-2); });
  const auto& best =
      *std::ranges::min_element(fits, {}, [](const auto& fit) { return fit ? fit->cost : HUGE_VAL; });
  return best ? best->point : family.point_of(starts[0]);
}

/// Returns the fitted model, and sets its volatilities in the fit.
AssetDynamics fit_model(const Carry& carry, SurfaceFit& fit, EquityModelKind kind, int threads) {
  const std::vector all = targets_of(carry, fit.quotes);
  std::vector targets = all;
  std::erase_if(targets, [](const Target& target) { return target.weight == 0; });
  const std::vector starts = starts_of(kind, targets);
  const std::unique_ptr family = family_of(starts[0]);
  const LeastSquares problem(*family, targets);
  const std::optional best = problem.minimise(best_start(*family, problem, starts, threads),
                                              kind == EquityModelKind::local_volatility ? 1e-6 : 1e-10);
  if (!best) refuse("the model cannot price these quotes");
  const std::vector volatilities = model_volatilities(*family, best->point, all);
  for (std::size_t k = 0; k < all.size(); ++k) fit.quotes[k].model = volatilities[k];
  return family->dynamics_at(best->point);
}

void warn_of_fit(const SurfaceFit& fit, EquityModelKind kind, std::vector<std::string>& warnings) {
  if (!fit.left_out.empty()) {
    warnings.push_back(fmt::format("{} of {} strikes were left out of the fit ({})", fit.left_out.size(),
                                   fit.left_out.size() + fit.quotes.size(), count_reasons(fit)));
  }
  const double miss = rms_miss(fit);
  if (miss > (kind == EquityModelKind::local_volatility ? 0.003 : 0.01)) {
    warnings.push_back(
        fmt::format("the model misses its quotes by {:.2f} volatility points, root-mean-square", 100 * miss));
  }
}

}  // namespace
}  // namespace finance::assets

AssetCalibration calibrate(const EquityMarket& market, int asset, const OptionChain& chain,
                           EquityModelKind kind, int threads) {
  namespace assets = finance::assets;
  const runtime::Stopwatch stopwatch;
  threads = runtime::threads_or_cores(threads);
  require(asset >= 0 && asset < std::ssize(market.assets), "the market has no asset at position {}", asset);
  AssetCalibration result{.asset = market.assets[asset], .warnings = {}};
  assets::check_carry(market, result.asset);
  assets::check_chain(chain);
  const bool from_prices = !chain.prices.empty();
  SurfaceFit fit = assets::fit_to_make(
      from_prices ? assets::quotes_of_prices(market, chain.prices, result)
                  : assets::quotes_of_table(assets::Carry(market, result.asset, true), chain.volatilities),
      kind, from_prices);
  result.asset.dynamics = assets::fit_model(assets::Carry(market, result.asset, true), fit, kind, threads);
  assets::warn_of_fit(fit, kind, result.warnings);
  result.asset.fit = std::move(fit);
  result.seconds = stopwatch.seconds();
  return result;
}

double rms_miss(const SurfaceFit& fit) {
  const auto is_central = [](const SurfaceFit::Quote& quote) {
    return quote.delta >= 0.1 && quote.delta <= 0.9 && quote.expiry > 1.0 / 12;
  };
  const bool takes_all = std::ranges::none_of(fit.quotes, is_central);
  double sum = 0;
  double count = 0;
  for (const SurfaceFit::Quote& quote : fit.quotes) {
    if (!takes_all && !is_central(quote)) continue;
    sum += std::pow(quote.model - quote.market, 2);
    ++count;
  }
  return std::sqrt(sum / std::max(count, 1.0));
}

}  // namespace gridstride
