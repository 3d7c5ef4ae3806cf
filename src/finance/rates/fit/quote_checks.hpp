/// Checks a calibration's quotes, and takes out those that are arbitrages.
#pragma once

#include <string>
#include <vector>

#include "gridstride/model.hpp"

namespace gridstride::finance::rates {

/// Whether a quote is in the part of the cube that the model is judged on: a year or more to expiry, 30 years
/// in all, and up to 200 bp from the money.
bool is_liquid(const SwaptionQuote& quote);

/// Throws InputError unless the quotes are within limits, each once and in order, and suit the curve.
void check_quotes(const Curve& curve, const Calibration& fit);
/// Puts the calibration's quotes in order.
void sort_quotes(Calibration& fit);
/// Moves the labels of arbitrages from the quotes of the model's calibration to its `arbitrages`, with a
/// warning.
void take_out_arbitrages(const LiborMarketModel& model, Calibration& fit, std::vector<std::string>& warnings);

}  // namespace gridstride::finance::rates
