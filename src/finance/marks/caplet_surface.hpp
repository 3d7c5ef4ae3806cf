/// Strips caplet volatilities from the quotes of caps on one index.
///
/// The caplets that one quoted maturity adds to the one before make a strip, and share a volatility at each
/// strike. A strip's prices follow from those of the caps, and a Smile interpolates them across strikes.
#pragma once

#include <vector>

#include "finance/marks/market_tape.hpp"
#include "finance/marks/smile.hpp"

namespace gridstride::finance {

class CapletSurface {
 public:
  /// The calibration's caps must be in order of maturity.
  CapletSurface(MarketTape& market, const Calibration& fit, Index index);

  [[nodiscard]] bool empty() const { return strips_.empty(); }
  /// These are the positions of the caps that were left out because they are arbitrages.
  [[nodiscard]] const std::vector<std::size_t>& arbitrages() const { return arbitrages_; }

  /// Returns the number of the strip for a caplet that ends at this time.
  [[nodiscard]] std::size_t strip_of(double end) const;
  [[nodiscard]] Active volatility(std::size_t strip, double strike) const;

 private:
  struct Caplet {
    Active annuity;
    Active forward;
    double time;
  };
  /// What a quote says that some caplets are worth beyond their intrinsic values.
  struct Quoted {
    std::size_t quote;
    Active strike;
    Active time_value;
  };
  struct Caplets {
    explicit Caplets(std::span<const Caplet> caplets);
    [[nodiscard]] std::vector<Optionlet> struck_at(const Active& strike) const;
    /// Returns what the options are worth beyond their own time values, on the side where the whole is out of
    /// the money. It is there because their forward rates differ.
    [[nodiscard]] Active dispersion(const Active& strike) const;
    /// Returns the smile of one option on their mean forward rate that has those prices.
    [[nodiscard]] std::vector<SmilePoint> points_of(const std::vector<Quoted>& quotes) const;

    std::vector<Caplet> all;
    Active annuity;
    Active forward;
  };
  /// The difference of two caps has the noise of both, and so may not be convex in the strike where each of
  /// them is. A factor on the smile then gives the quote back.
  struct Correction {
    Active strike;
    Active factor;
  };
  struct Strip {
    [[nodiscard]] Active time_value(const Active& strike) const;

    double end;
    Caplets caplets;
    Smile smile;
    /// There is one for each quote, in order of strike.
    std::vector<Correction> corrections;
  };
  static Strip strip_from(double end, const Caplets& own, const std::vector<Quoted>& kept);
  void add_strip(MarketTape& market, const Calibration& fit, const Projection& projection,
                 const std::vector<std::size_t>& quotes);

  std::vector<Caplet> caplets_;
  std::vector<Strip> strips_;
  std::vector<std::size_t> arbitrages_;
};

}  // namespace gridstride::finance
