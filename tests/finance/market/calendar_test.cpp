/// Business days, spot dates and fixing days, against what SIFMA and the New York Fed have published.
#include "finance/market/legs.hpp"
#include "support/checks.hpp"

namespace gridstride::finance {
namespace {

using namespace std::chrono;

TEST(Holidays, GoodFridayHasNoSofrEvenWhenTheBondMarketOpens) {
  for (const Date jobs_report : {2015y / 4 / 3, 2021y / 4 / 2, 2023y / 4 / 7, 2026y / 4 / 3}) {
    EXPECT_TRUE(is_business_day(Holidays::us_government_securities, jobs_report)) << iso(jobs_report);
    EXPECT_FALSE(is_business_day(Holidays::sofr_publication, jobs_report)) << iso(jobs_report);
  }
  for (const Date closed : {2024y / 3 / 29, 2025y / 4 / 18})
    EXPECT_FALSE(is_business_day(Holidays::us_government_securities, closed)) << iso(closed);
}

TEST(Holidays, ThursdaysFixingAccruesOverGoodFriday) {
  const Calendar calendar(Index::sofr, 2026y / 4 / 7);
  const std::map<Date, double> fixings{{2026y / 4 / 1, 0.03}, {2026y / 4 / 2, 0.04}, {2026y / 4 / 6, 0.05}};
  const auto grown = [](double rate, int days) { return 1 + (rate * days / 360); };
  EXPECT_DOUBLE_EQ(compounded(calendar, fixings, 2026y / 4 / 1, 2026y / 4 / 7),
                   grown(0.03, 1) * grown(0.04, 4) * grown(0.05, 1));
  // A period may start or end on that day.
  EXPECT_DOUBLE_EQ(compounded(calendar, fixings, 2026y / 4 / 3, 2026y / 4 / 7),
                   grown(0.04, 3) * grown(0.05, 1));
  EXPECT_DOUBLE_EQ(compounded(calendar, fixings, 2026y / 4 / 2, 2026y / 4 / 3), grown(0.04, 1));
  EXPECT_EQ(calendar.spot(2026y / 4 / 1), 2026y / 4 / 3);
}

TEST(Spot, FromAHolidayIsTwoBusinessDaysOn) {
  const std::vector<CurveQuote> week{{7.0 / 365, 0.05}};
  // From Juneteenth the swap runs from Friday the 21st to the 28th, and pays on 2 July.
  EXPECT_EQ(Curve::from_overnight_swaps(Index::sofr, 2024y / 6 / 19, week).pillars()[0].date, 2024y / 7 / 2);
  // From a Saturday it runs from Tuesday to Tuesday, and pays on Wednesday.
  EXPECT_EQ(Curve::from_overnight_swaps(Index::estr, 2024y / 6 / 8, week).pillars()[0].date, 2024y / 6 / 19);
}

}  // namespace
}  // namespace gridstride::finance
