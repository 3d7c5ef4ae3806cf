#include "io/reports/surface_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "finance/assets/fit_check.hpp"
#include "finance/assets/market.hpp"
#include "gridstride/equity_calibration.hpp"
#include "io/markets/equity_model_file.hpp"
#include "io/reports/run_json.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {
namespace {

using finance::assets::expiry_label;
using SurfaceQuotes = std::span<const SurfaceFit::Quote>;
using QuoteEstimates = std::span<const std::optional<Estimate>>;

double model_miss(SurfaceQuotes quotes) {
  return rms_miss(SurfaceFit{.quotes = {quotes.begin(), quotes.end()}});
}

std::optional<double> simulated_miss(SurfaceQuotes quotes, QuoteEstimates simulated) {
  SurfaceFit fit;
  for (std::size_t k = 0; k < simulated.size(); ++k) {
    if (const auto& volatility = simulated[k]) fit.quotes.emplace_back(quotes[k]).model = volatility->value;
  }
  return fit.quotes.empty() ? std::nullopt : std::optional(rms_miss(fit));
}

/// An expiry's miss is over its quotes between 10 and 90 delta, however near the expiry is.
double smile_miss_of(const FittedAsset::Smile& smile) {
  std::vector<SurfaceFit::Quote> liquid;
  std::ranges::copy_if(smile.quotes, std::back_inserter(liquid), finance::assets::is_liquid);
  return model_miss(liquid.empty() ? smile.quotes : liquid);
}

std::string in_points(double volatility) {
  return fmt::format("{:.3f}", 100 * volatility);
}

std::string model_sentence(const ConstantVolatility& dynamics) {
  return fmt::format("Black-Scholes, with a volatility of {:.2f}%.", 100 * dynamics.volatility);
}

std::string model_sentence(const HestonVariance& dynamics) {
  const auto [v0, kappa, theta, xi, rho] = dynamics;
  return fmt::format("Heston, with v0 {:.4g}, kappa {:.4g}, theta {:.4g}, xi {:.4g} and rho {:.4g}.", v0,
                     kappa, theta, xi, rho);
}

std::string model_sentence(const LocalVolatility& dynamics) {
  return fmt::format("Local volatility, on {} by {} nodes.", dynamics.slices.size(), LocalVolatility::nodes);
}

Json fitted_asset_json(const FittedAsset& fitted) {
  Json expiries = Json::array();
  for (const FittedAsset::Smile& smile : fitted.smiles) {
    expiries.push_back({{"label", smile.label},
                        {"expiry", smile.expiry},
                        {"forward", smile.forward},
                        {"dividend_yield", smile.dividend_yield},
                        {"quotes", smile.quotes.size()},
                        {"rms", smile_miss_of(smile)},
                        {"simulated_rms", or_null(simulated_miss(smile.quotes, smile.simulated))}});
  }
  return {{"name", fitted.asset.name},
          {"spot", fitted.asset.spot},
          {"rms", rms_miss(fitted.fit)},
          {"simulated_rms", or_null(simulated_miss(fitted.fit.quotes, fitted.simulated))},
          {"model", dynamics_json(fitted.asset.dynamics)},
          {"expiries", expiries}};
}

Json quote_json(const FittedAsset& fitted, double expiry, double strike) {
  return {{"label", finance::assets::quote_label(fitted.market, fitted.asset, expiry, strike)},
          {"asset", fitted.asset.name},
          {"expiry", expiry},
          {"strike", strike}};
}

}  // namespace

std::vector<FittedAsset> fitted_assets(const EquityMarket& market, const SimulatedQuotes& simulated) {
  std::vector<FittedAsset> all;
  for (std::size_t k = 0; k < market.assets.size(); ++k) {
    const Asset& asset = market.assets[k];
    if (!asset.fit) continue;
    FittedAsset& fitted = all.emplace_back(
        FittedAsset{market, asset, *asset.fit, simulated.empty() ? QuoteEstimates() : simulated[k]});
    const finance::assets::Carry carry(market, asset);
    const SurfaceQuotes quotes = asset.fit->quotes;
    for (auto first = quotes.begin(); first != quotes.end();) {
      const double expiry = first->expiry;
      const auto end = std::ranges::upper_bound(quotes, expiry, {}, &SurfaceFit::Quote::expiry);
      const double forward = carry.forward(expiry);
      const double log_yield = std::log(asset.spot / forward) - finance::assets::log_discount(market, expiry);
      fitted.smiles.push_back({expiry,
                               expiry_label(market, expiry),
                               forward,
                               log_yield / expiry,
                               {first, end},
                               fitted.simulated.empty()
                                   ? QuoteEstimates()
                                   : fitted.simulated.subspan(first - quotes.begin(), end - first)});
      first = end;
    }
  }
  return all;
}

