/// The fits of an equity market's assets: the result of `calibrate`, and the parts of it that a price's page
/// has.
#pragma once

#include <span>

#include "gridstride/files.hpp"
#include "io/text/text_table.hpp"

namespace gridstride::io {

/// For each asset, and then for each quote of its fit, this has the volatility if it was simulated.
using SimulatedQuotes = std::vector<std::vector<std::optional<Estimate>>>;

struct SurfaceReport {
  EquityMarket market;
  /// It is empty if the fits were not checked.
  SimulatedQuotes simulated;
  Simulation simulation;
  Run run;
  std::string machine;
  std::vector<MarketLines> market_lines;
  std::vector<std::string> warnings;
};

std::string surface_table(const SurfaceReport& report);
std::string surface_json(const SurfaceReport& report);
std::string surface_page(const SurfaceReport& report);

inline constexpr std::string_view miss_note =
    "Misses are over the quotes between 10 and 90 delta, and an asset's over those beyond a month.";

/// One fitted asset, as the reports see it. It refers to its market.
struct FittedAsset {
  /// The quotes of one expiry.
  struct Smile {
    double expiry;
    std::string label;
    double forward;
    /// The continuously compounded yield that gives the forward, with any cash dividends counted in.
    double dividend_yield;
    std::span<const SurfaceFit::Quote> quotes;
    /// It is empty, or has an entry for each quote.
    std::span<const std::optional<Estimate>> simulated;
  };

  const EquityMarket& market;
  const Asset& asset;
  const SurfaceFit& fit;
  std::span<const std::optional<Estimate>> simulated;
  std::vector<Smile> smiles{};

  /// Returns the text after the asset's name and a colon, if it has a name.
  [[nodiscard]] std::string titled(std::string_view text) const;
  /// Returns sentences on the model and on how well it fits.
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] Rows expiry_rows() const;
  [[nodiscard]] Rows left_out_rows(std::size_t most) const;
};
std::vector<FittedAsset> fitted_assets(const EquityMarket& market, const SimulatedQuotes& simulated = {});

/// Returns a page's sections on the asset's surfaces, its fit, and the quotes that were left out.
std::string surface_sections(const FittedAsset& fitted);
/// Returns a heat map of vega by expiry and strike, given the Greek of each quote. It is empty if all are
/// zero.
std::string vega_map(const FittedAsset& fitted, std::span<const Estimate> greeks);

}  // namespace gridstride::io
