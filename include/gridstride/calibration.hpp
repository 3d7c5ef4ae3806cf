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

/// A market's normal volatilities.
struct VolatilityQuotes {
  std::vector<SwaptionQuote> swaptions{};
  std::vector<CapQuote> caps{};
  /// The index of the swaptions' floating legs. By default it is that of the model's curve.
  std::optional<Index> swaption_index{};
};

struct CalibrationOptions {
  /// More gives a smoother surface and a looser fit.
  double smoothing = 1;
  /// Whether the skew comes from the quotes. Otherwise it comes from the model's `displacement`.
  bool fit_skew = true;
  /// Whether variance is random, where there are quotes away from the money to fit it to.
  bool stochastic_variance = true;
  /// The CPU threads to use, or 0 for one a core. The fit does not depend on them.
  int threads = 0;
};

/// Fits a model whose curve has an index. Quotes that are arbitrages are left out, with a warning. Throws
/// InputError, or RunError if the fit does not converge.
CalibrationResult calibrate(LiborMarketModel model, const VolatilityQuotes& quotes,
                            const CalibrationOptions& options = {});
/// Fits a model with a `displacement` of its own to swaptions on its curve's index.
CalibrationResult calibrate(LiborMarketModel model, std::span<const SwaptionQuote> quotes,
                            double smoothing = 1);

/// Returns the root-mean-square difference between the fitted and quoted volatilities at the money, as a
/// decimal.
double rms_miss(const Calibration& calibration);

/// Simulates each swaption's normal volatility, as a check on the formula that the fit uses. One that is too
/// far from the money for any path to pay has a volatility of 0.
std::vector<Estimate> simulate_volatilities(Context& context, const LiborMarketModel& model,
                                            std::span<const SwaptionQuote> swaptions, Simulation simulation);

}  // namespace gridstride
