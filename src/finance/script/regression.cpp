#include "finance/script/regression.hpp"

#include <cmath>
#include <numeric>

#include "finance/script/basis.hpp"

#include "core/clones.hpp"
#include "linalg/symmetric.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::script {
namespace {

using Columns = std::vector<std::vector<float>>;

/// The paths are cut into this many parts for the threads, whose sums are added in order.
constexpr std::int64_t part_count = 16;
/// `row` starts with the basis of a path's variables. Its end is room for their standardised values.
void write_basis(const Fit& fit, const Columns& variables, std::size_t path, std::span<double> row) {
  const std::span standardised = row.last(variables.size());
  for (std::size_t k = 0; k < standardised.size(); ++k)
    standardised[k] = (variables[k][path] - fit.centres[k]) * fit.per_deviations[k];
  double* next = row.data();
  each_basis_function<double>(standardised, std::ranges::max, [&](double function) { *next++ = function; });
}

/// Adds the products of some rows' entries to the upper triangle of `sums`, which has `size` rows and one
/// column more. Each processor takes its widest clone, and all give the same bits.
GS_CLONES("avx512f", "avx2")
void add_products(const std::array<std::vector<double>, 4>& rows, std::size_t size, std::span<double> sums) {
  const std::array<const double*, 4> of{rows[0].data(), rows[1].data(), rows[2].data(), rows[3].data()};
  for (std::size_t i = 0; i < size; ++i) {
    const std::array own{of[0][i], of[1][i], of[2][i], of[3][i]};
    double* const sum = &sums[i * (size + 1)];
#pragma omp simd
    for (std::size_t j = i; j <= size; ++j)
      sum[j] += ((own[0] * of[0][j]) + (own[1] * of[1][j])) + ((own[2] * of[2][j]) + (own[3] * of[3][j]));
  }
}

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
    each_basis_function<double>(fit_.centres, std::ranges::max, [&](double /*function*/) { ++size_; });
  }

  Fit fit(std::span<const double> targets, bool by_quarter) {
    constexpr std::size_t least_paths_each = 4;
    fit_.coefficients.assign(size_, 0);
    fit_.by_quarter.resize(by_quarter ? size_ : 0);
    if (paths_.size() < least_paths_each * size_) {
      for (const int path : paths_)
        fit_.coefficients[0] += targets[path] / static_cast<double>(paths_.size());
      if (by_quarter) fit_.by_quarter[0].fill(fit_.coefficients[0]);
      return fit_;
    }
    std::vector<std::vector<double>> parts(part_count);
    runtime::share_each(threads_, part_count,
                        [&](std::int64_t k) { parts[k] = equations(part(k), targets); });
    runtime::share_each(threads_, by_quarter ? 1 + quarter_count : 1, [&](std::int64_t k) {
      constexpr std::size_t each = part_count / quarter_count;
      if (k == 0) {
        fit_.coefficients = solved(parts);
        return;
      }
      const std::vector<double> own = solved(std::span(parts).subspan((k - 1) * each, each));
      for (std::size_t i = 0; i < size_; ++i) fit_.by_quarter[i].at(k - 1) = own[i];
    });
    return fit_;
  }

 private:
  [[nodiscard]] std::vector<double> solved(std::span<const std::vector<double>> parts) const {
    std::vector<double> products(size_ * size_);
    std::vector<double> right_side(size_);
    for (std::size_t i = 0; i < size_; ++i) {
      for (const std::vector<double>& own : parts) {
        for (std::size_t j = i; j < size_; ++j) products[(i * size_) + j] += own[(i * (size_ + 1)) + j];
        right_side[i] += own[(i * (size_ + 1)) + size_];
      }
      // A ridge sets aside the functions that are alike, or that few paths reach. The first sum counts the
      // paths.
      if (i > 0) products[i * (size_ + 1)] += 0.02 + (1e-6 * products[0]);
    }
    return linalg::solve_positive_definite(products, right_side);
  }

  [[nodiscard]] std::span<const int> part(std::int64_t k) const {
    const std::size_t first = k * paths_.size() / part_count;
    return paths_.subspan(first, ((k + 1) * paths_.size() / part_count) - first);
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
        write_basis(fit_, variables_, paths[first + k], rows[k]);
        rows[k][size_] = targets[paths[first + k]];
      }
      add_products(rows, size_, sums);
    }
    return sums;
  }

  const Columns& variables_;
  std::span<const int> paths_;
  int threads_;
  std::size_t size_ = 0;
  Fit fit_;
};

