/// Options that are valued by the market's quotes, against Bachelier's formula.
#include "finance/marks/smile.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using namespace std::chrono;

double bachelier_call(double forward_less_strike, double deviation) {
  const double z = forward_less_strike / deviation;
  return (forward_less_strike * normal_cdf(z)) +
         (deviation * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi));
}

PriceResult marked(const VolatilityQuotes& quotes, const std::vector<Trade>& book) {
  Context context = Context::cpu(1);
  return price(context, calibrate(dated_model(), quotes).model, book, {.per_trade = true});
}

TEST(Marks, AQuotedSwaptionIsWorthItsQuoteAndHasItsVegaInItsOwnBucket) {
  const VolatilityQuotes quotes = cube_quotes();
  std::vector<Trade> book;
  book.reserve(quotes.swaptions.size());
  for (const SwaptionQuote& quote : quotes.swaptions)
    book.push_back({.expiry = quote.expiry, .tenor = quote.tenor, .strike_offset = quote.offset});
  const PriceResult result = marked(quotes, book);
  EXPECT_EQ(result.run.paths, 0);
  const std::map<double, double> days{{1, 365}, {2, 730}, {4, 1463}};
  for (std::size_t k = 0; k < book.size(); ++k) {
    const SwaptionQuote& quote = quotes.swaptions[k];
    const TradePrice& trade = result.trades[k];
    const auto value = [&](double volatility) {
      return trade.figures.annuity.value_or(0) *
             bachelier_call(-quote.offset, volatility * std::sqrt(days.at(quote.expiry) / 365));
    };
    EXPECT_NEAR(trade.price.value, value(quote.volatility), 1e-9) << quote.label();
    EXPECT_NEAR(trade.figures.normal_volatility.value_or(0), quote.volatility, 1e-9);
    const double vega = (value(quote.volatility + 1e-7) - value(quote.volatility - 1e-7)) / 2e-7;
    // A quote away from the money is a spread, so the option moves with the quote at the money too.
    for (const auto& [label, risk] : trade.greeks.vol_quotes) {
      const bool own = label == quote.label() || label == SwaptionQuote{quote.expiry, quote.tenor}.label();
      EXPECT_NEAR(risk.value, own ? vega : 0, 1e-5 * vega) << quote.label() << " by " << label;
    }
    if (quote.expiry + quote.tenor < 5) {
      EXPECT_EQ(trade.greeks.curve_quotes.back().risk.value, 0) << quote.label();
    }
  }
}

TEST(Marks, AQuotedCapIsWorthItsQuote) {
  VolatilityQuotes quotes = cube_quotes();
  std::vector<Trade> book;
  for (const double maturity : {1, 2, 5}) {
    for (const double strike : {0.02, 0.035, 0.05}) {
      quotes.caps.push_back(
          {maturity, strike, 0.008 + (0.0003 * maturity) + (4 * std::pow(strike - 0.035, 2))});
      book.push_back(
          {.type = strike < 0.03 ? TradeType::floor : TradeType::cap, .tenor = maturity, .strike = strike});
    }
  }
  const PriceResult result = marked(quotes, book);
  for (std::size_t k = 0; k < book.size(); ++k)
    EXPECT_NEAR(result.trades[k].figures.normal_volatility.value_or(0), quotes.caps[k].volatility, 1e-7) << k;
}

TEST(Marks, NoisyCapsThatAreEachConvexKeepTheirQuotes) {
  VolatilityQuotes quotes;
  std::vector<Trade> book;
  for (const double maturity : {9, 10}) {
    for (const int k : {0, 1, 2, 3, 4}) {
      const double strike = 0.03 + (0.005 * k);
      quotes.caps.push_back({maturity, strike, k == 2 && maturity == 10 ? 0.0091 : 0.009});
      book.push_back({.type = TradeType::cap, .tenor = maturity, .strike = strike});
    }
  }
  const PriceResult result = marked(quotes, book);
  for (std::size_t k = 0; k < book.size(); ++k)
    EXPECT_NEAR(result.trades[k].figures.normal_volatility.value_or(0), quotes.caps[k].volatility, 1e-7) << k;
}

TEST(Marks, QuotesAtTheMoneyAloneImplyNoSkew) {
  const PriceResult result =
      marked({{{2, 4, 0.009}}}, {{.side = Side::receiver, .expiry = 2, .tenor = 4, .strike = 0},
                                 {.expiry = 2, .tenor = 4, .strike = 0.07}});
  for (const TradePrice& trade : result.trades)
    EXPECT_NEAR(trade.figures.normal_volatility.value_or(0), 0.009, 1e-9);
}

TEST(Marks, PricesBetweenAndBeyondQuotesFallAndAreConvexInTheStrike) {
  std::vector<Trade> book(120);
  for (std::size_t k = 0; k < book.size(); ++k)
    book[k] = {.expiry = 1.5, .tenor = 2.5, .strike = -0.02 + (0.001 * static_cast<double>(k))};
  const std::vector<TradePrice> trades = marked(cube_quotes(), book).trades;
  for (std::size_t k = 2; k < trades.size(); ++k) {
    EXPECT_LT(trades[k].price.value, trades[k - 1].price.value) << k;
    EXPECT_GT(trades[k].price.value + trades[k - 2].price.value, 2 * trades[k - 1].price.value) << k;
  }
}

TEST(Marks, AQuoteThatIsAnArbitrageIsNamedAndChangesNothing) {
  VolatilityQuotes quotes = cube_quotes();
  const std::vector<Trade> book{{.expiry = 2, .tenor = 4, .strike_offset = 0.005}};
  const double clean = marked(quotes, book).price.value;
  quotes.swaptions.push_back({2, 4, 0.0115, 0.005});
  const CalibrationResult fit = calibrate(dated_model(), quotes);
  EXPECT_THAT(fit.warnings, ::testing::ElementsAre(::testing::HasSubstr("2Yx4Y +50bp")));
  EXPECT_EQ(marked(quotes, book).price.value, clean);
}

TEST(Marks, AnySmileThatIsFreeOfArbitrageIsGivenBack) {
  check_property([] {
    const auto between = [](double low, double high) {
      return std::lerp(low, high, *rc::gen::resize(100, rc::gen::inRange(0, 1000)) / 1000.0);
    };
    const double level = between(0.002, 0.05);
    const double skew = between(-0.15, 0.15);
    const double bend = between(-0.005, 0.06);
    std::vector<finance::SmilePoint> points;
    for (double z = between(-4, -1); z < 4;
         z += between(0.1, 2))  // NOLINT(*-float-loop-counter): the steps are random
      points.push_back({z * level, level * (1 + (skew * z) + (bend * z * z) + between(-0.002, 0.002))});
    std::vector<finance::SmilePoint> kept;
    const std::vector<bool> arbitrages = finance::find_arbitrages(points);
    for (std::size_t k = 0; k < points.size(); ++k) {
      if (!arbitrages[k]) kept.push_back(points[k]);
    }
    const finance::Smile smile(kept);
    for (const auto& [moneyness, deviation] : kept) {
      const double expected = bachelier_call(-std::abs(moneyness.value), deviation.value);
      RC_ASSERT(std::abs(smile.time_value(moneyness).value - expected) < (1e-5 * expected) + (1e-9 * level));
    }
  });
}

}  // namespace
}  // namespace gridstride
