/// The certain payments of one path, as weights on the bonds of the model's grid.
#pragma once

#include "finance/exposure/holding.hpp"
#include "finance/exposure/rates_payments.hpp"
#include "finance/rates/scripted/curve_path.hpp"

namespace gridstride::finance::exposure {

inline rates::RoutineForwards& forwards_of(Scenario& scenario) {
  return rates::routine_forwards(*scenario.draft.model);
}

/// Some coupons in a graph. It keeps a reference to them.
struct GraphCoupons {
  GraphCoupons(rates::RoutineForwards& forwards, std::span<const Coupons> coupons);

  /// Returns the amounts of one of them, or of all.
  [[nodiscard]] rates::BondAmounts amounts(std::size_t k) const { return amounts(k, k + 1); }
  [[nodiscard]] rates::BondAmounts amounts() const { return amounts(0, terms.size()); }
  [[nodiscard]] rates::BondAmounts amounts(std::size_t first, std::size_t end) const;

  std::span<const Coupons> terms;
  /// Each has what RoutineForwards::output_for() gave for its slopes.
  std::vector<int> outputs;
};

/// It goes through a schedule's times in order. Whatever is entered belongs to the next time that it closes.
class BondLedger {
 public:
  /// It keeps references to its arguments. Unless it `lists_payments`, it leaves HoldingPath::paid alone. If
  /// it `has_exercise`, its weights differ between paths.
  BondLedger(rates::RoutineForwards& forwards, const Schedule& schedule, bool lists_payments,
             bool has_exercise, HoldingPath& path);

  /// Enters a multiple of some coupons, which differs between paths if they come from an exercise.
  void enter(const GraphCoupons& coupons, const Value& multiple);
  /// Enters a value that no longer moves, and that has been paid from one of the schedule's times on.
  void enter_cash(const Value& value, int paid);
  /// Writes the path's values at the next time.
  void close();

 private:
  struct Entry {
    rates::BondAmounts amounts;
    int paid;
    Value multiple;
    Value opposite;
  };
  /// Whether what is entered now can still count at one of the schedule's times.
  [[nodiscard]] bool is_open() const { return next_ < std::ssize(times_); }
  void take_out(const Entry& entry);

  rates::RoutineForwards& forwards_;
  const std::vector<double>& times_;
  bool lists_payments_;
  HoldingPath& path_;
  int next_ = 0;
  /// Each bond has the number of entries with an amount of it.
  std::vector<int> entry_counts_;
  /// The keys of these two are positions among the schedule's times: when entries leave the weights, and when
  /// cash has been paid.
  std::map<int, std::vector<Entry>> leaving_;
  std::map<int, Value> cash_;
};

}  // namespace gridstride::finance::exposure
