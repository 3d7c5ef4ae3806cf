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
  /// A poor fit, or quotes that were left out.
  std::vector<std::string> warnings;
  double seconds = 0;
};

/// Fits the volatilities of a model whose curve has an index. A larger `smoothing` gives a smoother surface
/// and a looser fit. Throws InputError, or RunError if the fit does not converge.
CalibrationResult calibrate(LiborMarketModel model, std::span<const SwaptionQuote> quotes,
                            double smoothing = 1);

/// The root-mean-square miss of the fit, as a decimal.
double rms_miss(const Calibration& calibration);

/// The normal volatility that a simulation of the model gives each swaption: a check on the fit's formula.
std::vector<Estimate> simulate_volatilities(Context& context, const LiborMarketModel& model,
                                            std::span<const SwaptionQuote> swaptions, Simulation simulation);

}  // namespace gridstride
