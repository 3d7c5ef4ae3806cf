/// Files of options on an asset.
#include "io/markets/option_chain.hpp"

#include "support/checks.hpp"
#include "support/folder.hpp"

namespace gridstride {
namespace {

using namespace std::chrono;
using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using testing::Refuses;

constexpr Date chain_day = 2023y / 6 / 5;

io::ChainFile chain_in(std::string_view text, const io::ChainRequest& request = {},
                       const FileLayout& layout = {}) {
  const testing::Folder folder;
  std::vector<MarketLines> counts;
  return io::read_option_chain({folder.write("chain.csv", text), layout}, request, counts);
}

/// The prices that every shape of file in these tests has.
auto the_four_prices() {
  const auto price = [](double strike, OptionSide side, double value) {
    return FieldsAre(DoubleEq(46.0 / 365), strike, side, DoubleEq(value));
  };
  return ElementsAre(price(4200, OptionSide::call, 130.5), price(4200, OptionSide::put, 40.25),
                     price(4300, OptionSide::call, 70), price(4300, OptionSide::put, 75));
}

const std::string ore_chain = R"(2023-06-05,EQUITY/PRICE/RIC:.SPX/USD,4273.79
2023-06-05,EQUITY/PRICE/RIC:.GDAXI/EUR,15963.89
2023-06-05,EQUITY_OPTION/PRICE/RIC:.SPX/USD/2023-07-21/4300/P,75
2023-06-05,EQUITY_OPTION/PRICE/RIC:.SPX/USD/2023-07-21/4200/C,130.5
2023-06-05 EQUITY_OPTION/PRICE/RIC:.SPX/USD/20230721/4200/P 40.25
2023-06-05,EQUITY_OPTION/PRICE/RIC:.SPX/USD/2023-07-21/4300/C,70
2023-06-02,EQUITY_OPTION/PRICE/RIC:.SPX/USD/2023-07-21/4300/C,71
2023-06-05,EQUITY_OPTION/RATE_LNVOL/RIC:.SPX/USD/1Y/4300,0.16
2023-06-05,EQUITY_OPTION/RATE_LNVOL/RIC:.GDAXI/EUR/6M/16000,0.15
2023-06-05,EQUITY_OPTION/RATE_LNVOL/RIC:.GDAXI/EUR/1Y/MNY/Spot/0.5,0.35
2023-06-05,EQUITY_OPTION/RATE_LNVOL/RIC:.GDAXI/EUR/1Y/ATMF,0.17
2023-06-05,EQUITY_DIVIDEND/RATE/RIC:.GDAXI/EUR/1Y,0.01
)";

TEST(OptionChainFile, OfOreGivesOneUnderlyingOnOneDay) {
  const testing::Folder folder;
  std::vector<MarketLines> counts;
  const io::ChainFile file =
      io::read_option_chain(folder.write("market.txt", ore_chain), {.name = "spx"}, counts);
  EXPECT_THAT(file.chain.prices, the_four_prices());
  EXPECT_EQ(file.date, chain_day);
  EXPECT_EQ(file.spot, 4273.79);
  EXPECT_THAT(counts, ::testing::Contains(FieldsAre(::testing::_, "EQUITY_OPTION/PRICE", 4, 1)));
  EXPECT_EQ(chain_in(ore_chain, {.name = "RIC:.SPX", .spot = 4270}).spot, 4270);
  EXPECT_THAT([] { chain_in(ore_chain); }, Refuses("2 underlyings", "RIC:.GDAXI, RIC:.SPX"));
}

TEST(OptionChainFile, OfOreGivesVolatilities) {
  const io::ChainFile file = chain_in(ore_chain, {.name = "GDAXI"});
  EXPECT_THAT(file.chain.volatilities,
              ElementsAre(FieldsAre(0.5, 16000, 0.15), FieldsAre(1, 15963.89 / 2, 0.35)));
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("chain.csv:11: volatilities at the forward are left out"),
                                         HasSubstr("EQUITY_DIVIDEND")));
  EXPECT_THAT(
      chain_in("20230605 EQUITY_OPTION/RATE_LNVOL/SP5/USD/2Y/ATMF 0.2", {.spot = 50}).chain.volatilities,
      ElementsAre(FieldsAre(2, 50, 0.2)));
}

