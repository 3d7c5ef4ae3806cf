#include "support/reference_equity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gridstride::testing {
namespace {

/// At each month from today: the logarithm of the spot, its own noise so far, and the variance of that.
struct Point {
  double log_spot;
  double noise;
  double variance;
};
using Path = std::vector<Point>;

constexpr double dt = 1.0 / months;

Path walk(const BlackScholes& m, const double* z, int steps) {
  Path path{{std::log(m.spot), 0, 0}};
  for (int n = 0; n < steps; ++n) {
    const double variance = m.volatility * m.volatility * dt;
    const double noise = std::sqrt(variance) * z[n];
    const Point last = path.back();
    path.push_back({last.log_spot + ((m.rate - m.dividend) * dt) - (variance / 2) + noise, last.noise + noise,
                    last.variance + variance});
  }
  return path;
}

/// In Andersen's own notation.
Path walk(const Heston& h, const double* z, int steps) {
  Path path{{std::log(h.spot), 0, 0}};
  const double e = std::exp(-h.kappa * dt);
  const double k2 = (dt / 2 * ((h.kappa * h.rho / h.xi) - 0.5)) + (h.rho / h.xi);
  const double k3 = dt / 2 * (1 - (h.rho * h.rho));
  const double big_a = k2 + (k3 / 2);
  double v = h.v0;
  for (int n = 0; n < steps; ++n, z += 2) {
    const double m = h.theta + ((v - h.theta) * e);
    const double psi = h.xi * h.xi * (1 - e) / h.kappa * ((v * e) + (h.theta * (1 - e) / 2)) / (m * m);
    double next = 0;
    double k0 = 0;
    if (psi <= 1.5) {
      const double b2 = (2 / psi) - 1 + std::sqrt(2 / psi * ((2 / psi) - 1));
      const double a = m / (1 + b2);
      next = a * std::pow(std::sqrt(b2) + z[0], 2);
      k0 = (std::log(1 - (2 * big_a * a)) / 2) - (big_a * b2 * a / (1 - (2 * big_a * a)));
    } else {
      const double p = (psi - 1) / (psi + 1);
      const double beta = (1 - p) / m;
      const double u = std::erfc(-z[0] / std::numbers::sqrt2) / 2;
      next = u <= p ? 0 : std::log((1 - p) / (1 - u)) / beta;
      k0 = -std::log(p + (beta * (1 - p) / (beta - big_a)));
    }
    const double variance = k3 * (v + next);
    const double noise = std::sqrt(variance) * z[1];
    const Point last = path.back();
    path.push_back({last.log_spot + ((h.rate - h.dividend) * dt) + k0 - (k3 / 2 * v) + (k2 * next) + noise,
                    last.noise + noise, last.variance + variance});
    v = next;
  }
  return path;
}

int spacing(const Option& option) {
  return static_cast<int>(std::lround(option.expiry * months)) / std::max(option.dates, 1);
}

double payoff(const Option& option, const Path& path, double shift) {
  std::vector<double> prices = option.fixings;
  for (int k = 1; k <= std::max(option.dates, 1); ++k)
    prices.push_back(std::exp(path[k * spacing(option)].log_spot + shift));
  double level = prices.back();
  if (option.type == OptionType::asian) {
    const bool geometric = option.average == Average::geometric;
    level = 0;
    for (const double price : prices)
      level += (geometric ? std::log(price) : price) / static_cast<double>(prices.size());
    if (geometric) level = std::exp(level);
  }
  if (option.type == OptionType::barrier) {
    const bool down = option.knock == Knock::down_out || option.knock == Knock::down_in;
    const bool hit =
        down ? std::ranges::min(prices) <= option.barrier : std::ranges::max(prices) >= option.barrier;
    if (hit == (option.knock == Knock::down_out || option.knock == Knock::up_out)) return 0;
  }
  const double money = (option.side == OptionSide::call ? 1 : -1) * (level - option.strike.value_or(0));
  if (money <= 0) return 0;
  return option.type == OptionType::digital ? 1 : money;
}

/// Against the normal density, by Gauss's rule on cells that are cut where the function starts or stops
/// paying.
template <class Function>
double normal_mean(const Function& f) {
  constexpr double width = 0.125;
  const auto rule = [&](double from, double to) {
    const auto at = [&](double node) {
      const double x = ((from + to) / 2) + (node * (to - from) / 2);
      return f(x) * std::exp(-x * x / 2);
    };
    return (to - from) / 18 * ((8 * at(0)) + (5 * (at(std::sqrt(0.6)) + at(-std::sqrt(0.6)))));
  };
  double sum = 0;
  for (int cell = -56; cell < 56; ++cell) {
    const double from = cell * width;
    const bool pays = f(from) > 0;
    double low = from;
    double high = from + width;
    while (high - low > 1e-14 && (f(high) > 0) != pays)
      ((f((low + high) / 2) > 0) == pays ? low : high) = (low + high) / 2;
    sum += rule(from, high) + rule(high, from + width);
  }
  return sum / std::sqrt(2 * std::numbers::pi);
}

template <class Value>
double mean_over_paths(const EquityModel& model, const Option& option, const Normals& normals,
                       const Value& value) {
  return std::visit(
      [&](const auto& given) {
        double sum = 0;
        for (int p = 0; p < normals.paths; ++p)
          sum += value(walk(given, &normals.values[p * normals.steps * normals.factors],
                            static_cast<int>(normals.steps)));
        return option.notional * std::exp(-given.rate * option.expiry) * sum /
               static_cast<double>(normals.paths);
      },
      model);
}

}  // namespace

