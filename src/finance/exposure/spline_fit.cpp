#include "finance/exposure/spline_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "finance/exposure/normal_equations.hpp"

namespace gridstride::finance::exposure {
namespace {

using script::Value;

/// The knots of the index's spline are at these of its quantiles.
constexpr std::array knot_levels{0.01, 0.04, 0.1, 0.2, 0.32, 0.44, 0.56, 0.68, 0.8, 0.9, 0.96, 0.99};
/// Only the first variables can have splines of their own.
constexpr std::size_t most_with_splines = 8;
constexpr std::size_t least_paths_for_each_function = 8;

template <class Operation>
Block each_path(const Block& a, const Block& b, const Operation& operation) {
  Block result;  // NOLINT(*-member-init): the loop fills it
#pragma omp simd
  for (std::size_t path = 0; path < block_paths; ++path) result.at[path] = operation(a.at[path], b.at[path]);
  return result;
}

Block operator*(const Block& a, const Block& b) {
  return each_path(a, b, std::multiplies{});
}

/// These return max(x - knot, 0) and min(x - knot, 0).
Block above(const Block& x, float knot) {
  return each_path(x, x, [knot](float own, float /*same*/) { return own > knot ? own - knot : 0; });
}
Block below(const Block& x, float knot) {
  return each_path(x, x, [knot](float own, float /*same*/) { return own < knot ? own - knot : 0; });
}
Value above(const Value& x, const Value& knot) {
  return maximum(x - knot, 0);
}
Value below(const Value& x, const Value& knot) {
  return minimum(x - knot, 0);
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

std::vector<float> knots_of(const Samples& index) {
  constexpr std::size_t enough = 400;
  // The stride is odd, so that it does not keep to a few of Sobol's scrambles.
  const std::size_t stride = (index.size() / enough) | 1U;
  Samples some;
  for (std::size_t path = 0; path < index.size(); path += stride) some.push_back(index[path]);
  std::ranges::sort(some);
  std::vector<float> knots(knot_levels.size());
  std::ranges::transform(knot_levels, knots.begin(), [&](double level) {
    return some[static_cast<std::size_t>(level * static_cast<double>(some.size()))];
  });
  return knots;
}

}  // namespace

template <class Number, class Knot, class Visit>
void SplineFit::each_function(std::span<const Number> coordinates, const Knot& knot,
                              const Visit& visit) const {
  constexpr std::size_t half = knot_levels.size() / 2;
  const Number& index = coordinates[0];
  visit(index, true);
  // Each hinge turns away from the median, so that no two are much alike.
  for (std::size_t k = 0; k < half; ++k) visit(below(index, knot(k)), false);
  for (std::size_t k = half; k < 2 * half; ++k) visit(above(index, knot(k)), false);
  for (std::size_t i = 1; i < coordinates.size(); ++i) {
    const Number& other = coordinates[i];
    visit(other, true);
    visit(below(other, -0.6F), false);
    visit(above(other, 0.6F), false);
    visit(other * index, false);
    visit(other * below(index, knot(half - 2)), false);
    visit(other * above(index, knot(half + 1)), false);
    for (std::size_t j = 1; j < i; ++j) visit(other * coordinates[j], j == 1);
  }
}

std::vector<Samples> SplineFit::choose_coordinates(std::span<const Samples> variables, const Samples& targets,
                                                   std::span<const int> paths, Index index) {
  std::vector<Samples> standardised;
  for (const Samples& variable : variables) {
    Standardised own(on_paths(variable, paths));
    variables_.push_back({own.scale, own.shift});
    standardised.push_back(std::move(own.values));
  }
  std::vector<double> slopes(variables.size());
  if (index == Index::fitted && variables.size() > 1) slopes = linear_slopes(standardised, targets);
  const auto main = std::ranges::max_element(slopes, {}, [](double slope) { return std::abs(slope); });
  if (*main == 0) *main = 1;
  Samples mix(paths.size());
  for (std::size_t k = 0; k < variables.size(); ++k) {
    const float weight = variables_[k].weight_in_index = static_cast<float>(slopes[k] / *main);
    const Samples& own = standardised[k];
#pragma omp simd
    for (std::size_t path = 0; path < mix.size(); ++path) mix[path] += weight * own[path];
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

SplineFit::SplineFit(std::span<const Samples> variables, const Samples& targets, std::span<const int> paths,
                     Index index, Samples& fitted) {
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

  std::vector<Samples> coordinates = choose_coordinates(variables, own_targets, paths, index);
  const auto function_count = [&] {
    const std::size_t others = others_.size();
    return 2 + knot_levels.size() + (6 * others) + (others * (others - 1) / 2);
  };
  for (; !others_.empty() && paths.size() < least_paths_for_each_function * function_count();
       others_.pop_back())
    coordinates.pop_back();
  if (paths.size() < 2 * function_count()) return;
  knots_ = knots_of(coordinates[0]);

  std::vector<Block> blocks(coordinates.size());
  const auto each_on_block = [&](std::size_t first, const auto& visit) {
    std::ranges::transform(coordinates, blocks.begin(),
                           [&](const Samples& own) { return block_of(own, first); });
    std::size_t k = 0;
    each_function<Block>(
        blocks, [&](std::size_t knot) { return knots_[knot]; },
        [&](const Block& function, bool /*starts_group*/) { visit(++k, function); });
  };
  NormalEquations equations(function_count());
  std::vector<Block> columns(function_count() + 1);
  for (std::size_t first = 0; first < paths.size(); first += block_paths) {
    columns[0].at.fill(1);
    each_on_block(first, [&](std::size_t k, const Block& function) { columns[k] = function; });
    columns.back() = block_of(own_targets, first);
    for (std::size_t k = 0; k < columns.size() && first + block_paths > paths.size(); ++k)
      std::ranges::fill(std::span(columns[k].at).subspan(paths.size() - first), 0);
    equations.add(columns);
  }
  const std::vector<double> solved = equations.solve(0.02);
  coefficients_.resize(solved.size());
  for (std::size_t k = 0; k < solved.size(); ++k) coefficients_[k] += static_cast<float>(size * solved[k]);

  for (std::size_t first = 0; first < paths.size(); first += block_paths) {
    Block sum{};
    each_on_block(first, [&](std::size_t k, const Block& function) {
      sum = each_path(sum, function,
                      [factor = coefficients_[k]](float a, float b) { return a + (factor * b); });
    });
    for (std::size_t k = 0; k < std::min(block_paths, paths.size() - first); ++k)
      fitted[paths[first + k]] = coefficients_[0] + sum.at[k];
  }
}

Value SplineFit::at(script::Graph& graph, std::span<const Value> variables) const {
  if (empty()) return 0;
  graph.cut();
  Value sum = graph.constant(coefficients_[0]);
  if (coefficients_.size() == 1) return sum;
  std::vector<Value> standardised;
  std::vector<Value> coordinates{0};
  for (std::size_t k = 0; k < variables_.size(); ++k) {
    const auto [scale, shift, weight] = variables_[k];
    standardised.push_back(fma(variables[k], graph.constant(scale), graph.constant(shift)));
    coordinates[0] = fma(graph.constant(weight), standardised[k], coordinates[0]);
  }
  for (const int k : others_) coordinates.push_back(standardised[k]);
  std::size_t k = 0;
  each_function<Value>(
      coordinates, [&](std::size_t knot) { return graph.constant(knots_[knot]); },
      [&](const Value& function, bool starts_group) {
        if (starts_group) graph.cut();
        sum = fma(graph.constant(coefficients_[++k]), function, sum);
      });
  graph.cut();
  return sum;
}

}  // namespace gridstride::finance::exposure
