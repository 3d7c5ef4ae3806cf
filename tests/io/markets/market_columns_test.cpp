/// Which column, unit and day a market file is read by, and when it is refused.
#include "support/checks.hpp"
#include "support/folder.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace std::chrono;
using ::testing::ElementsAre;
using testing::Folder;
using ::testing::HasSubstr;
using testing::Refuses;
using testing::today;

Curve listed(const std::string& text, const FileLayout& layout = {}) {
  return read_curve(Folder().write("curve.csv", text), today, Index::sofr, layout);
}

std::vector<std::pair<std::string, double>> rates_in(const Curve& curve) {
  std::vector<std::pair<std::string, double>> rates;
  for (const Curve::Pillar& pillar : curve.pillars()) rates.emplace_back(pillar.label, pillar.quote.rate);
  return rates;
}

const auto usual_rates = ElementsAre(std::pair("6M", 0.043), std::pair("5Y", 0.04));

TEST(CurveColumns, TheOneThatIsClearlyMeantIsRead) {
  for (const char* text : {
           "Tenor,Bid Rate (%),Ask Rate (%),Mid Rate (%)\n6M,4.2,4.4,4.3\n5Y,3.9,4.1,4\n",
           "Tenor,Previous Rate (%),Rate (%),Change (bp)\n6M,4.5,4.3,-20\n5Y,4.2,4,-20\n",
           "Tenor,Zero Rate,Par Rate,Maturity Date\n6M,0.05,0.043,2025-08-12\n5Y,0.05,0.04,2030-02-12\n",
           "Tenor,ESTR (%),SOFR (%)\n6M,2,4.3\n5Y,2,4\n",
           "Tenor (rates in %),2025-02-11,2025-02-10,2025-02-06\n6M,5,4.3,5\n5Y,5,4,5\n",
           "Term,Unit,Rate (%)\n6,MO,4.3\n5,YR,4\n",
           "tenor,quote,unit\n6M,430,bp\n5Y,4,%\n",
           "Index,Tenor,Rate\nUSD-SOFR,6M,0.043\nUSD-SOFR-3M,6M,0.05\nESTR,1Y,0.02\nSOFR,5Y,0.04\n",
           "Ccy,Tenor,Rate\nUSD,6M,0.043\nEUR,1Y,0.02\nUSD,5Y,0.04\n",
           ",tenor,rate\n0,6M,0.043\n1,5Y,0.04\n",
           "# Target range 4.25-4.50%\n#tenor,rate\n6M,0.043\n#1Y,0.09\n5Y,0.04\n",
           "# tenor,rate (bp)\ntenor,rate (%)\n# a \"note,\"\n6M,4.3\n5Y,4\n",
           "Rates in %, changes in bp\nTenor,Last Price,Change\n6M,4.3,-2\n5Y,4,1\nSource: a broker\n",
           "SOFR swap rates in percent\n6M;4,3\n5Y;4\n",
       })
    EXPECT_THAT(rates_in(listed(text)), usual_rates) << text;
}

TEST(CurveColumns, AnyDoubtIsRefusedByName) {
  const auto reading = [](const char* text) { return [=] { listed(text); }; };
  EXPECT_THAT(reading("Tenor,Bid,Ask\n5Y,0.039,0.041\n"), Refuses("no 'rate' column", "'Bid', 'Ask'"));
  EXPECT_THAT(reading("Tenor,Rate,Mid\n5Y,0.039,0.041\n"), Refuses("'Rate', 'Mid'", "pick one"));
  EXPECT_THAT(reading("Tenor,Treasury Rate,Rate\n5Y,0.05,0.04\n"), Refuses("unknown column 'Treasury Rate'"));
  EXPECT_THAT(reading("Tenor,Zero Rate\n5Y,0.04\n"), Refuses("compounding"));
  EXPECT_THAT(reading("SOFR zero curve\nTenor,Rate\n5Y,0.04\n"), Refuses("'zero'", "par rates"));
  EXPECT_THAT(reading("Tenor,Type,Rate\n5Y,zero,0.04\n"), Refuses("curve.csv:2", "compounding"));
  EXPECT_THAT(reading("ESTR swaps\nTenor,Rate\n5Y,0.04\n"), Refuses("title", "estr"));
  EXPECT_THAT(reading("# Scenario +25bp\ntenor,rate\n5Y,4\n"), Refuses("unit"));
  EXPECT_THAT(reading("5Y,0.039,0.041\n"), Refuses("3 cells"));
  EXPECT_THAT(reading("Tenor,Date,Rate\n1Y,2026-02-12,0.04\n5Y,2030-02-12,0.04\n"),
              Refuses("'Date'", "ignore"));
}

