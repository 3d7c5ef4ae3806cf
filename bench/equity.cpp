#include <random>
#include <string>
#include <vector>

#include "options.hpp"
#include "timing.hpp"

namespace {

using namespace gridstride;

struct Work {
  std::string name;
  EquityModel model;
  std::vector<Option> book;
  Simulation simulation{};

  static double delta_sum(const EquityResult& result) {
    return result.greeks.empty() ? 0 : result.greeks.at(EquityGreek::spot).value;
  }
};

struct MarketWork {
  std::string name;
  EquityMarket model;
  std::vector<Option> book;
  Simulation simulation{};

  static double sum_of(const MarketResult& result, std::string_view name) {
    double sum = 0;
    for (const MarketGreek& greek : result.greeks) sum += greek.name == name ? greek.value.value : 0;
    return sum;
  }
  static double delta_sum(const MarketResult& result) { return sum_of(result, "spot"); }
  static double vega_sum(const MarketResult& result) { return sum_of(result, "local_volatility"); }
};

Heston heston(double xi) {
  return {options::spot, options::rate, options::dividend, options::v0, options::kappa, options::theta, xi,
          options::rho};
}

/// Europeans, digitals, Asians and barriers, observed weekly and expiring at every fourth week up to two
/// years.
std::vector<Option> mixed_book(int size) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): every run times the same book
  const auto pick = [&](unsigned count) { return static_cast<int>(random() % count); };
  std::vector<Option> book(size);
  for (Option& option : book) {
    const int weeks = 4 * (1 + pick(26));
    option = {.type = static_cast<OptionType>(pick(4)),
              .side = static_cast<OptionSide>(pick(2)),
              .expiry = weeks / 52.0,
              .strike = 80 + pick(41),
              .dates = weeks,
              .barrier = 70.0 + pick(25)};
  }
  return book;
}

std::vector<Work> all_work() {
  const BlackScholes lognormal{options::spot, options::rate, options::dividend, options::volatility};
  const Option european{.expiry = 1};
  const Option asian{.type = OptionType::asian, .expiry = 1, .dates = options::dates};
  const Option barrier{
      .type = OptionType::barrier, .expiry = 1, .dates = options::dates, .barrier = options::barrier};
  return {{"heston-asian", heston(options::xi), {asian}},
          {"heston-asian-sobol", heston(options::xi), {asian}, {.sampler = Sampler::sobol}},
          {"heston-asian-xi-0.65", heston(0.65), {asian}},
          {"heston-asian-xi-1", heston(1), {asian}},
          {"heston-european", heston(options::xi), {european}, {.steps_per_year = options::steps}},
          {"heston-1000-options", heston(options::xi), mixed_book(1000)},
          {"bs-european", lognormal, {european}},
          {"bs-asian", lognormal, {asian}},
          {"bs-barrier", lognormal, {barrier}}};
}

MarketWork local_barrier() {
  namespace local = options::local;
  const Asset asset{.spot = options::spot, .dividend = options::dividend, .dynamics = local::surface()};
  const Option barrier{
      .type = OptionType::barrier, .expiry = local::years, .dates = local::dates, .barrier = local::barrier};
  return {"local-barrier",
          {.assets = {asset}, .rate = options::rate},
          {barrier},
          {.steps_per_year = local::steps_per_year}};
}

[[maybe_unused]] const bool registered =
    benchmarks::register_prices(all_work()) && benchmarks::register_prices(std::vector{local_barrier()});

}  // namespace
