#include "finance/script/regression.hpp"

#include <cmath>
#include <numeric>

#include "finance/script/basis.hpp"
#include "linalg/symmetric.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::script {
namespace {

using Columns = std::vector<std::vector<float>>;

/// The paths are cut into this many parts for the threads, whose sums are added in order.
constexpr std::int64_t part_count = 16;

/// Least squares on some of the paths.
class Regression {
 public:
  Regression(const Columns& variables, std::span<const int> paths, int threads)
      : variables_(variables), paths_(paths), threads_(threads) {
    const auto count = static_cast<double>(std::max<std::size_t>(paths.size(), 1));
    for (const std::vector<float>& variable : variables) {
      const double first = paths.empty() ? 0 : variable[paths[0]];
      double sum = 0;
      double squares = 0;
      for (const int path : paths) {
        sum += variable[path] - first;
        squares += (variable[path] - first) * (variable[path] - first);
      }
      const double centre = first + (sum / count);
      const double deviation = std::sqrt(std::max(squares - (sum * sum / count), 0.0) / count);
      fit_.centres.push_back(centre);
      // A variable that moves only by its rounding tells nothing.
      fit_.per_deviations.push_back(deviation > 1e-6 * std::abs(centre) ? 1 / deviation : 0);
    }
    each_basis_function<double>(fit_.centres, [&](double /*function*/) { ++size_; });
  }

  Fit fit(std::span<const double> targets) {
    constexpr std::size_t least_paths_each = 4;
    fit_.coefficients.assign(size_, 0);
    if (paths_.size() < least_paths_each * size_) {
      for (const int path : paths_)
        fit_.coefficients[0] += targets[path] / static_cast<double>(paths_.size());
      return fit_;
    }
    std::vector<std::vector<double>> parts(part_count);
    runtime::share_each(threads_, part_count,
                        [&](std::int64_t k) { parts[k] = equations(part(k), targets); });
    std::vector<double> products(size_ * size_);
    std::vector<double> right_side(size_);
    for (std::size_t i = 0; i < size_; ++i) {
      for (const std::vector<double>& own : parts) {
        for (std::size_t j = i; j < size_; ++j) products[(i * size_) + j] += own[(i * (size_ + 1)) + j];
        right_side[i] += own[(i * (size_ + 1)) + size_];
      }
      // A ridge sets aside the functions that are alike, or that few paths reach.
      if (i > 0) products[i * (size_ + 1)] += 0.02 + (1e-6 * static_cast<double>(paths_.size()));
    }
    fit_.coefficients = linalg::solve_positive_definite(products, right_side);
    return fit_;
  }

  /// Calls `visit(path, its fitted value)`, from several threads.
  template <class Visit>
  void each_fitted(const Visit& visit) const {
    runtime::share_each(threads_, part_count, [&](std::int64_t k) {
      std::vector<double> row(size_ + variables_.size());
      for (const int path : part(k)) {
        write_basis(path, row);
        visit(path, std::inner_product(fit_.coefficients.begin(), fit_.coefficients.end(), row.begin(), 0.0));
      }
    });
  }

 private:
  [[nodiscard]] std::span<const int> part(std::int64_t k) const {
    const std::size_t first = k * paths_.size() / part_count;
    return paths_.subspan(first, ((k + 1) * paths_.size() / part_count) - first);
  }

  /// The row's end is room for the standardised variables.
  void write_basis(int path, std::span<double> row) const {
    const std::span standardised = row.last(variables_.size());
    for (std::size_t k = 0; k < standardised.size(); ++k)
      standardised[k] = (variables_[k][path] - fit_.centres[k]) * fit_.per_deviations[k];
    double* next = row.data();
    each_basis_function<double>(standardised, [&](double function) { *next++ = function; });
  }

