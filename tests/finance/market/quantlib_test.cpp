/// Overnight curves and swaps against QuantLib's own instruments and bootstrap.
#include <ql/indexes/ibor/estr.hpp>
#include <ql/instruments/overnightindexedswap.hpp>
#include <ql/pricingengines/swap/discountingswapengine.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/yield/oisratehelper.hpp>
#include <ql/termstructures/yield/overnightindexfutureratehelper.hpp>
#include <ql/termstructures/yield/piecewiseyieldcurve.hpp>
#include <ql/time/calendars/germany.hpp>
#include <ql/time/calendars/japan.hpp>
#include <ql/time/calendars/switzerland.hpp>
#include <ql/time/calendars/target.hpp>
#include <ql/time/calendars/unitedkingdom.hpp>
#include <ql/time/calendars/unitedstates.hpp>
#include <ql/time/daycounters/actual360.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>
#include <ql/time/daycounters/actualactual.hpp>
#include <ql/time/daycounters/thirty360.hpp>

#include "finance/market/calendar.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"
#include "support/quantlib.hpp"

namespace gridstride {
namespace {

namespace ql = QuantLib;
using namespace std::chrono;
using testing::converted;

/// QuantLib's releases differ on a Good Friday that is April's first Friday. SIFMA keeps the market open
/// then.
ql::Calendar bond_market() {
  ql::Calendar calendar = ql::UnitedStates(ql::UnitedStates::GovernmentBond);
  for (year y = 2002y; y < 2150y; ++y) calendar.removeHoliday(converted(sys_days(y / April / Friday[1])));
  return calendar;
}

struct Market {
  Market(Index which, Date date) : lag(which == Index::sofr ? 2 : 1) {
    ql::Settings::instance().evaluationDate() = converted(date);
    index = which == Index::estr ? ql::ext::make_shared<ql::Estr>(handle)
                                 : ql::ext::make_shared<ql::OvernightIndex>(
                                       "SOFR", 0, ql::Currency(), bond_market(), ql::Actual360(), handle);
    std::vector<ql::ext::shared_ptr<ql::RateHelper>> helpers;
    for (const ql::Period& tenor :
         {1 * ql::Weeks, 1 * ql::Months, 6 * ql::Months, 18 * ql::Months, 3 * ql::Years, 12 * ql::Years}) {
      const double rate = -0.005 + (0.007 * static_cast<double>(helpers.size()));
      quotes.push_back({tenor.units() == ql::Weeks ? 7.0 / 365 : ql::years(tenor), rate});
      helpers.emplace_back(ql::ext::make_shared<ql::OISRateHelper>(
          2, tenor, ql::Handle<ql::Quote>(ql::ext::make_shared<ql::SimpleQuote>(rate)), index,
          ql::Handle<ql::YieldTermStructure>(), true, lag));
    }
    curve = ql::ext::make_shared<ql::PiecewiseYieldCurve<ql::Discount, ql::LogLinear>>(
        converted(date), helpers, ql::Actual365Fixed());
    handle.linkTo(curve, false);
  }

