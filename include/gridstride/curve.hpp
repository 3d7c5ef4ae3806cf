#pragma once

#include <span>
#include <string>
#include <vector>

namespace gridstride {

/// A Treasury par yield: `tenor` in years and `rate` as a decimal.
struct ParYield {
  std::string label;
  double tenor = 0;
  double rate = 0;
};

/// Discount factors bootstrapped from quotes, with their derivatives by those quotes.
/// The log of the discount factor is linear in time between pillars, and keeps its last slope beyond them.
class Curve {
 public:
  struct Pillar {
    std::string label;
    double time = 0;
    double quote = 0;
    double discount = 1;
  };

  /// Up to six months the discount factor is 1 / (1 + y t); beyond, a bond with half-yearly coupons of
  /// y / 2 is worth par. The yields may come in any order. Throws InputError if no curve fits them.
  static Curve from_par_yields(std::span<const ParYield> yields);

  /// One for each quote, shortest first.
  [[nodiscard]] const std::vector<Pillar>& pillars() const { return pillars_; }
  [[nodiscard]] double discount(double time) const;
  /// The derivative of log discount(time) by each pillar's quote.
  [[nodiscard]] std::vector<double> log_discount_gradient(double time) const;

 private:
  Curve() = default;
  void add_par_yield(const ParYield& yield, std::size_t quotes);

  std::vector<Pillar> pillars_;
  std::vector<std::vector<double>> gradients_;  // log_discount_gradient at each pillar
};

}  // namespace gridstride
