#include "support/reference_lmm.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <complex>
#include <numeric>
#include <random>

namespace gridstride::testing {
namespace {

using Complex = std::complex<double>;
using Rates = std::vector<Complex>;
constexpr double nudge = 1e-30;

struct Bump {
  int period = -1;
  int slot = -1;
};

std::vector<double> grid_times(const LiborMarketModel& model) {
  std::vector<double> times(model.periods + 1);
  std::partial_sum(model.accrual.begin(), model.accrual.end(), times.begin() + 1);
  return times;
}

Eigen::MatrixXd loadings(const LiborMarketModel& model) {
  const std::vector<double> times = grid_times(model);
  const Eigen::MatrixXd correlation = Eigen::MatrixXd::NullaryExpr(
      model.periods, model.periods,
      [&](auto i, auto j) { return std::exp(-model.correlation_decay * std::abs(times[i] - times[j])); });
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(correlation);
  Eigen::MatrixXd unit(model.periods, model.factors);
  for (int k = 0; k < model.factors; ++k) {
    const int column = model.periods - 1 - k;
    for (int i = 0; i < model.periods; ++i) {
      unit(i, k) = solver.eigenvectors()(i, column) *
                   std::copysign(std::sqrt(solver.eigenvalues()[column]), solver.eigenvectors()(0, column));
    }
  }
  return unit.rowwise().normalized();
}

class Reference {
 public:
  Reference(const Case& test, Bump bump)
      : test_(test), model_(test.model), bump_(bump), unit_(loadings(model_)) {}

  [[nodiscard]] Rates prices() const {
    const Normals& normals = *test_.simulation.normals;  // NOLINT(*-unchecked-optional-access)
    Rates prices(test_.book.size());
    for (int path = 0; path < normals.paths; ++path) {
      Rates rates(model_.forwards.begin(), model_.forwards.end());
      if (bump_.period >= 0) rates[bump_.period] += Complex(0, nudge);
      Complex numeraire = static_cast<double>(normals.paths);
      for (int n = 0; n < model_.periods; ++n) {
        for (std::size_t t = 0; t < prices.size(); ++t)
          prices[t] += payment(test_.book[t], n, rates) / numeraire;
        numeraire *= 1.0 + (model_.accrual[n] * rates[n]);
        if (n < normals.steps)
          rates = step(n, rates, &normals.values[((path * normals.steps) + n) * model_.factors]);
      }
    }
    return prices;
  }

 private:
  [[nodiscard]] Complex sigma(int n, int i) const {
    const bool bumped = i - n - 1 == bump_.slot;
    return {model_.volatility[i - n - 1], bumped ? nudge : 0};
  }

  [[nodiscard]] Rates drifts(int n, const Rates& rates) const {
    Rates drifts(model_.periods);
    Rates sums(model_.factors);
    for (int i = n + 1; i < model_.periods; ++i) {
      const Complex term = sigma(n, i) * model_.accrual[i] * (rates[i] + model_.displacement) /
                           (1.0 + (model_.accrual[i] * rates[i]));
      for (int k = 0; k < model_.factors; ++k)
        drifts[i] += sigma(n, i) * unit_(i, k) * (sums[k] += unit_(i, k) * term);
    }
    return drifts;
  }

  [[nodiscard]] Rates step(int n, const Rates& rates, const double* draws) const {
    const auto moved = [&](const Rates& drifts) {
      Rates after = rates;
      for (int i = n + 1; i < model_.periods; ++i) {
        double shock = 0;
        for (int k = 0; k < model_.factors; ++k)
          shock += unit_(i, k) * draws[k] * std::sqrt(model_.accrual[n]);
        const Complex growth =
            ((drifts[i] - (sigma(n, i) * sigma(n, i) / 2.0)) * model_.accrual[n]) + (sigma(n, i) * shock);
        after[i] = ((rates[i] + model_.displacement) * std::exp(growth)) - model_.displacement;
      }
      return after;
    };
    Rates mean = drifts(n, rates);
    if (test_.simulation.scheme == Scheme::predictor_corrector) {
      const Rates predicted = drifts(n, moved(mean));
      for (int i = 0; i < model_.periods; ++i) mean[i] = (mean[i] + predicted[i]) / 2.0;
    }
    return moved(mean);
  }