TEST(OptionChainFile, IsTheSameInEveryShape) {
  for (const char* text : {
           "expiry,strike,type,bid,ask,last,volume\n2023-07-21,4200,C,130.0,131,1,5\n2023-07-21,4200,P,40,40."
           "5,"
           "1,5\n"
           "2023-07-21,\"4,300\",call,69,71,1,5\n2023-07-21,4300,Put,74,76,1,\n",
           "Settlement prices\n\nExpiration;Call/Put;Strike Price;Settlement\n21.07.2023;C;4200;130,5\n"
           "21.07.2023;P;4.200;40,25\n;;;\n21.07.2023;C;4300;70\n21.07.2023;P;4300;75\n",
           "days,strike,call,put\n46,4200,130.5,40.25\n46,4300,70,75\n",
           "Expiry,Put Bid,Put Ask,Strike,callBid,callAsk\n46D,40,40.5,4200,130,131\n46D,74,76,4300,69,71\n",
           "Puts,,,Calls\nLast,Expiry,Strike,Last\n40.25,7/21/2023,4200,130.5\n75,7/21/2023,4300,70\n",
           "[QUOTE_DATE], [EXPIRE_DATE], [DTE], [C_BID], [C_ASK], [C_IV], [STRIKE], [P_BID], [P_ASK], "
           "[P_IV]\n"
           "2023-06-05, 2023-07-21, 46, 130, 131, 0.1, 4200, 40, 40.5, 0.1\n"
           "2023-06-05, 2023-07-21, 46, 69, 71, 0.1, 4300, 74, 76, 0.1\n",
           ",contractSymbol,lastTradeDate,strike,lastPrice,bid,ask,change,percentChange,volume,openInterest,"
           "impliedVolatility,inTheMoney,contractSize,currency\n"
           "0,SPX230721C04200000,2023-06-02 19:59:00+00:00,4200.0,1,130,131,0,0,,7,0.14,True,REGULAR,USD\n"
           "1,SPX230721C04300000,2023-06-05 19:59:00+00:00,4300.0,1,69,71,0,0,3,7,0.12,False,REGULAR,USD\n"
           "0,SPX230721P04200000,2023-06-05 19:59:00+00:00,4200.0,1,40,40.5,0,0,3,7,0.14,False,REGULAR,USD\n"
           "1,SPX230721P04300000,2023-06-05 19:59:00+00:00,4300.0,1,74,76,0,0,3,7,1e-05,True,REGULAR,USD\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(chain_in(text, {.date = chain_day}).chain.prices, the_four_prices());
  }
}

TEST(OptionChainFile, OfCboeGivesItsDateItsSpotAndOneSeries) {
  const io::ChainFile file = chain_in(R"(
S&P 500 INDEX,Last: 4273.79,Change:  -8.58
"Date: June 5, 2023 at 4:15 PM EDT",Bid: 4272.1,Ask: 4275.3,Size: 1*1,Volume: 0
Expiration Date,Calls,Last Sale,Net,Bid,Ask,Volume,IV,Delta,Gamma,Open Interest,Strike,Puts,Last Sale,Net,Bid,Ask,Volume,IV,Delta,Gamma,Open Interest
Mon Jun 05 2023,SPXW230605C04200000,1,0,73,74,5,0.1,1,0,9,4200.00,SPXW230605P04200000,1,0,0,0.05,5,0.1,0,0,9
Fri Jul 21 2023,SPX230721C04200000,1,0,130,131,5,0.1,0.7,0,9,4200.00,SPX230721P04200000,1,0,40,40.5,5,0.1,-0.3,0,9
Fri Jul 21 2023,SPXW230721C04200000,1,0,131,132,5,0.1,0.7,0,9,4200.00,SPXW230721P04200000,1,0,41,42,5,0.1,-0.3,0,9
Fri Jul 21 2023,SPX230721C04300000,1,0,69,71,5,0.1,0.5,0,9,4300.00,SPX230721P04300000,1,0,74,76,5,0.1,-0.5,0,9
)");
  EXPECT_THAT(file.chain.prices, the_four_prices());
  EXPECT_EQ(file.date, chain_day);
  EXPECT_EQ(file.spot, 4273.79);
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("two series"), HasSubstr("expire today")));
}

TEST(OptionChainFile, GivesNoPriceToACrossedQuoteOrOneWithoutABid) {
  const std::string text =
      "expiry,strike,cp,bid,ask,last\n1Y,100,C,5,4,4.5\n1Y,200,C,0,0.05,0.1\n1Y,300,C,,,\n";
  const io::ChainFile file = chain_in(text);
  EXPECT_THAT(file.chain.prices,
              ElementsAre(FieldsAre(1, 100, OptionSide::call, 0), FieldsAre(1, 200, OptionSide::call, 0)));
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("chain.csv:2: quotes whose bid is above their ask")));
  EXPECT_EQ(chain_in(text, {}, {.columns = {{"price", "last"}}}).chain.prices.at(0).price, 4.5);
}

