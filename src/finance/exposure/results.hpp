/// Turns a simulation's sums into profiles and valuation adjustments.
#pragma once

#include "finance/exposure/set_path.hpp"
#include "finance/market/credit_curve.hpp"

namespace gridstride::finance::exposure {

/// The credit and funding terms of one netting set. Each adjustment is linear in its exposures.
class SetCredit {
 public:
  /// Throws InputError.
  SetCredit(const HeldSet& set, const ExposureSettings& settings, const script::Market& market);

  /// Returns the derivatives of the CVA, given the expected positive exposure at each close-out.
  [[nodiscard]] CreditGradient gradient(std::span<const double> epe) const;

  CreditCurve curve;
  /// Each has what an adjustment gains for a unit of exposure at each close-out.
  std::vector<double> cva;
  std::vector<double> dva;
  std::vector<double> fca;
  std::vector<double> fba;

 private:
  std::vector<double> dates_;
  double loss_given_default_;
};

/// A netting set that is ready to be simulated.
struct TrainedSet {
  const HeldSet& held;
  SetCredit credit;
  SetFits fits;
  SetOutputs outputs;
};

/// Returns the sums of the total CVA.
montecarlo::BatchSums total_cva(std::span<const TrainedSet> sets, const montecarlo::BatchSums& sums);

/// Returns all but the Greeks by the market, and the Run. `ids` has each trade's. Throws InputError if a
/// script had no value on some path.
ExposureResult read_results(std::span<const TrainedSet> sets, const montecarlo::BatchSums& sums,
                            std::span<const std::string> ids, double quantile, bool with_credit_risk,
                            int threads);

}  // namespace gridstride::finance::exposure
