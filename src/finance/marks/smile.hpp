/// Interpolates the options of one expiry across strikes, without arbitrage.
///
/// The smile is that of a positive, continuous density which gives back every quote. So prices are convex in
/// the strike, with two continuous derivatives. As in the maximum-entropy method of Buchen and Kelly (1996),
/// the log of the density has one free value at each quoted strike. Between strikes it bends as a Gaussian's
/// does, and beyond them its tails are Gaussian, so that flat quotes give a flat smile.
#pragma once

#include <span>
#include <vector>

#include "finance/marks/option_formulas.hpp"

namespace gridstride::finance {

/// option_formulas.hpp explains the words.
struct SmilePoint {
  Active moneyness;
  Active deviation;
};

/// Returns which of some points, in order of strike, must go for the rest to be free of arbitrage: the fewest
/// that leave every call spread, put spread and butterfly a positive price.
std::vector<bool> find_arbitrages(std::span<const SmilePoint> points);

class Smile {
 public:
  /// The points are in order of strike. There is at least one, and none is an arbitrage.
  explicit Smile(std::span<const SmilePoint> points);

  [[nodiscard]] Active time_value(const Active& moneyness) const;

 private:
  std::vector<SmilePoint> points_;
  /// These are the log density at each point, and then the log widths of the lower and upper tails.
  Actives shape_;
};

}  // namespace gridstride::finance
