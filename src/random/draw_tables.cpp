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

/// Returns the splits of a Brownian bridge over steps of these lengths, from the coarsest level to the
/// finest.
std::vector<BridgeSplit<double>> splits_by_level(std::span<const double> lengths) {
  if (lengths.empty()) return {};
  std::vector<double> starts(lengths.size() + 1);
  std::inclusive_scan(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::vector<BridgeSplit<double>> splits{{.first = 0, .second = 0, .first_weight = 0, .second_weight = 1}};
  for (std::deque<std::pair<int, int>> runs{{0, static_cast<int>(lengths.size())}}; !runs.empty();
       runs.pop_front()) {
    const auto [first, end] = runs.front();
    if (end - first < 2) continue;
    const int second = std::midpoint(first, end);
    const double length = starts[end] - starts[first];
    splits.push_back({first, second, std::sqrt((starts[second] - starts[first]) / length),
                      std::sqrt((starts[end] - starts[second]) / length)});
    runs.emplace_back(first, second);
    runs.emplace_back(second, end);
  }
  return splits;
}

/// Numbers the normals of a bridge from the most important on. The result is indexed [split][factor], with
/// the splits in the order of splits_by_level().
std::vector<int> assign_dimensions(int splits, std::span<const double> variances) {
  const auto factors = static_cast<int>(variances.size());
  std::vector<int> order(splits * variances.size());
  std::iota(order.begin(), order.end(), 0);
  // The share of a Brownian path's variance in its k-th coarsest mode falls as (k + 1/2)^-2.
  std::ranges::stable_sort(order, std::greater{}, [&](int draw) {
    const int rank = draw / factors;
    return variances[draw % factors] / ((rank + 0.5) * (rank + 0.5));
  });
  std::vector<int> dimension_of(order.size());
  for (int dimension = 0; dimension < std::ssize(order); ++dimension)
    dimension_of[order[dimension]] = dimension;
  return dimension_of;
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
  shape_.streaming = Streaming::none;
  if (simulation.normals) {
    shape_.source = Source::replay;
    shape_.replay_paths = paths;
    copy_replay(*simulation.normals);
  } else if (simulation.sampler == Sampler::sobol) {
    shape_.source = Source::sobol;
    prepare_sobol(simulation.seed, lengths, variances);
  } else {
    shape_.source = Source::philox;
    if (!merged) shape_.streaming = Streaming::philox;
  }
}

template <class Real>
void DrawTables<Real>::prepare_sobol(std::uint64_t seed, std::span<const double> lengths,
                                     std::span<const double> variances) {
  const std::vector<BridgeSplit<double>> splits = splits_by_level(lengths);
  const std::vector<int> dimension_of = assign_dimensions(shape_.steps, variances);
  // The splits are taken depth first: in order of their first steps, and then from coarse to fine.
  std::vector<int> order(splits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int rank) { return splits[rank].first; });

  std::vector<int> dimensions;
  int depth = 1;
  for (const int rank : order) {
    const auto [first, second, first_weight, second_weight] = splits[rank];
    depth = std::max(depth, static_cast<int>(bridge_.size()) - first + 1);
    bridge_.push_back({first, second, Real(first_weight), Real(second_weight)});
    for (const int dimension : std::span(dimension_of).subspan(rank * shape_.factors, shape_.factors)) {
      from_philox_.push_back(dimension < sobol_max_dimensions ? 0 : 1);
      if (dimension < sobol_max_dimensions) dimensions.push_back(dimension);
    }
  }
  bridge_.push_back({shape_.steps, shape_.steps, 0, 0});
  arrange_coordinates(seed, dimensions);

  shape_.exceeds_sobol = dimensions.size() < dimension_of.size();
  if (shape_.exceeds_sobol || shape_.merged) return;
  shape_.streaming = Streaming::sobol;
  stack_size_ = depth * shape_.factors;
}

template <class Real>
void DrawTables<Real>::arrange_coordinates(std::uint64_t seed, std::span<const int> dimensions) {
  constexpr unsigned slots = montecarlo::tile_paths;
  const auto count = static_cast<int>(dimensions.size());
  const std::vector<SobolDimension> directions = sobol_dimensions(count);
  const std::vector<Scramble> scrambles = sobol_scrambles(seed, count);
  const std::size_t size = round_up(count, warp_size);
  // The two paths of an antithetic pair are in neighbouring slots, and share a point.
  const auto point_of = [&](unsigned slot) { return (slot >> shape_.antithetic) * points_per_slot; };
  shape_.sobol.size = static_cast<unsigned>(size);
  shape_.sobol.slot_bits = point_of(slots - 1);
  nibbles_.resize(size * sizeof(SobolDimension) / sizeof(std::uint32_t));
  slot_words_.resize(size * slots);
  scrambles_.resize(size * sobol_replications);
  for (int coordinate = 0; coordinate < count; ++coordinate) {
    const int dimension = dimensions[coordinate];
    std::size_t row = 0;
    for (const auto& nibble : directions[dimension].nibbles) {
      for (const std::uint32_t word : nibble) nibbles_[(row++ * size) + coordinate] = word;
    }
    for (unsigned slot = 0; slot < slots; ++slot) {
      slot_words_[(coordinate * slots) + slot] =
          static_cast<std::uint8_t>(directions[dimension].reversed_coordinate(point_of(slot)));
    }
    for (int replication = 0; replication < sobol_replications; ++replication)
      scrambles_[(replication * size) + coordinate] =
          scrambles[(dimension * sobol_replications) + replication];
  }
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