TEST(OptionChainFile, OfVolatilitiesIsTheSameInEveryShape) {
  for (const char* text : {
           "expiry,strike,volatility\n73D,45,0.25\n73D,50,0.2\n1Y,45,0.24\n1Y,50,0.21\n",
           "Expiry,Strike (%),Implied Vol (%)\n0.2,90,25\n0.2,100,20\n1,90,24\n1,100,21\n",
           "days\tmoneyness\tvol\n73\t0.9\t25\n73\t1\t20\n365\t0.9\t24\n365\t1\t21\n",
           "expiry,strike,call iv,put iv\n73D,45,0.3,0.25\n73D,50,0.2,0.3\n1Y,45,,0.24\n1Y,50,0.21,\n",
           "Implied volatilities\n,90%,100%,110%\n2023-08-17,25%,20%,\n12M,24%,21%,-\n",
           "days \\ strike,45,50\n73,0.25,0.2\n365,0.24,0.21\n",
           "strike;73D;1Y\n45;0,25;0,24\n50;0,2;0,21\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(chain_in(text, {.date = chain_day, .spot = 50}).chain.volatilities,
                ElementsAre(FieldsAre(0.2, 45, 0.25), FieldsAre(0.2, 50, 0.2), FieldsAre(1, 45, 0.24),
                            FieldsAre(1, 50, 0.21)));
  }
}

TEST(OptionChainFile, MayHaveTheSpotAndZeroRates) {
  const io::ChainFile file = chain_in(
      "spot,days,zero_rate,strike,vol\n44.5,365,0.04,40,0.3\n44.5,73,0.03,40,0.3\n44.5,73,0.03,45,0.2\n");
  EXPECT_EQ(file.spot, 44.5);
  ASSERT_EQ(file.zero_rates.size(), 2);
  EXPECT_EQ(file.zero_rates[0].tenor, 0.2);
  EXPECT_EQ(file.zero_rates[1].rate, 0.04);
}

TEST(OptionChainFile, IsRefusedWithTheLineAndTheCause) {
  const auto reading = [](const char* text) { return [text] { chain_in(text); }; };
  EXPECT_THAT(reading("a,b\n1,2\n"), Refuses("expected an option chain"));
  EXPECT_THAT(reading("expiry,strike,vol\n"), Refuses("no rows"));
  EXPECT_THAT(reading("expiry,strike,vol\n2024-01-19,100,0.2\n"), Refuses("give the date"));
  EXPECT_THAT(reading("expiry,strike,vol\n1Y,90%,0.2\n"), Refuses("give the spot"));
  EXPECT_THAT(reading("expiry,strike,vol\n91,100,0.2\n"), Refuses("chain.csv:2", "91Y or 91D"));
  EXPECT_THAT(reading("expiry,strike,vol\n01/02/2024,100,0.2\n"), Refuses("chain.csv:2", "01/02/2024"));
  EXPECT_THAT(reading("expiry,strike,vol\n1Y,100,0.2\n1Y,110,19\n"), Refuses("chain.csv:3", "unit"));
  EXPECT_THAT(reading("expiry,strike,vol\n1Y,100,0.2\n1Y,100,0.3\n"), Refuses("chain.csv:3", "line 2"));
  EXPECT_THAT(reading("expiry,strike,vol\n1Y,abc,0.2\n"), Refuses("chain.csv:2", "strike is 'abc'"));
  EXPECT_THAT(reading("expiry,strike,vol,borrow\n1Y,100,0.2,0.01\n"), Refuses("unknown column 'borrow'"));
  EXPECT_THAT(reading("expiry,strike,price\n1Y,100,8\n"), Refuses("chain.csv:2", "a call's or a put's"));
  EXPECT_THAT(reading("expiry,strike,type,price\n1Y,100,X,8\n"), Refuses("chain.csv:2", "call or put"));
  EXPECT_THAT(reading("expiry/delta,25,50,75\n1Y,0.2,0.2,0.2\n"), Refuses("chain.csv:1", "strikes must be"));
  EXPECT_THAT(reading(",90,100\n1,0.2,0.2\n"), Refuses("corner"));
  EXPECT_THAT(reading("2023-06-05,FX/RATE/EUR/USD,1.07\n"), Refuses("no quotes of equity options"));
}

}  // namespace
}  // namespace gridstride
