#include "finance/market/credit_curve.hpp"

#include <ql/instruments/creditdefaultswap.hpp>
#include <ql/math/interpolations/loginterpolation.hpp>
#include <ql/pricingengines/credit/midpointcdsengine.hpp>
#include <ql/termstructures/credit/interpolatedsurvivalprobabilitycurve.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/thirty360.hpp>

#include "support/checks.hpp"

namespace gridstride::finance {
namespace {

double at_four_percent(double time) {
  return std::exp(-0.04 * time);
}

Credit quoted_credit() {
  return {.cds = {{5, 0.012}, {0.5, 0.004}, {1, 0.005}, {3, 0.009}, {10, 0.014}}, .recovery = 0.35};
}

TEST(CreditCurve, AConstantHazardRateDecaysExponentially) {
  const CreditCurve curve({.hazard_rate = 0.02}, at_four_percent);
  EXPECT_DOUBLE_EQ(curve.survival(3), std::exp(-0.06));
  EXPECT_THAT(curve.labels(), ::testing::ElementsAre("hazard_rate"));
  const CreditGradient gradient = curve.gradient(std::array{0.0, 3.0}, std::array{5.0, 2.0});
  EXPECT_DOUBLE_EQ(gradient.by_quote.at(0), -6 * std::exp(-0.06));
  EXPECT_EQ(gradient.by_recovery, 0);
  EXPECT_TRUE(gradient.by_log_discount.empty());
}

TEST(CreditCurve, FlatSpreadsGiveTheCreditTriangle) {
  const CreditCurve curve({.cds = {{1, 0.012}, {5, 0.012}}}, [](double /*time*/) { return 1.0; });
  for (const double time : {0.3, 1.0, 4.0, 20.0})
    EXPECT_NEAR(-std::log(curve.survival(time)) / time, 0.012 * 365 / 360 / 0.6, 1e-7);
  EXPECT_EQ(CreditCurve({.cds = {{1, 0}, {5, 0}}}, at_four_percent).survival(7), 1);
}

TEST(CreditCurve, QuantLibPricesEachQuotedSwapAtPar) {
  namespace ql = QuantLib;
  const Credit credit = quoted_credit();
  const CreditCurve curve(credit, at_four_percent);
  EXPECT_THAT(curve.labels(), ::testing::ElementsAre("6M", "1Y", "3Y", "5Y", "10Y"));

  // By 30/360 each quarter is a quarter of a year, so the premiums are scaled to Act/360.
  const ql::SavedSettings saved;
  const ql::Date today(10, ql::February, 2025);
  ql::Settings::instance().evaluationDate() = today;
  const ql::Thirty360 days(ql::Thirty360::BondBasis);
  std::vector<ql::Date> dates;
  std::vector<double> chances;
  for (int quarter = 0; quarter <= 40; ++quarter) {
    dates.push_back(today + ql::Period(3 * quarter, ql::Months));
    chances.push_back(curve.survival(0.25 * quarter));
  }
  const auto engine = ql::ext::make_shared<ql::MidPointCdsEngine>(
      ql::Handle<ql::DefaultProbabilityTermStructure>(
          ql::ext::make_shared<ql::InterpolatedSurvivalProbabilityCurve<ql::LogLinear>>(dates, chances,
                                                                                        days)),
      credit.recovery,
      ql::Handle<ql::YieldTermStructure>(ql::ext::make_shared<ql::FlatForward>(today, 0.04, days)));
  for (const CdsQuote& quote : credit.cds) {
    const ql::Schedule schedule(std::vector(dates.begin(), dates.begin() + std::lround(4 * quote.tenor) + 1));
    ql::CreditDefaultSwap swap(ql::Protection::Buyer, 1, quote.spread, schedule, ql::Unadjusted, days);
    swap.setPricingEngine(engine);
    // QuantLib rounds the middle of a period to a day.
    EXPECT_NEAR(swap.fairSpread() * 360 / 365, quote.spread, 2e-4 * quote.spread) << quote.tenor;
  }
}

TEST(CreditCurve, ItsGradientEqualsBumpingEachInput) {
  const std::array times{0.0, 0.3, 1.0, 2.5, 7.0, 12.0};
  const std::array weights{1.0, -2.0, 0.5, 3.0, -1.0, 4.0};
  const Credit credit{.cds = {{1.0 / 12, 0.003}, {0.6, 0.004}, {3, 0.009}, {10, 0.008}}, .recovery = 0.35};
  const auto slope = [&](const auto& bump_credit, const auto& log_shift) {
    double difference = 0;
    for (const double step : {1e-6, -1e-6}) {
      Credit bumped = credit;
      bump_credit(bumped, step);
      const CreditCurve curve(bumped,
                              [&](double t) { return at_four_percent(t) * std::exp(step * log_shift(t)); });
      for (std::size_t k = 0; k < times.size(); ++k)
        difference += weights[k] * curve.survival(times[k]) / (2 * step);
    }
    return difference;
  };
  const auto no_shift = [](double /*time*/) { return 0.0; };
  const CreditGradient gradient = CreditCurve(credit, at_four_percent).gradient(times, weights);
  for (std::size_t k = 0; k < credit.cds.size(); ++k)
    EXPECT_NEAR(gradient.by_quote[k], slope([&](Credit& c, double h) { c.cds[k].spread += h; }, no_shift),
                1e-6);
  EXPECT_NEAR(gradient.by_recovery, slope([](Credit& c, double h) { c.recovery += h; }, no_shift), 1e-7);

  const auto shift = [](double time) { return time + std::sin(9 * time); };
  double by_shift = 0;
  for (const auto& [time, by_log] : gradient.by_log_discount) by_shift += by_log * shift(time);
  EXPECT_NEAR(by_shift, slope([](Credit& /*credit*/, double /*step*/) {}, shift), 1e-7);
}

TEST(CreditCurve, RefusesWhatNoCurveFits) {
  const auto fitting = [](const Credit& credit) {
    return [=] { return CreditCurve(credit, at_four_percent); };
  };
  using testing::Refuses;
  EXPECT_THAT(fitting({.hazard_rate = 0.02, .recovery = 1}), Refuses("recovery"));
  EXPECT_THAT(fitting({.hazard_rate = -0.02}), Refuses("hazard rate"));
  EXPECT_THAT(fitting({.hazard_rate = 0.02, .cds = {{1, 0.01}}}), Refuses("not both"));
  EXPECT_THAT(fitting({.cds = {{0, 0.01}}}), Refuses("tenor"));
  EXPECT_THAT(fitting({.cds = {{1, std::nan("")}}}), Refuses("1Y", "finite"));
  EXPECT_THAT(fitting({.cds = {{1, 0.01}, {1, 0.02}}}), Refuses("two CDS quotes for 1Y"));
  EXPECT_THAT(fitting({.cds = {{1, 0.05}, {2, 0.01}}}), Refuses("2Y", "negative hazard"));
  EXPECT_THAT(fitting({.cds = {{5, 0.01}, {7, 0.5}}}), Refuses("7Y", "too high"));
  EXPECT_THAT(fitting({.cds = {{5, 120}}}), Refuses("5Y", "too high"));
}

}  // namespace
}  // namespace gridstride::finance
