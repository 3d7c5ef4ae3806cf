#include "random/draw_tables.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <utility>

#include "core/require.hpp"

namespace gridstride::random {
namespace {

constexpr std::int64_t default_paths = 100'000;
constexpr std::int64_t max_paths = std::int64_t{1} << 44U;
// A point's index has 32 bits.
constexpr std::int64_t max_sobol_paths = std::int64_t{sobol_replications} << 32U;
// This limit on a supplied normal is far beyond any real draw, and far below overflow.
constexpr double max_normal = 100;

void check_normals(const Normals& normals, int steps, int factors) {
  const auto size = static_cast<double>(normals.paths) * static_cast<double>(normals.steps) *
                    static_cast<double>(normals.factors);
  require(normals.paths > 0 && normals.steps >= 0 && size == static_cast<double>(normals.values.size()),
          "normals: {} values do not make one or more paths of {} steps and {} factors",
          normals.values.size(), normals.steps, normals.factors);
  require(normals.steps >= steps, "normals has {} steps a path, but the book needs {}", normals.steps, steps);
  require(normals.factors == factors, "normals has {} factors, but the model has {}", normals.factors,
          factors);
  for (std::int64_t path = 0; path < normals.paths; ++path) {
    for (int draw = 0; draw < steps * factors; ++draw) {
      const double value = normals.values[(path * normals.steps * factors) + draw];
      require(std::abs(value) <= max_normal, "normals: path {}, step {} holds {}, which is no normal draw",
              path, draw / factors, value);
    }
  }
}

}  // namespace

std::int64_t checked_paths(const Simulation& simulation, int steps, int factors) {
  if (simulation.normals) {
    require(!simulation.antithetic, "normals are replayed as they are, so they cannot be antithetic");
    check_normals(*simulation.normals, steps, factors);
    const std::int64_t paths = simulation.paths.value_or(simulation.normals->paths);
    require(paths >= 1 && paths <= simulation.normals->paths,
            "paths is {}; it must be from 1 to the {} that normals holds", paths, simulation.normals->paths);
    return paths;
  }
  const std::int64_t most = simulation.sampler == Sampler::sobol ? max_sobol_paths : max_paths;
  const std::int64_t paths = simulation.paths.value_or(simulation.target_error ? most : default_paths);
  require(paths >= 1 && paths <= most, "paths is {}; it must be from 1 to {}", paths, most);
  return paths;
}

int replications(const Simulation& simulation) {
  return simulation.sampler == Sampler::sobol && !simulation.normals ? sobol_replications
                                                                     : montecarlo::batch_count;
}

template <class Real>
DrawTables<Real>::DrawTables(const Simulation& simulation, std::int64_t paths,
                             std::span<const double> lengths, std::span<const double> variances,
                             bool merged) {
  std::vector<double> halves;
  if (merged) {
    for (const double length : lengths) halves.insert(halves.end(), 2, length / 2);
    lengths = halves;
  }
  shape_.merged = merged;
  shape_.key = PhiloxKey(simulation.seed);
  shape_.antithetic = simulation.antithetic ? 1 : 0;
  shape_.steps = static_cast<int>(lengths.size());
  shape_.factors = static_cast<int>(variances.size());
  if (simulation.normals) {
    shape_.source = Source::replay;
    shape_.replay_paths = paths;
    copy_replay(*simulation.normals);
  } else if (simulation.sampler == Sampler::sobol) {
    shape_.source = Source::sobol;
    build_bridge(lengths);
    assign_dimensions(variances);
    scrambles_ = sobol_scrambles(simulation.seed, static_cast<int>(dimensions_.size()));
  } else {
    shape_.source = Source::philox;
  }
}

template <class Real>
void DrawTables<Real>::build_bridge(std::span<const double> lengths) {
  if (lengths.empty()) return;
  std::vector<double> ends(lengths.size());
  std::inclusive_scan(lengths.begin(), lengths.end(), ends.begin());
  for (const double length : lengths) inverse_root_length_.push_back(Real(1 / std::sqrt(length)));

  const int last = shape_.steps - 1;
  bridge_.push_back({last, -1, -1, 0, 0, Real(std::sqrt(ends.back()))});
  for (std::deque<std::pair<int, int>> gaps{{-1, last}}; !gaps.empty(); gaps.pop_front()) {
    const auto [left, right] = gaps.front();
    if (right - left < 2) continue;
    const int middle = left + ((right - left) / 2);
    const double before = ends[middle] - (left < 0 ? 0 : ends[left]);
    const double after = ends[right] - ends[middle];
    const double span = before + after;
    bridge_.push_back({middle, left, right, Real(after / span), Real(before / span),
                       Real(std::sqrt(before * after / span))});
    gaps.emplace_back(left, middle);
    gaps.emplace_back(middle, right);
  }
}

template <class Real>
void DrawTables<Real>::assign_dimensions(std::span<const double> variances) {
  const int factors = shape_.factors;
  std::vector<int> order(bridge_.size() * factors);
  std::iota(order.begin(), order.end(), 0);
  // The share of a Brownian path's variance in its k-th coarsest mode falls as (k + 1/2)^-2.
  std::ranges::stable_sort(order, std::greater{}, [&](int draw) {
    const int rank = draw / factors;
    return variances[draw % factors] / ((rank + 0.5) * (rank + 0.5));
  });

  const int count = std::min(static_cast<int>(order.size()), sobol_max_dimensions);
  dimensions_ = sobol_dimensions(count);
  dimension_of_.assign(order.size(), -1);
  for (int dimension = 0; dimension < count; ++dimension) dimension_of_[order[dimension]] = dimension;
}

template <class Real>
void DrawTables<Real>::copy_replay(const Normals& normals) {
  replay_.reserve(shape_.replay_paths * shape_.steps * shape_.factors);
  for (std::int64_t path = 0; path < shape_.replay_paths; ++path) {
    for (int step = 0; step < shape_.steps; ++step) {
      const std::int64_t first = ((path * normals.steps) + step) * normals.factors;
      for (int factor = 0; factor < shape_.factors; ++factor)
        replay_.push_back(Real(normals.values[first + factor]));
    }
  }
}

template class DrawTables<float>;
template class DrawTables<double>;

}  // namespace gridstride::random