/// The samples of a stage.
struct States {
  States(const SampleTable& table, const StateSamples& samples, int side)
      : side(side), paid(table.column(samples.paid)) {
    if (side == 0) return;
    offered = table.column(samples.offered);
    amounts = table.column(samples.amount);
    deflators = table.column(samples.deflator);
    for (const int sample : samples.variables) variables.push_back(table.column(sample));
  }

  /// Returns the position of the path's fit among a rule's.
  [[nodiscard]] int group_of(std::size_t path, const Rule& rule) const {
    const int if_offered = side * amounts[path] > rule.floor ? 0 : 1;
    return offered[path] > 0 ? if_offered : 2;
  }

  struct Choice {
    bool is_taken;
    /// It is the rule's estimate of the trade's whole value today, given the path so far.
    double estimate;
  };
  /// `row` is room to work in.
  [[nodiscard]] Choice choice_of(std::size_t path, const Rule& rule, std::vector<double>& row) const {
    if (side == 0) return {false, paid[path]};
    const int group = group_of(path, rule);
    const Fit& fit = rule.fits.at(group);
    row.resize(fit.coefficients.size() + variables.size());
    write_basis(fit, variables, path, row);
    const double going_on =
        std::transform_reduce(fit.coefficients.begin(), fit.coefficients.end(), row.begin(), 0.0);
    const bool is_taken = group == 0 && side * (amounts[path] - going_on) > 0;
    return {is_taken, paid[path] + (deflators[path] * (is_taken ? amounts[path] : going_on))};
  }

  double side;
  std::vector<float> paid;
  std::vector<float> offered;
  std::vector<float> amounts;
  std::vector<float> deflators;
  Columns variables;
};

/// Each has today's value of all that a path gets, under the rules of the later stages. The second lacks the
/// martingale.
struct Outcomes {
  std::vector<double> realised;
  std::vector<double> hedged;
};

Rule fit_rule(const States& states, const Outcomes& outcomes, int threads) {
  constexpr double unreachable = 1e37;
  Rule rule{.floor = unreachable};
  double ceiling = -unreachable;
  std::vector<double> targets(states.paid.size());
  for (std::size_t path = 0; path < targets.size(); ++path) {
    const double per_deflator = 1 / std::max<double>(states.deflators[path], 1e-20);
    targets[path] = (outcomes.hedged[path] - states.paid[path]) * per_deflator;
    const double realised = states.side * (outcomes.realised[path] - states.paid[path]) * per_deflator;
    if (states.offered[path] > 0) rule.floor = std::min(rule.floor, realised);
    ceiling = std::max(ceiling, realised);
  }
  std::array<std::vector<int>, 3> groups;
  for (std::size_t path = 0; path < targets.size(); ++path)
    groups.at(states.group_of(path, rule)).push_back(static_cast<int>(path));
  for (std::size_t k = 0; k < groups.size(); ++k)
    rule.fits.at(k) = Regression(states.variables, groups.at(k), threads).fit(targets, /*by_quarter=*/k == 0);
  // With no path to learn from, an amount is taken only if it beats all that any path went on to get.
  if (groups[0].empty())
    rule.fits[0].by_quarter[0].fill(rule.fits[0].coefficients[0] = states.side * ceiling);
  return rule;
}

}  // namespace

std::vector<Rule> fit_rules(const SampleTable& table, std::span<const StageSamples> stages, int threads,
                            const std::function<void(double)>& watch) {
  std::vector<Rule> rules(stages.size());
  Outcomes outcomes;
  for (std::size_t k = stages.size(); k-- > 0;) {
    watch(1 - (static_cast<double>(k + 1) / static_cast<double>(stages.size())));
    const States own(table, stages[k].own, stages[k].side);
    if (own.side == 0) {
      outcomes.hedged = outcomes.realised = {own.paid.begin(), own.paid.end()};
    } else {
      rules[k] = fit_rule(own, outcomes, threads);
    }
    if (k == 0) break;
    const States mirrored(table, stages[k].mirrored, stages[k].side);
    runtime::share_out(
        threads, table.paths(), table.paths() / part_count, [&](std::int64_t path, std::int64_t end) {
          for (std::vector<double> row; path < end; ++path) {
            const auto [is_taken, estimate] = own.choice_of(path, rules[k], row);
            if (is_taken) outcomes.hedged[path] = outcomes.realised[path] = estimate;
            outcomes.hedged[path] -= (estimate - mirrored.choice_of(path, rules[k], row).estimate) / 2;
          }
        });
  }
  rules.pop_back();
  return rules;
}

}  // namespace gridstride::finance::script
