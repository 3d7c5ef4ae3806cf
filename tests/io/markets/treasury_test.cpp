#include "gridstride/files.hpp"
#include "support/checks.hpp"
#include "support/folder.hpp"

namespace gridstride {
namespace {

using namespace std::chrono;
using testing::Refuses;

Curve read(const std::string& text, std::optional<year_month_day> date = {}) {
  testing::Folder folder;
  return read_curve(folder.write("yields.csv", text), date);
}

const std::string tenors = "Date,\"1.5 Month\",\"6 Mo\",\"1 Yr\"\n";

TEST(Treasury, PassesOverAHolidayButNotAShortRowOrAnotherMarket) {
  EXPECT_EQ(read("observation_date,DGS1,DGS10\n2023-12-22,4.8,3.9\n2023-12-25,,\n").date(), 2023y / 12 / 22);
  EXPECT_THAT([] { read(tenors + "10/16/2023,5.00,4.00\n"); }, Refuses("yields.csv:2", "3 cells"));
  EXPECT_THAT([] { read("SOFR swaps\n" + tenors + "10/16/2023,5,5,4\n"); }, Refuses("title", "sofr"));
  EXPECT_THAT(read(tenors + "10/16/2023,NaN,5,4\n").warnings,
              ::testing::ElementsAre(::testing::HasSubstr("1.5 Month")));
}

TEST(Treasury, TakesTheNewestRowHoweverItWasSaved) {
  for (const std::string& text :
       {tenors + "10/16/2023,,5.00,4.00\n10/13/2023,1,1,1\n",
        std::string("Yields\n\ndate;1 YR;6 mo\n13.10.2023;1;1\n;;\n16.10.2023;4,00;5,00\n"),
        tenors + "2023-10-13,1,1,1\n16-Oct-23,N/A,5%,4%\n"}) {
    const Curve curve = read(text);
    EXPECT_EQ(curve.date(), 2023y / 10 / 16);
    ASSERT_EQ(curve.pillars().size(), 2);
    EXPECT_DOUBLE_EQ(curve.pillars()[0].discount, 1 / 1.025);
    EXPECT_DOUBLE_EQ(curve.pillars()[1].discount, (1 - (0.02 / 1.025)) / 1.02);
  }
}

TEST(Treasury, TakesTheRowAskedFor) {
  const std::string text = tenors + "10/16/2023,5,5,4\n10/13/2023,2,1,1\n";
  EXPECT_EQ(read(text, 2023y / 10 / 13).pillars()[0].label, "1.5M");
  EXPECT_DOUBLE_EQ(read(text, 2023y / 10 / 13).pillars()[0].discount, 1 / 1.0025);
  EXPECT_THAT([&] { read(text, 2023y / 10 / 14); }, Refuses("no row for 2023-10-14", "2023-10-13"));
}

TEST(Treasury, NeverFindsARowByTurningDayAndMonth) {
  const std::string text = tenors + "01/03/2024,3,3,3\n01/02/2024,2,2,2\n";
  EXPECT_EQ(read(text, 2024y / 1 / 2).pillars()[0].quote.rate, 0.02);
  EXPECT_THAT([&] { read(text, 2024y / 2 / 1); }, Refuses("no row for 2024-02-01"));
  // These are three days of October, saved day first.
  EXPECT_THAT([] { read(tenors + "04/10/2023,3,3,3\n03/10/2023,2,2,2\n02/10/2023,2,2,2\n"); },
              Refuses("day first"));
}

TEST(Treasury, ComesFromFredToo) {
  const Curve curve = read("observation_date,DGS3MO,DGS10\n2024-01-02,5.46,3.95\n");
  EXPECT_EQ(std::tuple(curve.pillars()[0].label, curve.pillars()[1].label, curve.pillars()[1].quote.rate),
            std::tuple("3M", "10Y", 0.0395));
}

TEST(Treasury, RefusesWhatItWouldHaveToGuess) {
  EXPECT_THAT([] { read(tenors + "01/02/2024,1,1,1\n02/01/2024,2,2,2\n"); },
              Refuses("month first", "day first"));
  EXPECT_THAT([] { read(tenors + "2024-01-02,1,#N/A,1\n"); }, Refuses("6 Mo", "#N/A"));
  EXPECT_THAT([] { read("Date,10 Yr\n2024-01-02,0.045\n"); }, Refuses("percent"));
  EXPECT_THAT([] { read(tenors + "2024-01-02,1,1,1\n2024-01-02,1,2,1\n"); }, Refuses("lines 2 and 3"));
  EXPECT_THAT([] { read("Date,4 WEEKS BANK DISCOUNT\n2024-01-02,5\n"); }, Refuses("par yield"));
}

}  // namespace
}  // namespace gridstride
