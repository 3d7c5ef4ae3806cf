/// Steps of the flow solver. peers/flows.py takes the same ones, under the same names.
#include "gridstride/flow.hpp"

#include <fmt/format.h>

#include "race.hpp"

namespace gridstride::benchmarks {
namespace {

void race_flow(Race& race, std::int64_t n, Precision precision, std::int64_t members, int steps) {
  const double step = 1.0 / static_cast<double>(n);
  const FlowProblem problem{
      .points = {n, n}, .viscosity = 1e-3, .step = step, .precision = precision, .members = members};
  Flow flow(race.context, problem, {.vortices = {{2.5, 3, 2, 0.4}, {3.7, 3.2, 2, 0.4}}});
  const auto go_on = [&] { flow.advance(flow.time() + (steps * step)); };
  go_on();
  race.figures["answer"] = flow.diagnostics()[0].enstrophy.value;
  race.time("gridstride", go_on);
  race.figures["seconds: gridstride"] /= steps;
}

const bool added = [] {
  const auto add = [](const std::string& device, std::int64_t n, std::int64_t members, int steps) {
    for (const Precision precision : {Precision::f64, Precision::f32})
      add_race(
          device,
          fmt::format("Flow step, {} of {}^2 {}", members, n, precision == Precision::f32 ? "f32" : "f64"),
          [=](Race& race) { race_flow(race, n, precision, members, steps); });
  };
  for (const std::int64_t n : {256, 1024, 2048, 3072, 4096}) add("gpu", n, 1, n < 2048 ? 200 : 20);
  for (const std::int64_t n : {6144, 8192, 12288, 16384}) add("gpu", n, 1, 2);
  add("gpu", 128, 256, 20);
  add("cpu", 256, 1, 20);
  add("cpu", 1024, 1, 2);
  return true;
}();

}  // namespace
}  // namespace gridstride::benchmarks
