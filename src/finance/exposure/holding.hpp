/// The seam between trades and exposure. Along a path, a trade's value has two parts. What is already
/// decided, such as a swap or an option that has been exercised, is valued exactly. What is still open is
/// valued by regression.
///
/// A value here is deflated, that is divided by the bank account, unless its comment says otherwise.
#pragma once

#include <map>

#include "finance/exercise/training_watch.hpp"
#include "finance/exposure/schedule.hpp"
#include "finance/script/jumps.hpp"
#include "finance/script/plan.hpp"

namespace gridstride::finance::exposure {

using script::Value;

/// A deflator is taken to be at least this, since that of a path whose rates explode can be zero.
inline constexpr float least_deflator = 1e-30F;

inline Value undeflated(const Value& value, const Value& deflator) {
  return value / maximum(deflator, least_deflator);
}
inline float undeflated(float value, float deflator) {
  return value / std::max(deflator, least_deflator);
}

/// A graph of one path of the model, which runs to its end before any trade is valued on it.
struct Scenario {
  script::Draft draft;
  Precision precision;

  /// The curve of a rates model at one time.
  struct Curve {
    /// There is one for each point of the model's grid. They are not deflated.
    std::vector<Value> bonds;
    /// A model with a random variance has this.
    std::optional<Value> log_volatility;
  };
  std::map<double, Curve> curves{};

  /// Returns one over the bank account at a time that has been read.
  Value deflator(double time) { return draft.reader.deflator(time, time); }
};

/// Payments that are still open, as a path sees them at one time.
struct Outlook {
  /// Whether anything may yet be paid.
  Value is_open;
  /// The value of what has been decided by now, whether or not it has been paid.
  Value decided;
  /// A regression takes these as the path's state. It is fitted apart for each case of the truth values
  /// `flags`.
  std::vector<Value> variables{};
  std::vector<Value> flags{};
};

/// Some payments that share their regressions.
struct Prospect {
  /// There is one for each of the schedule's times, until nothing is left to decide.
  std::vector<Outlook> outlooks{};
  /// The value of all that is decided in the end.
  Value total = 0;
  /// This is the time of the last decision.
  double end = 0;
};

/// How a path fared at a decision that a fitted rule makes.
struct Hindsight {
  /// Whether the path had the choice, and went on.
  Value went_on;
  /// This is the margin of the decision, with what the path then really got in place of the rule's estimate.
  Value margin;
};

/// The points at which one trade's payments jump as the market moves.
struct JumpGroup {
  /// At an exercise or a margin call the exposure jumps, but the price does not.
  bool keeps_price;
  std::vector<script::Jump> jumps;
  /// These are the scales of the margins. A holding leaves out those of exercise, which training finds.
  std::vector<double> scales{};
  /// If a fitted rule decides, there is one for each jump.
  std::vector<Hindsight> hindsights{};
};

/// What a holding writes into a graph.
struct HoldingPath {
  explicit HoldingPath(const Schedule& schedule) : owed(schedule.times.size()), paid(schedule.times.size()) {}

  /// At each of the schedule's times, these are the values of the decided payments that are still to be made,
  /// and of those made since the time before. The second is needed only if a margin period suspends payments.
  std::vector<Value> owed;
  std::vector<Value> paid;
  /// Its mean is the value today, less Holding::certain_value().
  Value value = 0;
  std::vector<Prospect> prospects{};
  std::vector<JumpGroup> jump_groups{};
};

/// One trade of a netting set, or several that are valued together.
class Holding {
 public:
  virtual ~Holding() = default;

  /// Returns the times, besides its schedule's and its scripts', at which it needs to read the model.
  [[nodiscard]] virtual std::vector<double> decision_times() const { return {}; }
  /// Reads what write() will need. The model has just reached one of those times or of the schedule's.
  virtual void read(Scenario& scenario, double time) const = 0;
  /// With no `first_output`, it has no outputs of its own.
  [[nodiscard]] virtual HoldingPath write(Scenario& scenario, std::optional<int> first_output) const = 0;

  /// Returns any part of its value today that is known without a path, and so without the rounding of one.
  [[nodiscard]] virtual double certain_value() const { return 0; }
  /// Returns roughly how much of its options' size is in those that a fitted rule exercises, and that have
  /// Hindsights.
  [[nodiscard]] virtual double share_by_rule() const = 0;
  [[nodiscard]] virtual int outputs() const { return 0; }
  /// Throws InputError if one batch's sums show that a path had no value.
  virtual void check(std::span<const double> /*sums*/) const {}

  /// These are positions in the book.
  std::vector<std::size_t> trades;
};

/// A netting set with its trades as holdings, which keep references to its schedule.
struct HeldSet {
  const NettingSet& terms;
  const Schedule& schedule;
  std::vector<std::unique_ptr<const Holding>> holdings{};

  [[nodiscard]] bool suspends_payments() const {
    return terms.collateral && terms.collateral->payments == MarginPayments::suspended;
  }
};

/// Returns a contract that pays nothing, but makes a model stop at these times and reach as far as `horizon`.
script::Contract clock_of(std::vector<double> times, double horizon);

/// A book as its model's side gives it to the rest.
struct Portfolio {
  /// Starts a graph, and takes the model through all its steps. `also` may read more at each stop.
  [[nodiscard]] std::unique_ptr<Scenario> scenario(
      const Simulation& simulation, const RunOptions& options, int first_output = 0,
      const std::function<void(Scenario&, double)>& also = {}) const;

  const script::Market& market;
  /// These are the scripted trades and a clock, which has every time that a holding reads.
  std::span<const script::Contract> contracts;
  std::vector<HeldSet> sets{};
  /// The model has no discount factors beyond this time.
  double horizon = HUGE_VAL;
};

/// Says which trades must have a holding to themselves, so that their own values are known.
class Pooling {
 public:
  Pooling(const ExposureSettings& settings, const Simulation& simulation, std::size_t trades);

  [[nodiscard]] bool has_shares() const { return has_shares_; }
  [[nodiscard]] bool is_new(std::size_t trade) const { return is_new_[trade]; }
  [[nodiscard]] bool stands_alone(std::size_t trade) const { return has_shares_ || is_new(trade); }

 private:
  bool has_shares_;
  std::vector<bool> is_new_;
};

}  // namespace gridstride::finance::exposure
