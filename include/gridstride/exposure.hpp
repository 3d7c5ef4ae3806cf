/// Counterparty exposure and its valuation adjustments. docs/reference/exposure.md defines each number.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gridstride/equity_market.hpp"
#include "gridstride/rates.hpp"

namespace gridstride {

/// The par spread of a credit default swap, as a decimal, and its tenor in years.
struct CdsQuote {
  double tenor = 0;
  double spread = 0;
};

/// How likely a party is to default: by a constant `hazard_rate`, or else by its `cds` quotes.
struct Credit {
  double hazard_rate = 0;
  std::vector<CdsQuote> cds{};
  double recovery = 0.4;
};

/// What becomes of the trades' payments that fall due within a margin period. If they are `made`, they leave
/// the value and not the collateral. If they are `suspended`, neither side makes them, and they stay owed.
enum class MarginPayments { made, suspended };

/// The terms of a collateral agreement. Amounts are in the book's currency.
struct Collateral {
  /// The counterparty posts what it owes beyond this. It may be infinite, if the counterparty never posts.
  double threshold = 0;
  /// This is the same for us, and is by default the counterparty's.
  std::optional<double> own_threshold{};
  /// A margin call for no more than this is not made.
  double minimum_transfer = 0;
  /// We hold this much besides. It is negative if the counterparty holds it.
  double independent_amount = 0;
  /// The years from the last margin call that is met to the close-out.
  double margin_period = 10.0 / 365;
  MarginPayments payments = MarginPayments::made;
};

/// Trades with one counterparty whose values offset each other if it defaults.
struct NettingSet {
  std::string id{};
  /// These are positions in the book. Each of the book's trades must be in just one set.
  std::vector<std::size_t> trades{};
  Credit credit{};
  std::optional<Collateral> collateral{};
};

struct ExposureSettings {
  static constexpr int max_netting_sets = 10'000;
  static constexpr int max_dates = 2'000;
  /// A book of up to this many trades gets each trade's share without Simulation::per_trade.
  static constexpr int max_trades_with_shares = 100;

  std::vector<NettingSet> netting_sets{};
  /// The times of the profiles, in years and in order. By default each set has a grid to its last payment.
  std::vector<double> dates{};
  /// This is the quantile that is the potential future exposure.
  double quantile = 0.95;
  /// Without this there is no DVA, and we never default.
  std::optional<Credit> own_credit{};
  /// What we pay over the discount curve to borrow, and earn over it by lending, as decimals a year.
  double borrowing_spread = 0;
  double lending_spread = 0;
  /// These are the positions in the book of any trades that are proposed. The results include them, and also
  /// say what they add.
  std::vector<std::size_t> new_trades{};
};

/// A netting set at one time. Each exposure is net of collateral, and none is negative.
struct ExposurePoint {
  double time = 0;
  /// The expected positive and negative exposures, discounted to today.
  Estimate epe;
  Estimate ene;
  /// The potential future exposure, which is not discounted.
  double pfe = 0;
  /// The counterparty's chance of surviving until then.
  double survival = 1;
};

/// The credit and debit valuation adjustments, and the funding cost and benefit adjustments. Each is a size:
/// the book is worth its price - cva + dva - fca + fba.
struct Adjustments {
  Estimate cva;
  Estimate dva;
  Estimate fca;
  Estimate fba;
};

/// A trade's part in its set's exposure. The parts add up to the whole, and that of a hedge is negative.
struct TradeShare {
  std::string id;
  Estimate cva;
  /// There is one for each point of the set's profile.
  std::vector<Estimate> epe;
};

/// What a proposed trade adds to its set's CVA, if no other proposed trade is made.
struct IncrementalCva {
  std::string id;
  Estimate cva;
};

/// The derivative of a set's CVA by one of its credit inputs. The label is "hazard_rate", or a tenor like
/// "5Y".
struct CreditRisk {
  std::string label;
  Estimate risk;
};

struct NettingSetExposure : Adjustments {
  std::string id{};
  /// This is the set's value today, in the model.
  Estimate value{};
  std::vector<ExposurePoint> profile{};
  /// These are empty for a large book, unless Simulation::per_trade asks for them.
  std::vector<TradeShare> trades{};
  /// If the set has proposed trades, this is what all of them add together, and then what each adds alone.
  std::optional<Estimate> incremental_cva{};
  std::vector<IncrementalCva> new_trades{};
  /// The rest is empty with Greeks::none. The second is the sum of the first, and the third holds the quotes.
  std::vector<CreditRisk> credit_quotes{};
  std::optional<Estimate> parallel_credit{};
  std::optional<Estimate> by_recovery{};
};

/// Its adjustments are the totals over the netting sets.
struct ExposureResult : Adjustments {
  std::vector<NettingSetExposure> netting_sets{};
  /// The derivatives of the total CVA, with the names and labels that a price's Greeks have in JSON.
  std::vector<MarketGreek> greeks{};
  /// These are the total CVA from part of the paths, doubling up to all of them.
  std::vector<PartialPrice> convergence{};
  Run run{};
  std::vector<std::string> warnings{};
};

/// Simulates the exposure of each netting set, and finds the risk of the total CVA by one adjoint pass.
///
/// Simulation::target_error applies to the total CVA. The bits of the result do not depend on threads, ranks
/// or launch shape, and the exposures do not depend on `greeks`. Throws InputError or RunError.
ExposureResult exposure(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                        const ExposureSettings& settings, const Simulation& simulation = {});
ExposureResult exposure(Context& context, const EquityMarket& market, std::span<const Option> book,
                        const ExposureSettings& settings, const Simulation& simulation = {});

}  // namespace gridstride