TEST(CurveColumns, ATitleOfAnotherMarketIsRefused) {
  for (const std::string title :
       {"Fed Funds OIS", "USD LIBOR swaps", "Term SOFR", "SOFR forward curve", "EUR swaps",
        "US Treasury yields", "SOFR spot rates", "SOFR/FF basis swaps"}) {
    const std::string text = title + "\nTenor,Rate\n6M,0.043\n5Y,0.04\n";
    EXPECT_THAT([&] { listed(text); }, Refuses("its title speaks of")) << title;
    EXPECT_THAT(rates_in(listed(text, {.ignore = {"titles"}})), usual_rates) << title;
  }
  EXPECT_THAT(listed("SOFR swaps as of 2025-01-31\nTenor,Rate\n5Y,0.04\n").warnings,
              ElementsAre(HasSubstr("2025-01-31")));
  EXPECT_THAT(listed("SOFR swaps as of 10/02/2025\nTenor,Rate\n5Y,0.04\n").warnings, ElementsAre());
}

TEST(CurveColumns, AFooterCountsAsATitle) {
  EXPECT_THAT([] { listed("Tenor,Rate\n5Y,0.04\nNote: zero rates\n"); }, Refuses("'zero'", "par rates"));
  EXPECT_THAT(rates_in(listed("Tenor,Rate\n6M,4.3\n5Y,4\nNote: rates in %\n")), usual_rates);
}

TEST(CurveColumns, NoCellIsReadUnderAnotherHeading) {
  EXPECT_THAT([] { listed("Tenor Rate Change\n6M 0.043 0.001\n5Y 0.001\n"); },
              Refuses("curve.csv:3", "2 cells"));
  EXPECT_THAT([] { listed("Tenor,Rate (%),Note\n6M,4,3\n5Y,4\n"); }, Refuses("4,3 could be one number"));
}

TEST(CurveColumns, ARateFarBelowItsNeighboursIsRefused) {
  for (const std::string rate : {"0", "0.041"})
    EXPECT_THAT([&] { listed("Tenor,Rate (%)\n6M,4.3\n2Y," + rate + "\n5Y,4\n"); }, Refuses("at 2 years"));
  EXPECT_EQ(listed("Tenor,Rate (%)\n6M,-0.4\n2Y,0\n5Y,1.2\n").pillars().size(), 3);
}

TEST(CurveColumns, NoQuoteVanishes) {
  for (const char* rows :
       {"1Y,#N/A\n5Y,0.04\n", "#N/A,0.04\n5Y,0.04\n", "1Y,n/a\n", "1O Y,0.04\n5Y,0.04\n"}) {
    EXPECT_THAT([&] { listed(rows); }, Refuses("curve.csv")) << rows;
    EXPECT_THAT([&] { listed(std::string("tenor,rate\n") + rows); }, Refuses("curve.csv:2")) << rows;
  }
  EXPECT_THAT(listed("tenor,rate\n1Y,\n5Y,0.04\n").warnings, ElementsAre(HasSubstr("'1Y'")));
}

TEST(CurveColumns, ALayoutSettlesWhatTheFileDoesNot) {
  EXPECT_THAT(rates_in(listed("Bucket,Dealer A,Dealer B\n6M,9,4.3\n5Y,9,4\n",
                              {.columns = {{"tenor", "bucket"}, {"rate", "Dealer B"}}, .unit = "%"})),
              usual_rates);
  EXPECT_THAT(rates_in(listed("date,tenor,rate,skew\n10/02/2025,6M,0.043,1\n10/02/2025,5Y,0.04,1\n",
                              {.ignore = {"Skew"}, .dates = "day-first"})),
              usual_rates);
  EXPECT_THAT([] { listed("tenor,rate\n5Y,0.04\n", {.columns = {{"rate", "Mid"}}}); },
              Refuses("'Mid'", "'tenor', 'rate'"));
}

