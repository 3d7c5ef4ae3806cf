/// The front of an overnight curve: deposits, futures, and swaps that mature close together.
#include "finance/market/legs.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using namespace std::chrono;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

CurveQuote in_days(int count, double rate, QuoteKind kind = QuoteKind::swap) {
  return {count / 365.0, rate, true, kind};
}

CurveQuote future_between(Date start, Date end, double rate, QuoteKind kind = QuoteKind::future) {
  return {.rate = rate, .kind = kind, .start_date = start, .end_date = end};
}

std::vector<CurveQuote> crowded_front() {
  return {in_days(1, 0.0434, QuoteKind::deposit),
          in_days(1, 0.0433),
          in_days(2, 0.0433),
          in_days(7, 0.0432),
          in_days(28, 0.04312),
          in_days(30, 0.04311),
          {1.0 / 12, 0.0431},
          in_days(364, 0.04001),
          in_days(365, 0.04),
          {1, 0.04},
          in_days(729, 0.038),
          {2, 0.038},
          {5, 0.039}};
}

TEST(OvernightCurve, FitsNeighbouringTenorsOnEveryDayOfAYear) {
  for (const Index index : {Index::sofr, Index::estr}) {
    for (sys_days day = 2025y / 6 / 1; day < sys_days(2026y / 6 / 1); day += days(1)) {
      const Curve curve = Curve::from_overnight_swaps(index, day, crowded_front());
      const finance::Calendar calendar(curve);
      ASSERT_EQ(curve.warnings.empty(), curve.pillars().size() == crowded_front().size());
      for (const Curve::Pillar& pillar : curve.pillars()) {
        ASSERT_NEAR(-std::log(pillar.discount) / pillar.time, pillar.quote.rate, 1.5e-3)
            << finance::iso(day) << pillar.label;
        if (pillar.quote.kind != QuoteKind::swap) continue;
        const Date start = calendar.spot(day);
        const Date end = calendar.maturity(start, {pillar.quote.tenor, pillar.quote.tenor_in_days});
        ASSERT_NEAR(finance::Projection::of(curve, index).swap(start, end).par_rate(curve), pillar.quote.rate,
                    1e-11)
            << finance::iso(day) << pillar.label;
      }
    }
  }
}

TEST(OvernightCurve, KeepsOneOfTwoQuotesForTheSameDays) {
  // February has four weeks.
  std::vector<CurveQuote> quotes{in_days(28, 0.04312), {1.0 / 12, 0.0431}};
  const Curve curve = Curve::from_overnight_swaps(Index::sofr, today, quotes);
  ASSERT_EQ(curve.pillars().size(), 1);
  EXPECT_EQ(curve.pillars()[0].label, "1M");
  EXPECT_THAT(curve.warnings, ElementsAre(HasSubstr("'4W'")));
  quotes[0].rate = 0.05;
  EXPECT_THAT([&] { Curve::from_overnight_swaps(Index::sofr, today, quotes); }, Refuses("4W", "1M", "5%"));
}

TEST(OvernightCurve, LeavesOutAFutureThatHasBegunUnlessItHasItsFixings) {
  const std::vector<CurveQuote> quotes{future_between(2025y / 2 / 6, 2025y / 5 / 6, 0.043), {1, 0.04}};
  BootstrapOptions options{.fixings = {{2025y / 2 / 6, 0.05}}};
  EXPECT_THAT(Curve::from_overnight_swaps(Index::sofr, today, quotes, options).warnings,
              ElementsAre(HasSubstr("none for 2025-02-07")));
  options.fixings[2025y / 2 / 7] = 0.06;
  const Curve curve = Curve::from_overnight_swaps(Index::sofr, today, quotes, options);
  EXPECT_NEAR(curve.pillars()[0].discount, (1 + (0.05 / 360)) * (1 + (0.18 / 360)) / (1 + (0.043 * 89 / 360)),
              1e-14);
}

/// Under Ho and Lee's model the short rate's covariance is σ² min(s, t), which this integrates numerically.
TEST(OvernightCurve, AdjustsAFutureForConvexityAsHoAndLeeDo) {
  const std::vector<CurveQuote> quotes{future_between(2029y / 3 / 21, 2029y / 6 / 20, 0.04)};
  const Curve plain = Curve::from_overnight_swaps(Index::sofr, today, quotes);
  const Curve adjusted =
      Curve::from_overnight_swaps(Index::sofr, today, quotes, {.futures_volatility = 0.01});
  constexpr int first_day = 1500;
  constexpr int last_day = 1591;
  double covariance = 0;
  for (int s = 0; s < last_day; ++s) {
    for (int t = first_day; t < last_day; ++t) covariance += 1e-4 * (std::min(s, t) + 0.5) / std::pow(365, 3);
  }
  const auto growth = [](const Curve& curve) {
    return curve.discount(first_day / 365.0) / curve.discount(last_day / 365.0);
  };
  EXPECT_NEAR(std::log(growth(plain) / growth(adjusted)), covariance, 1e-5 * covariance);
  EXPECT_THAT(plain.warnings, ElementsAre(HasSubstr("futures_volatility")));
}

using FrontRisk = OnBackend;

TEST_P(FrontRisk, EqualsBumpingEachDepositFutureAndSwap) {
  const std::vector<CurveQuote> quotes{
      in_days(1, 0.0434, QuoteKind::deposit),
      future_between(2025y / 3 / 1, 2025y / 4 / 1, 0.0432, QuoteKind::average_future),
      future_between(2025y / 3 / 19, 2025y / 6 / 18, 0.0428),
      future_between(2025y / 4 / 16, 2025y / 7 / 16, 0.0425),
      in_days(729, 0.038),
      {2, 0.038},
      {5, 0.039}};
  const std::vector<Trade> book{
      {.expiry = 0.25, .tenor = 3, .strike = 0.04},
      {.type = TradeType::cap, .tenor = 1, .strike = 0.042, .frequency = Frequency::monthly}};
  const auto priced = [&](std::size_t quote, double bump) {
    std::vector<CurveQuote> moved = quotes;
    moved[quote].rate += bump;
    return price(context(), dated_model(moved, 1), book, {.paths = 64, .precision = Precision::f64});
  };
  const std::vector<QuoteRisk> risks = priced(0, 0).greeks.curve_quotes;
  ASSERT_EQ(risks.size(), quotes.size());
  EXPECT_EQ(std::tuple(risks[0].label, risks[1].label, risks[2].label),
            std::tuple("ON", "1M future 2025-03", "3M future 2025-06"));
  for (std::size_t k = 0; k < risks.size(); ++k) {
    const double slope = (priced(k, 1e-8).price.value - priced(k, -1e-8).price.value) / 2e-8;
    EXPECT_NEAR(risks[k].risk.value, slope, 1e-6 * (1 + std::abs(slope))) << risks[k].label;
  }
}

ON_BOTH_DEVICES(FrontRisk);

}  // namespace
}  // namespace gridstride
