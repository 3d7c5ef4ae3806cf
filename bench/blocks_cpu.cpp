#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <numeric>

#include "gridstride/gridstride.hpp"
#include "noise.hpp"
#include "race.hpp"

namespace gridstride::benchmarks {
namespace {

template <class Real>
void add_sum(std::string_view range, int reach) {
  add_race(
      "cpu", fmt::format("Exact sum, 2^25 {}, {} range", name(element_of<Real>), range), [=](Race& race) {
        const auto x = noise<Real>(race.context, {1 << 25}, reach);
        race.time("gridstride", [&] { benchmark::DoNotOptimize(sum(race.context, x)); });
        race.time("Plain loop",
                  [&] { benchmark::DoNotOptimize(std::accumulate(x.data(), x.data() + x.size(), Real{0})); });
      });
}

const bool added = [] {
  add_sum<float>("ordinary", 10);
  add_sum<double>("ordinary", 10);
  add_sum<float>("widest", 90);
  add_sum<double>("widest", 980);
  return true;
}();

}  // namespace
}  // namespace gridstride::benchmarks