  /// Returns the upper triangle of the normal equations. Each row ends with its product with the target.
  [[nodiscard]] std::vector<double> equations(std::span<const int> paths,
                                              std::span<const double> targets) const {
    const std::size_t width = size_ + 1;
    std::vector<double> sums(size_ * width);
    // Four paths at a time save three in four of the loads and stores of the sums.
    std::array<std::vector<double>, 4> rows;
    for (std::size_t first = 0; first < paths.size(); first += rows.size()) {
      for (std::size_t k = 0; k < rows.size(); ++k) {
        rows[k].assign(width + variables_.size(), 0);
        if (first + k >= paths.size()) continue;
        write_basis(paths[first + k], rows[k]);
        rows[k][size_] = targets[paths[first + k]];
      }
      const std::array<const double*, 4> of{rows[0].data(), rows[1].data(), rows[2].data(), rows[3].data()};
      for (std::size_t i = 0; i < size_; ++i) {
        const std::array own{of[0][i], of[1][i], of[2][i], of[3][i]};
        double* const sum = &sums[i * width];
#pragma omp simd
        for (std::size_t j = i; j < width; ++j)
          sum[j] += ((own[0] * of[0][j]) + (own[1] * of[1][j])) + ((own[2] * of[2][j]) + (own[3] * of[3][j]));
      }
    }
    return sums;
  }

  const Columns& variables_;
  std::span<const int> paths_;
  int threads_;
  std::size_t size_ = 0;
  Fit fit_;
};

/// `to_come` has today's value of all that each path gets after the decision. This puts the amount in its
/// place where that is taken.
Rule fit_rule(const SampleTable& table, const DecisionSamples& decision, std::vector<double>& to_come,
              int threads) {
  const std::vector<float> offered = table.column(decision.offered);
  const std::vector<float> amounts = table.column(decision.amount);
  const std::vector<float> deflators = table.column(decision.deflator);
  Columns variables;
  for (const int sample : decision.variables) variables.push_back(table.column(sample));
  const double side = decision.is_holders ? 1 : -1;
  constexpr double unreachable = 1e37;
  Rule rule{.floor = unreachable};
  std::vector<double> targets(to_come.size());
  for (int path = 0; path < table.paths(); ++path) {
    targets[path] = to_come[path] / std::max(deflators[path], 1e-20F);
    if (offered[path] > 0) rule.floor = std::min(rule.floor, side * targets[path]);
  }
  std::array<std::vector<int>, 3> groups;
  for (int path = 0; path < table.paths(); ++path) {
    const int if_offered = side * amounts[path] > rule.floor ? 0 : 1;
    groups[offered[path] > 0 ? if_offered : 2].push_back(path);
  }
  Regression deciding(variables, groups[0], threads);
  rule.fits[0] = deciding.fit(targets);
  // With no path to learn from, an amount is taken only if it beats all that any path went on to get.
  if (groups[0].empty() && !targets.empty())
    rule.fits[0].coefficients[0] =
        decision.is_holders ? std::ranges::max(targets) : std::ranges::min(targets);
  for (std::size_t k = 1; decision.is_holders && k < groups.size(); ++k)
    rule.fits[k] = Regression(variables, groups[k], threads).fit(targets);
  deciding.each_fitted([&](int path, double going_on) {
    if (side * (amounts[path] - going_on) > 0) to_come[path] = double{amounts[path]} * deflators[path];
  });
  return rule;
}

}  // namespace

std::vector<Rule> fit_rules(const SampleTable& table, const TradeSamples& samples, int threads,
                            const std::function<void(double)>& watch) {
  std::vector<Rule> rules(samples.decisions.size());
  std::vector<double> to_come(table.paths());
  std::vector<float> paid_later = table.column(samples.value);
  for (std::size_t k = rules.size(); k-- > 0;) {
    watch(1 - (static_cast<double>(k + 1) / static_cast<double>(rules.size())));
    const DecisionSamples& decision = samples.decisions[k];
    std::vector<float> paid = table.column(decision.paid);
    for (std::size_t path = 0; path < to_come.size(); ++path) to_come[path] += paid_later[path] - paid[path];
    rules[k] = fit_rule(table, decision, to_come, threads);
    paid_later = std::move(paid);
  }
  return rules;
}

}  // namespace gridstride::finance::script
