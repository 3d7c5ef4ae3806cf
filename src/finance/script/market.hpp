/// The seam between a script and a model. A model writes its own steps into a graph, and says what can be
/// observed after each. It needs no adjoint of its own: it only ties its constants to the graph's inputs.
#pragma once

#include <map>

#include "finance/script/contract.hpp"
#include "finance/script/graph/adjoint.hpp"
#include "montecarlo/batch_sums.hpp"

namespace gridstride::finance::script {

/// Hands out a path's normal draws, in the order in which the other kernels take them.
class DrawStream {
 public:
  DrawStream(Graph& graph, bool stored) : graph_(graph), stored_(stored) {}

  /// Making draws is a block of its own, so all of a step's are best taken before it.
  Value next();
  /// Skips the rest of a block of random numbers, so that earlier and later draws share none.
  void skip_to_block() { taken_ = round_up(taken_, 4); }

  /// The blocks from this number on are far beyond those of any path's steps.
  static constexpr int first_spare_block = 1 << 30;

 private:
  Graph& graph_;
  bool stored_;
  int taken_ = 0;
  std::array<Value, 4> block_{};
};

/// Returns a uniform draw that is independent of the path's steps. It is the same at each call.
Value spare_uniform(Graph& graph);

/// What a model may need for the Greeks that an adjoint alone does not give.
struct SweptBook {
  const Adjoint& adjoint;
  /// It is the value of the book, over its largest notional. It is zero in the run that measures the bias of
  /// smoothing, and so is whatever `revalue` returns.
  Value value;
  /// Evaluates the path again with some constants changed. Exercise, and the conditions that are known today,
  /// stay as they were.
  std::function<Value(std::span<const std::pair<Value, Value>>)> revalue;
  /// A finite difference may move a variable by this many of its standard deviations.
  double bandwidth;
};

/// Turns a run's sums into those of its engine's Greeks.
using GreekMap = std::function<montecarlo::BatchSums(const montecarlo::BatchSums&, int threads)>;

/// One path of a model. It goes only forward, and is read at the time that it has reached.
class PathModel {
 public:
  virtual ~PathModel() = default;

  /// The time is that of an event. Each step is one block of the graph or more.
  virtual void advance_to(double time) = 0;
  virtual Value observe(const Observable& observable) = 0;
  /// Returns what 1, paid now or later, is worth today on this path.
  virtual Value deflator(double paid) = 0;
  /// Returns the variables of the market on which an exercise rule regresses, with the most telling first.
  virtual std::vector<Value> state(const Terms& terms) = 0;

  /// The rest is for a graph with an adjoint, once that has been swept.
  virtual void add_greeks(const SweptBook& book) = 0;
  [[nodiscard]] virtual int end_of_outputs() const = 0;
  [[nodiscard]] virtual GreekMap greek_map(double largest_notional) const = 0;
};

struct PathSetting {
  Graph& graph;
  DrawStream& draws;
  std::span<const Contract> trades;
  Greeks greeks;
  Scheme scheme;
  /// The trades' prices, at unit notional, are the first outputs. The model's start here.
  int first_output;
  /// An exposure never replays its path on other draws, so the model may leave its steps to routines.
  bool for_exposure;
};

/// A model on the time steps of a book.
class Market {
 public:
  virtual ~Market() = default;

  [[nodiscard]] virtual std::unique_ptr<PathModel> path(const PathSetting& setting) const = 0;
  /// These two are the arguments of random::DrawTables.
  [[nodiscard]] virtual std::vector<double> step_lengths() const = 0;
  [[nodiscard]] virtual std::vector<double> factor_variances() const = 0;
  [[nodiscard]] virtual double discount(double time) const = 0;
  [[nodiscard]] virtual std::optional<Date> today() const = 0;
};

/// Reads a model for some trades, and remembers what it has read.
class MarketReader {
 public:
  MarketReader(Graph& graph, PathModel& model) : graph_(graph), model_(model) {}

  /// Takes the model through all its steps, and reads all that the trades will ask for. They can then be
  /// valued one after another. A single trade is better valued as the model goes. `at_event` may read more,
  /// at each time that the model stops.
  void read_ahead(std::span<const Contract> trades, const std::function<void(double time)>& at_event = {});

  void reach(double time);
  Value observe(const Observable& observable);
  Value deflator(double now, double paid);
  const std::vector<Value>& state(double now, const Terms& terms);

 private:
  Graph& graph_;
  PathModel& model_;
  double reached_ = 0;
  std::map<Observable, Value> observed_;
  std::map<std::pair<double, double>, Value> deflators_;
  std::map<std::tuple<double, double, std::vector<int>>, std::vector<Value>> states_;
};

/// Returns the day that is nearest to a time.
Date date_after(Date today, double years);

}  // namespace gridstride::finance::script
