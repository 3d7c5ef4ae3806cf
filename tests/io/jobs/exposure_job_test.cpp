/// A job's netting sets, with their credit and their collateral, from its own tables and from ORE's files.
#include <fmt/format.h>

#include "gridstride/files.hpp"
#include "support/checks.hpp"
#include "support/folder.hpp"

namespace gridstride {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using testing::Refuses;

/// An equity job of 2025-02-10, whose book has the trades "a" and "b".
class ExposureJob : public ::testing::Test {
 protected:
  ExposureJob() { write_book("netting_set", "x", "x"); }

  void write_book(std::string_view heading, std::string_view first, std::string_view second) const {
    folder.write(
        "book.csv",
        fmt::format("id,type,side,expiry,strike,{}\na,european,call,1,100,{}\nb,european,put,2,90,{}\n",
                    heading, first, second));
  }
  [[nodiscard]] EquityJob read(const std::string& tables) const {
    return std::get<EquityJob>(read_job(folder.write(
        "job.toml",
        "trades = 'book.csv'\n"
        "model = { type = 'black-scholes', spot = 100, rate = 0, volatility = 0.2, date = 2025-02-10 }\n" +
            tables)));
  }
  [[nodiscard]] auto reading(const std::string& tables) const {
    return [this, tables] { return read(tables); };
  }
  [[nodiscard]] Credit credit_in(std::string_view file, const std::string& keys = "") const {
    folder.write("cds.csv", file);
    return read("[[netting_set]]\nid = 'x'\ncds = 'cds.csv'\n" + keys).exposure.netting_sets.at(0).credit;
  }
  [[nodiscard]] EquityJob with_csa(std::string_view details, const std::string& keys = "") const {
    folder.write("netting.xml",
                 fmt::format("<NettingSetDefinitions>\n<NettingSet><NettingSetId>x</NettingSetId>"
                             "<CSADetails>{}</CSADetails></NettingSet></NettingSetDefinitions>",
                             details));
    return read("[exposure]\nnetting = 'netting.xml'\n" + set_x + keys);
  }