TEST(CurveColumns, ShortTenorsAreDepositsAndDaysAreNotYears) {
  const Curve curve = read_curve(Folder().write("curve.csv", "O/N,0.05\nTN,0.051\n365D,0.05\n1Y,0.05\n"),
                                 2023y / 6 / 12, Index::sofr);
  EXPECT_THAT(rates_in(curve), ElementsAre(std::pair("ON", 0.05), std::pair("TN", 0.051),
                                           std::pair("365D", 0.05), std::pair("1Y", 0.05)));
  EXPECT_NEAR(curve.pillars()[1].discount, 1 / (1 + (0.05 / 360)) / (1 + (0.051 / 360)), 1e-15);
  EXPECT_EQ(curve.pillars()[2].date, 2024y / 6 / 13);
}

TEST(CurveColumns, AWorkbookIsRefusedWithAdviceThatFitsIt) {
  EXPECT_THAT([] { listed(std::string("PK\x03\x04\x14\0\x06\0", 8)); }, Refuses(".xlsx", "CSV"));
}

std::vector<SwaptionQuote> volatilities(const std::string& text, const FileLayout& layout = {}) {
  std::vector<std::string> warnings;
  return read_swaption_quotes(Folder().write("vols.csv", text), listed("5Y,0.04\n"), warnings, layout);
}

TEST(VolatilityColumns, OnlyTheAtTheMoneyMidOfTheDayIsRead) {
  for (const char* text : {"Option Tenor,Swap Tenor,Bid Vol (bp),Mid Vol (bp)\n1Y,5Y,80,85\n",
                           "expiry,tenor,strike,vol (bp)\n1Y,5Y,ATM,85\n2Y,5Y,+100,99\n",
                           "expiry,tenor,offset (bp),vol (bp)\n1Y,5Y,-100,99\n1Y,5Y,0,85\n",
                           "expiry,tenor,strike,vol (bp)\n1Y,5Y,0,85\n",
                           "expiry,tenor,strike,vol (bp)\n1Y,5Y,-50,99\n1Y,5Y,0,85\n1Y,5Y,50,99\n",
                           "Date,Expiry,5Y\n2025-02-07,2Y,99bp\n2025-02-10,1Y,85bp\n",
                           "Shifted by 1%\nOption tenor \\ swap tenor (bp),5Y\n1Y,85\n"}) {
    EXPECT_THAT(volatilities(text), ElementsAre(::testing::FieldsAre(1, 5, 0.0085, 0))) << text;
  }
  EXPECT_THAT([] { volatilities("expiry,tenor,Black vol (%)\n1Y,5Y,3\n"); }, Refuses("Black vol"));
  EXPECT_THAT([] { volatilities("expiry,5Y,1O Y\n1Y,85bp,86bp\n"); }, Refuses("'1O Y'"));
  EXPECT_THAT([] { volatilities("expiry,5Y,10Y\n1Y,85bp,#N/A\n"); }, Refuses("vols.csv:2", "#N/A"));
}

TEST(VolatilityColumns, ATitleThatChangesTheMatrixIsRefused) {
  const auto under = [](const std::string& title) {
    return [=] { volatilities(title + "\n,1Y,5Y\n1Y,101bp,80bp\n"); };
  };
  for (const char* title : {",Option expiry,", "Rows: swap tenor; columns: option expiry"})
    EXPECT_THAT(under(title), Refuses("expiries or tenors")) << title;
  for (const char* title : {"ATM+50", "Strike: -100bp"})
    EXPECT_THAT(under(title), Refuses("away from the money")) << title;
  for (const char* title : {",Swap tenor,", "ATM - 2025-02-10", "Vols in bp - daily close"})
    EXPECT_NO_THROW(under(title)()) << title;
}

TEST(VolatilityColumns, BasisPointsADayAreNotBasisPoints) {
  for (const char* text : {"expiry,tenor,vol (bp/day)\n1Y,5Y,6\n", "Vols in bp per day\nexpiry,5Y\n1Y,6\n",
                           "Daily vols (bp)\nexpiry,5Y\n1Y,6\n"}) {
    EXPECT_THAT([&] { volatilities(text); }, Refuses("bp/day")) << text;
    EXPECT_DOUBLE_EQ(volatilities(text, {.unit = "bp/day"})[0].volatility, 6e-4 * std::sqrt(252)) << text;
  }
}

std::map<Date, double> fixings(const std::string& text, Index index = Index::sofr) {
  return read_fixings(Folder().write("fixings.csv", text), index);
}

