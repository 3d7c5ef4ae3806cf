/// ORE's portfolios, against the same trades in a job's own words.
#include <fmt/format.h>

#include "support/checks.hpp"
#include "support/folder.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::Refuses;

PriceJob euro_job(const std::string& portfolio, const std::string& top = "", const std::string& trades = "") {
  const testing::Folder folder;
  folder.write("portfolio.xml", portfolio);
  folder.write(
      "market.txt",
      "20250210 IR_SWAP/RATE/EUR/ESTER/2D/1D/1Y 0.022\n20250210 IR_SWAP/RATE/EUR/ESTER/2D/1D/10Y 0.024\n"
      "20250210 MM/RATE/EUR/2D/6M 0.025\n20250210 IR_SWAP/RATE/EUR/2D/6M/10Y 0.026\n"
      "20250210 SWAPTION/RATE_NVOL/EUR/2Y/3Y/ATM 0.008\n");
  return read_price_job(folder.write(
      "job.toml",
      top + "\ntrades = 'portfolio.xml'\n[curve]\nfile = 'market.txt'\n[model]\ncalibrate = 'market.txt'\n" +
          trades));
}

std::string element(std::string_view name, std::string_view inside) {
  return fmt::format("<{0}>{1}</{0}>", name, inside);
}

/// Returns a leg on 100 from 15 March 2027 to 2030.
std::string ore_leg(bool fixed, const std::string& more = "") {
  return element(
      "LegData",
      fmt::format(
          "<LegType>{0}</LegType><Payer>{1}</Payer><Currency>EUR</Currency><DayCounter>{2}</DayCounter>"
          "<Notionals><Notional>100</Notional></Notionals><PaymentConvention>MF</"
          "PaymentConvention><{0}LegData>{3}{4}</{0}LegData>"
          "<ScheduleData><Rules><StartDate>20270315</StartDate><EndDate>2030-03-15</EndDate><Tenor>{5}</"
          "Tenor>"
          "<Calendar>TARGET</Calendar><Convention>MF</Convention><FirstDate/></Rules></ScheduleData>",
          fixed ? "Fixed" : "Floating", fixed, fixed ? "30/360" : "A360",
          fixed ? "<Rates><Rate>0.02</Rate><Rate>0.03</Rate></Rates>" : "<Index>EUR-EURIBOR-6M</Index>", more,
          fixed ? "1Y" : "6M"));
}

std::string ore_trade(std::string_view id, const std::string& type, std::string_view data) {
  return fmt::format("<Trade id='{}'>{}{}</Trade>\n", id, element("TradeType", type),
                     element(type + "Data", data));
}

const std::string both_legs = ore_leg(true) + ore_leg(false);

