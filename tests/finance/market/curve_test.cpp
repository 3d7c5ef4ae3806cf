#include "support/backends.hpp"
#include "support/checks.hpp"

namespace gridstride {
namespace {

using namespace testing;

std::vector<CurveQuote> yields() {
  return {{0.25, 0.055}, {0.5, 0.054}, {1, 0.052}, {2, 0.049}, {5, 0.046}, {10, 0.047}};
}

TEST(Curve, PricesEveryQuotedBondAtPar) {
  check_property([] {
    std::vector<CurveQuote> quotes = yields();
    for (CurveQuote& quote : quotes) quote.rate = 1e-4 * *rc::gen::resize(100, rc::gen::inRange(-100, 700));
    const Curve curve = Curve::from_par_yields(quotes);
    for (const CurveQuote& quote : quotes) {
      double value = curve.discount(quote.tenor) * (quote.tenor <= 0.5 ? 1 + (quote.rate * quote.tenor) : 1);
      for (int half = 1; quote.tenor > 0.5 && half <= 2 * quote.tenor; ++half)
        value += quote.rate / 2 * curve.discount(0.5 * half);
      RC_ASSERT(std::abs(value - 1) < 1e-13);
    }
  });
}

TEST(Curve, IsLogLinearBetweenAndBeyondItsPillars) {
  const Curve curve = Curve::from_par_yields(yields());
  EXPECT_EQ(curve.discount(0), 1);
  EXPECT_NEAR(curve.discount(3.5), std::sqrt(curve.discount(2) * curve.discount(5)), 1e-15);
  EXPECT_NEAR(curve.discount(10), std::sqrt(curve.discount(5) * curve.discount(15)), 1e-15);
}

TEST(Curve, RefusesQuotesThatNoCurveFits) {
  EXPECT_THAT([] { Curve::from_par_yields(std::vector<CurveQuote>{{1, 0.01}, {1, 0.02}}); },
              Refuses("same maturity"));
  EXPECT_THAT([] { Curve::from_par_yields(std::vector<CurveQuote>{{10, 0.01}, {30, 0.5}}); }, Refuses("30Y"));
}

using CurveRisk = OnBackend;

TEST_P(CurveRisk, EqualsBumpingEachQuoteOnTheSameDraws) {
  const std::vector<Trade> book{{.expiry = 1, .tenor = 7, .strike = 0.045},
                                {.type = TradeType::floor, .expiry = 0, .tenor = 4, .strike = 0.05}};
  const auto priced = [&](std::size_t quote, double bump) {
    std::vector<CurveQuote> quotes = yields();
    quotes[quote].rate += bump;
    const LiborMarketModel model{.periods = 32,
                                 .accrual = {0.25},
                                 .curve = Curve::from_par_yields(quotes),
                                 .volatility = {0.2},
                                 .displacement = 0.01};
    return price(context(), model, book, {.paths = 500, .precision = Precision::f64});
  };
  const std::vector<QuoteRisk> risks = priced(0, 0).greeks.curve_quotes;
  ASSERT_EQ(risks.size(), 6);
  EXPECT_EQ(risks[0].label, "3M");
  for (std::size_t k = 0; k < risks.size(); ++k) {
    EXPECT_NEAR(risks[k].risk.value, (priced(k, 1e-8).price.value - priced(k, -1e-8).price.value) / 2e-8,
                1e-6);
  }
}

ON_BOTH_DEVICES(CurveRisk);

}  // namespace
}  // namespace gridstride