TEST(FixingsColumns, DownloadsLoadAsTheyCome) {
  const std::map<Date, double> expected{{2021y / 3 / 4, 0.0002}, {2021y / 3 / 5, 0.0003}};
  for (const char* text : {
           "observation_date,SOFR\n2021-03-03,\n2021-03-04,0.02\n2021-03-05,0.03\n",
           "DATE,DFF,SOFR\n2021-03-03,0.07,.\n2021-03-04,0.07,0.02\n2021-03-05,0.07,0.03\n",
           "Effective Date,Rate Type,Rate (%),1st Percentile (%),Volume ($Billions),30-Day Average SOFR,SOFR "
           "Index,Footnote ID\n"
           "03/05/2021,SOFRAI,,,,0.035,1.04,\n03/05/2021,SOFR,0.03,0,900,,,\n03/04/"
           "2021,EFFR,0.07,0,70,,,\n03/04/2021,SOFR,0.02,0,900,,,\n",
           "date,30-Day Average SOFR (%),SOFR (%)\n2021-03-04,1,0.02\n2021-03-05,1,0.03\n",
           "Publication Date,Effective Date,Rate "
           "(%)\n2021-03-05,2021-03-04,0.02\n2021-03-08,2021-03-05,0.03\n",
           "date,index,rate (%)\n2021-03-04,ESTR,-0.5\n2021-03-04,SOFR,0.02\n2021-03-05,SOFR,0.03\n",
           "date,SOFR\n2021-03-04,0.0002\n2021-03-05,0.0003\n",
           "#fixingDate,fixingId,fixingValue\n04-03-2021 "
           "USD-SOFR,.0002\n05-03-2021;USD-SOFR-3M;0.01\n#05-03-2021 USD-SOFR 0.1\n05-03-2021\tUSD-SOFR "
           "0.0003\n",
       })
    EXPECT_EQ(fixings(text), expected) << text;
  for (const char* text : {
           "\"DATE\",\"TIME PERIOD\",\"Euro short-term rate - Volume-weighted trimmed mean rate "
           "(EST.B.EU000A2X2A25.WT)\"\n"
           "\"2021-03-04\",\"04 Mar 2021\",\"0.02\"\n\"2021-03-05\",\"05 Mar 2021\",\"0.03\"\n",
           "KEY,FREQ,BENCHMARK_ITEM,DATA_TYPE_EST,TIME_PERIOD,OBS_VALUE,OBS_STATUS\n"
           "EST.B.EU000A2X2A25.TT,B,EU000A2X2A25,TT,2021-03-04,45000,A\n"
           "EST.B.EU000A2X2A25.WT,B,EU000A2X2A25,WT,2021-03-04,0.02,A\nEST.B.EU000A2X2A25.WT,B,EU000A2X2A25,"
           "WT,2021-03-05,0.03,A\n",
           "observation_date,ECBESTRVOLWGTTRMDMNRT\n2021-03-04,0.02\n2021-03-05,0.03\n",
       })
    EXPECT_EQ(fixings(text, Index::estr), expected) << text;
}

TEST(FixingsColumns, AnotherIndexIsNeverTakenForThisOne) {
  EXPECT_THAT([] { fixings("Date,Ticker,Rate (%)\n2025-02-07,EFFR,4.33\n"); }, Refuses("only those of EFFR"));
  EXPECT_THAT([] { fixings("30-Day Average SOFR\nDate,Rate (%)\n2025-02-07,4.33\n"); },
              Refuses("average sofr"));
  EXPECT_THAT([] { fixings("Date,Rate (%)\n2025-02-07,436\n"); }, Refuses("436%"));
  EXPECT_THAT([] { fixings("2025-01-06,USD-SOFR-3M,0.043\n"); }, Refuses("no SOFR", "USD-SOFR-3M"));
  EXPECT_THAT([] { fixings("date,index,rate\n2025-01-06,ESTR,0.03\n"); }, Refuses("no SOFR", "ESTR"));
  EXPECT_THAT([] { fixings("observation_date,SOFR30DAYAVG\n2025-01-06,4.3\n"); }, Refuses("SOFR30DAYAVG"));
  EXPECT_THAT([] { fixings("date,Term SOFR (%)\n2025-01-06,4.3\n"); }, Refuses("Term SOFR"));
  EXPECT_THAT([] { fixings("Fixing Date,Value Date,Rate\n2025-01-06,2025-01-07,0.04\n"); },
              Refuses("'Fixing Date', 'Value Date'"));
}

}  // namespace
}  // namespace gridstride
