/// A party's chance of survival, from a hazard rate or from the spreads of credit default swaps.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gridstride/exposure.hpp"

namespace gridstride::finance {

/// The derivatives of a sum of weighted chances of survival, with the quotes refitted.
struct CreditGradient {
  /// There is one for each of CreditCurve::labels().
  std::vector<double> by_quote;
  double by_recovery = 0;
  /// Each pair has a time, and the derivative by the logarithm of the discount factor there.
  std::vector<std::pair<double, double>> by_log_discount;
};

/// The hazard rate is constant between the quotes' tenors and beyond the last, and prices each swap at par.
/// A swap starts today and pays each quarter of a year, Act/360, with any short period last. A default counts
/// as coming in the middle of its period, when the protection and the accrued premium are paid.
class CreditCurve {
 public:
  /// `discount` gives the discount factor at a time. Throws InputError, without a place.
  CreditCurve(const Credit& credit, const std::function<double(double)>& discount);

  [[nodiscard]] double survival(double time) const;
  /// Returns "hazard_rate", or else the quotes' tenors in order, as "6M" and "5Y".
  [[nodiscard]] std::vector<std::string> labels() const;
  /// Differentiates the sum of `weights[k] * survival(times[k])`. The times are in order.
  [[nodiscard]] CreditGradient gradient(std::span<const double> times, std::span<const double> weights) const;

 private:
  struct Period;
  /// The derivatives of a quoted swap's value to the buyer of protection.
  struct SwapSlopes {
    /// There is one for each hazard rate up to the swap's own.
    std::vector<double> by_hazard;
    double by_spread = 0;
    double by_recovery = 0;
    /// Each pair has a position in `discount_times_`, and the derivative by the log of the factor there.
    std::vector<std::pair<std::size_t, double>> by_log_discount;
  };

  [[nodiscard]] std::size_t piece_at(double time) const;
  /// Adds `weight` times the derivative of survival(time) by each hazard rate.
  void add_slopes(double time, double weight, std::span<double> by_hazard) const;
  /// Adds the piece that prices the quote's swap at par.
  void fit(const CdsQuote& quote, double recovery, std::span<const Period> periods);
  [[nodiscard]] SwapSlopes slopes(double spread, double recovery, std::span<const Period> periods) const;

  /// Each piece of the curve has a start, a hazard rate, and the integral of the rate up to its start.
  std::vector<double> starts_;
  std::vector<double> hazards_;
  std::vector<double> integrals_;
  /// These are empty for a constant hazard rate.
  std::vector<double> tenors_;
  std::vector<SwapSlopes> swaps_;
  std::vector<double> discount_times_;
};

}  // namespace gridstride::finance
