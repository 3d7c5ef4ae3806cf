#pragma once

#include "finance/rates/plan.hpp"
#include "finance/script/market.hpp"

namespace gridstride::finance::rates {

/// The forwards of the LIBOR market model in a graph. They take the steps that kernel/step.hpp and
/// kernel/variance.hpp explain, and leave the outputs of an OutputLayout.
class Forwards {
 public:
  using Value = script::Value;

  virtual ~Forwards() = default;

  void advance_to(int point);
  /// Returns the price of the bond that matures at a point of the grid, over the bank account. That is a
  /// martingale, and once the bond has matured it stands still.
  virtual Value deflated_bond(int grid_point) = 0;
  /// Returns the logarithm of the factor on the volatilities, if that is random.
  [[nodiscard]] std::optional<Value> log_volatility() const;

  /// More outputs may be added at its `count`.
  OutputLayout layout;

 protected:
  /// It keeps references to the problem's members, and to the graph. It moves the first `rates` forwards.
  Forwards(const Problem& problem, const script::PathSetting& setting, int rates);

  /// Returns the number of forwards that reach a time.
  static int rates_to(const Model& model, double horizon);
  virtual void step(int n) = 0;
  /// Takes a random variance over step n, and returns the factor on that step's volatilities.
  Value volatility_factor(int n, const Value& normal);
  /// Returns what multiplies a volatility to give a forward's scale over step n.
  [[nodiscard]] double scale_factor(int n) const;
  /// Returns the output that would take the first forward's vega over step n. The other forwards' follow it.
  int first_vega_output(int n);

  // NOLINTBEGIN(*-non-private-member-variables-in-classes): both kinds of step need them
  Problem problem_;
  script::Graph& graph_;
  // NOLINTEND(*-non-private-member-variables-in-classes)

 private:
  int point_ = 0;
  std::vector<VarianceStep<double>> variance_steps_;
  /// These are y and its variance, and the factor that the parts of one step share.
  Value log_factor_ = 0;
  Value its_variance_ = 0;
  Value held_factor_ = 1;
};

}  // namespace gridstride::finance::rates
