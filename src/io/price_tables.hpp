/// What the terminal's report and the HTML report both say. Greeks here are per basis point.
#pragma once

#include <string>

#include "gridstride/files.hpp"
#include "io/text/text_table.hpp"

namespace gridstride::io {

Estimate per_basis_point(const Estimate& greek, int order = 1);

std::string curve_name(const Curve& curve);
/// A line for each file, or nothing.
std::string market_lines_summary(const std::vector<MarketLines>& lines);
std::string fit_summary(const Calibration& fit);
std::string run_summary(const PriceJob& job, const PriceResult& result, const std::string& machine);

/// By quote where there are quotes, and otherwise by the model's inputs. Risks that are nil are left out.
std::vector<QuoteRisk> delta_ladder(const PriceJob& job, const RateGreeks& greeks);
std::vector<QuoteRisk> vega_ladder(const RateGreeks& greeks);

/// Each has a header row.
Rows market_line_rows(const std::vector<MarketLines>& lines);
Rows trade_rows(const PriceResult& result);
Rows shift_rows(const PriceResult& result);

}  // namespace gridstride::io
