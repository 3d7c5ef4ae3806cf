/// A curve's quotes as cash flows, which the bootstrap makes worth nothing.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "finance/market/legs.hpp"

namespace gridstride::finance {

inline bool is_future(const CurveQuote& quote) {
  return quote.kind == QuoteKind::future || quote.kind == QuoteKind::average_future;
}

struct CurveInstrument {
  CurveQuote quote;
  std::string label;
  /// Those of the side that pays the quoted rate.
  CashFlows flows;
  /// What `flows` lose for each unit that the quote rises.
  CashFlows annuity;
  /// Times in years: where its accrual starts and ends, and where its pillar stands.
  double start = 0;
  double maturity = 0;
  double pillar = 0;
};

/// Each list is in order of maturity, and each instrument matures after the pillar of the one before.
std::vector<CurveInstrument> par_bonds(std::span<const CurveQuote> yields);
/// `discounting` is the curve that these will make a projection of, or null. It adds a warning for the quotes
/// that it leaves out.
std::vector<CurveInstrument> index_instruments(const Calendar& calendar, const Curve* discounting,
                                               std::span<const CurveQuote> quotes,
                                               const BootstrapOptions& options,
                                               std::vector<std::string>& warnings);

}  // namespace gridstride::finance
