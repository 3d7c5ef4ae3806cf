/// The rates model's own trades along a path.
///
/// All certain payments collapse to weights on the bonds of the model's grid, so a set's swaps cost the same
/// however many they are. An exercise adds its swap to the weights of that path, and a payment leaves them
/// when it is made.
#pragma once

#include "finance/exposure/holding.hpp"
#include "finance/exposure/rates_payments.hpp"

namespace gridstride::finance::exposure {

class RatesHolding final : public Holding {
 public:
  /// It keeps references to the model and the schedule. If it `is_one_of_many`, its regressions take only
  /// bonds that others take too, which saves memory in training.
  RatesHolding(const rates::Model& model, const HeldSet& set, RatesPayments payments, bool is_one_of_many);

  [[nodiscard]] std::vector<double> decision_times() const override;
  void read(Scenario& scenario, double time) const override;
  [[nodiscard]] HoldingPath write(Scenario& scenario, std::optional<int> first_output) const override;

  [[nodiscard]] double certain_value() const override;
  [[nodiscard]] double share_by_rule() const override;

  /// Each Bermudan needs its continuations before write().
  [[nodiscard]] std::span<Bermudan> bermudans() { return payments_.bermudans; }
  /// Returns the variables of a Bermudan's decision on a right. The first is its `underlying`, not deflated.
  [[nodiscard]] std::vector<Value> decision_state(Scenario& scenario, const Right& right,
                                                  const Value& underlying) const;

 private:
  class Writer;

  /// Returns the variables for options whose cash flows run between two points of the grid.
  [[nodiscard]] std::vector<Value> curve_state(Scenario& scenario, double time, int first, int last,
                                               bool has_short_rate) const;

  const rates::Model& model_;
  const Schedule& schedule_;
  bool suspends_;
  bool is_one_of_many_;
  RatesPayments payments_;
};

}  // namespace gridstride::finance::exposure
