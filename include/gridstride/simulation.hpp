#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace gridstride {

/// The arithmetic along a path. Sums over paths are always kept in f64.
enum class Precision { f32, f64 };
enum class Scheme { predictor_corrector, euler };
enum class Sampler { philox, sobol };
enum class Greeks { none, delta, all };
/// How a trade was valued. One that was not simulated has an error of zero. `quoted` means by the market's
/// volatility quotes, interpolated where need be.
enum class Method { monte_carlo, finite_differences, exact, quoted };

/// A simulated number and one standard error of it. A single path gives no error.
struct Estimate {
  double value = 0;
  std::optional<double> error{};

  bool operator==(const Estimate&) const = default;
};

/// Standard normal draws to replay, indexed [path][step][factor]. Spare steps are ignored.
struct Normals {
  std::int64_t paths = 0;
  std::int64_t steps = 0;
  std::int64_t factors = 1;
  std::vector<double> values{};
};

/// Called on the caller's thread, several times a second, with the paths done and the paths in all.
/// Returning false ends the run, and the result is the estimate so far.
using ProgressCallback = std::function<bool(std::int64_t done, std::int64_t total)>;

struct Simulation {
  /// By default 100,000, or every path of `normals`. With `target_error`, the most to run.
  std::optional<std::int64_t> paths{};
  std::uint64_t seed = 1;
  Greeks greeks = Greeks::all;
  /// Rates only.
  Scheme scheme = Scheme::predictor_corrector;
  Sampler sampler = Sampler::philox;
  Precision precision = Precision::f32;
  /// When set, these draws take the sampler's place.
  std::optional<Normals> normals{};
  /// The separate paths that Bermudan swaptions learn their exercise rules on, rounded up to a multiple of
  /// 8,192. A book of more than eight Bermudans takes half as many.
  std::int64_t training_paths = 32'768;
  /// Also find each trade's own Greeks, which takes a pass for each trade.
  bool per_trade = false;
  /// Rates only: parallel shifts of the curve to reprice at, as decimals. Each takes a pass.
  std::vector<double> ladder{};
  ProgressCallback progress{};
  /// Run until the standard error of the book's price is below this. The result is that of a run that asks
  /// for Run::paths paths, bit for bit, if both take the same time steps and no script jumps.
  std::optional<double> target_error{};
  /// Every second path mirrors the draws of another. Both count as paths.
  bool antithetic = false;
  /// Correct each price by a related payoff whose mean is known. In rates only Bermudans have one. Not with
  /// `normals`.
  bool control_variates = true;
  /// Equity only: Heston's time steps, and an American's exercise dates. At 0 the engine chooses the steps,
  /// and an American can be exercised at any time.
  double steps_per_year = 0;
  /// This is called like `progress`, while steps are chosen, exercise rules trained or grids solved. Its two
  /// numbers give the share that is done. If it returns false before there is any estimate, price() throws
  /// RunError.
  ProgressCallback training_progress{};
  /// Rates only: the time steps in each of the model's periods. At 0 the engine chooses them, except that
  /// `normals` and Scheme::euler take one.
  int steps_per_period = 0;
};

/// What a simulation did.
struct Run {
  /// This is what Context::device() returns.
  std::string device;
  /// The paths behind the estimates: fewer than were asked for if the run is partial.
  std::int64_t paths = 0;
  /// The progress callback ended the run early.
  bool partial = false;
  /// Wall time in the solver.
  double seconds = 0;
  /// This is what Context::ranks() returns.
  int ranks = 1;
  /// The time steps in a path of a book.
  int steps = 0;
};

/// The book's price from only some of the paths.
struct PartialPrice {
  std::int64_t paths = 0;
  Estimate price;
};

}  // namespace gridstride
