#include "finance/exposure/spline_fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/clones.hpp"
#include "finance/exposure/normal_equations.hpp"

namespace gridstride::finance::exposure {
namespace {

using script::Value;

/// The knots of the index's spline are at these of its quantiles.
constexpr std::array knot_levels{0.01, 0.04, 0.1, 0.2, 0.32, 0.44, 0.56, 0.68, 0.8, 0.9, 0.96, 0.99};
/// Only the first variables can have splines of their own.
constexpr std::size_t most_with_splines = 8;
constexpr std::size_t least_paths_for_each_function = 8;

/// Writes each function's values on a block of paths. Each processor takes its widest clone, here and below.
GS_CLONES("avx512f", "avx2")
void fill_columns(std::span<const BasisFunction> functions, std::span<const Block> coordinates,
                  std::span<Block> columns) {
  for (std::size_t k = 0; k < functions.size(); ++k) {
    const BasisFunction& function = functions[k];
    const float knot = function.knot;
    const float least = function.side > 0 ? 0 : -HUGE_VALF;
    const float most = function.side < 0 ? 0 : HUGE_VALF;
    const float* const own = coordinates[function.coordinate].at.data();
    const float* const factor = coordinates[function.factor].at.data();
    float* const column = columns[k].at.data();
#pragma omp simd
    for (std::size_t path = 0; path < block_paths; ++path) {
      const float offset = own[path] - knot;
      const float floored = offset > least ? offset : least;
      column[path] = (floored < most ? floored : most) * factor[path];
    }
  }
}

GS_CLONES("avx512f", "avx2")
Block combination_of(std::span<const Block> columns, std::span<const float> weights) {
  Block sum{};
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const float weight = weights[k];
    const float* const column = columns[k].at.data();
    float* const total = sum.at.data();
#pragma omp simd
    for (std::size_t path = 0; path < block_paths; ++path) total[path] += weight * column[path];
  }
  return sum;
}

/// The coordinates are the constant 1, the index, and then the other variables.
std::vector<BasisFunction> basis_of(std::span<const float> knots, int others) {
  constexpr int index = 1;
  constexpr float other_knot = 0.6F;
  const std::size_t half = knots.size() / 2;
  std::vector<BasisFunction> functions{{0}, {index}};
  // Each hinge turns away from the median, so that no two are much alike.
  for (std::size_t k = 0; k < knots.size(); ++k) functions.push_back({index, 0, k < half ? -1 : 1, knots[k]});
  for (int other = index + 1; other <= index + others; ++other) {
    functions.insert(functions.end(), {{other},
                                       {other, 0, -1, -other_knot},
                                       {other, 0, 1, other_knot},
                                       {index, other, -1, knots[half - 2]},
                                       {index, other, 1, knots[half + 1]}});
    for (int earlier = index; earlier < other; ++earlier) functions.push_back({earlier, other});
  }
  return functions;
}

/// Appends the functions whose means are zero. The two coordinates after the `others` are the first two
/// Hermite polynomials of the move.
void add_controls(std::span<const float> knots, int others, std::vector<BasisFunction>& functions) {
  const int move = 2 + others;
  for (int coordinate = 0; coordinate < move; ++coordinate) functions.push_back({coordinate, move});
  for (const std::size_t k : {2, 4, 7, 9})
    functions.push_back({1, move, 2 * k < knots.size() ? -1 : 1, knots[k]});
  functions.insert(functions.end(), {{0, move + 1}, {1, move + 1, -1, knots[5]}, {1, move + 1, 1, knots[6]}});
}

/// Returns the block that starts at `first`, with zeros past the end of the values.
Block block_of(const Samples& values, std::size_t first) {
  Block block{};
  std::copy_n(&values[first], std::min(block_paths, values.size() - first), block.at.begin());
  return block;
}

/// Some samples, less their mean and over their standard deviation. They are zero if they hardly vary.
struct Standardised {
  explicit Standardised(Samples samples) : values(std::move(samples)) {
    // Every fifth path is enough, and spares time.
    const std::size_t stride = values.size() > 1024 ? 5 : 1;
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t path = 0; path < values.size(); path += stride, ++count) {
      const double offset = double{values[path]} - values[0];
      sum += offset;
      squares += offset * offset;
    }
    mean = values[0] + (sum / count);
    deviation = std::sqrt(std::max(squares - (sum * sum / count), 0.0) / count);
    // What moves only by its rounding tells nothing.
    if (deviation > std::max(1e-6 * std::abs(mean), 1e-30)) scale = static_cast<float>(1 / deviation);
    shift = static_cast<float>(-mean * scale);
    for (float& value : values) value = (value * scale) + shift;
  }

  Samples values;
  double mean = 0;
  double deviation = 0;
  float scale = 0;
  float shift = 0;
};

void add_multiple(Samples& sum, float weight, const Samples& values) {
#pragma omp simd
  for (std::size_t path = 0; path < sum.size(); ++path) sum[path] += weight * values[path];
}

