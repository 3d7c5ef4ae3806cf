/// Today's market as the inputs of a tape, so that one reverse sweep gives a value's risk to all of it.
#pragma once

#include <cstddef>

#include "finance/market/legs.hpp"
#include "finance/marks/tape.hpp"
#include "gridstride/model.hpp"

namespace gridstride::finance {

/// Where each kind of input starts in a gradient. The nodes of the curve's CurveSet come first.
struct RiskLayout {
  explicit RiskLayout(const LiborMarketModel& model);

  /// These are the log discount factors at the points of the model's grid, which has periods of length
  /// `period`. They tell again what the nodes do, in the form that the risk by forward needs.
  std::size_t grid;
  double period;
  /// This is the time that has passed, in years, while rates follow their forwards.
  std::size_t elapsed;
  /// These are the calibration's quotes, in the order of its three lists.
  std::size_t quotes;
  std::size_t smile;
  std::size_t caps;
  /// These are its parameters: the logs of the surface's volatilities, the skews and the variance's
  /// volatilities.
  std::size_t surface;
  std::size_t skews;
  std::size_t variance;
  std::size_t size;
};

class MarketTape {
 public:
  /// The model must have a curve with an index, and outlive this. Without `recording`, all inputs are
  /// constants.
  MarketTape(const LiborMarketModel& model, bool recording);

  [[nodiscard]] const Curve& curve() const { return curve_; }
  [[nodiscard]] const CurveSet& curves() const { return curves_; }
  [[nodiscard]] const RiskLayout& layout() const { return layout_; }
  [[nodiscard]] Tape& tape() { return tape_; }

  Active input(std::size_t index, double value) {
    return recording_ ? tape_.input(index, value) : Active(value);
  }
  Active present_value(const CashFlows& flows);
  Active discount(double time) { return present_value({{1, time}}); }
  /// An option's value goes with the root of this, so its slope in elapsed time is that of the root's chord
  /// over a day. The tangent would miss half of the last day's decay.
  Active time_until(double time) {
    const double tomorrow = std::sqrt(std::max(time - (1.0 / 365), 0.0));
    return with_slopes(time, {{input(layout_.elapsed, 0), -730 * (time - (std::sqrt(time) * tomorrow))}});
  }

 private:
  const Curve& curve_;
  CurveSet curves_;
  RiskLayout layout_;
  bool recording_;
  Tape tape_;
  /// These are work space for present_value(), and are zero and empty between its calls.
  std::vector<double> slopes_;
  std::vector<std::size_t> touched_;
};

}  // namespace gridstride::finance
