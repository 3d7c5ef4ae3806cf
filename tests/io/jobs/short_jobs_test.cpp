#include "io/jobs/short_jobs.hpp"

#include "finance/pricing/work_estimate.hpp"
#include "support/checks.hpp"

namespace gridstride::io {
namespace {

bool is_short_put(const Simulation& simulation, OptionType type = OptionType::european) {
  Context cpu = Context::cpu(1);
  return is_short_price(cpu, EquityJob{BlackScholes{.spot = 100, .volatility = 0.2},
                                       {{.type = type, .side = OptionSide::put, .expiry = 1}},
                                       simulation,
                                       {},
                                       {}});
}

TEST(ShortJobs, AreThoseWithFewPathsOrNone) {
  EXPECT_TRUE(is_short_put({}));
  EXPECT_FALSE(is_short_put({.paths = 1'000'000'000}));
  EXPECT_TRUE(is_short_put({.paths = 1'000'000'000}, OptionType::american));
  EXPECT_TRUE(is_short_put({.target_error = 1e-9}, OptionType::american));
}

TEST(ShortJobs, HaveTheirPathsForecastForATarget) {
  EXPECT_TRUE(is_short_put({.target_error = 0.02}));
  EXPECT_FALSE(is_short_put({.target_error = 1e-4}));
  EXPECT_TRUE(is_short_put({.paths = 100'000, .target_error = 1e-4}));
}

TEST(ShortJobs, MayHaveAMarket) {
  Context cpu = Context::cpu(1);
  EquityJob job{BlackScholes{.spot = 100, .volatility = 0.2},
                {{.type = OptionType::asian, .expiry = 1, .dates = 12}},
                {.paths = 1000},
                {},
                {}};
  use_a_market(job);
  EXPECT_TRUE(is_short_price(cpu, job));
  job.simulation.paths = 1'000'000'000;
  EXPECT_FALSE(is_short_price(cpu, job));
}

TEST(ShortJobs, IncludeThoseThatWillBeRefused) {
  EXPECT_TRUE(is_short_put({.paths = -1}));
}

TEST(WorkEstimate, IsNearTheTimeOfGilesBookAndIgnoresTheGreeks) {
  const LiborMarketModel model{.periods = 80, .forwards = {0.05}, .volatility = {0.2}};
  std::vector<Trade> book(15, {.expiry = 10, .tenor = 10});
  const auto per_path = [&](Greeks greeks) {
    return finance::estimate_work(model, book, {.greeks = greeks, .scheme = Scheme::euler}).per_path;
  };
  const double usual = per_path(Greeks::all);
  EXPECT_NEAR(usual, 3e-6, 1.5e-6);
  EXPECT_EQ(per_path(Greeks::none), usual);
  book[0] = {.type = TradeType::bermudan, .expiry = 1, .tenor = 9};
  EXPECT_GT(per_path(Greeks::all), 2 * usual);
}

}  // namespace
}  // namespace gridstride::io