Samples on_paths(const Samples& all, std::span<const int> paths) {
  if (paths.size() == all.size()) return all;
  Samples own(paths.size());
  std::ranges::transform(paths, own.begin(), [&](int path) { return all[path]; });
  return own;
}

/// Returns the coefficients of a linear regression on standardised variables. The ridge keeps variables that
/// are nearly alike from cancelling each other, which would leave an index of their curvature alone.
std::vector<double> linear_slopes(std::span<const Samples> variables, const Samples& targets) {
  NormalEquations equations(1 + variables.size());
  const Samples ones(targets.size(), 1);
  std::vector<Block> columns;
  for (std::size_t first = 0; first < targets.size(); first += block_paths) {
    columns = {block_of(ones, first)};
    for (const Samples& variable : variables) columns.push_back(block_of(variable, first));
    columns.push_back(block_of(targets, first));
    equations.add(columns);
  }
  const std::vector<double> coefficients = equations.solve(1e-3 * static_cast<double>(targets.size()));
  return {coefficients.begin() + 1, coefficients.end()};
}

/// Returns the quantiles at these levels, from about `enough` of the paths.
std::vector<float> quantiles_of(const Samples& index, std::span<const double> levels, std::size_t enough) {
  // The stride is odd, so that it does not keep to a few of Sobol's scrambles.
  const std::size_t stride = (index.size() / enough) | 1U;
  Samples some;
  for (std::size_t path = 0; path < index.size(); path += stride) some.push_back(index[path]);
  std::ranges::sort(some);
  std::vector<float> knots(levels.size());
  std::ranges::transform(levels, knots.begin(), [&](double level) {
    return some[static_cast<std::size_t>(level * static_cast<double>(some.size()))];
  });
  return knots;
}

/// Appends the hinges that cut each piece of the index's spline into parts, as far as the paths allow. They
/// depend on the index alone, so the errors of trades that hedge each other cancel.
void add_finer_hinges(const Samples& index, std::size_t parts, std::vector<BasisFunction>& functions) {
  constexpr std::size_t paths_for_each_part = 4096;
  parts = std::min(parts, index.size() / paths_for_each_part);
  if (parts < 2) return;
  std::vector<double> levels;
  for (std::size_t k = 0; k <= knot_levels.size(); ++k) {
    for (std::size_t part = 1; part < parts; ++part)
      levels.push_back(std::lerp(k == 0 ? 0 : knot_levels.at(k - 1),
                                 k == knot_levels.size() ? 1 : knot_levels.at(k),
                                 static_cast<double>(part) / static_cast<double>(parts)));
  }
  for (const float knot : quantiles_of(index, levels, paths_for_each_part))
    functions.push_back({1, 0, knot < 0 ? -1 : 1, knot});
}

}  // namespace

std::vector<Samples> SplineFit::choose_coordinates(std::span<const Samples> variables,
                                                   std::span<const Samples> shocks, const Samples& targets,
                                                   std::span<const int> paths, Index index, Samples& move) {
  std::vector<Samples> standardised;
  for (const Samples& variable : variables) {
    Standardised own(on_paths(variable, paths));
    variables_.push_back({own.scale, own.shift});
    standardised.push_back(std::move(own.values));
  }
  for (const Samples& shock : shocks) standardised.push_back(on_paths(shock, paths));
  std::vector<double> slopes(standardised.size());
  if (index == Index::fitted && (variables.size() > 1 || shocks.size() > 1))
    slopes = linear_slopes(standardised, targets);
  if (!shocks.empty()) {
    const std::span own = std::span(slopes).last(shocks.size());
    const double length = std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 0.0));
    move.resize(paths.size());
    for (std::size_t k = 0; k < own.size() && length > 0; ++k)
      add_multiple(move, static_cast<float>(own[k] / length), standardised[variables.size() + k]);
    if (!(length > 0)) move = standardised[variables.size()];
  }
  slopes.resize(variables.size());
  const auto main = std::ranges::max_element(slopes, {}, [](double slope) { return std::abs(slope); });
  if (*main == 0) *main = 1;
  Samples mix(paths.size());
  for (std::size_t k = 0; k < variables.size(); ++k) {
    variables_[k].weight_in_index = static_cast<float>(slopes[k] / *main);
    add_multiple(mix, variables_[k].weight_in_index, standardised[k]);
  }
  // The index has a mean of zero already, and now gets a deviation of one.
  const float scale = Standardised(mix).scale;
  for (Variable& variable : variables_) variable.weight_in_index *= scale;
  for (float& value : mix) value *= scale;

  std::vector<Samples> coordinates;
  coordinates.push_back(std::move(mix));
  for (std::size_t k = 0; k < std::min(variables.size(), most_with_splines); ++k) {
    if (&slopes[k] == &*main || variables_[k].scale == 0) continue;
    others_.push_back(static_cast<int>(k));
    coordinates.push_back(std::move(standardised[k]));
  }
  return coordinates;
}