  int lag;
  std::vector<CurveQuote> quotes;
  ql::RelinkableHandle<ql::YieldTermStructure> handle;
  ql::ext::shared_ptr<ql::OvernightIndex> index;
  ql::ext::shared_ptr<ql::PiecewiseYieldCurve<ql::Discount, ql::LogLinear>> curve;
};

TEST(QuantLib, BootstrapsTheSameCurveOnAnyBusinessDay) {
  for (const Index index : {Index::sofr, Index::estr}) {
    // Six weeks of days take in Easter and the ends of months.
    for (sys_days day = 2024y / 2 / 20; day < sys_days(2024y / 4 / 3); day += days(1)) {
      const Market market(index, day);
      // QuantLib moves a holiday to the next business day before it counts to spot.
      if (market.index->fixingCalendar().isHoliday(converted(day))) continue;
      const Curve curve = Curve::from_overnight_swaps(index, day, market.quotes);
      for (std::size_t k = 0; k < market.quotes.size(); ++k) {
        const auto [date, discount] = market.curve->nodes()[k + 1];
        ASSERT_EQ(converted(curve.pillars()[k].date.value_or(Date{})), date) << converted(day);
        ASSERT_NEAR(curve.pillars()[k].discount, discount, 1e-10) << converted(day) << ", pillar " << k;
      }
    }
  }
}

TEST(QuantLib, HasTheSameTradingDays) {
  const ql::UnitedStates nyse(ql::UnitedStates::NYSE);
  const ql::Germany eurex(ql::Germany::Eurex);
  for (sys_days day = 1998y / 1 / 1; day < sys_days(2060y / 1 / 1); day += days(1)) {
    const Date date = day;
    // Older releases lack the day of mourning for President Carter.
    ASSERT_EQ(finance::is_business_day(finance::Holidays::nyse, date),
              nyse.isBusinessDay(converted(date)) && date != 2025y / 1 / 9)
        << converted(date);
    ASSERT_EQ(finance::is_business_day(finance::Holidays::eurex, date), eurex.isBusinessDay(converted(date)))
        << converted(date);
  }
}

TEST(QuantLib, HasTheSameHolidays) {
  const ql::Calendar bonds = bond_market();
  for (sys_days day = 2002y / 1 / 1; day < sys_days(2150y / 1 / 1); day += days(1)) {
    const Date date = day;
    ASSERT_EQ(finance::is_business_day(finance::Holidays::target, date),
              ql::TARGET().isBusinessDay(converted(date)))
        << converted(date);
    ASSERT_EQ(finance::is_business_day(finance::Holidays::us_government_securities, date),
              bonds.isBusinessDay(converted(date)))
        << converted(date);
  }
}

TEST(QuantLib, HasTheSameHolidaysInOtherCentres) {
  using enum finance::Holidays;
  ql::Calendar england = ql::UnitedKingdom();
  england.addHoliday(converted(2023y / 5 / 8));  // the coronation, which older releases lack
  const std::vector<std::pair<finance::Holidays, ql::Calendar>> calendars{
      {london, england},
      {tokyo, ql::Japan()},
      {zurich, ql::Switzerland()},
      {us_settlement, ql::UnitedStates(ql::UnitedStates::Settlement)}};
  for (const auto& [holidays, expected] : calendars) {
    for (sys_days day = 2010y / 1 / 1; day < sys_days(2080y / 1 / 1); day += days(1)) {
      EXPECT_EQ(finance::is_business_day(holidays, day), expected.isBusinessDay(converted(day)))
          << expected.name() << ", " << converted(day);
    }
  }
}

TEST(QuantLib, HasTheSameScheduleUnderEachRule) {
  testing::check_property(
      [] {
        const auto pick = [](int end) { return *rc::gen::resize(100, rc::gen::inRange(0, end)); };
        const Date start = sys_days(2020y / 1 / 1) + days(pick(3000));
        const int roll = pick(5);
        const finance::ScheduleRule rule{.start = start,
                                         .end = sys_days(start) + days(20 + pick(3000)),
                                         .months = std::array{1, 3, 6, 12}.at(pick(4)),
                                         .days = finance::BusinessDays(finance::Holidays::target),
                                         .backward = pick(2) == 0,
                                         .roll = static_cast<finance::Roll>(roll),
                                         .end_roll = static_cast<finance::Roll>(roll)};
        const auto convention = std::array{ql::Unadjusted, ql::Following, ql::ModifiedFollowing,
                                           ql::Preceding, ql::ModifiedPreceding}
                                    .at(roll);
        std::vector<ql::Date> expected =
            ql::Schedule(converted(rule.start), converted(rule.end), rule.months * ql::Months, ql::TARGET(),
                         convention, convention,
                         rule.backward ? ql::DateGeneration::Backward : ql::DateGeneration::Forward, false)
                .dates();
        expected.erase(std::ranges::unique(expected).begin(), expected.end());
        RC_ASSERT(std::ranges::equal(finance::schedule(rule), expected, {}, converted));
      },
      2000);
}

TEST(QuantLib, HasTheSameDayCountsAndSchedules) {
  testing::check_property(
      [] {
        const auto pick = [](int end) { return *rc::gen::resize(100, rc::gen::inRange(0, end)); };
        // Half of the starts are near the end of a month.
        const Date start =
            sys_days((2020y / 1 + months(pick(200))) / last) - days(pick(2) == 0 ? pick(4) : pick(28));
        const Date end = sys_days((start.year() / start.month() + months(2 + pick(100))) / last) -
                         days(pick(2) == 0 ? pick(4) : pick(28));
        for (const auto& [day_count, counter] : std::vector<std::pair<DayCount, ql::DayCounter>>{
                 {DayCount::act_360, ql::Actual360()},
                 {DayCount::act_365, ql::Actual365Fixed()},
                 {DayCount::act_act, ql::ActualActual(ql::ActualActual::ISDA)},
                 {DayCount::thirty_360, ql::Thirty360(ql::Thirty360::BondBasis)},
                 {DayCount::thirty_e_360, ql::Thirty360(ql::Thirty360::European)}})
          RC_ASSERT(std::abs(finance::year_fraction(day_count, start, end) -
                             counter.yearFraction(converted(start), converted(end))) < 1e-14);
        const ql::TARGET target;
        const auto frequency = static_cast<Frequency>(pick(4));
        std::vector<ql::Date> expected =
            ql::Schedule(converted(start), converted(end),
                         (12 / finance::payments_a_year(frequency)) * ql::Months, target,
                         ql::ModifiedFollowing, ql::ModifiedFollowing, ql::DateGeneration::Backward,
                         target.isEndOfMonth(converted(start)) && target.isEndOfMonth(converted(end)))
                .dates();
        expected.erase(std::ranges::unique(expected).begin(), expected.end());
        RC_ASSERT(std::ranges::equal(finance::Calendar(Index::estr, start).schedule(start, end, frequency),
                                     expected, {}, converted));
      },
      2000);
}

TEST(QuantLib, BootstrapsTheSameCurveFromFutures) {
  const Market market(Index::sofr, testing::today);
  BootstrapOptions options;
  for (sys_days day = 2024y / 12 / 1; day < sys_days(testing::today); day += days(1)) {
    if (market.index->isValidFixingDate(converted(day)))
      market.index->addFixing(converted(day),
                              options.fixings[day] = 0.04 + (1e-4 * unsigned{Date(day).day()}), true);
  }
  std::vector<CurveQuote> quotes;
  std::vector<ql::ext::shared_ptr<ql::RateHelper>> helpers;
  const auto add = [&](QuoteKind kind, Date start, Date end, double price) {
    quotes.push_back({.rate = (100 - price) / 100, .kind = kind, .start_date = start, .end_date = end});
    const ql::Handle<ql::Quote> quote(ql::ext::make_shared<ql::SimpleQuote>(price));
    helpers.emplace_back(ql::ext::make_shared<ql::OvernightIndexFutureRateHelper>(
        quote, converted(start), converted(end), market.index, ql::Handle<ql::Quote>(),
        kind == QuoteKind::future ? ql::RateAveraging::Compound : ql::RateAveraging::Simple));
  };
  add(QuoteKind::future, 2024y / 12 / 18, 2025y / 3 / 19, 95.8);
  add(QuoteKind::average_future, 2025y / 4 / 1, 2025y / 5 / 1, 95.75);
  add(QuoteKind::future, 2025y / 3 / 19, 2025y / 6 / 18, 95.77);
  add(QuoteKind::future, 2025y / 4 / 16, 2025y / 7 / 16, 95.81);
  add(QuoteKind::future, 2025y / 6 / 18, 2025y / 9 / 17, 95.9);
  const ql::PiecewiseYieldCurve<ql::Discount, ql::LogLinear> expected(converted(testing::today), helpers,
                                                                      ql::Actual365Fixed());
  const Curve curve = Curve::from_overnight_swaps(Index::sofr, testing::today, quotes, options);
  ASSERT_EQ(curve.pillars().size(), quotes.size());
  EXPECT_NEAR(curve.pillars()[0].discount, expected.discount(curve.pillars()[0].time), 1e-11);
  // A monthly future's mean is found from its growth, to 0.03 bp.
  for (const Curve::Pillar& pillar : curve.pillars())
    EXPECT_NEAR(pillar.discount, expected.discount(pillar.time), 3e-7) << pillar.label;
}

TEST(QuantLib, GivesARunningSwapTheSameValue) {
  const Market market(Index::sofr, testing::today);
  LiborMarketModel model = testing::dated_model(market.quotes);
  const ql::Calendar calendar = market.index->fixingCalendar();
  for (sys_days day = 2024y / 1 / 1; day < sys_days(testing::today); day += days(1)) {
    if (calendar.isHoliday(converted(day))) continue;
    market.index->addFixing(converted(day), model.fixings[day] = 0.04 + (1e-4 * unsigned{Date(day).day()}),
                            true);
  }
  Context context = Context::cpu(1);
  // The second has a period that has ended but is not yet paid.
  for (const Date start : {2024y / 6 / 14, 2024y / 2 / 7}) {
    const Date end = start + years(7);
    const ql::Schedule schedule(converted(start), converted(end), 1 * ql::Years, calendar,
                                ql::ModifiedFollowing, ql::ModifiedFollowing, ql::DateGeneration::Backward,
                                false);
    ql::OvernightIndexedSwap swap(ql::Swap::Receiver, 100, schedule, 0.035,
                                  ql::Thirty360(ql::Thirty360::BondBasis), market.index, 0, market.lag);
    swap.setPricingEngine(ql::ext::make_shared<ql::DiscountingSwapEngine>(market.handle));
    const std::vector<Trade> book{{.type = TradeType::swap,
                                   .side = Side::receiver,
                                   .strike = 0.035,
                                   .notional = 100,
                                   .end_date = end,
                                   .start_date = start,
                                   .day_count = DayCount::thirty_360}};
    EXPECT_NEAR(price(context, model, book, {.paths = 1, .precision = Precision::f64}).price.value,
                swap.NPV(), 1e-8);
  }
}

}  // namespace
}  // namespace gridstride
