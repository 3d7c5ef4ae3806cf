/// No column or row of a book is dropped unseen.
#include "gridstride/files.hpp"
#include "support/checks.hpp"
#include "support/folder.hpp"

namespace gridstride {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::Refuses;

const std::string terms = "id,type,side,expiry,tenor,strike,notional";
const std::string payer = "A,swaption,payer,1Y,5Y,4%,";

PriceJob sofr_book(const std::string& book, const std::string& more = "", const std::string& fixings = "") {
  const testing::Folder folder;
  folder.write("book.csv", book);
  folder.write("curve.csv", "1M,0.043\n10Y,0.04\n");
  folder.write("fixings.csv", fixings.empty() ? "2025-02-07,0.043\n" : fixings);
  return read_price_job(
      folder.write("job.toml",
                   "trades = 'book.csv'\n[curve]\nfile = 'curve.csv'\nindex = 'SOFR'\ndate = 2025-02-10\n"
                   "fixings = 'fixings.csv'\n[model]\nvolatility = 0.2\n" +
                       more));
}

/// A book of one payer swaption on 5, with one more column.
auto with_column(const std::string& heading, const std::string& cell, const std::string& more = "") {
  return
      [=] { return sofr_book(terms + "," + heading + "\n" + payer + "5," + cell + "\n", more).book.at(0); };
}

template <class Value>
std::vector<Value> each(const PriceJob& job, Value Trade::* member) {
  std::vector<Value> values;
  values.reserve(job.book.size());
  for (const Trade& trade : job.book) values.push_back(trade.*member);
  return values;
}

TEST(BookColumns, BuyOrSellSetsTheSign) {
  EXPECT_EQ(with_column("Buy/Sell", "Sell")().notional, -5);
  EXPECT_EQ(with_column("Long/Short", "LONG")().notional, 5);
  EXPECT_THAT(
      each(sofr_book(terms +
                     ",B/S\nA,cap,,1Y,5Y,4%,5,S\nB,floor,short,1Y,5Y,4%,6,\nC,swap,payer,0,5Y,4%,7,\n"),
           &Trade::notional),
      ElementsAre(-5, -6, 7));
  EXPECT_THAT(with_column("Buy/Sell", ""), Refuses("position is blank"));
  EXPECT_THAT(with_column("Position", "100"), Refuses("'100'"));
  EXPECT_THAT([] { sofr_book(terms + ",Buy/Sell\n" + payer + "-5,Sell\n"); }, Refuses("only one"));
}

TEST(BookColumns, ThatMayChangeTheValueAreNeverDropped) {
  for (const auto& [heading, harmless, harmful, word] :
       std::vector<std::array<const char*, 4>>{{"Currency", "usd", "JPY", "currency"},
                                               {"Underlying", "USD-SOFR", "USD-SOFR-3M", "USD-SOFR-3M"},
                                               {"Multiplier", "1", "2", "multiplier"},
                                               {"Gearing", "", "1", "'Gearing'"}}) {
    EXPECT_EQ(with_column(heading, harmless)().notional, 5) << heading;
    EXPECT_THAT(with_column(heading, harmful), Refuses("book.csv", word));
  }
  EXPECT_DOUBLE_EQ(with_column("Spread (bp)", "25")().spread, 0.0025);
  EXPECT_THAT(with_column("Spread", "25"), Refuses("book.csv", "spread"));
  EXPECT_THAT([] { sofr_book(terms + "\n" + payer + "\u20AC5\n"); }, Refuses("EUR"));
  EXPECT_THAT(with_column("Maturity Date", "2031-02-12"), Refuses("'tenor', 'Maturity Date'"));
  EXPECT_THAT([] { sofr_book("type,side,expiry,maturity,strike\nswaption,payer,5Y,10Y,4%\n"); },
              Refuses("from today"));
}

TEST(BookColumns, LabelsAndThoseThatTheJobIgnoresAreLeftOut) {
  EXPECT_EQ(with_column("Book,Trader,Counterparty,Comment", "R1,kim,ACME,\"one, two\nthree\"")().notional, 5);
  EXPECT_EQ(with_column("Gearing", "2", "[layout.trades]\nignore = ['gearing']\n")().notional, 5);
  EXPECT_EQ(with_column("Face", "7", "[layout.trades]\ncolumns = { notional = 'Face' }\n")().notional, 7);
}

TEST(BookNumbers, NotionalsMayBeInMillionsButNotBlank) {
  for (const char* notional : {"12.5m", "12.5MM", "12,500k", "0.0125bn", "$12.5 mn", "12500000"})
    EXPECT_EQ(sofr_book(terms + "\nA,swaption,payer,1Y,5Y,0.04,\"" + notional + "\"\n").book[0].notional,
              12.5e6)
        << notional;
  EXPECT_EQ(sofr_book(terms + " (mm)\n" + payer + "-3\n").book[0].notional, -3e6);
  EXPECT_EQ(sofr_book("Notionals in millions\n" + terms + "\n" + payer + "3\n").book[0].notional, 3e6);
  EXPECT_THAT([] { sofr_book(terms + "\n" + payer + "\n"); }, Refuses("book.csv:2", "notional is missing"));
}

TEST(BookNumbers, AStrikeHasOneReading) {
  const auto struck = [](const std::string& strike, const std::string& heading = "strike") {
    const Trade trade = sofr_book("type,expiry,tenor," + heading + "\ncap,1Y,2Y," + strike + "\n").book[0];
    return std::pair(trade.strike.value_or(99), trade.strike_offset);
  };
  EXPECT_EQ(struck("atm+100bp"), std::pair(99.0, 0.01));
  EXPECT_EQ(struck("ATM - 0.5%"), std::pair(99.0, -0.005));
  EXPECT_EQ(struck("0.1", "Strike (%)"), std::pair(0.001, 0.0));
  EXPECT_EQ(struck("-50bp"), std::pair(-0.005, 0.0));
  for (const char* strike : {"0.45", "4.5", "+100bp", "atm+100", "atm100bp"})
    EXPECT_THAT([&] { struck(strike); }, Refuses("strike")) << strike;
  EXPECT_THAT([&] { struck("0.15\ncap,1Y,2Y,0.25%"); }, Refuses("0.15%"));
}

TEST(BookColumns, ANotionalIsScaledOnlyByWhatSpeaksOfIt) {
  const auto under = [](const std::string& title, const std::string& heading = "notional") {
    return [=] {
      const std::string layout =
          heading == "notional" ? "" : "[layout.trades]\ncolumns = { notional = '" + heading + "' }\n";
      return sofr_book(title + "\nid,type,side,expiry,tenor,strike," + heading + "\n" + payer + "5\n", layout)
          .book.at(0)
          .notional;
    };
  };
  EXPECT_EQ(under("Notional in USD, NPV in thousands")(), 5);
  EXPECT_THAT(under("NPV, in thousands"), Refuses("may or may not scale"));
  EXPECT_EQ(under("Trades under 10 million")(), 5);
  EXPECT_EQ(under("All amounts in USD millions")(), 5e6);
  EXPECT_EQ(under("Rates book; $000s")(), 5e3);
  EXPECT_EQ(under("Notional x 1000")(), 5e3);
  EXPECT_EQ(under("Notional x1,000,000")(), 5e6);
  for (const char* title : {"Limit 10,000,000", "Dates are MM/DD/YYYY", "Trader: K Smith", "P&L in USD 000s"})
    EXPECT_EQ(under(title)(), 5) << title;
  EXPECT_THAT(under("Total notional (USD mm),10"), Refuses("may or may not scale"));
  EXPECT_EQ(sofr_book("Total notional (mm): 10\n" + terms + "\n" + payer + "1e7\n").book.at(0).notional, 1e7);
  EXPECT_EQ(
      sofr_book(terms + "\n" + payer + "5\nNote: all amounts in millions\nPage 1 of 1\n").book.at(0).notional,
      5e6);
  EXPECT_THAT(with_column("Book,Desk", "500,000"), Refuses("5,500 could be one number"));
  EXPECT_EQ(under("", "Face ($m)")(), 5e6);
  EXPECT_EQ(under("", "Face (bn)")(), 5e9);
  EXPECT_THAT(under("Rates book (millions)"), Refuses("may or may not scale"));
  EXPECT_THAT(under("Notional in EUR"), Refuses("EUR", "USD"));
  EXPECT_THAT(under("", "Face (\u20ACm)"), Refuses("EUR", "USD"));
  EXPECT_THAT(with_column("Book", "000"), Refuses("5,000 could be one number"));
  EXPECT_EQ(with_column("Book", "417")().notional, 5);
}

TEST(BookColumns, AYearOfTwoDigitsIsNotTakenForLongAgo) {
  EXPECT_THAT([] { sofr_book(terms + "\nA,swaption,payer,15-Mar-70,5Y,4%,5\n"); },
              Refuses("1970-03-15", "four digits"));
}

TEST(BookRows, NoneVanishes) {
  const auto with_row = [](const std::string& id) {
    return sofr_book(terms + "\n" + payer + "5\n" + id + ",cap,,1Y,2Y,4%,5\n");
  };
  EXPECT_THAT(each(with_row("\"# 1042\""), &Trade::id), ElementsAre("A", "# 1042"));
  EXPECT_THAT(each(with_row("#1042"), &Trade::id), ElementsAre("A", "#1042"));
  EXPECT_THAT(each(with_row("#N/A"), &Trade::id), ElementsAre("A", "#N/A"));
  EXPECT_THAT(with_row("# B").warnings, ElementsAre(HasSubstr("'B': commented out")));
  EXPECT_THAT([&] { with_row("#B"); }, Refuses("book.csv:3", "could be an id"));
  EXPECT_THAT([&] { with_row("\"B,cap,,1Y,2Y,4%,5\nC\""); }, Refuses("book.csv:3", "joins rows"));
  EXPECT_THAT([] { sofr_book(payer + "5\n" + terms + "\n" + payer + "5\n"); },
              Refuses("book.csv:1", "above the header"));
}

TEST(BookFixings, InAnotherUnitThanTheCurveAreRefused) {
  const std::string book = terms + "\n" + payer + "5\n";
  const std::string decimals = "DATE,SOFR\n2025-02-07,0.043\n";
  EXPECT_THAT([&] { sofr_book(book, "", decimals); }, Refuses("fixings.csv", "0.043%", "unit"));
  EXPECT_EQ(sofr_book(book, "[layout.fixings]\nunit = 'decimal'\n", decimals).model.fixings.begin()->second,
            0.043);
}

}  // namespace
}  // namespace gridstride
