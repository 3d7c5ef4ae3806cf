#include "gridstride/files.hpp"
#include "support/checks.hpp"
#include "support/folder.hpp"

namespace gridstride {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::Refuses;

const std::string black_scholes =
    "[model]\ntype = 'black-scholes'\nspot = 1200\nrate = 0.03\nvolatility = 0.2\n";

EquityJob read_equity_job(const std::string& text, const std::string& book = "") {
  testing::Folder folder;
  folder.write("book.csv", book);
  return std::get<EquityJob>(read_job(folder.write("job.toml", text)));
}

EquityJob read_options(const std::string& book) {
  return read_equity_job("trades = 'book.csv'\n" + black_scholes, book);
}

auto terms_of(const Option& option) {
  return std::tuple(option.id, option.type, option.side, option.expiry, option.strike, option.notional,
                    option.dates, option.average, option.fixings, option.barrier, option.knock);
}

TEST(EquityJob, ReadsEveryKey) {
  const EquityJob job = read_equity_job(
      "[model]\ntype = 'Heston'\nspot = '4,500'\nrate = '3%'\ndividend = 0.01\nv0 = 0.04\nkappa = 2\ntheta = "
      "0.05\nxi = 0.3\nrho = -0.7\n"
      "[simulation]\nsteps_per_year = 252\nantithetic = true\ncontrol_variates = false\ntarget_error = 1e-3\n"
      "[[trade]]\ntype = 'asian'\nside = 'Put'\nexpiry = '6M'\nstrike = 'atm'\ndates = 6\naverage = "
      "'geometric'\nfixings = [4400, 4450.125]\n"
      "[[trade]]\ntype = 'barrier'\nside = 'C'\nexpiry = 2\nstrike = 4600\ndates = 8\nbarrier = 5000\nknock "
      "= 'Up and In'\nnotional = -3\n");
  EXPECT_THAT(std::get<Heston>(job.model), ::testing::FieldsAre(4500, 0.03, 0.01, 0.04, 2, 0.05, 0.3, -0.7));
  EXPECT_EQ(job.simulation.steps_per_year, 252);
  EXPECT_EQ(job.simulation.target_error, 1e-3);
  EXPECT_TRUE(job.simulation.antithetic && !job.simulation.control_variates);
  std::vector<decltype(terms_of(Option{}))> terms(job.book.size());
  std::ranges::transform(job.book, terms.begin(), terms_of);
  EXPECT_THAT(
      terms,
      ElementsAre(::testing::FieldsAre("trade 1", OptionType::asian, OptionSide::put, 0.5, std::nullopt, 1, 6,
                                       Average::geometric, ElementsAre(4400, 4450.125), 0, Knock::down_out),
                  ::testing::FieldsAre("trade 2", OptionType::barrier, OptionSide::call, 2, 4600, -3, 8,
                                       Average::arithmetic, ElementsAre(), 5000, Knock::up_in)));
}

TEST(EquityJob, ReadsABookHoweverItWasSaved) {
  for (const char* book :
       {"type,side,expiry,strike,dates,fixings\nasian,call,0.5,1250,3,1190.5 1210\n",
        "Book\n\nTYPE;Side;Expiry;Strike;Dates;Fixings\nAsian;Call;0,5;1.250;3;1.190,5 1.210\n",
        "type,side,expiry,strike,dates,fixings\nasian,call,6M,\"1,250\",3.0,\"1190.5,1210\"\n",
        "type\tside\texpiry\tstrike\tdates\tfixings\nasian\tcall\t0.5\t$1,250.00\t3\t[1190.5, 1210]\n"}) {
    const Option option = read_options(book).book.at(0);
    EXPECT_EQ(option.expiry, 0.5) << book;
    EXPECT_EQ(option.strike, 1250) << book;
    EXPECT_THAT(option.fixings, ElementsAre(1190.5, 1210)) << book;
  }
}

TEST(EquityJob, NeverDropsATermUnseen) {
  const std::string header = "type,side,expiry,strike,dates,barrier,fixings\n";
  EXPECT_THAT([&] { read_options(header + "european,call,1,1200,,900,\n"); },
              Refuses("book.csv:2", "barrier", "european"));
  EXPECT_THAT([&] { read_options(header + "barrier,call,1,1200,4,900,\n"); }, Refuses("knock is missing"));
  EXPECT_THAT([&] { read_options(header + "asian,call,1,1200,4,,\"990,995\"\n"); },
              Refuses("one price or several"));
  EXPECT_THAT([&] { read_options(header + "asian,call,1,1200,4,,1 190.5\n"); }, Refuses("fixing '1'"));
  EXPECT_THAT([&] { read_options(header + "european,call,2027-01-15,1200,,,\n"); }, Refuses("is a date"));
  EXPECT_THAT(read_options(header + "american,put,1,1200,12,,\n").warnings,
              ElementsAre(HasSubstr("at any time")));
}

TEST(EquityJob, ReadsPositionsAndMultipliersOnOneShare) {
  const std::string book =
      "Underlying,type,Call/Put,expiry,strike,Qty,Multiplier,Buy/Sell\nAAA,european,put,1,1200,3,100,Sell\n";
  EXPECT_EQ(read_options(book).book.at(0).notional, -300);
  EXPECT_THAT([&] { read_options(book + "BBB,european,put,1,400,3,100,Buy\n"); },
              Refuses("book.csv:3", "underlying", "BBB"));
  EXPECT_EQ(read_options("type,side,expiry,Strike (%)\neuropean,put,1,95\n").book.at(0).strike, 1140);
}

TEST(EquityJob, NamesAWrongKey) {
  const auto reading = [](const std::string& text) { return [=] { read_equity_job(text); }; };
  EXPECT_THAT(reading(black_scholes + "divident = 0.01\n"), Refuses("job.toml:6", "did you mean 'dividend'"));
  EXPECT_THAT(reading(black_scholes + "[curve]\nforwards = 0.03\n"), Refuses("give rate in [model]"));
  EXPECT_THAT(reading(black_scholes + "[simulation]\nantithetic = 'yes'\n"), Refuses("true or false"));
  EXPECT_THAT(reading("[model]\nspot = 100\n"), Refuses("needs a type"));
  EXPECT_THAT(reading("[model]\ntype = 'heston'\nspot = 100\nrate = 0\n"), Refuses("needs 'v0'"));
}

}  // namespace
}  // namespace gridstride
