/// A rates trade's cash flows on the model's grid, sorted by when they leave a netting set's value.
#pragma once

#include "finance/exposure/schedule.hpp"
#include "finance/exposure/spline_fit.hpp"
#include "finance/rates/book/contract.hpp"

namespace gridstride::finance::exposure {

/// A trade that is not scripted, on any rates model.
struct RatesTrade {
  rates::Contract contract;
  /// Whether exercise enters the swap. Otherwise it pays the swap's value.
  bool delivers = false;
  bool is_strip = false;
  /// This is the notional of its options. If it settles at the par yield, its log has these derivatives.
  double option_notional = 0;
  std::vector<rates::GridOption::Slope> notional_slopes{};

  /// Appends the times of all that it may pay.
  void list_payments(std::vector<double>& times) const;
};

/// The cash flows that are paid between the same two of a schedule's times.
struct Coupons {
  /// These are positions among the schedule's times. From the first the amounts are known, and their value no
  /// longer follows the curve. From the second they have been paid.
  int fixed;
  int paid;
  /// Each has a point of the grid, and an amount of its bond.
  std::vector<std::pair<int, double>> amounts;
  /// The first amount makes up what the grid loses of their value, and has these derivatives by the curves'
  /// nodes.
  std::vector<rates::GridOption::Slope> slopes;
};

/// The right to take some coupons, or their value, at one time.
struct Right {
  std::vector<Coupons> coupons;
  /// The amounts are for each unit of this.
  double notional = 0;
  std::vector<rates::GridOption::Slope> notional_slopes{};
  bool delivers = false;
  /// If it does not deliver, this is the position among the schedule's times from which its value has been
  /// paid.
  int paid = 0;
  /// The first and last points of the grid that its coupons are on.
  int first_bond = 0;
  int last_bond = 0;
  /// The `share` of it is decided at each of one or two times.
  struct Part {
    double time;
    double share;
  };
  std::vector<Part> parts{};
  /// If the `coupons` have been stretched to give the decision its variance, exercise delivers these.
  std::vector<Coupons> unstretched{};
};

/// Only one of its rights may be exercised, and each is decided at one time.
struct Bermudan {
  std::vector<Right> rights;
  /// Each right has the value of not taking it, where it is in the money. That is not deflated.
  std::vector<SplineFit> continuations{};
};

struct RatesPayments {
  std::vector<Coupons> certain;
  std::vector<Right> europeans;
  std::vector<Bermudan> bermudans;
};

/// The times at which paths stop to decide on options. A book with few expiries stops at each. Otherwise an
/// option is split between the stops on either side of it, as in pricing.
class DecisionTimes {
 public:
  DecisionTimes(const rates::Model& model, std::span<const RatesTrade> trades,
                std::span<const Schedule> schedules);

  [[nodiscard]] std::vector<Right::Part> parts_of(double expiry) const;
  /// Returns the stops after `from`, up to and with `to`.
  [[nodiscard]] std::span<const double> stops_within(double from, double to) const;

 private:
  std::vector<double> stops_;
};

/// What moves cash flows onto the grid. It keeps references to its members.
struct GridSetting {
  const rates::Model& model;
  const CurveSet& curves;
  /// These are the numbers among the `curves` of the rates that are fixed in advance, as Euribor is.
  std::vector<int> term_curves;
  const DecisionTimes& decision_times;
  bool has_slopes;
  int threads;

  /// Returns the payments of some trades together.
  [[nodiscard]] RatesPayments payments_of(std::span<const RatesTrade* const> trades,
                                          const Schedule& schedule) const;
};

}  // namespace gridstride::finance::exposure
