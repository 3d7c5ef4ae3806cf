/// Watching and ending the training of exercise rules.
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using Training = OnBackend;

std::vector<Trade> one_bermudan() {
  return {{.type = TradeType::bermudan, .expiry = 1, .tenor = 3}};
}

TEST_P(Training, ReportsAShareThatRisesToOneAndChangesNoResult) {
  Simulation simulation{.paths = 64, .training_paths = 1};
  const PriceResult unwatched = price(context(), dated_model(), one_bermudan(), simulation);
  std::vector<double> shares;
  simulation.training_progress = [&](std::int64_t done, std::int64_t total) {
    shares.push_back(static_cast<double>(done) / static_cast<double>(total));
    return true;
  };
  EXPECT_EQ(price(context(), dated_model(), one_bermudan(), simulation).greeks.parallel_delta,
            unwatched.greeks.parallel_delta);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  // A GPU trains in fewer launches, so it reports less often.
  const std::size_t too_few = is_gpu() ? 2 : 5;
  EXPECT_THAT(shares, ::testing::AllOf(::testing::SizeIs(::testing::Gt(too_few)), ::testing::Contains(1)));
}

TEST_P(Training, ThatIsEndedBeforeAnyEstimateIsAnError) {
  const Simulation stopped{.training_progress = [](std::int64_t, std::int64_t) { return false; }};
  EXPECT_THROW(price(context(), dated_model(), one_bermudan(), stopped), RunError);
  const std::vector<Option> put{{.type = OptionType::american, .side = OptionSide::put, .expiry = 1}};
  EXPECT_THROW(price(context(), BlackScholes{100, 0.05, 0, 0.2}, put, stopped), RunError);
}

TEST_P(Training, ThatIsEndedOnALaddersRungKeepsThePrice) {
  bool priced = false;
  Simulation simulation{.paths = 64, .training_paths = 1};
  const Estimate whole = price(context(), dated_model(), one_bermudan(), simulation).price;
  simulation.ladder = {0.001};
  simulation.progress = [&](std::int64_t, std::int64_t) { return priced = true; };
  simulation.training_progress = [&](std::int64_t, std::int64_t) { return !priced; };
  Context two_ranks({.device = "cpu,cpu"});
  for (Context* on : {&context(), &two_ranks}) {
    priced = false;
    const PriceResult result = price(*on, dated_model(), one_bermudan(), simulation);
    EXPECT_NEAR(result.price.value, whole.value, 1e-5);
    EXPECT_TRUE(result.run.partial && result.ladder.empty());
  }
}

ON_BOTH_DEVICES(Training);

}  // namespace
}  // namespace gridstride
