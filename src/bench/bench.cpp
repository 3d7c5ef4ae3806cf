/// A problem's work divided by a peak rate (a ceiling) bounds its time. The largest bound is the bottleneck.
#include <algorithm>
#include <array>

#include "bench/problems.hpp"
#include "core/require.hpp"
#include "probe/experiments.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace {

using namespace standard;
using probing::ExperimentContext;

/// The work per path, point or ray. tools/count_work.py counts it on a GPU; a CPU runs the same formulas.
struct WorkCounts {
  double bytes;
  double fp32;
  double fp64;
  /// These two counts apply only to a GPU, and include every lane of a warp, whether active or not.
  double special;
  double instructions;
  /// A CPU's count in place of those. It divides in hardware, and its adjoint stores what a GPU's recomputes.
  double exponentials = 0;
};

struct StandardProblem {
  const char* solver;
  const char* label;
  Problem* run;
  const char* unit;
  WorkCounts work;
};

constexpr auto problems = std::to_array<StandardProblem>({
    {"price", "Rates", rates_price, "Mpaths/s", {6.4, 23400, 0.5, 3340, 21900, 2380}},
    {"price", "Rates, Greeks", rates_greeks, "Mpaths/s", {2980, 83000, 6, 7250, 67900, 2380}},
    {"price", "Heston, Greeks", heston_greeks, "Mpaths/s", {7, 56800, 0, 3290, 48000, 252}},
    {"derivative", "Derivative", nine_point_derivative, "Mpoints/s", {8, 26, 0, 0.5, 48.6}},
    {"poisson", "Poisson", electrodes, "Mnodes/s", {2530, 1640, 548, 253, 13400}},
    {"convolve", "Convolution", long_filter, "Msamples/s", {9.59, 63, 0, 0, 86}},
    {"flow", "Flow", merging_vortices, "Mpoint-steps/s", {290, 0, 814, 12.2, 1130}},
    {"render", "Path tracer", many_spheres, "Mrays/s", {38.1, 438, 5.3, 50.1, 2380}},
    {"sum", "Exact sum", exact_total, "Mterms/s", {8, 0, 14.1, 0, 18.7}},
});

SolverSpeed speed_of(ExperimentContext& experiment, const StandardProblem& problem, const Rates& ceilings) {
  Trial trial{experiment, problem.label};
  problem.run(trial);
  const probing::Sample rate = trial.units / trial.seconds;
  const WorkCounts& work = problem.work;
  // A card's schedulers issue 128 lanes a clock, as many as it has FP32 units or twice as many.
  const double issue = experiment.card
                           ? 128 * experiment.info().clock_hz * experiment.info().multiprocessors *
                                 ceilings.fp32 / experiment.info().theoretical.fp32
                           : HUGE_VAL;
  const auto [seconds, limit] = std::max<std::pair<double, std::string>>({
      {work.bytes / ceilings.bandwidth, "memory bandwidth"},
      {work.fp32 / ceilings.fp32, "FP32 arithmetic"},
      {work.fp64 / ceilings.fp64, "FP64 arithmetic"},
      {(experiment.card ? work.special : work.exponentials) / ceilings.special, "special functions"},
      {work.instructions / issue, "instruction issue"},
  });
  const auto units = static_cast<double>(trial.units);
  const double share = seconds * rate.median;
  const double millions = experiment.record(problem.label, rate, {problem.unit, 1e6, Better::higher});
  experiment.conclude("{}: {}% of the ceiling on {}.", {problem.label, 100 * share, limit});
  return {.throughput = {problem.label, millions, rate.spread, problem.unit},
          .solver = problem.solver,
          .description = trial.description,
          .seconds = trial.seconds.median,
          .flops = units * (work.fp32 + work.fp64),
          .bytes = units * work.bytes,
          .limit = limit,
          .share = share};
}

}  // namespace

void Trial::time(const ExperimentContext::Work& call) {
  {
    const runtime::TraceRange range(("counted " + label).c_str());
    call();
  }
  seconds = experiment.wall_time(call);
}

std::vector<std::string> bench_solvers() {
  std::vector<std::string> names;
  for (const StandardProblem& problem : problems) {
    if (names.empty() || names.back() != problem.solver) names.emplace_back(problem.solver);
  }
  return names;
}

BenchResult bench(Context& context, const std::vector<std::string>& solvers, const ProbeOptions& options) {
  const std::vector<std::string> all = bench_solvers();
  for (const std::string& solver : solvers)
    require(std::ranges::count(all, solver) > 0, "there is no solver '{}'", solver);
  BenchResult result;
  result.findings = {ExperimentContext::run(context, options, "ceilings", [&](ExperimentContext& experiment) {
    result.ceilings = probing::arithmetic_ceilings(experiment);
    result.ceilings.bandwidth = probing::memory_ceiling(experiment);
  })};
  if (result.findings[0].outcome != Outcome::measured) return result;
  for (const std::string& solver : solvers.empty() ? all : solvers) {
    std::vector<SolverSpeed> speeds;
    result.findings.push_back(
        ExperimentContext::run(context, options, solver, [&](ExperimentContext& experiment) {
          for (const StandardProblem& problem : problems) {
            if (solver == problem.solver) speeds.push_back(speed_of(experiment, problem, result.ceilings));
          }
        }));
    if (result.findings.back().outcome == Outcome::measured)
      result.speeds.insert(result.speeds.end(), speeds.begin(), speeds.end());
  }
  return result;
}

}  // namespace gridstride
