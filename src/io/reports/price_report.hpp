/// The result of `price` in each format, for every model.
#pragma once

#include "finance/pricing/book_value.hpp"
#include "io/jobs/readers.hpp"
#include "io/text/text_table.hpp"

namespace gridstride::io {

struct PriceReport {
  AnyJob job;
  /// Its warnings and its seconds include those of reading the job.
  finance::BookValue value;
  /// This is Context::description().
  std::string machine;
  /// If the job asked for cash flows, these are each trade's.
  std::vector<std::vector<Payment>> payments{};
  /// Texts call the number whose Greeks these are by this name.
  std::string_view subject = "price";

  /// Returns null for an equity job.
  [[nodiscard]] const PriceJob* rates() const { return std::get_if<PriceJob>(&job); }
  /// Returns null unless it is an equity job with a market.
  [[nodiscard]] const EquityMarket* market() const {
    const auto* equity = std::get_if<EquityJob>(&job);
    return equity != nullptr && equity->market ? &*equity->market : nullptr;
  }
  [[nodiscard]] const Simulation& simulation() const {
    return std::visit([](const auto& either) -> const Simulation& { return either.simulation; }, job);
  }
};

/// Returns the name of the asset that a Greek belongs to. It is empty for a Greek of the market, and for one
/// of an asset in [model].
inline std::string_view asset_name(const finance::GreekList& list, const EquityMarket* market) {
  return market != nullptr && list.asset ? market->assets.at(*list.asset).name : std::string_view();
}

/// Returns the exact value of the position's Greek of that number, or null if it has none.
inline const Estimate* exact_greek(const finance::PositionValue& value, std::size_t k) {
  const bool known = value.closed_form && k < value.closed_form->greeks.size() &&
                     value.greeks[k].is_one_number() && !value.closed_form->greeks[k].values.empty();
  return known ? value.closed_form->greeks[k].values.data() : nullptr;
}

inline bool has_expected_flows(const finance::PositionValue& trade) {
  return !trade.expected_cash_flows.empty();
}

std::string price_json(const PriceReport& report);
std::string price_csv(const PriceReport& report);
std::string cash_flow_csv(const PriceReport& report);
/// It leads with the price and the totals. Unless it is `full`, it has only the largest trades and risks.
std::string price_table(const PriceReport& report, bool full);
/// Returns one page that needs no other file, and runs no script.
std::string price_page(const PriceReport& report);
/// Returns such a page for a curve by itself.
std::string curve_page(const Curve& curve, const std::vector<MarketLines>& lines,
                       const std::vector<std::string>& warnings);

/// Returns the top of the page: the run, the `figures` and the main Greeks, and the warnings.
std::string summary_section(const PriceReport& report, const std::vector<QuoteRisk>& figures);
/// These return its sections on the risk to the curve and the volatilities, or to an equity market.
std::string rates_risk_sections(const PriceReport& report, const LiborMarketModel& model);
std::string asset_risk_sections(const PriceReport& report, const EquityMarket& market);
/// Each of these returns nothing if there is nothing to show.
std::string convergence_section(const PriceReport& report);
std::string market_line_section(const std::vector<MarketLines>& lines);
/// Returns the page's sections on the calibration, and on the risk to its quotes given the Greek of each.
std::string calibration_sections(const Calibration& fit);
std::string quote_risk_maps(const Calibration& fit, std::span<const Estimate> greeks);
/// Returns its sections on the risk to an equity market, and on the fits of its assets.
std::string asset_sections(const PriceReport& report, const EquityMarket& market);
/// Returns its section on scripted trades' expected cash flows, or nothing if there are none.
std::string expected_flow_section(std::span<const finance::PositionValue> trades);

// The terminal's table and the page share the rest. In these, the Greeks of rates are per basis point.

/// One list of Greeks for people to read.
struct RiskLadder {
  /// These say what the labels are and what the values are, such as "Curve quote" and "DV01".
  std::string_view by;
  std::string_view measure;
  std::vector<QuoteRisk> risks;
};
/// Returns the lists by quote where there are quotes, and otherwise by the model's inputs. Each has up to
/// `most` of its largest risks, in their own order, and none that are only rounding.
std::vector<RiskLadder> risk_ladders(const finance::GreekLists& greeks, std::size_t most);
/// This is the same for an equity market: by curve quote per basis point, by volatility quote or node per
/// point, and by pair of assets per unit. The labels are printable.
std::vector<RiskLadder> equity_risk_ladders(const finance::GreekLists& greeks, const EquityMarket& market,
                                            std::size_t most);
Estimate scaled(const Estimate& greek, double scale);
Estimate per_basis_point(const Estimate& greek, int order = 1);

/// Each table has a header row. The first has the book's Greeks that are one number. A `market` names
/// their assets.
Rows total_rows(const finance::PositionValue& book, const EquityMarket* market);
Rows trade_rows(std::span<const finance::PositionValue> trades);
Rows figure_rows(std::span<const finance::PositionValue> trades);
Rows trade_greek_rows(std::span<const finance::PositionValue> trades, const EquityMarket* market);
/// It has a scripted trade's first dates and its last, up to `most` in all. One row sums those between.
Rows expected_flow_rows(const finance::PositionValue& trade, std::size_t most);
Rows pillar_rows(const Curve& curve);
Rows shift_rows(std::span<const LadderRung> ladder);
Rows spot_shift_rows(std::span<const EquityRung> ladder);
Rows volatility_shift_rows(std::span<const EquityRung> ladder);

/// Returns the kinds of model in an equity job, such as "Heston and local volatility".
std::string model_names(const EquityJob& job);
std::string units_note(const PriceReport& report);
/// Returns the terminal's tables of the book's Greeks. It sets `cut` if it leaves any out.
std::string risk_tables(const PriceReport& report, bool full, bool& cut);
/// Returns a table and an empty line, or nothing if it has only its header.
std::string table_unless_empty(const Rows& rows);
/// Returns the words that say which book and market a result is of, such as " on SOFR swaps of 2025-02-10".
std::string priced_on(const PriceReport& report);
/// Returns lines on the market's files and on the fits to them.
std::string market_summary(const PriceReport& report);
/// Returns one line on the paths, the method, the device and the time.
std::string run_summary(const PriceReport& report);

}  // namespace gridstride::io
