/// Measurements of the machine, and of the solvers on it. docs/probe.md describes each.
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

/// `neither` is for what is not a speed.
enum class Better { higher, lower, neither };

struct Measurement {
  /// Unique in its experiment.
  std::string label;
  /// The median of the repeats, and the distance between their quartiles as a share of it.
  double value = 0;
  double spread = 0;
  std::string unit;
  Better better = Better::higher;
  std::optional<double> theoretical{};
  /// The curve that it is a point of, and where. It is empty for a figure that stands alone.
  std::string series{};
  double x = 0;
};

enum class Outcome { measured, not_applicable, failed };

struct Finding {
  std::string name;
  Outcome outcome = Outcome::measured;
  /// What the figures show, or why there are none.
  std::string sentence{};
  std::vector<Measurement> measurements{};
  /// What Measurement::x counts.
  std::string axis{};
  /// Parts that were left out, and whatever makes the figures less than the machine's best.
  std::vector<std::string> notes{};
  bool throttled = false;
  /// How many times its arrays were halved to fit in memory.
  int halvings = 0;
  double seconds = 0;
};

struct Experiment {
  std::string name;
  std::string question;
  /// Otherwise it needs a GPU.
  bool on_cpu = false;
};

struct ProbeOptions {
  /// Of each measurement, from 3 to 1,000. It stops at 3 once they have taken a tenth of a second for each.
  int repeats = 11;
  /// The most that an experiment's arrays take, at least 1 MiB. They never take over half of what is free.
  std::optional<std::int64_t> memory_bytes{};
  /// Called between repeats. If it returns false, the experiment ends as not applicable.
  std::function<bool()> go_on{};
};

std::vector<Experiment> experiments();

/// Runs one on the context's device. A wrong result or a failed launch is Outcome::failed, not an exception.
Finding probe(Context& context, std::string_view experiment, const ProbeOptions& options = {});

/// A solver's speed on one standard problem.
struct SolverSpeed {
  /// Its label names the problem.
  Measurement throughput;
  std::string solver;
  std::string description;
  double seconds = 0;
  /// The work that the method does, for a roofline. The bytes are those of main memory.
  double flops = 0;
  double bytes = 0;
  /// The resource that its work would take longest on, and the share of that ceiling that it reaches.
  std::string limit;
  double share = 0;
};

struct BenchResult {
  /// Measured just before the solvers.
  Rates ceilings;
  std::vector<SolverSpeed> speeds;
  /// That of the ceilings and, if they were measured, one for each solver. A wrong answer is Outcome::failed.
  std::vector<Finding> findings;
};

/// The names that bench() takes.
std::vector<std::string> bench_solvers();

/// By default all of them.
BenchResult bench(Context& context, const std::vector<std::string>& solvers = {},
                  const ProbeOptions& options = {});

}  // namespace gridstride
