/// Measurements of the machine, and of the solvers on it. docs/reference/probe.md describes each.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gridstride/context.hpp"
#include "gridstride/devices.hpp"

namespace gridstride {

/// The direction in which a measurement improves. `neither` is for quantities that are not speeds.
enum class Better { higher, lower, neither };

struct Measurement {
  /// A name that is unique within its experiment.
  std::string label;
  /// The median of the repeats, and their interquartile range as a fraction of the median.
  double value = 0;
  double spread = 0;
  std::string unit;
  Better better = Better::higher;
  std::optional<double> theoretical{};
  /// The name of the curve that this point is on, or "" if it stands alone, and its position on that curve.
  std::string series{};
  double x = 0;
};

enum class Outcome { measured, not_applicable, failed };

struct Finding {
  std::string name;
  Outcome outcome = Outcome::measured;
  /// A sentence that says what the figures show, or why there are none.
  std::string sentence{};
  std::vector<Measurement> measurements{};
  /// The quantity that Measurement::x counts.
  std::string axis{};
  /// Notes on parts that were left out, and on anything that kept the figures below the machine's best.
  std::vector<std::string> notes{};
  bool throttled = false;
  /// How many times its arrays were halved to fit in memory.
  int halvings = 0;
  double seconds = 0;
};

struct Experiment {
  std::string name;
  std::string question;
  /// Whether the experiment can run on the CPU. Otherwise it needs a GPU.
  bool on_cpu = false;
};

struct ProbeOptions {
  /// The repeats of each measurement, 3 to 1,000. A slow one stops after 3, once `repeats` × 0.1 s is up.
  int repeats = 11;
  /// The memory limit for an experiment's arrays, at least 1 MiB. They never take over half of what is free.
  std::optional<std::int64_t> memory_bytes{};
  /// A callback that runs between repeats. If it returns false, the experiment ends as not applicable.
  std::function<bool()> go_on{};
};

std::vector<Experiment> experiments();

/// Runs one experiment. A wrong result or a failed launch gives Outcome::failed, not an exception.
Finding probe(Context& context, std::string_view experiment, const ProbeOptions& options = {});

/// A solver's speed on one standard problem.
struct SolverSpeed {
  /// The measured throughput, whose label names the problem.
  Measurement throughput;
  std::string solver;
  std::string description;
  double seconds = 0;
  /// The operations and the main-memory traffic of the method, for a roofline model.
  double flops = 0;
  double bytes = 0;
  /// The resource that bounds the solver's speed, and the fraction of that ceiling that it reaches.
  std::string limit;
  double share = 0;
};

struct BenchResult {
  /// The machine's peak rates, measured just before the solvers run.
  Rates ceilings;
  std::vector<SolverSpeed> speeds;
  /// A finding for the ceilings and, if they were measured, for each solver. A wrong answer is `failed`.
  std::vector<Finding> findings;
};

/// Returns the solver names that bench() accepts.
std::vector<std::string> bench_solvers();

/// Benchmarks the named solvers, or all of them if `solvers` is empty.
BenchResult bench(Context& context, const std::vector<std::string>& solvers = {},
                  const ProbeOptions& options = {});

}  // namespace gridstride