double smoothed_price(const EquityModel& model, const std::vector<Option>& book, const Normals& normals) {
  double sum = 0;
  for (const Option& option : book) {
    const double share = std::holds_alternative<BlackScholes>(model) && option.dates <= 1 ? 0.5 : 1;
    sum += mean_over_paths(model, option, normals, [&](const Path& path) {
      const Point first = path[spacing(option)];
      return normal_mean([&](double x) {
        return payoff(option, path,
                      (std::sqrt(share * first.variance) * x) + ((std::sqrt(1 - share) - 1) * first.noise));
      });
    });
  }
  return sum;
}

double reference_price(const EquityModel& model, const Option& option, const Normals& normals) {
  return mean_over_paths(model, option, normals, [&](const Path& path) { return payoff(option, path, 0); });
}

double& input_of(EquityModel& model, EquityGreek greek) {
  const auto index = static_cast<std::size_t>(greek);
  if (auto* m = std::get_if<BlackScholes>(&model))
    return *std::array{&m->spot, &m->spot, &m->rate, &m->dividend, &m->volatility}.at(index);
  auto& h = std::get<Heston>(model);
  return *std::array{&h.spot, &h.spot, &h.rate, &h.dividend, &h.v0, &h.v0, &h.kappa, &h.theta, &h.xi, &h.rho}
              .at(index);
}

std::map<EquityGreek, double> reference_greeks(const EquityModel& model, const std::vector<Option>& book,
                                               const Normals& normals) {
  using enum EquityGreek;
  const auto moved = [&](EquityGreek greek, double bump) {
    EquityModel other = model;
    input_of(other, greek) += bump;
    return smoothed_price(other, book, normals);
  };
  std::map<EquityGreek, double> greeks{
      {gamma, (moved(spot, 3e-3) - (2 * moved(spot, 0)) + moved(spot, -3e-3)) / 9e-6}};
  const bool heston = std::holds_alternative<Heston>(model);
  for (const EquityGreek greek : heston ? std::vector{spot, rate, dividend, v0, kappa, theta, xi, rho}
                                        : std::vector{spot, rate, dividend, volatility})
    greeks[greek] = (moved(greek, 2e-7) - moved(greek, -2e-7)) / 4e-7;
  return greeks;
}

double tree_price(const BlackScholes& model, const Option& option, int dates) {
  const int between = 1500 / dates;
  const int steps = between * dates;
  const double step = option.expiry / steps;
  const double up = std::exp(model.volatility * std::sqrt(step));
  const double p = (std::exp((model.rate - model.dividend) * step) - (1 / up)) / (up - (1 / up));
  const double discount = std::exp(-model.rate * step);
  const double sign = option.side == OptionSide::call ? 1 : -1;
  std::vector<double> values(steps + 2);
  for (int n = steps; n >= 0; --n) {
    const bool open = n % between == 0 && (n > 0 || option.type == OptionType::american);
    double spot = model.spot * std::pow(up, -n);
    for (int k = 0; k <= n; ++k, spot *= up * up) {
      values[k] = discount * ((p * values[k + 1]) + ((1 - p) * values[k]));
      if (open) values[k] = std::max(values[k], sign * (spot - option.strike.value_or(0)));
    }
  }
  return values[0];
}

std::vector<Option> every_payoff() {
  using enum OptionType;
  using enum OptionSide;
  std::vector<Option> book{
      {.type = european, .side = put, .expiry = 1, .strike = 104, .notional = -2},
      {.type = digital, .side = call, .expiry = 0.5, .strike = 98, .notional = 30},
      {.type = digital, .side = put, .expiry = 0.25, .strike = 101, .notional = 10},
      {.type = asian, .side = call, .expiry = 1, .strike = 97, .dates = 12},
      {.type = asian, .side = put, .expiry = 0.5, .strike = 105, .dates = 6, .fixings = {90, 111}},
      {.type = asian, .side = call, .expiry = 0.75, .strike = 40, .dates = 3, .fixings = {100, 120, 110}},
      {.type = asian, .side = put, .expiry = 1, .strike = 103, .dates = 4, .average = Average::geometric},
      {.type = asian,
       .side = call,
       .expiry = 0.25,
       .strike = 95,
       .dates = 1,
       .average = Average::geometric,
       .fixings = {93}},
  };
  for (const Knock knock : {Knock::down_out, Knock::up_out, Knock::down_in, Knock::up_in}) {
    const bool down = knock == Knock::down_out || knock == Knock::down_in;
    for (const OptionSide side : {call, put}) {
      book.push_back({.type = barrier,
                      .side = side,
                      .expiry = 1,
                      .strike = 100,
                      .notional = 1 + (0.1 * static_cast<double>(book.size())),
                      .dates = 4,
                      .barrier = down ? 88.0 : 115.0,
                      .knock = knock});
    }
  }
  return book;
}

}  // namespace gridstride::testing
