/// A closed formula for the price of a European option in the calibrated model.
///
/// A swap rate's sensitivities to the forwards are frozen at today's curve (Rebonato), and its skew is an
/// average of theirs (Piterbarg, 2005). Given the path of the variance, the rate is then displaced lognormal.
/// The variance's mean over the option's life is taken to be lognormal, and is integrated by Gauss-Hermite
/// quadrature.
#pragma once

#include "finance/marks/market_tape.hpp"
#include "finance/marks/rate_option.hpp"
#include "finance/rates/model.hpp"

namespace gridstride::finance::rates {

/// What gives the smile of one swap rate at one expiry its shape.
struct SmileShape {
  /// This is 1 over the rate plus its displacement.
  Active skew;
  /// This is the variance of the log of the mean variance up to the expiry.
  Active dispersion;

  /// `deviation` is the root of the rate's expected normal variance.
  [[nodiscard]] Active time_value(const Active& moneyness, const Active& deviation) const;
};

/// Returns the skew of a swap rate between two times, given a calibration's skews at its times.
Active swap_skew(const Calibration& fit, std::span<const Active> skews, double accrual, double start,
                 double end);
/// Returns SmileShape::dispersion, given a calibration's volatilities of variance.
Active variance_dispersion(const Calibration& fit, std::span<const Active> volatilities, double expiry);

/// Returns the payer swaption at the money that a quote is of.
RateOption quoted_swaption(const Curve& curve, Index index, const SwaptionQuote& quote);

class ModelFormula {
 public:
  /// It keeps references to all. The model's grid must reach every option that is asked about.
  ModelFormula(MarketTape& market, const Calibration& fit, const Model& model, const Factors& factors);

  /// What the price of an option on some swap at any strike depends on.
  struct SwapRate {
    Active annuity;
    /// This is that of the option's own strike.
    Active moneyness;
    Active deviation;
    SmileShape shape;
  };
  /// The option must expire after today.
  SwapRate rate_of(const RateOption& option);
  Active price(const RateOption& option);

 private:
  /// Returns the swap rate's derivative by each forward from that of the first grid point on.
  Actives weights_of(const RateOption& option, const GridCashFlows& flows, const Active& swap,
                     const Active& annuity);
  Active normal_variance(double expiry, int first, const Actives& weights);

  MarketTape& market_;
  const Calibration& fit_;
  const Model& model_;
  const Factors& factors_;
  Actives discounts_;
  Actives skews_;
  Actives variance_volatilities_;
};

}  // namespace gridstride::finance::rates
