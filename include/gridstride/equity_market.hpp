/// An equity desk's market: several assets with their dividends and volatilities, and a curve of rates.
/// docs/reference/assets.md gives the methods. Times are in years from today, Act/365.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "gridstride/curve.hpp"
#include "gridstride/equity.hpp"

namespace gridstride {

/// The spot drops by the amount at that time. A price that is observed then is the one after the drop.
struct CashDividend {
  double time = 0;
  double amount = 0;
};

/// The continuously compounded dividend yield from today to a time.
struct DividendYield {
  double time = 0;
  double yield = 0;
};

struct ConstantVolatility {
  double volatility = 0;
};

/// The members are those of Heston.
struct HestonVariance {
  double v0 = 0;
  double kappa = 0;
  double theta = 0;
  double xi = 0;
  double rho = 0;
};

/// Dupire's (1994) volatility, as a function of time and of the log-moneyness, log(price / forward). Both the
/// price and the forward leave out the value of the cash dividends to come (Buehler, 2010).
struct LocalVolatility {
  static constexpr int nodes = 32;

  /// The volatility is constant in time from the end of the slice before. The last slice never ends.
  struct Slice {
    double end = 0;
    /// Node k is at the log-moneyness `first` + k `spacing`.
    double first = 0;
    double spacing = 0;
    /// There is one for each node. The volatility is linear between nodes, and flat beyond them.
    std::vector<double> volatilities{};
  };
  std::vector<Slice> slices{};
};

using AssetDynamics = std::variant<ConstantVolatility, HestonVariance, LocalVolatility>;

/// What a model was fitted to, and how well.
struct SurfaceFit {
  /// Its volatilities are Black's, on the asset's forward.
  struct Quote {
    double expiry = 0;
    double strike = 0;
    double market = 0;
    double model = 0;
    /// The forward delta of the call, at the market's volatility.
    double delta = 0;
    /// Its weight in the least squares.
    double weight = 1;
  };
  struct LeftOut {
    double expiry = 0;
    double strike = 0;
    std::string reason{};
  };
  /// The quotes are in order of expiry, and then of strike.
  std::vector<Quote> quotes{};
  std::vector<LeftOut> left_out{};
};

struct Asset {
  static constexpr int max_per_market = 50;

  /// The only asset of a market needs no name.
  std::string name{};
  double spot = 0;
  /// A continuously compounded yield, which adds to that of the curve.
  double dividend = 0;
  /// Yield times time is linear between these points. Beyond the last, the yield stays as it is there.
  std::vector<DividendYield> dividend_curve{};
  /// These are paid besides the yield. They are in order, and all after today.
  std::vector<CashDividend> dividends{};
  AssetDynamics dynamics{};
  /// calibrate() sets it. It gives the asset risk to its quotes.
  std::optional<SurfaceFit> fit{};
  /// Its past prices, for scripts that have begun. They need the market's date.
  std::map<Date, double> closes{};
};

struct EquityMarket {
  std::vector<Asset> assets{};
  /// It is continuously compounded, and is not used if there is a curve.
  double rate = 0;
  std::optional<Curve> curve{};
  /// The correlation of the assets' returns: one number for every pair, or the whole matrix row by row.
  std::vector<double> correlation{};
  /// Today's date, for labels.
  std::optional<Date> date{};
};

/// The moves of the market to reprice a book at. Each takes a pass.
struct EquityLadders {
  /// Every spot moves by this share of itself.
  std::vector<double> spot{};
  /// This is added to every volatility: under Heston, to the roots of v0 and theta.
  std::vector<double> volatility{};
};

struct EquityRung {
  double shift = 0;
  /// The change in the book's price, on common draws.
  Estimate change;
};

/// One derivative of a price, under the names that the JSON has.
struct MarketGreek {
  /// Such as "spot", "correlation" or "vol_quotes".
  std::string name;
  /// The position of its asset in the market, if it belongs to one.
  std::optional<int> asset;
  /// The quote, the pair of assets or the node, if the name is that of a list.
  std::string label;
  Estimate value;
};

struct MarketTradePrice {
  std::string id;
  Estimate price;
  /// Simulation::per_trade asks for these Greeks. They add up to the book's.
  std::vector<MarketGreek> greeks{};
  /// With early exercise, this is an upper bound on the option's value, times the notional.
  std::optional<Estimate> upper{};
  Method method = Method::monte_carlo;
  /// Only a scripted trade has these.
  std::vector<ExpectedCashFlow> expected_cash_flows{};
};

struct MarketResult {
  Estimate price;
  std::vector<MarketTradePrice> trades;
  std::vector<MarketGreek> greeks;
  std::vector<EquityRung> spot_ladder;
  std::vector<EquityRung> volatility_ladder;
  std::vector<PartialPrice> convergence;
  Run run;
  std::vector<std::string> warnings;
};

/// Prices a book of options on the market's assets, with its Greeks by adjoint. It makes the same promises as
/// the price() of gridstride/equity.hpp.
MarketResult price(Context& context, const EquityMarket& market, std::span<const Option> book,
                   const Simulation& simulation = {}, const EquityLadders& ladders = {});

}  // namespace gridstride
