/// Numbers, dates and words as people write them.
#include <fmt/format.h>

#include "io/text/csv.hpp"
#include "io/text/dates.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"
#include "io/text/text_table.hpp"
#include "io/text/units.hpp"
#include "support/checks.hpp"

namespace gridstride::io {
namespace {

using testing::Refuses;

TEST(Numbers, RatesHaveTheSameBitsInAnyUnit) {
  for (const char* text : {"0.0435", "0,0435", "4.35%", " 4,35 % ", "435bp", "435 BPS", "+4.35e-2"})
    EXPECT_EQ(parse_rate(text), 0.0435) << text;
  for (const char* text : {"", "nan", "inf", "1e999", "4.35%%", "4 35", "0x10"})
    EXPECT_EQ(parse_rate(text), std::nullopt) << text;
}

TEST(Numbers, AmountsMayBeGroupedOrBracketed) {
  for (const char* text :
       {"-1,250,000.5", "(1,250,000.50)", "-$1 250 000.5", "\u22121'250'000.5", "-12,50,000.5"}) {
    EXPECT_EQ(parse_amount(text, '.'), -1'250'000.5) << text;
  }
  EXPECT_EQ(parse_amount("1.250.000,5 \u20AC", ','), 1'250'000.5);
  EXPECT_EQ(parse_amount("1,25", '.'), std::nullopt);
}

TEST(Numbers, AnyPrintedDoubleReadsBack) {
  testing::check_property(
      [](double value) { RC_ASSERT(parse_decimal(fmt::to_string(value)).value_or(NAN) == value); });
}

TEST(Numbers, TenorsAreInYears) {
  for (const char* text : {"18M", "1.5 Yr", "1y6m", "18 months"})
    EXPECT_EQ(parse_tenor(text), finance::Tenor{1.5}) << text;
  EXPECT_EQ(parse_tenor("365D"), (finance::Tenor{1, true}));
  EXPECT_EQ(parse_tenor("18"), std::nullopt);
}

TEST(Numbers, CountsAreWhole) {
  for (const char* text : {"1000000", "1e6", "1_000_000"})
    EXPECT_EQ(parse_count<int>("paths", text), 1'000'000);
  for (const char* text : {"1.5", "-1", "1e10", "many"})
    EXPECT_THAT([&] { parse_count<int>("paths", text); }, Refuses("paths"));
}

TEST(Dates, HaveManySpellings) {
  for (const char* text : {"2023-10-16", "10/16/2023", "16/10/23", "16.10.2023", "16 Oct 2023",
                           "Monday, October 16th, 2023", "20231016", "2023-10-16T00:00:00", "45215"}) {
    EXPECT_EQ(iso(parse_date("date", text)), "2023-10-16") << text;
  }
}

TEST(Dates, AreNotGuessed) {
  EXPECT_THAT([] { parse_date("date", "01/02/2024"); }, Refuses("2024-01-02", "2024-02-01"));
  EXPECT_THAT([] { parse_date("date", "2023-02-30"); }, Refuses("not a date"));
}

TEST(Units, AreStatedOnlyOfTheRates) {
  for (const char* title :
       {"Rates (%)", "SOFR swap rates, 10 Feb 2025, in percent", "Units: Percent", "All in %", "(%)"})
    EXPECT_EQ(stated_rate_unit(title), Unit::percent) << title;
  for (const char* title : {"Normal vols in bp (not market data)", "Vols [bps]", "Volatility (bp/yr)"})
    EXPECT_EQ(stated_rate_unit(title), Unit::basis_points) << title;
  for (const char* title : {"Vols (bp/day)", "Normal vols in basis points per day"})
    EXPECT_EQ(stated_rate_unit(title), Unit::basis_points_a_day) << title;
  for (const char* title :
       {"Target range 4.25-4.50%", "Scenario +25bp", "SOFR rates up 25 bp", "Rate shift (bp)",
        "Rates % change", "100% of the book", "Chance of a cut (%)", "BP plc"})
    EXPECT_EQ(stated_rate_unit(title), Unit::none) << title;
}

TEST(Text, NoTextCrashesAParser) {
  testing::check_property(
      [] {
        const auto text = *rc::gen::container<std::string>(
            rc::gen::elementOf(std::string("0123456789.,-+/:() %eymOct\xE2")));
        RC_ASSERT(std::isfinite(parse_tenor(text).value_or(finance::Tenor{}).years));
        RC_ASSERT(parse_heading(text).name.size() <= text.size());
        for (const auto value : {parse_rate(text), parse_amount(expand_magnitude(text), ',')})
          RC_ASSERT(std::isfinite(value.value_or(0)));
        const auto date = read_date(text).day_first;
        RC_ASSERT(!date || date->ok());
      },
      2000);
}

TEST(Text, NamesStayTextInSpreadsheetsAndTerminals) {
  EXPECT_EQ(csv_text("=1+1"), "'=1+1");
  EXPECT_EQ(csv_text("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(csv_text("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
  EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
}

TEST(Text, EstimatesAreRoundedToTheirError) {
  EXPECT_THAT(rounded({47.6234, 0.0712}), ::testing::ElementsAre("47.623", "0.071"));
  EXPECT_THAT(rounded({123456.7, 812}), ::testing::ElementsAre("123,457", "812"));
}

}  // namespace
}  // namespace gridstride::io