  const std::string set_x = "[[netting_set]]\nid = 'x'\nhazard_rate = 0.02\n";
  testing::Folder folder;
};

TEST_F(ExposureJob, ReadsEachKey) {
  const ExposureSettings settings =
      read(
          "[exposure]\ndates = [0.1, '6M', 2026-02-10]\nquantile = '99%'\nfunding_spread = "
          "'50bp'\nnew_trades = 'b'\n"
          "own_credit = { cds = { 1Y = '14bp', 5Y = 0.004 }, recovery = '30%' }\n" +
          set_x +
          "collateral = { threshold = '1.5m', own_threshold = inf, minimum_transfer = 10, independent_amount "
          "= -5, "
          "margin_period = '2W', payments = 'suspended' }")
          .exposure;
  EXPECT_THAT(settings.dates, ElementsAre(0.1, 181.0 / 365, 1));
  EXPECT_DOUBLE_EQ(settings.quantile, 0.99);
  EXPECT_DOUBLE_EQ(settings.borrowing_spread, 0.005);
  EXPECT_DOUBLE_EQ(settings.lending_spread, 0.005);
  EXPECT_THAT(settings.new_trades, ElementsAre(1));
  EXPECT_THAT(settings.own_credit.value_or(Credit{}),
              FieldsAre(0, ElementsAre(FieldsAre(1, DoubleEq(0.0014)), FieldsAre(5, 0.004)), DoubleEq(0.3)));
  EXPECT_THAT(settings.netting_sets.at(0).trades, ElementsAre(0, 1));
  EXPECT_THAT(settings.netting_sets.at(0).collateral.value_or(Collateral{}),
              FieldsAre(1.5e6, HUGE_VAL, 10, -5, DoubleEq(14.0 / 365), MarginPayments::suspended));
}

TEST_F(ExposureJob, AGridEndsAtItsHorizon) {
  EXPECT_THAT(read("[exposure]\nstep = '6M'\nhorizon = '13M'\n" + set_x).exposure.dates,
              ElementsAre(181.0 / 365, 1, 393.0 / 365));
  EXPECT_THAT(read("[exposure]\nstep = 0.1\nhorizon = 0.3\n" + set_x).exposure.dates,
              ElementsAre(0.1, 0.2, 0.3));
  EXPECT_THAT(read("[exposure]\nstep = 0.25\ncount = 2\n" + set_x).exposure.dates, ElementsAre(0.25, 0.5));
}

TEST_F(ExposureJob, RefusesWhatIsWrongOrCouldBeInAnotherUnit) {
  for (const auto& [keys, word] :
       std::vector<std::pair<std::string, const char*>>{{"dates = [2, 1]", "in order"},
                                                        {"dates = [2024-01-01]", "from today"},
                                                        {"step = '3M'", "horizon or a count"},
                                                        {"step = '1D'\nhorizon = 50", "more than 2000"},
                                                        {"horizon = 5", "goes with a step"},
                                                        {"quantile = 95", "95%"},
                                                        {"funding_spread = 50", "50bp"},
                                                        {"new_trades = ['c']", "no trade 'c'"},
                                                        {"own_credit = {}", "no credit"}})
    EXPECT_THAT(reading("[exposure]\n" + keys + '\n' + set_x), Refuses("job.toml:4", word));
  for (const auto& [keys, word] :
       std::vector<std::pair<std::string, const char*>>{{"recovery = 40", "40%"},
                                                        {"cds = { 5Y = 0.01 }", "not both"},
                                                        {"collateral = { margin_period = 10 }", "10D"},
                                                        {"collateral = { threshold = -1 }", "negative"},
                                                        {"collateral = { treshold = 1 }", "threshold"}})
    EXPECT_THAT(reading(set_x + keys), Refuses("job.toml:6", word));
  EXPECT_THAT(reading("[[netting_set]]\nid = 'x'"), Refuses("netting set 'x'", "no credit"));
  EXPECT_THAT(reading("[[netting_set]]\nid = 'x'\ncds = { 5Y = 120 }"), Refuses("job.toml:5", "120bp"));
  EXPECT_THAT(reading(set_x + set_x), Refuses("'x' already"));
}

TEST_F(ExposureJob, EachTradeIsInTheSetThatItNames) {
  const std::string two_sets = set_x + "[[netting_set]]\nid = 'y'\nhazard_rate = 0\n";
  EXPECT_THAT(read(two_sets).warnings, ElementsAre("netting set 'y': left out, for lack of trades"));
  for (const char* heading : {"Netting Set ID", "Counterparty"}) {
    write_book(heading, "y", "x");
    EXPECT_THAT(read(two_sets).exposure.netting_sets.at(1).trades, ElementsAre(0));
  }
  EXPECT_THAT(read(set_x).warnings, ElementsAre(HasSubstr("different counterparties are netted")));
  write_book("netting_set", "x", "");
  EXPECT_THAT(read(set_x).exposure.netting_sets.at(0).trades, ElementsAre(0, 1));
  EXPECT_THAT(reading(two_sets), Refuses("book.csv:3: trade 'b'", "no netting_set"));
  write_book("netting_set", "x", "z");
  EXPECT_THAT(reading(set_x), Refuses("book.csv:3: trade 'b'", "'z'"));
}

TEST_F(ExposureJob, ReadsCdsQuotesInEachLayout) {
  for (const char* file :
       {"tenor,spread (bp)\n1Y,14\n5Y,40\n", "CDS spreads in %\nTerm;Spread\n1;0,14\n5;0,4\n",
        "1Y,14bp\n5Y,0.4%\n", "name,1Y,5Y\nw,0.01,0.02\nX,0.0014,0.004\n",
        "date,name,tenor,spread\n2025-02-10,x,1Y,14bp\n2025-02-10,x,5Y,40bp\n2025-02-11,x,1Y,9bp\n"}) {
    EXPECT_THAT(credit_in(file).cds,
                ElementsAre(FieldsAre(1, DoubleEq(0.0014)), FieldsAre(5, DoubleEq(0.004))))
        << file;
  }
  EXPECT_THAT([&] { return credit_in("tenor,spread\n1Y,14\n"); }, Refuses("cds.csv:2", "14bp"));
  EXPECT_THAT([&] { return credit_in("1Y,14bp\n12M,15bp\n"); }, Refuses("cds.csv:2", "another spread"));
}

TEST_F(ExposureJob, SaysWhichCdsQuotesItGoesWithout) {
  const auto warnings = [&](std::string_view file) {
    folder.write("cds.csv", file);
    return read("[[netting_set]]\nid = 'x'\ncds = 'cds.csv'\ncds_name = 'x'\n").warnings;
  };
  const std::string dated = "date,name,tenor,spread\n2025-02-10,w,1Y,9bp\n2025-02-07,x,5Y,40bp\n";
  for (const std::string& file : {std::string("name,1Y,5Y\nx,14bp,n/a\n"), dated + "2025-02-10,x,1Y,14bp\n"})
    EXPECT_THAT(warnings(file), ElementsAre(::testing::HasSubstr("of x at 5Y")));
  EXPECT_THAT(warnings(dated + "2025-02-10,x,5Y,41bp\n"), ElementsAre());
  EXPECT_THAT([&] { return warnings(dated); }, Refuses("'x'", "other days"));
}

TEST_F(ExposureJob, PicksOneOfOresCreditCurves) {
  const char* file =
      "20250210 CDS/CREDIT_SPREAD/X/SNRFOR/USD/XR14/5Y 0.004\n20250210 "
      "CDS/CREDIT_SPREAD/X/SUBLT2/USD/5Y/0.01 0.009\n"
      "20250210 RECOVERY_RATE/RATE/X/SNRFOR/USD 0.35\n20250210 HAZARD_RATE/RATE/H/SR/USD/1Y 0.01\n"
      "20250210 HAZARD_RATE/RATE/V/SR/USD/1Y 0.01\n20250210 HAZARD_RATE/RATE/V/SR/USD/2Y 0.02\n";
  EXPECT_THAT([&] { return credit_in(file); }, Refuses("several", "X/SNRFOR/USD/XR14, X/SUBLT2/USD"));
  EXPECT_THAT(credit_in(file, "cds_name = 'X/SNRFOR'"), FieldsAre(0, ElementsAre(FieldsAre(5, 0.004)), 0.35));
  EXPECT_THAT(credit_in(file, "cds_name = 'X/SUBLT2'\nrecovery = 0.2"),
              FieldsAre(0, ElementsAre(FieldsAre(5, 0.009)), 0.2));
  EXPECT_EQ(credit_in(file, "cds_name = 'H'").hazard_rate, 0.01);
  EXPECT_THAT([&] { return credit_in(file, "cds_name = 'V'"); }, Refuses("cds.csv:6", "differ by tenor"));
  EXPECT_THAT([&] { return credit_in(file, "cds_name = 'Q'"); }, Refuses("no quotes for 'Q'", "H/SR/USD"));
}

TEST_F(ExposureJob, CarriesOverOresCollateralAgreements) {
  const EquityJob job = with_csa(
      "<Bilateral>CallOnly</Bilateral><ThresholdPay>1</ThresholdPay><ThresholdReceive>2</ThresholdReceive>"
      "<MinimumTransferAmountReceive>3</MinimumTransferAmountReceive><ApplyInitialMargin>Y</"
      "ApplyInitialMargin>");
  EXPECT_THAT(job.exposure.netting_sets.at(0).collateral.value_or(Collateral{}),
              FieldsAre(2, HUGE_VAL, 3, 0, DoubleEq(14.0 / 365), MarginPayments::made));
  EXPECT_THAT(job.warnings,
              ElementsAre(HasSubstr("MinimumTransferAmountPay"), HasSubstr("ApplyInitialMargin")));
  EXPECT_THAT(job.sources, ::testing::Contains(folder.path() / "netting.xml"));
  EXPECT_THAT([&] { return with_csa("<Haircut>0.1</Haircut>"); },
              Refuses("netting.xml:2", "Haircut 0.1 is not supported"));
  EXPECT_FALSE(
      with_csa("<Haircut>0.1</Haircut>", "collateral = false").exposure.netting_sets.at(0).collateral);
}

TEST_F(ExposureJob, AnOrePortfolioKeepsItsNettingSetsAndCounterparties) {
  folder.write("market.txt",
               "20250210 IR_SWAP/RATE/EUR/ESTER/2D/1D/5Y 0.022\n20250210 IR_SWAP/RATE/EUR/2D/6M/5Y 0.026\n"
               "20250210 CDS/CREDIT_SPREAD/ACME/SR/EUR/5Y 0.01\n");
  folder.write(
      "portfolio.xml",
      "<Portfolio><Trade "
      "id='f'><TradeType>ForwardRateAgreement</TradeType><Envelope><CounterParty>ACME</CounterParty>"
      "<NettingSetId>n1</NettingSetId></Envelope><ForwardRateAgreementData><StartDate>2026-03-16</StartDate>"
      "<EndDate>2026-09-16</EndDate><Currency>EUR</Currency><Index>EUR-EURIBOR-6M</Index><LongShort>Long</"
      "LongShort>"
      "<Strike>0.02</Strike><Notional>1</Notional></ForwardRateAgreementData></Trade></Portfolio>");
  const auto with_set = [&](std::string_view inside) {
    folder.write("netting.xml",
                 fmt::format("<NettingSetDefinitions><NettingSet><NettingSetId>n1</NettingSetId>{}"
                             "</NettingSet></NettingSetDefinitions>",
                             inside));
    return read_price_job(folder.write("job.toml",
                                       "trades = 'portfolio.xml'\ncurve.file = 'market.txt'\n"
                                       "exposure = { netting = 'netting.xml', cds = 'market.txt' }"));
  };
  const PriceJob job = with_set("<ActiveCSAFlag>false</ActiveCSAFlag>");
  EXPECT_THAT(job.exposure.netting_sets.at(0).credit.cds, ElementsAre(FieldsAre(5, 0.01)));
  EXPECT_FALSE(job.exposure.netting_sets.at(0).collateral);
  EXPECT_THAT(job.market_lines, ::testing::Contains(FieldsAre(::testing::_, "CDS/CREDIT_SPREAD", 1, 0)));
  EXPECT_THAT(
      [&] {
        return with_set(
            "<CSADetails><CSACurrency>USD</CSACurrency><ThresholdPay>5</ThresholdPay></CSADetails>");
      },
      Refuses("an amount in USD"));
}

}  // namespace
}  // namespace gridstride