  [[nodiscard]] int index_of(double time) const {
    return static_cast<int>(std::ranges::lower_bound(times_, time - 1e-9) - times_.begin());
  }

  /// What the trade is worth from the decisions made at T_n.
  [[nodiscard]] Complex payment(const Trade& trade, int n, const Rates& rates) const {
    const int first = index_of(trade.expiry);
    const int last = index_of(trade.expiry + trade.tenor);
    const double strike = trade.strike.value_or(NAN);
    const auto positive = [](Complex value) { return value.real() > 0 ? value : 0; };
    if (trade.type == TradeType::cap || trade.type == TradeType::floor) {
      if (n < first || n >= last) return 0;
      const Complex excess = trade.type == TradeType::cap ? rates[n] - strike : strike - rates[n];
      return trade.notional * model_.accrual[n] * positive(excess) / (1.0 + (model_.accrual[n] * rates[n]));
    }
    if (n != first) return 0;
    Complex bond = 1;
    Complex annuity = 0;
    for (int i = first; i < last; ++i)
      annuity += model_.accrual[i] * (bond /= 1.0 + (model_.accrual[i] * rates[i]));
    const Complex swap = (trade.side == Side::payer ? 1.0 : -1.0) * (1.0 - bond - (strike * annuity));
    return trade.notional * (trade.type == TradeType::swap ? swap : positive(swap));
  }

  const Case& test_;
  const LiborMarketModel& model_;
  Bump bump_;
  Eigen::MatrixXd unit_;
  std::vector<double> times_ = grid_times(model_);
};

double derivative(const Case& test, Bump bump) {
  const Rates prices = Reference(test, bump).prices();
  return std::reduce(prices.begin(), prices.end()).imag() / nudge;
}

}  // namespace

Case random_case(const Shape& shape, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  Case test{.model = {.periods = shape.periods,
                      .accrual = {},
                      .displacement = 0.02,
                      .factors = shape.factors,
                      .correlation_decay = 0.15},
            .book = {},
            .simulation = {.scheme = shape.scheme, .precision = Precision::f64}};
  for (int i = 0; i < shape.periods; ++i) {
    test.model.accrual.push_back(shape.even_periods ? 0.25 : between(0.1, 0.5));
    test.model.forwards.push_back(between(-0.01, 0.06));
    if (i > 0) test.model.volatility.push_back(shape.volatility * between(0.5, 1.5));
  }
  const std::vector<double> times = grid_times(test.model);
  for (int t = 0; t < shape.trades; ++t) {
    // The first trade reaches the last period, so that every forward is in play.
    const int first = t == 0 ? shape.periods * 3 / 4 : below(shape.periods);
    const int last = t == 0 ? shape.periods : first + 1 + below(shape.periods - first);
    test.book.push_back({.id = std::to_string(t),
                         .type = static_cast<TradeType>(t % 4),
                         .side = static_cast<Side>(t == 0 ? 0 : below(2)),
                         .expiry = times[first],
                         .tenor = times[last] - times[first],
                         .strike = between(0, 0.04),
                         .notional = between(-50, 100)});
  }
  Normals& normals = test.simulation.normals.emplace(
      Normals{.paths = shape.paths, .steps = shape.periods, .factors = shape.factors});
  normals.values.resize(normals.paths * normals.steps * normals.factors);
  std::normal_distribution normal;
  for (double& value : normals.values) value = normal(random);
  return test;
}

std::vector<double> reference_prices(const Case& test) {
  std::vector<double> prices;
  for (const Complex price : Reference(test, {}).prices()) prices.push_back(price.real());
  return prices;
}

double reference_delta(const Case& test, int period) {
  return derivative(test, {.period = period});
}

double reference_vega(const Case& test, int slot) {
  return derivative(test, {.slot = slot});
}

}  // namespace gridstride::testing
