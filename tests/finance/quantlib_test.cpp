/// Overnight curves and swaps against QuantLib's own instruments and bootstrap.
#include <ql/indexes/ibor/estr.hpp>
#include <ql/instruments/overnightindexedswap.hpp>
#include <ql/pricingengines/swap/discountingswapengine.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/yield/oisratehelper.hpp>
#include <ql/termstructures/yield/piecewiseyieldcurve.hpp>
#include <ql/time/calendars/unitedstates.hpp>
#include <ql/time/daycounters/actual360.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>
#include <ql/time/daycounters/thirty360.hpp>

#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

namespace ql = QuantLib;
using namespace std::chrono;

ql::Date converted(Date date) {
  return ql::Date((sys_days(date) - sys_days(1899y / 12 / 30)).count());
}

struct Market {
  Market(Index which, Date date) : lag(which == Index::sofr ? 2 : 1) {
    ql::Settings::instance().evaluationDate() = converted(date);
    index = which == Index::estr
                ? ql::ext::make_shared<ql::Estr>(handle)
                : ql::ext::make_shared<ql::OvernightIndex>("SOFR", 0, ql::Currency(),
                                                           ql::UnitedStates(ql::UnitedStates::GovernmentBond),
                                                           ql::Actual360(), handle);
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

TEST(QuantLib, BootstrapsTheSameCurveOnAnyDay) {
  for (const Index index : {Index::sofr, Index::estr}) {
    // Six weeks of days take in weekends, Easter and the ends of months.
    for (sys_days day = 2024y / 2 / 20; day < sys_days(2024y / 4 / 3); day += days(1)) {
      const Market market(index, day);
      const Curve curve = Curve::from_overnight_swaps(index, day, market.quotes);
      for (std::size_t k = 0; k < market.quotes.size(); ++k) {
        const auto [date, discount] = market.curve->nodes()[k + 1];
        ASSERT_EQ(converted(curve.pillars()[k].date.value_or(Date{})), date) << converted(day);
        ASSERT_NEAR(curve.pillars()[k].discount, discount, 1e-10) << converted(day) << ", pillar " << k;
      }
    }
  }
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
