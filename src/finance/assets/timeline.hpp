#pragma once

#include <span>
#include <vector>

#include "finance/assets/contract.hpp"

namespace gridstride::finance::assets {

/// The assets that a book's paths follow, and their time steps. Those stop at every date of the simulated
/// trades, on both sides of each cash dividend, and where a slice of local volatility ends. Point k is the
/// time after k steps.
class Timeline {
 public:
  Timeline(const EquityMarket& market, std::span<const Contract> book, const Simulation& simulation);

  /// Returns the same timeline with each step divided into `parts` equal ones.
  [[nodiscard]] Timeline divided(int parts) const;

  /// These are positions in the market, in order. The kernel numbers the assets by their place here.
  [[nodiscard]] const std::vector<int>& assets() const { return assets_; }
  [[nodiscard]] int place_of(int asset) const;
  [[nodiscard]] int steps() const { return static_cast<int>(times_.size()) - 1; }
  [[nodiscard]] double time(int point) const { return times_[point]; }
  [[nodiscard]] double length(int step) const { return times_[step + 1] - times_[step]; }
  /// Returns the first point that is not before the time, or one past the last.
  [[nodiscard]] int point_at(double time) const;
  /// Returns the steps until an asset is first observed, pays a dividend or could touch a continuous barrier.
  /// There is at least one, if the timeline has any.
  [[nodiscard]] int first_period(int place) const;
  [[nodiscard]] int shortest_first_period() const;
  /// Whether shorter steps would change the prices.
  [[nodiscard]] bool has_bias() const { return has_bias_; }

 private:
  std::vector<int> assets_;
  std::vector<double> times_{0};
  /// There is one for each of `assets_`.
  std::vector<double> first_dates_;
  bool has_bias_ = false;
};

}  // namespace gridstride::finance::assets
