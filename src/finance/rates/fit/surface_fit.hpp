/// Fits the surface of volatilities to the swaptions at the money, and takes risk from it back to their
/// quotes.
///
/// The log of the surface is a constant plus one bump for each quote. A bump is the shape that kriging gives:
/// the part of the surface which that swaption depends on, blurred by a covariance. There are then as many
/// equations as unknowns, and the fit is close to exact. So a trade that moves as some quoted swaptions do
/// has its risk on just those, as in the hedges of Joshi and Kwon (2010).
#pragma once

#include <memory>
#include <span>

#include "finance/marks/market_tape.hpp"

namespace gridstride::finance::rates {

/// Whether the model has a calibration that was fitted on the curve that it has now.
bool fitted_on_its_curve(const LiborMarketModel& model);

/// Throws InputError unless a calibration that has swaption quotes is whole, as a stored one may not be.
void check_fit(const LiborMarketModel& model, const Calibration& fit);

/// Gives a calibration the intervals and knots of its surface, for quotes that end by `horizon`.
void lay_out_surface(Calibration& fit, double accrual, double horizon);

/// Fits all the parameters of the model's calibration on the model's curve. Throws RunError if it cannot.
void fit_to_curve(LiborMarketModel& model, int threads);

/// How a calibration's parameters move with the quotes, by the implicit function theorem.
class FitRisk {
 public:
  /// The parameters follow the curve only if the model was fitted on it.
  FitRisk(const LiborMarketModel& model, const Calibration& fit, int threads);

  /// Adds to a gradient's entries for the market what its entries for the parameters imply.
  void pass_to_quotes(std::span<double> gradient) const;

 private:
  struct Matrices;
  RiskLayout layout_;
  std::shared_ptr<const Matrices> matrices_;
};

}  // namespace gridstride::finance::rates
