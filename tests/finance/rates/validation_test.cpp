#include "gridstride/gridstride.hpp"
#include "support/checks.hpp"

namespace gridstride {
namespace {

using testing::Refuses;

struct Job {
  LiborMarketModel model{.periods = 8, .accrual = {0.5}, .forwards = {0.03}, .volatility = {0.2}};
  std::vector<Trade> book{{.id = "one", .expiry = 1, .tenor = 2, .strike = 0.03}};
  Simulation simulation{.paths = 10};
};

/// A call of price() on a good job after `change`.
auto priced(const std::function<void(Job&)>& change) {
  return [change] {
    Job job;
    change(job);
    Context context = Context::cpu(1);
    return price(context, job.model, job.book, job.simulation);
  };
}

TEST(Validation, NamesTheKeyOfABadModel) {
  EXPECT_THAT(priced([](Job& job) { job.model.periods = 401; }), Refuses("periods", "400"));
  EXPECT_THAT(priced([](Job& job) { job.model.factors = 9; }), Refuses("factors"));
  EXPECT_THAT(priced([](Job& job) { job.model.accrual = {0}; }), Refuses("accrual"));
  EXPECT_THAT(priced([](Job& job) { job.model.forwards = {0.01, 0.02}; }), Refuses("forwards has 2"));
  EXPECT_THAT(priced([](Job& job) { job.model.forwards = {-0.01}; }), Refuses("displacement above 0.01"));
  EXPECT_THAT(priced([](Job& job) { job.model.displacement = 2; }), Refuses("displacement", "decimals"));
  EXPECT_THAT(priced([](Job& job) { job.model.volatility = {-0.2}; }), Refuses("volatility"));
  EXPECT_THAT(priced([](Job& job) { job.simulation.paths = 0; }), Refuses("paths"));
}

TEST(Validation, RefusesNaNEverywhere) {
  EXPECT_THAT(priced([](Job& job) { job.model.accrual = {NAN}; }), Refuses("accrual"));
  EXPECT_THAT(priced([](Job& job) { job.model.forwards = {NAN}; }), Refuses("forwards"));
  EXPECT_THAT(priced([](Job& job) { job.model.volatility = {NAN}; }), Refuses("volatility"));
  EXPECT_THAT(priced([](Job& job) { job.model.displacement = NAN; }), Refuses("displacement"));
  EXPECT_THAT(priced([](Job& job) { job.model.correlation_decay = NAN; }), Refuses("correlation_decay"));
  EXPECT_THAT(priced([](Job& job) { job.book[0].expiry = NAN; }), Refuses("'one'", "expiry"));
  EXPECT_THAT(priced([](Job& job) { job.book[0].tenor = NAN; }), Refuses("'one'", "tenor"));
  EXPECT_THAT(priced([](Job& job) { job.book[0].strike = NAN; }), Refuses("'one'", "strike"));
  EXPECT_THAT(priced([](Job& job) { job.book[0].notional = NAN; }), Refuses("'one'", "notional"));
  EXPECT_THAT(priced([](Job& job) { job.simulation.normals = {.paths = 1, .steps = 2, .values = {0, NAN}}; }),
              Refuses("step 1"));
}

TEST(Validation, MovesNoTradeOntoTheGrid) {
  EXPECT_THAT(priced([](Job& job) { job.book[0].expiry = 1.1; }), Refuses("'one'", "between 1 and 1.5"));
  EXPECT_THAT(priced([](Job& job) { job.book[0].tenor = 3.5; }), Refuses("'one'", "raise periods"));
}

TEST(Validation, RefusesDrawsOfTheWrongShape) {
  EXPECT_THAT(priced([](Job& job) { job.simulation.normals = {.paths = 1, .steps = 1, .values = {0}}; }),
              Refuses("needs 2"));
  EXPECT_THAT(priced([](Job& job) { job.simulation.normals = {.paths = 1, .steps = 2, .values = {0, 0}}; }),
              Refuses("paths is 10"));
}

TEST(Validation, WarnsOfAStrikeInPercent) {
  EXPECT_THAT(priced([](Job& job) { job.book[0].strike = 3; })().warnings,
              ::testing::ElementsAre(::testing::HasSubstr("write 0.03")));
}

TEST(Validation, OnePathGivesNoError) {
  EXPECT_EQ(priced([](Job& job) { job.simulation.paths = 1; })().price.error, std::nullopt);
}

}  // namespace
}  // namespace gridstride
