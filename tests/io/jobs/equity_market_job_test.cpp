/// The keys of an equity job that need a market: dates, curves, dividends and several assets.
#include <fmt/format.h>

#include <cmath>

#include "finance/market/schedule.hpp"
#include "gridstride/files.hpp"
#include "support/checks.hpp"
#include "support/folder.hpp"

namespace gridstride {
namespace {

using namespace std::chrono;
using ::testing::DoubleEq;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;
using testing::Refuses;

/// Its date is a Monday.
const std::string one_share =
    "[model]\ntype = 'black-scholes'\ndate = 2023-06-05\nrate = 0.03\nspot = 100\nvolatility = 0.2\n";
const std::string undated_share =
    "[model]\ntype = 'black-scholes'\nrate = 0.03\nspot = 100\nvolatility = 0.2\n";
const std::string plain_call = "[[trade]]\ntype = 'european'\nside = 'call'\nstrike = 100\nexpiry = 1\n";

std::string two_shares(const std::string& keys = "correlation = 0.5") {
  return "[model]\ntype = 'black-scholes'\ndate = 2023-06-05\nrate = 0.03\n" + keys +
         "\n[[asset]]\nname = 'A'\nspot = 100\nvolatility = 0.2\n"
         "[[asset]]\nname = 'B'\nspot = 50\nvolatility = 0.3\n";
}

/// The job may name the file "data.csv".
EquityJob job_of(const std::string& text, const std::string& data = "") {
  const testing::Folder folder;
  folder.write("data.csv", data);
  return std::get<EquityJob>(read_job(folder.write("job.toml", text)));
}

EquityMarket market_in(const std::string& tables, const std::string& data = "") {
  return job_of(tables + plain_call + "underlying = 'A'\n", data).market.value_or(EquityMarket{});
}

/// `terms` are those of an inline table.
EquityJob job_with(const std::string& terms, const std::string& tables = one_share,
                   const std::string& data = "") {
  return job_of("trade = [{ side = 'call', " + terms + " }]\n" + tables, data);
}

Option call_with(const std::string& terms, const std::string& tables = one_share,
                 const std::string& data = "") {
  return job_with(terms, tables, data).book.at(0);
}

auto reading_call(const std::string& terms, const std::string& tables = one_share,
                  const std::string& data = "") {
  return [=] { call_with(terms, tables, data); };
}

auto reading_market(const std::string& tables, const std::string& data = "") {
  return [=] { market_in(tables, data); };
}

double time_of(Date date) {
  return static_cast<double>((sys_days(date) - sys_days(2023y / 6 / 5)).count()) / 365;
}

auto are_on(std::initializer_list<Date> dates) {
  std::vector<double> times(dates.size());
  std::ranges::transform(dates, times.begin(), time_of);
  return Pointwise(DoubleEq(), times);
}

TEST(EquityMarketJob, KeepsAPlainModelUnlessAKeyNeedsMore) {
  const EquityJob plain =
      job_with("type = 'european', strike = '50%', expiry = 1, underlying = 'X'", undated_share);
  EXPECT_FALSE(plain.market);
  EXPECT_EQ(plain.book.at(0).strike, 50);
  for (const char* more :
       {"date = 2023-06-05\n", "dividends = [[0.5, 1]]\n", "[simulation]\nspot_ladder = ['5%']\n"})
    EXPECT_TRUE(job_of(fmt::format("{}{}{}", undated_share, more, plain_call)).market) << more;
  EXPECT_TRUE(job_with("type = 'asian', strike = 100, schedule = [0.5, 1]", undated_share).market);
  EXPECT_THAT(reading_market(one_share + "[simulation]\nspot_ladder = [1, 5]\n"),
              Refuses("job.toml:8", "5%"));
}

TEST(EquityMarketJob, ReadsAssetsOfDifferentModels) {
  const EquityMarket market = market_in(
      two_shares("correlation = { A = { B = 0.4, C = 0.1 }, C = { B = -0.2 } }") +
      "[[asset]]\nname = 'C'\ntype = 'heston'\nspot = 7\nv0 = 0.04\nkappa = 1\ntheta = 0.05\nxi = 0.3\n"
      "rho = -0.5\ndividend = [{ tenor = '2Y', yield = '2%' }, { date = 2023-06-15, yield = 0.01 }]\n");
  EXPECT_THAT(market.correlation, ElementsAre(1, 0.4, 0.1, 0.4, 1, -0.2, 0.1, -0.2, 1));
  EXPECT_EQ(std::get<ConstantVolatility>(market.assets.at(1).dynamics).volatility, 0.3);
  EXPECT_THAT(std::get<HestonVariance>(market.assets.at(2).dynamics), FieldsAre(0.04, 1, 0.05, 0.3, -0.5));
  EXPECT_THAT(market.assets.at(2).dividend_curve,
              ElementsAre(FieldsAre(10.0 / 365, 0.01), FieldsAre(2, 0.02)));
}

TEST(EquityMarketJob, RefusesAMarketThatCannotBe) {
  EXPECT_THAT(reading_market(two_shares("")), Refuses("correlation"));
  EXPECT_THAT(reading_market(two_shares("correlation = [[1, 0.5]]")), Refuses("job.toml:5", "2 rows of 2"));
  EXPECT_THAT(reading_market(two_shares("correlation = [[1, 0.5], [0.4, 1]]")),
              Refuses("job.toml:5", "symmetric"));
  EXPECT_THAT(reading_market(two_shares("dividend = 0.01")), Refuses("job.toml:5", "belongs in each"));
  EXPECT_THAT(reading_market(two_shares() + "rate = 0.01\n"), Refuses("belongs in [model]"));
  EXPECT_THAT(reading_market(two_shares() + "xi = 0.3\n"), Refuses("xi goes with the type heston"));
  EXPECT_THAT(reading_market(two_shares() + "calibrate = 'data.csv'\n"),
              Refuses("'volatility' or 'calibrate'"));
  EXPECT_THAT(reading_market(two_shares() + "type = 'local-volatility'\n"), Refuses("needs 'calibrate'"));
  EXPECT_THAT(reading_market(two_shares() + "dividend = 3\n"), Refuses("job.toml:10", "'B'", "dividend"));
  EXPECT_THAT(reading_market(one_share + "correlation = -0.7\n"), Refuses("rho"));
}

TEST(EquityMarketJob, ReadsCashDividendsInEveryForm) {
  for (const char* form : {"[{ date = 2023-06-15, amount = 2 }, { tenor = '6M', amount = 1.5 }]",
                           "[[0.5, 1.5], ['15 June 2023', 2]]", "{ 2023-06-15 = 2, 6M = 1.5 }"}) {
    EXPECT_THAT(market_in(one_share + "dividends = " + form + "\n").assets.at(0).dividends,
                ElementsAre(FieldsAre(10.0 / 365, 2), FieldsAre(0.5, 1.5)));
  }
  const EquityJob paid = job_of(one_share + "dividends = [[2023-03-01, 1], [2023-06-05, 1]]\n" + plain_call);
  EXPECT_THAT(paid.warnings, ElementsAre(HasSubstr("2 dividends: not after today")));
  EXPECT_THAT(reading_market(undated_share + "dividends = [[2023-09-01, 1]]\n"),
              Refuses("job.toml:6", "give date"));
  EXPECT_THAT(reading_market(one_share + "dividends = [{ date = 1, amont = 1 }]\n"), Refuses("'amount'"));
  EXPECT_THAT(reading_market(one_share + "dividends = [2, 2]\n"), Refuses("such as [{ date"));
}

TEST(EquityMarketJob, TakesItsRatesAndDateFromACurve) {
  const std::string tables =
      "[curve]\nfile = 'data.csv'\nindex = 'ESTR'\ncompounding = 'continuous'\n"
      "[model]\ntype = 'black-scholes'\nspot = 100\nvolatility = 0.2\n";
  const std::string quotes = "date,tenor,zero rate\n2023-06-05,1Y,0.03\n2023-06-06,1Y,0.04\n";
  EXPECT_EQ(market_in(tables, quotes).date, 2023y / 6 / 6);
  const EquityMarket market = market_in(tables + "date = 2023-06-05\n", quotes);
  EXPECT_NEAR(market.curve ? market.curve->discount(0.5) : 0, std::exp(-0.015), 1e-12);
  EXPECT_THAT(reading_market(tables + "date = 2023-06-07\n", quotes), Refuses("2023-06-07"));
  EXPECT_THAT(reading_market(tables + "rate = 0.01\n", quotes), Refuses("either rate or a [curve]"));
}

TEST(EquityMarketJob, TakesTheSpotAndRatesFromAChain) {
  const std::string tables = "[model]\ntype = 'black-scholes'\ncalibrate = 'data.csv'\n";
  std::string quotes = "spot,days,zero_rate,strike,vol\n";
  for (const int strike : {90, 95, 100, 105, 110})
    quotes += fmt::format("101,73,0.02,{0},0.25\n101,365,0.03,{0},0.25\n", strike);
  const EquityMarket market = market_in(tables, quotes);
  EXPECT_EQ(market.assets.at(0).spot, 101);
  EXPECT_NEAR(std::get<ConstantVolatility>(market.assets.at(0).dynamics).volatility, 0.25, 1e-6);
  EXPECT_NEAR(market.curve ? market.curve->discount(0.2) : 0, std::exp(-0.004), 1e-12);
  EXPECT_THAT(job_of(tables + "rate = 0.01\n" + plain_call, quotes).warnings,
              ::testing::Contains(HasSubstr("zero rates are not used")));
  EXPECT_THAT(job_of(tables + "spot = 101.5\n" + plain_call, quotes).warnings,
              ::testing::Contains(HasSubstr("not its own of 101")));
  EXPECT_THAT(reading_market(tables + "spot = 110\n", quotes), Refuses("spot of 101", "110"));
  EXPECT_THAT(
      reading_market(tables + "correlation = 0\n[[asset]]\nname = 'A'\n[[asset]]\nname = 'B'\n", quotes),
      Refuses("job.toml:7", "only one underlying"));
}

TEST(OptionDates, ArePlainWithoutACalendarAndBusinessDaysWithOne) {
  const std::string european = "type = 'european', strike = 100, ";
  EXPECT_EQ(call_with(european + "expiry = '500D'").expiry, 500.0 / 365);
  EXPECT_EQ(call_with(european + "expiry = '6M'").expiry, 0.5);
  EXPECT_EQ(call_with(european + "expiry = '2W', calendar = 'NYSE'").expiry, time_of(2023y / 6 / 20));
  EXPECT_EQ(call_with(european + "expiry = '2W'", one_share + "calendar = 'Xetra'").expiry, 14.0 / 365);
  const EquityJob moved = job_with(european + "expiry = 2024-03-29, calendar = 'eurex', roll = 'preceding'");
  EXPECT_EQ(moved.book.at(0).expiry, time_of(2024y / 3 / 28));
  EXPECT_THAT(moved.warnings, ElementsAre(HasSubstr("2024-03-29 to 2024-03-28")));
  EXPECT_THAT(reading_call(european + "expiry = 2023-06-02"), Refuses("expired on 2023-06-02"));
  EXPECT_THAT(reading_call(european + "expiry = 1, calendar = 'nsye'"), Refuses("did you mean 'nyse'"));
  EXPECT_THAT(reading_call(european + "expiry = '1Y', start = 2023-01-05"),
              Refuses("from today or from the start"));
}

TEST(OptionDates, ComeFromAFrequency) {
  const std::string asian = "type = 'asian', strike = 100, ";
  EXPECT_THAT(call_with(asian + "expiry = 2023-09-30, frequency = 'monthly'").schedule,
              are_on({2023y / 6 / 30, 2023y / 7 / 30, 2023y / 8 / 30, 2023y / 9 / 30}));
  EXPECT_THAT(call_with(asian + "expiry = 2023-07-05, first_date = 2023-06-30, frequency = 'daily', "
                                "calendar = 'nyse'")
                  .schedule,
              are_on({2023y / 6 / 30, 2023y / 7 / 3, 2023y / 7 / 5}));
  EXPECT_THAT(
      call_with(asian + "start = 2023-05-02, expiry = 2023-09-05, frequency = '1M', calendar = 'nyse', "
                        "fixings = [99]")
          .schedule,
      are_on({2023y / 7 / 3, 2023y / 8 / 2, 2023y / 9 / 5}));
  EXPECT_THAT(call_with(asian + "expiry = 0.6667, frequency = '4M'", undated_share).schedule,
              Pointwise(DoubleNear(1e-4), {0.3333, 0.6667}));
  EXPECT_THAT(reading_call(asian + "expiry = 1, frequency = 'daily'"), Refuses("needs a calendar"));
  EXPECT_THAT(reading_call(asian + "expiry = 1, frequency = 'weekly', dates = 4"), Refuses("not both"));
  EXPECT_THAT(reading_call(asian + "schedule = [0.5, 0.25]"), Refuses("in order"));
  EXPECT_THAT(reading_call(asian + "schedule = [0.5, 2], expiry = 1"), Refuses("after its expiry"));
}

TEST(OptionDates, EachDayAreTheBusinessDaysUpToTheExpiry) {
  testing::check_property(
      [] {
        const finance::BusinessDays open(finance::Holidays::nyse);
        const Date expiry = open.advance(2023y / 6 / 5, *rc::gen::inRange(1, 800));
        std::vector<double> times;
        for (Date day = 2023y / 6 / 6; day <= expiry; day = open.advance(day, 1))
          times.push_back(time_of(day));
        const std::string roll =
            *rc::gen::element("following", "preceding", "modified-following", "unadjusted");
        const std::string terms = fmt::format(
            "type = 'bermudan', strike = 100, frequency = 'daily', calendar = 'nyse', roll = '{}', expiry = "
            "{}",
            roll, finance::iso(expiry));
        RC_ASSERT(call_with(terms).schedule == times);
      },
      30);
}

TEST(RunningOptions, HaveAFixingForEachPastDate) {
  const std::string asian =
      "type = 'asian', strike = 100, schedule = [2023-05-05, 2023-05-19, 2023-06-05, 2023-07-05]";
  const std::string with_closes = one_share + "closes = 'data.csv'\n";
  for (const Option& option :
       {call_with(asian + ", fixings = [98, 99]"),
        call_with(asian +
                  ", fixings = [{ date = 2023-05-19, price = 99 }, { date = 2023-05-05, value = 98 }]"),
        call_with(asian + ", fixings = { 2023-05-05 = 98 }", with_closes, "2023-05-19,99\n"),
        call_with(
            asian, with_closes,
            "Date,Open,Close,Adj Close\n05/19/2023,1,99,90\n05/05/2023,1,98,90\n05/04/2023,1,97,90\n")}) {
    EXPECT_THAT(option.fixings, ElementsAre(98, 99));
    EXPECT_THAT(option.schedule, ElementsAre(0, 30.0 / 365));
  }
  const Option fixed_today = call_with(asian + ", fixings = [98, 99, 101]");
  EXPECT_THAT(fixed_today.fixings, ElementsAre(98, 99, 101));
  EXPECT_THAT(fixed_today.schedule, ElementsAre(30.0 / 365));
  EXPECT_THAT(call_with("type = 'asian', strike = 100, schedule = [1], fixings = [98, 97]").fixings,
              ElementsAre(98, 97));
  EXPECT_THAT(reading_call(asian), Refuses("no fixing for 2023-05-05"));
  EXPECT_THAT(reading_call(asian + ", fixings = [98]"), Refuses("1 fixings", "2 past dates"));
  EXPECT_THAT(reading_call(asian + ", fixings = [[2023-05-05, 98], [2023-05-19, 99], [2023-05-22, 99]]"),
              Refuses("2023-05-22", "not in its schedule"));
}

TEST(RunningOptions, KnowFromTheClosesWhetherABarrierWasTouched) {
  const std::string barrier =
      "type = 'barrier', knock = 'down-out', underlying = ['A', 'B'], combine = 'worst', initial = 'start', "
      "start = 2023-04-05, expiry = 2023-07-05, frequency = 'monthly', strike = 'atm', barrier = ";
  const std::string tables = two_shares("correlation = 0\ncloses = 'data.csv'");
  for (const char* closes :
       {"date;b;A\n05.04.2023;40;125\n05.05.2023;30,5;120\n",
        "20230405 EQ-A 125\n20230405 EQ-B 40\n20230505 EQ-A 120\n20230505 EQ-B 30.5\n"}) {
    const Option option = call_with(barrier + "'75%'", tables, closes);
    EXPECT_THAT(option.weights, ElementsAre(1.0 / 125, 1.0 / 40));
    EXPECT_THAT(option.schedule, ElementsAre(0, 30.0 / 365));
    EXPECT_TRUE(option.strike == 1 && option.barrier == 0.75 && !option.touched);
    EXPECT_TRUE(call_with(barrier + "'77%'", tables, closes).touched);
  }
  EXPECT_THAT(reading_call(barrier + "'75%'", two_shares()), Refuses("2023-04-05", "closes"));
  EXPECT_THAT(
      job_with("type = 'barrier', knock = 'up-in', strike = 100, barrier = 120, schedule = [2023-05-05, 1]")
          .warnings,
      ElementsAre(HasSubstr("touched = false")));
}

TEST(OptionLevels, MayBePercentages) {
  const auto call_on_both = [](const std::string& terms) {
    return reading_call("type = 'european', expiry = 1, underlying = ['A', 'B'], " + terms, two_shares());
  };
  const auto strike_of = [](const std::string& terms) {
    return call_with("type = 'european', expiry = 1, underlying = ['A', 'B'], " + terms, two_shares()).strike;
  };
  EXPECT_EQ(strike_of("strike = '50%', weights = { B = 2, A = 0.5 }"), 75);
  EXPECT_EQ(strike_of("strike = -5, weights = [1, -2]"), -5);
  EXPECT_EQ(strike_of("strike = 'atm', combine = 'worst', weights = [1, 1]"), 50);
  EXPECT_EQ(strike_of("strike = '50%', combine = 'best', initial = [90, 60], weights = [100, 100]"), 50);
  EXPECT_EQ(strike_of("strike = '95%', start = '3M'"), 0.95);
  EXPECT_THAT(call_on_both("strike = '95%', combine = 'worst'"), Refuses("initial = \"start\"", "weights"));
  EXPECT_THAT(call_on_both("strike = 95, combine = 'worst', initial = 'start'"), Refuses("as a percentage"));
  EXPECT_THAT(call_on_both("strike = 150, start = 0.5"), Refuses("must be a percentage"));
  EXPECT_THAT(call_on_both("strike = 150, weights = [1]"), Refuses("1 numbers", "2 assets"));
  const Option forward = call_with(
      "type = 'barrier', knock = 'down-in', monitoring = 'continuous', start = 0.5, expiry = 1, strike = "
      "'atm', "
      "barrier = '60%', rebate = '2%', underlying = ['B', 'A'], combine = 'worst', initial = 'start'",
      two_shares());
  EXPECT_TRUE(forward.performance && forward.start == 0.5 && forward.monitoring == Monitoring::continuous);
  EXPECT_TRUE(forward.strike == 1 && forward.barrier == 0.6 && forward.rebate == 0.02);
  EXPECT_THAT(forward.weights, IsEmpty());
}

TEST(EquityMarketJob, NeverDropsATermUnseen) {
  const std::string plain = "strike = 100, expiry = 1, ";
  for (const char* term : {"rebate = 2", "touched = true", "schedule = [0.5]", "first_date = 0.5"})
    EXPECT_THAT(reading_call(plain + "type = 'european', " + term), Refuses("goes with the type")) << term;
  EXPECT_THAT(reading_call(plain + "type = 'asian', dates = 4, monitoring = 'continuous'"),
              Refuses("monitoring"));
  EXPECT_THAT(reading_call(plain + "type = 'barrier', monitoring = 'continuous', dates = 4"),
              Refuses("no dates"));
  EXPECT_THAT(reading_call(plain + "type = 'european', underlying = ['A', 'B']"), Refuses("[[asset]]"));
  EXPECT_THAT(reading_call(plain + "type = 'european'", two_shares()), Refuses("needs an underlying"));
  EXPECT_THAT(reading_call(plain + "type = 'european', underlying = 'Z'", two_shares()), Refuses("'Z'"));
  EXPECT_THAT(job_with(plain + "type = 'american', frequency = 'weekly'").warnings,
              ElementsAre(HasSubstr("at any time")));
}

TEST(EquityMarketJob, ReadsABookOfBasketsHoweverItWasSaved) {
  for (const char* book : {"type,side,strike,underlying,weights,schedule,fixings\n"
                           "asian,call,90%,A|B,0.5|1,2023-05-15|2023-07-05,2023-05-15=98.5\n",
                           "Type;Side;Strike (%);Underlyings;Weights;Fixing dates;Fixings\n"
                           "Asian;C;90;a b;0,5 1;15/05/2023|05/07/2023;98,5\n",
                           "type,side,strike,underlying,weights,schedule,fixings\n"
                           "asian,call,90,\"['A', 'B']\",\"[0.5, 1]\",\"2023-05-15, 2023-07-05\",[98.5]\n"}) {
    const Option option = job_of("trades = 'data.csv'\n" + two_shares(), book).book.at(0);
    EXPECT_EQ(option.strike, 90) << book;
    EXPECT_THAT(option.underlying, ElementsAre("A", "B")) << book;
    EXPECT_THAT(option.weights, ElementsAre(0.5, 1)) << book;
    EXPECT_THAT(option.schedule, ElementsAre(30.0 / 365)) << book;
    EXPECT_THAT(option.fixings, ElementsAre(98.5)) << book;
  }
  const std::string doubtful = "type,side,strike,schedule\nasian,call,100,\"1,2\"\n";
  EXPECT_THAT([&] { job_of("trades = 'data.csv'\n" + one_share, doubtful); },
              Refuses("one value or several"));
}

}  // namespace
}  // namespace gridstride
