/// The parts of a price's JSON and CSV that an exposure's have too.
#pragma once

#include <functional>

#include "io/reports/price_report.hpp"
#include "io/text/json.hpp"

namespace gridstride::io {

/// Adds the Greeks under the key "greeks", with the exact values of those that have one.
void add_greeks(Json& json, const finance::PositionValue& value, const EquityMarket* market);
/// Adds what the job's market and its run have to say, such as "calibration" and "run".
void add_job_and_run(Json& document, const PriceReport& report);

/// Calls `visit(kind, label, value)` for each row that the list has in CSV. The label is ready for CSV.
using GreekRowVisitor = std::function<void(std::string_view, std::string_view, const Estimate&)>;
void each_greek_row(const finance::GreekList& list, const EquityMarket* market, const GreekRowVisitor& visit);
/// It is empty if the estimate has no error.
std::string error_cell(const Estimate& estimate);

}  // namespace gridstride::io