TEST(OrePortfolio, EachProductIsWorthWhatItIsInAJob) {
  const auto option = [](const char* style, const char* dates) {
    return element(
        "OptionData",
        fmt::format("<LongShort>Short</LongShort><Style>{}</Style><ExerciseDates>{}</ExerciseDates>", style,
                    dates));
  };
  const char* first = "<ExerciseDate>2027-03-11</ExerciseDate>";
  const char* two = "<ExerciseDate>2027-03-11</ExerciseDate><ExerciseDate>2029-03-13</ExerciseDate>";
  const std::string terms = "start = 2027-03-15\ntenor = '3Y'\nindex = 'EURIBOR6M'\n";
  const std::string of_swap = terms + "side = 'payer'\nstrike = [0.02, 0.03, 0.03]\n";
  const std::vector<std::pair<std::string, std::string>> pairs{
      {ore_trade("a", "Swap", both_legs), of_swap + "type = 'swap'\nnotional = 100"},
      {ore_trade("a", "Swaption", option("European", first) + both_legs),
       of_swap + "type = 'swaption'\nexpiry = 2027-03-11\nnotional = -100"},
      {ore_trade("a", "Swaption", option("Bermudan", two) + both_legs),
       of_swap + "type = 'bermudan'\nexercise_dates = [2027-03-11, 2029-03-13]\nnotional = -100"},
      {ore_trade("a", "CallableSwap", option("Bermudan", two) + both_legs),
       of_swap + "type = 'cancellable'\ncancelled_by = 'counterparty'\nexercise_dates = [2027-03-11, "
                 "2029-03-13]\nnotional = 100"},
      {ore_trade("a", "CapFloor",
                 "<LongShort>Long</LongShort><Caps><Cap>0.03</Cap></Caps><Floors><Floor>0.01</Floor></Floors>"
                 "<Premiums><Premium><Amount>2</Amount><Currency>EUR</Currency><PayDate>2025-06-02</"
                 "PayDate></Premium></Premiums>" +
                     ore_leg(false)),
       terms + "type = 'collar'\nstrike = 0.03\nfloor_strike = 0.01\nnotional = 100\npremium = "
               "2\npremium_date = 2025-06-02"},
      {ore_trade("a", "ForwardRateAgreement",
                 "<StartDate>2026-03-16</StartDate><EndDate>2026-09-16</EndDate><Currency>EUR</Currency>"
                 "<Index>EUR-EURIBOR-6M</Index><LongShort>Short</LongShort><Strike>0.01</"
                 "Strike><Notional>100</Notional>"),
       "type = 'fra'\nside = 'sell'\nstart = 2026-03-16\ntenor = '6M'\nindex = 'EURIBOR6M'\nstrike = "
       "0.01\nnotional = 100"}};
  Context context = Context::cpu(1);
  for (const auto& [xml, toml] : pairs) {
    const PriceJob job = euro_job(element("Portfolio", xml), "", "[[trade]]\n" + toml);
    const auto alone = [&](const Trade& trade) {
      return price(context, job.model, std::vector{trade},
                   {.paths = 256, .precision = Precision::f64, .training_paths = 256})
          .price.value;
    };
    EXPECT_GT(std::abs(alone(job.book.at(0))), 0.1) << toml;
    EXPECT_NEAR(alone(job.book.at(0)), alone(job.book.at(1)), 1e-9) << toml;
  }
}

TEST(OrePortfolio, AllThatIsNotSupportedIsNamedAtOnceOrSkipped) {
  const std::string portfolio =
      element("Portfolio",
              ore_trade("fx", "FxForward", "<A>1</A>") + ore_trade("plain", "Swap", both_legs) +
                  ore_trade("geared", "Swap", ore_leg(false, "<Gearings><Gearing>2</Gearing></Gearings>")) +
                  ore_trade("novel", "Swap", ore_leg(false, "<Novelty>1</Novelty>")));
  EXPECT_THAT([&] { euro_job(portfolio); }, Refuses("'fx'", "FxForward", "'geared'", "Gearing 2", "'novel'",
                                                    "Novelty", "skip_unsupported"));
  const PriceJob job = euro_job(portfolio, "skip_unsupported = true");
  ASSERT_EQ(job.book.size(), 1);
  EXPECT_EQ(job.book[0].id, "plain");
  EXPECT_EQ(job.skipped.size(), 3);
  EXPECT_THAT(job.warnings, ElementsAre(HasSubstr("'fx'"), HasSubstr("'geared'"), HasSubstr("'novel'")));
}

TEST(OrePortfolio, AMalformedOrHostileFileIsRefusedEvenWhenSkipping) {
  const auto reading = [](const std::string& text) {
    return [=] { euro_job(text, "skip_unsupported = true"); };
  };
  EXPECT_THAT(reading(element("Portfolio",
                              "\n" + ore_trade("bad", "Swap",
                                               ore_leg(false, "<Spreads><Spread>wide</Spread></Spreads>")))),
              Refuses("'bad'", "portfolio.xml:2", "wide"));
  EXPECT_THAT(reading("<Portfolio>\n<Trade></Portfolio>"), Refuses("portfolio.xml:2"));
  EXPECT_THAT(reading("<!DOCTYPE p [<!ENTITY a 'b'>]><Portfolio>&a;</Portfolio>"), Refuses("DOCTYPE"));
  std::string deep;
  for (int depth = 0; depth < 100; ++depth) deep = element("Portfolio", deep);
  EXPECT_THAT(reading(deep), Refuses("nested"));
}

}  // namespace
}  // namespace gridstride