std::string FittedAsset::titled(std::string_view text) const {
  return asset.name.empty() ? std::string(text) : fmt::format("{}: {}", printable(asset.name), text);
}

std::string FittedAsset::summary() const {
  std::string text =
      fmt::format("{} It misses its {} quotes by {} volatility points root-mean-square",
                  std::visit([](const auto& dynamics) { return model_sentence(dynamics); }, asset.dynamics),
                  grouped(std::to_string(fit.quotes.size())), in_points(rms_miss(fit)));
  if (const auto miss = simulated_miss(fit.quotes, simulated))
    text += fmt::format(", and by {} when simulated", in_points(*miss));
  return text + '.';
}

Rows FittedAsset::expiry_rows() const {
  Rows rows{{"Expiry", "Forward", "Dividend yield", "Quotes", "Miss"}};
  if (!simulated.empty()) rows[0].emplace_back("Simulated miss");
  for (const Smile& smile : smiles) {
    const int decimals = std::clamp(5 - static_cast<int>(std::floor(std::log10(asset.spot))), 0, 12);
    rows.push_back({smile.label, grouped(fmt::format("{:.{}f}", smile.forward, decimals)),
                    fmt::format("{:.2f}%", (std::round(1e4 * smile.dividend_yield) / 100) + 0.0),
                    std::to_string(smile.quotes.size()), in_points(smile_miss_of(smile))});
    if (const auto miss = simulated_miss(smile.quotes, smile.simulated))
      rows.back().push_back(in_points(*miss));
  }
  return rows;
}

Rows FittedAsset::left_out_rows(std::size_t most) const {
  Rows rows{{"Reason", "Expiry", "Strike"}};
  for (const auto& [expiry, strike, reason] :
       std::span(fit.left_out).first(std::min(most, fit.left_out.size())))
    rows.push_back({printable(reason), expiry_label(market, expiry), fmt::format("{:.9g}", strike)});
  return rows;
}

std::string surface_table(const SurfaceReport& report) {
  constexpr std::size_t most_left_out = 10;
  std::string text;
  for (const FittedAsset& fitted : fitted_assets(report.market, report.simulated)) {
    text += fmt::format("{}\n\n{}\n", fitted.titled(fitted.summary()), aligned(fitted.expiry_rows()));
    const std::size_t count = fitted.fit.left_out.size();
    if (count == 0) continue;
    Rows rows = fitted.left_out_rows(most_left_out);
    rows[0][0] = count > most_left_out
                     ? fmt::format("Left out (first {} of {})", most_left_out, grouped(std::to_string(count)))
                     : "Left out";
    text += aligned(rows) + '\n';
  }
  text +=
      fmt::format("{} --json lists every quote.\n", miss_note) + market_lines_summary(report.market_lines);
  if (report.simulated.empty()) return text;
  return text + fmt::format("Simulated with {} paths on {}.\n", grouped(std::to_string(report.run.paths)),
                            report.run.device);
}

std::string surface_json(const SurfaceReport& report) {
  Json assets = Json::array();
  Json quotes = Json::array();
  Json left_out = Json::array();
  std::vector<SurfaceFit::Quote> pooled;
  std::vector<std::optional<Estimate>> pooled_simulated;
  for (const FittedAsset& fitted : fitted_assets(report.market, report.simulated)) {
    assets.push_back(fitted_asset_json(fitted));
    pooled.insert(pooled.end(), fitted.fit.quotes.begin(), fitted.fit.quotes.end());
    pooled_simulated.insert(pooled_simulated.end(), fitted.simulated.begin(), fitted.simulated.end());
    for (std::size_t k = 0; k < fitted.fit.quotes.size(); ++k) {
      const SurfaceFit::Quote& quote = fitted.fit.quotes[k];
      Json& entry = quotes.emplace_back(quote_json(fitted, quote.expiry, quote.strike));
      entry.update({{"delta", quote.delta},
                    {"market", quote.market},
                    {"model", quote.model},
                    {"difference", quote.model - quote.market}});
      if (const auto own = fitted.simulated.empty() ? std::nullopt : fitted.simulated[k])
        entry["simulated"] = to_json(*own);
    }
    for (const auto& [expiry, strike, reason] : fitted.fit.left_out)
      left_out.emplace_back(quote_json(fitted, expiry, strike))["reason"] = reason;
  }
  Json document{{"rms", model_miss(pooled)},
                {"simulated_rms", or_null(simulated_miss(pooled, pooled_simulated))},
                {"date", report.market.date ? Json(iso(*report.market.date)) : Json()},
                {"assets", std::move(assets)},
                {"quotes", std::move(quotes)},
                {"left_out", std::move(left_out)},
                {"run", run_json(report.simulation, report.run, report.machine)}};
  add_market_lines(document, report.market_lines);
  return result_json(std::move(document), report.warnings);
}

}  // namespace gridstride::io
