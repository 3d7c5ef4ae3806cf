/// The certain payments of one path, as weights on the bonds of the model's grid.
#pragma once

#include "finance/exposure/holding.hpp"
#include "finance/exposure/rates_payments.hpp"
#include "finance/rates/scripted/curve_path.hpp"

namespace gridstride::finance::exposure {

inline rates::CurvePathModel& curve_model(Scenario& scenario) {
  return dynamic_cast<rates::CurvePathModel&>(*scenario.draft.model);
}

/// Some coupons in a graph.
class GraphCoupons {
 public:
  /// It keeps a reference to the coupons.
  GraphCoupons(Scenario& scenario, const Coupons& coupons);

  /// Returns `sum` plus their value on a curve.
  [[nodiscard]] Value added_to(Value sum, std::span<const Value> deflated_bonds) const;

  const Coupons* terms;
  /// There is one for each of the terms' amounts.
  std::vector<Value> amounts;
};

/// A right in a graph. It keeps a reference to that.
struct GraphRight {
  GraphRight(Scenario& scenario, const Right& right);

  /// Returns the value of its coupons at a time, for each unit of its notional.
  [[nodiscard]] Value underlying(Scenario& scenario, double time) const;
  [[nodiscard]] Value notional(script::Graph& graph, double share) const;

  const Right& terms;
  std::vector<GraphCoupons> coupons;
  Value by_log_notional;
};

/// It goes through a schedule's times in order. Whatever is entered belongs to the next time that it closes.
class BondLedger {
 public:
  /// It keeps references to its arguments. Unless it `lists_payments`, it leaves HoldingPath::paid alone.
  BondLedger(Scenario& scenario, const Schedule& schedule, bool lists_payments, HoldingPath& path);

  /// Enters a multiple of some coupons, which differs between paths if they come from an exercise.
  void enter(GraphCoupons coupons, const Value& multiple);
  /// Enters a value that no longer moves, and that has been paid from one of the schedule's times on.
  void enter_cash(const Value& value, int paid);
  /// Writes the path's values at the next time.
  void close();

 private:
  struct Entry {
    GraphCoupons coupons;
    Value multiple;
  };
  void add_to_weights(const Entry& entry, int sign);
  /// Whether what is entered now can still count at one of the schedule's times.
  [[nodiscard]] bool is_open() const { return next_ < std::ssize(schedule_.times); }

  Scenario& scenario_;
  const Schedule& schedule_;
  bool lists_payments_;
  HoldingPath& path_;
  int next_ = 0;
  /// The weight of a bond, and how many entries have a part in it.
  struct Weight {
    Value value = 0;
    int entries = 0;
  };
  std::map<int, Weight> weights_;
  /// The keys of these two are positions among the schedule's times: when entries leave the weights, and when
  /// cash has been paid.
  std::map<int, std::vector<Entry>> leaving_;
  std::map<int, Value> cash_;
};

}  // namespace gridstride::finance::exposure
