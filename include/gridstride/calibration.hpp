#pragma once

#include <span>
#include <string>
#include <vector>

#include "gridstride/context.hpp"
#include "gridstride/model.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

struct CalibrationResult {
  /// The model that was given, with its `calibration` filled in.
  LiborMarketModel model;
  /// Warnings about a poor fit, or about quotes that were left out.
  std::vector<std::string> warnings;
  double seconds = 0;
};

/// Fits the volatilities of a model whose curve has an index. A larger `smoothing` gives a smoother surface
/// and a looser fit. Throws InputError, or RunError if the fit does not converge.
CalibrationResult calibrate(LiborMarketModel model, std::span<const SwaptionQuote> quotes,
                            double smoothing = 1);

/// Returns the root-mean-square difference between the fitted and quoted volatilities, as a decimal.
double rms_miss(const Calibration& calibration);

/// Simulates each swaption's normal volatility, as a check on the formula that the fit uses.
std::vector<Estimate> simulate_volatilities(Context& context, const LiborMarketModel& model,
                                            std::span<const SwaptionQuote> swaptions, Simulation simulation);

}  // namespace gridstride
