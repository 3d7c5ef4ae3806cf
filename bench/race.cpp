#include "race.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "gridstride/error.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::benchmarks {

void Race::time(const std::string& engine, const Call& call, const Call& prepare) {
  std::vector<double> seconds;
  for (const runtime::Stopwatch all; seconds.size() < 4 || all.seconds() < 0.1;) {
    if (prepare) prepare();
    context.wait();
    const runtime::Stopwatch one;
    call();
    context.wait();
    seconds.push_back(one.seconds());
  }
  std::sort(seconds.begin() + 1, seconds.end());
  double& best = figures.try_emplace("seconds: " + engine, HUGE_VAL).first->second;
  best = std::min(best, seconds[seconds.size() / 2]);
}

void Race::agree(double own, double peer, double tolerance) {
  const bool close = std::abs(own - peer) <= tolerance * std::abs(own);
  if (!close) throw std::logic_error(fmt::format("gridstride has {}, and its peer {}", own, peer));
}

void add_race(const std::string& device, const std::string& work, const std::function<void(Race&)>& body) {
  const auto run = [=](benchmark::State& state) {
    try {
      Race race{Context({.device = device, .threads = 1})};
      for ([[maybe_unused]] auto iteration : state) body(race);
      state.counters.insert(race.figures.begin(), race.figures.end());
    } catch (const RunError& error) {
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(fmt::format("arrays/{}/{}", device, work).c_str(), run)
      ->Iterations(1)
      ->Repetitions(1);
}

}  // namespace gridstride::benchmarks