SplineFit::SplineFit(std::span<const Samples> variables, std::span<const Samples> shocks,
                     const Samples& targets, std::span<const int> paths, Index index, Samples& fitted,
                     int fineness) {
  if (paths.empty()) return;
  Samples own_targets = on_paths(targets, paths);
  const double mean =
      std::reduce(own_targets.begin(), own_targets.end(), 0.0) / static_cast<double>(paths.size());
  // A rare payoff may miss the few paths that Standardised looks at, so targets go by their greatest size.
  float size = 0;
  for (float& target : own_targets) size = std::max(size, std::abs(target -= static_cast<float>(mean)));
  coefficients_ = {static_cast<float>(mean)};
  for (const int path : paths) fitted[path] = coefficients_[0];
  if (variables.empty() || size < 1e-30) return;
  for (float& target : own_targets) target *= 1 / size;

  Samples move;
  const std::vector<Samples> coordinates =
      choose_coordinates(variables, shocks, own_targets, paths, index, move);
  const std::vector<float> knots = quantiles_of(coordinates[0], knot_levels, 400);
  functions_ = basis_of(knots, static_cast<int>(others_.size()));
  while (!others_.empty() && paths.size() < least_paths_for_each_function * functions_.size()) {
    others_.pop_back();
    functions_ = basis_of(knots, static_cast<int>(others_.size()));
  }
  if (paths.size() < 2 * functions_.size()) return;
  add_finer_hinges(coordinates[0], fineness, functions_);

  std::vector<BasisFunction> all = functions_;
  if (!move.empty() && paths.size() >= least_paths_for_each_function * functions_.size())
    add_controls(knots, static_cast<int>(others_.size()), all);
  const std::size_t first_move = 2 + others_.size();
  std::vector<Block> blocks(first_move + 2);
  std::vector<Block> columns(all.size() + 1);
  const auto fill_block = [&](std::size_t first) {
    blocks[0].at.fill(1);
    for (std::size_t k = 1; k < first_move; ++k) blocks[k] = block_of(coordinates[k - 1], first);
    // Each function is a multiple of a coordinate, so all are zero past the last path.
    if (first + block_paths > paths.size())
      std::ranges::fill(std::span(blocks[0].at).subspan(paths.size() - first), 0);
  };
  NormalEquations equations(all.size());
  for (std::size_t first = 0; first < paths.size(); first += block_paths) {
    fill_block(first);
    if (!move.empty()) blocks[first_move] = block_of(move, first);
    std::ranges::transform(blocks[first_move].at, blocks[0].at, blocks[first_move + 1].at.begin(),
                           [](float own, float one) { return (own * own) - one; });
    fill_columns(all, blocks, columns);
    columns.back() = block_of(own_targets, first);
    equations.add(columns);
  }
  const std::vector<double> solved = equations.solve(0.02);
  coefficients_.resize(functions_.size());
  for (std::size_t k = 0; k < functions_.size(); ++k)
    coefficients_[k] += static_cast<float>(size * solved[k]);
  for (std::size_t first = 0; first < paths.size(); first += block_paths) {
    fill_block(first);
    fill_columns(functions_, blocks, columns);
    const Block sum = combination_of(columns, coefficients_);
    for (std::size_t k = 0; k < std::min(block_paths, paths.size() - first); ++k)
      fitted[paths[first + k]] = sum.at[k];
  }
}

Value SplineFit::at(script::Graph& graph, std::span<const Value> variables) const {
  if (coefficients_.empty()) return 0;
  graph.cut();
  Value sum = graph.constant(coefficients_[0]);
  if (coefficients_.size() == 1) return sum;
  const auto add_standardised = [&](const Value& to, double weight, std::size_t k) {
    const auto [scale, shift, unused] = variables_[k];
    if (scale == 0 || weight == 0) return to;
    return add_spline(to, std::array{script::SplineTerm{weight * scale, -double{shift} / scale, 0}},
                      variables[k]);
  };
  std::vector<Value> coordinates{1, graph.constant(0)};
  for (std::size_t k = 0; k < variables_.size(); ++k)
    coordinates[1] = add_standardised(coordinates[1], variables_[k].weight_in_index, k);
  for (const int k : others_) coordinates.push_back(add_standardised(0, 1, k));
  // The key has a factor and then a coordinate. Each factor multiplies a sum of splines in the coordinates.
  std::map<std::pair<int, int>, std::vector<script::SplineTerm>> splines;
  for (std::size_t k = 1; k < functions_.size(); ++k) {
    const auto [coordinate, factor, side, knot] = functions_[k];
    splines[{factor, coordinate}].push_back({coefficients_[k], knot, side});
  }
  std::vector<Value> multiples(coordinates.size());
  multiples[0] = sum;
  for (const auto& [key, terms] : splines)
    multiples[key.first] = add_spline(multiples[key.first], terms, coordinates[key.second]);
  sum = 0;
  for (std::size_t k = 0; k < coordinates.size(); ++k) sum = fma(multiples[k], coordinates[k], sum);
  graph.cut();
  return sum;
}

}  // namespace gridstride::finance::exposure
