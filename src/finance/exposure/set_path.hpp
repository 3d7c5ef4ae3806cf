/// Writes one netting set's exposures into a graph.
///
/// A regression's value V̂ misses the true one by a little, and its derivatives by more, since its
/// coefficients are constants. Let R be what the path goes on to get, less V̂. Given the path so far its mean
/// is the miss, and the mean of its derivative is the miss in the derivative. So each exposure f(V̂) gains R
/// times the slope of f, which leaves only an error of the second order in both. Without collateral the
/// result is what the path really gets, where V̂ is positive. With collateral, the slope by the value at the
/// margin call is not known at that call, and is itself regressed. That is the adjoint of the regression
/// (Capriotti, Jiang and Macrina, 2017; Fries, 2019).
#pragma once

#include "finance/exposure/fits.hpp"

namespace gridstride::finance::exposure {

/// Where a set's results lie among the outputs.
struct SetOutputs {
  SetOutputs(const HeldSet& set, const SetFits& fits, bool has_shares, int first);

  [[nodiscard]] int epe(std::size_t closeout) const {
    return closeouts + (static_cast<int>(closeout) * each);
  }
  [[nodiscard]] int ene(std::size_t closeout) const { return epe(closeout) + 1; }
  /// From here on are the counts of the paths above each of the QuantileLevels, and then any holdings'
  /// shares.
  [[nodiscard]] int counts(std::size_t closeout) const { return epe(closeout) + 2; }
  [[nodiscard]] int shares(std::size_t closeout) const {
    return counts(closeout) + int{level_offsets.size()};
  }

  bool has_shares;
  int value;
  /// From here on is the CVA of each view but the first.
  int views;
  /// From here on are the holdings' own outputs.
  int holdings;
  int closeouts;
  int each;
  int end;
};

/// The regressions at a margin call that has a minimum transfer.
struct CallRegression {
  /// It is the value of any one of them. All have the same adjoint.
  Value fitted;
  Value residual;
  /// These are the set's value and the guiding_variables().
  std::vector<Value> variables;
};

struct SetPath {
  /// This is an estimate of the set's CVA.
  Value cva;
  /// This one has only the regressions' values, and so has less noise.
  Value fitted_cva;
  /// There is one for each holding.
  std::vector<HoldingPath> holdings;
  /// These are for a minimum transfer, at which the collateral jumps.
  std::vector<JumpGroup> transfers;
  std::vector<CallRegression> calls;
};

/// `losses` has what the CVA gains for each unit of exposure at each close-out.
SetPath write_set(Scenario& scenario, const HeldSet& set, const SetFits& fits, std::span<const double> losses,
                  const SetOutputs& outputs);

}  // namespace gridstride::finance::exposure
