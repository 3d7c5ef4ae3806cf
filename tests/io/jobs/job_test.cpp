/// Job files and their CSV books.
#include "gridstride/files.hpp"
#include "support/checks.hpp"
#include "support/folder.hpp"

namespace gridstride {
namespace {

using testing::Refuses;

const std::string model =
    "[curve]\nforwards = 0.03\n[model]\ntype = 'lmm'\nperiods = 20\naccrual = 0.5\nvolatility = 0.2\n";
const std::string header = "id,type,side,expiry,tenor,strike,notional\n";

PriceJob read_text_job(const std::string& text, const std::string& book = "") {
  testing::Folder folder;
  folder.write("book.csv", book);
  return read_price_job(folder.write("job.toml", text));
}

PriceJob read_book(const std::string& book) {
  return read_text_job("trades = 'book.csv'\n" + model, book);
}

TEST(Job, ReadsEveryKey) {
  const PriceJob job =
      read_text_job("trades = 'book.csv'\n" + model +
                        "displacement = '1%'\nfactors = 'full'\ncorrelation_decay = 0.1\n"
                        "[simulation]\npaths = 1e6\nseed = 9\nscheme = 'Euler'\nsampler = 'sobol'\n"
                        "[[trade]]\ntype = 'floor'\nexpiry = '18M'\ntenor = 2\nstrike = 'ATM'\n",
                    header + "a,swap,payer,0,1,0.02,5\n");
  EXPECT_EQ(job.model.displacement, 0.01);
  EXPECT_EQ(job.model.factors, LiborMarketModel::full_rank);
  EXPECT_EQ(job.model.correlation_decay, 0.1);
  EXPECT_EQ(job.simulation.paths, 1'000'000);
  EXPECT_EQ(job.simulation.seed, 9);
  EXPECT_EQ(job.simulation.scheme, Scheme::euler);
  EXPECT_EQ(job.simulation.sampler, Sampler::sobol);
  ASSERT_EQ(job.book.size(), 2);
  EXPECT_EQ(job.book[1].id, "trade 2");
  EXPECT_EQ(job.book[1].expiry, 1.5);
  EXPECT_EQ(job.book[1].strike, std::nullopt);
}

TEST(Job, NamesTheLineAndTheCause) {
  EXPECT_THAT([] { read_text_job(model + "volatilty = 1\n"); },
              Refuses("job.toml:8", "did you mean 'volatility'"));
  EXPECT_THAT([] { read_text_job(model + "factors = \n"); }, Refuses("job.toml:8", "TOML"));
  EXPECT_THAT([] { read_text_job(model + "displacement = nan\n"); }, Refuses("job.toml:8", "finite"));
  EXPECT_THAT([] { read_text_job(model + "trades = 'book.csv'\n"); }, Refuses("above the first table"));
  EXPECT_THAT([] { read_text_job(model); }, Refuses("no trades"));
  EXPECT_THAT([] { read_text_job("trades = 'absent.csv'\n" + model); }, Refuses("absent.csv", "cannot open"));
}

TEST(Job, RefusesDeepNestingAtOnce) {
  std::string key = "a";
  for (int k = 0; k < 100'000; ++k) key += ".a";
  EXPECT_THAT([&] { read_text_job(key + " = 1\n"); }, Refuses("dotted"));
  EXPECT_THAT([] { read_text_job("a = " + std::string(100'000, '[')); }, Refuses("TOML"));
}

TEST(Book, ReadsTheSameHoweverItWasSaved) {
  for (const std::string& text : {
           header + "\"a, b\",swaption,receiver,1.5,5,0.035,1250000",
           "\xEF\xBB\xBF"
           "Desk book\r\n\r\n ID ;Type;SIDE;Expiry;Tenor;Strike;Notional;\r\n;;;\r\na, "
           "b;Swaption;Rec;1,5;5Y;3,5 %;1.250.000;\r\n" +
               std::string(),
           std::string("notional\tstrike\ttenor\texpiry\tside\ttype\tid\tdesk\r1,250,000."
                       "00\t350bp\t60M\t18M\treceive\tSWAPTION\ta, b\tx\r"),
       }) {
    const std::vector<Trade> book = read_book(text).book;
    ASSERT_EQ(book.size(), 1) << text;
    const Trade& trade = book[0];
    EXPECT_EQ(
        std::tuple(trade.id, trade.type, trade.side, trade.expiry, trade.tenor, trade.strike, trade.notional),
        std::tuple("a, b", TradeType::swaption, Side::receiver, 1.5, 5, 0.035, 1'250'000))
        << text;
  }
}

TEST(Book, NamesTheLineAndTheCause) {
  EXPECT_THAT([] { read_book(header + "\na,swoption,payer,1,1,0.03,1\n"); },
              Refuses("book.csv:3", "'a'", "swaption"));
  EXPECT_THAT([] { read_book(header + "a,swap,,1,1,0.03,1\n"); }, Refuses("side is missing"));
  EXPECT_THAT([] { read_book(header + "a,cap,,1,1,0.03,1,000\n"); }, Refuses("8 cells"));
  EXPECT_THAT([] { read_book(header + "a,cap,,1,1,atm,\"1,250\"\n"); }, Refuses("could be"));
  EXPECT_THAT([] { read_book(header + "\"a,cap,,1,1,atm,1\n"); }, Refuses("never closes"));
  EXPECT_THAT([] { read_book(header + "caf\xE9,cap,,1,1,atm,1\n"); }, Refuses("book.csv:2", "UTF-8"));
  EXPECT_THAT([] { read_book("type,expiry,tenor,strike,notinal\ncap,1,1,atm,5\n"); },
              Refuses("did you mean 'notional'"));
}

}  // namespace
}  // namespace gridstride
