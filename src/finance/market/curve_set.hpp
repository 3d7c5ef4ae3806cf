/// A discount curve and its projections, in the form in which cash flows are valued on them.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "gridstride/curve.hpp"

namespace gridstride::finance {

/// Curve 0 discounts, and its projections follow in order. The pillars of all are numbered as one list of
/// nodes, in the order of their quotes.
class CurveSet {
 public:
  CurveSet() = default;
  // NOLINTNEXTLINE(*-explicit-constructor): a curve stands for itself and its projections
  CurveSet(const Curve& curve);

  [[nodiscard]] std::size_t nodes() const { return times_.size(); }

  /// A time lies `weight` of the way to node `after` from the one before, or from today if it is the `first`.
  struct Bracket {
    std::size_t after;
    double weight;
    bool first;
  };
  [[nodiscard]] Bracket bracket(int curve, double time) const {
    const std::vector<std::size_t>& by_month = first_in_month_[curve];
    const std::size_t last = starts_[curve + 1] - 1;
    const auto month = static_cast<std::size_t>(std::max(12 * time, 0.0));
    std::size_t after = month < by_month.size() ? by_month[month] : last;
    while (after < last && times_[after] < time) ++after;
    const bool first = after == starts_[curve];
    const double start = first ? 0 : times_[after - 1];
    return {after, (time - start) / (times_[after] - start), first};
  }

  [[nodiscard]] double log_discount(const Bracket& at) const {
    return (at.weight * logs_[at.after]) + (at.first ? 0 : (1 - at.weight) * logs_[at.after - 1]);
  }
  [[nodiscard]] double log_discount(int curve, double time) const {
    return log_discount(bracket(curve, time));
  }
  /// Calls `add(node, slope)` with `scale` times the derivative of log_discount() by each node's own log.
  template <class Add>
  static void differentiate(const Bracket& at, double scale, const Add& add) {
    add(at.after, scale * at.weight);
    if (!at.first) add(at.after - 1, scale * (1 - at.weight));
  }
  template <class Add>
  void differentiate(int curve, double time, double scale, const Add& add) const {
    differentiate(bracket(curve, time), scale, add);
  }

  /// The rest is for building the set. A node goes to the last curve, after its others.
  int add_curve();
  void add_node(double time, double log_discount);
  [[nodiscard]] double& log_at(std::size_t node) { return logs_[node]; }

 private:
  std::vector<double> times_;
  std::vector<double> logs_;
  std::vector<std::size_t> starts_{0};
  /// For each curve and twelfth of a year, this is the first node that is not before it. It spares a search.
  std::vector<std::vector<std::size_t>> first_in_month_;
};

/// Returns the curve and then its projections.
std::vector<const Curve*> all_curves(const Curve& curve);
/// Returns the number that the curve of `index` has in the CurveSet. Throws InputError if there is none.
int curve_number(const Curve& curve, Index index);
/// Adds the derivatives by the quotes, given those by the nodes of the curve's CurveSet.
void add_quote_gradient(const Curve& curve, std::span<const double> by_node, std::span<double> by_quote);

}  // namespace gridstride::finance
