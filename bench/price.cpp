#include <random>
#include <string>
#include <vector>

#include "giles.hpp"
#include "timing.hpp"

namespace {

using namespace gridstride;

struct Work {
  std::string name;
  LiborMarketModel model;
  std::vector<Trade> book;
  Simulation simulation{};

  static double delta_sum(const PriceResult& result) {
    double sum = 0;
    for (const Estimate& delta : result.greeks.forwards) sum += delta.value;
    return sum;
  }
};

LiborMarketModel flat_model(int periods, int factors) {
  return {.periods = periods,
          .accrual = {giles::accrual},
          .forwards = {giles::forward},
          .volatility = {giles::volatility},
          .factors = factors,
          .correlation_decay = factors == 1 ? 0 : 0.1};
}

/// `stretch` multiplies the expiry and the tenors.
std::vector<Trade> giles_book(double stretch = 1) {
  std::vector<Trade> book;
  for (const int tenor : giles::tenor_periods) {
    for (const double strike : giles::strikes) {
      book.push_back({.expiry = stretch * giles::steps * giles::accrual,
                      .tenor = stretch * tenor * giles::accrual,
                      .strike = strike,
                      .notional = giles::notional});
    }
  }
  return book;
}

/// All four types, at every quarterly expiry up to ten years, with tenors of one to ten years.
std::vector<Trade> mixed_book(int size) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): every run times the same book
  const auto pick = [&](unsigned count) { return static_cast<int>(random() % count); };
  std::vector<Trade> book(size);
  for (Trade& trade : book) {
    trade = {.type = static_cast<TradeType>(pick(4)),
             .side = static_cast<Side>(pick(2)),
             .expiry = giles::accrual * (1 + pick(giles::steps)),
             .tenor = 1.0 + pick(10),
             .strike = 0.03 + (0.0001 * pick(400)),
             .notional = giles::notional};
  }
  return book;
}

std::vector<Work> all_work() {
  const LiborMarketModel three = flat_model(giles::periods, 3);
  return {{"giles", flat_model(giles::periods, 1), giles_book(), {.scheme = Scheme::euler}},
          {"giles-sobol",
           flat_model(giles::periods, 1),
           giles_book(),
           {.scheme = Scheme::euler, .sampler = Sampler::sobol}},
          {"3-factor", three, giles_book()},
          {"6-factor", flat_model(giles::periods, 6), giles_book()},
          {"full-rank", flat_model(giles::periods, LiborMarketModel::full_rank), giles_book()},
          {"400-periods", flat_model(5 * giles::periods, 3), giles_book(5)},
          {"100-trades", three, mixed_book(100)},
          {"10000-trades", three, mixed_book(10'000)}};
}

[[maybe_unused]] const bool registered = benchmarks::register_prices(all_work());

}  // namespace
