/// What the engine does only for books of many trades: strips of caplets, full blocks, and work on threads.
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using LargeBook = OnBackend;

const Simulation few_paths{.paths = 100, .precision = Precision::f64, .steps_per_period = 1};

/// Returns trades on the same dates, so that each has the same time steps alone as in the book.
std::vector<Trade> alike_in_dates(int count, Trade trade) {
  std::vector<Trade> book;
  for (int k = 0; k < count; ++k) {
    if (trade.type == TradeType::swaption) {
      trade.tenor = 1 + (k % 7);
      trade.side = k % 2 == 0 ? Side::payer : Side::receiver;
    } else {
      trade.type = k % 2 == 0 ? TradeType::cap : TradeType::floor;
    }
    trade.strike = 0.03 + (0.0005 * k);
    trade.notional = 10.0 * (k - 5);
    book.push_back(trade);
  }
  return book;
}

std::vector<double> risks_of(const RateGreeks& greeks) {
  std::vector<double> risks;
  for (const auto& list : {greeks.forwards, greeks.volatility, values_of(greeks.curve_quotes)}) {
    for (const Estimate& risk : list) risks.push_back(risk.value);
  }
  return risks;
}

TEST_P(LargeBook, IsWorthWhatItsTradesAreAloneAndHasTheSumOfTheirRisks) {
  LiborMarketModel model = dated_model();
  model.periods = 36;
  const Trade swaption{.expiry = 13.0 / 12, .tenor = 1};
  const Trade quarterly{.type = TradeType::cap, .expiry = 0.4, .tenor = 1};
  const Trade monthly{
      .type = TradeType::cap, .expiry = 770.0 / 365, .tenor = 1, .frequency = Frequency::monthly};
  for (const std::vector<Trade>& book :
       {alike_in_dates(19, swaption), alike_in_dates(35, quarterly), alike_in_dates(13, monthly)}) {
    const PriceResult whole = price(context(), model, book, few_paths);
    std::vector<double> total(risks_of(whole.greeks).size());
    for (std::size_t t = 0; t < book.size(); ++t) {
      const PriceResult alone = price(context(), model, std::span(book).subspan(t, 1), few_paths);
      EXPECT_NEAR(whole.trades[t].price.value, alone.price.value, 1e-11) << t;
      std::ranges::transform(total, risks_of(alone.greeks), total.begin(), std::plus{});
    }
    const std::vector<double> risks = risks_of(whole.greeks);
    for (std::size_t k = 0; k < total.size(); ++k) EXPECT_NEAR(risks[k], total[k], 1e-8) << k;

    Simulation plain = few_paths;
    plain.greeks = Greeks::none;
    EXPECT_EQ(price(context(), model, book, plain).price, whole.price);
  }
}

TEST_P(LargeBook, HasTheSameRisksByTradeAndTheSameWarningsOnAnyThreads) {
  std::vector<Trade> book = alike_in_dates(20, {.type = TradeType::cap, .expiry = 0.4, .tenor = 1});
  book[3] = {.type = TradeType::bermudan, .expiry = 0.5, .tenor = 2};
  for (const int t : {2, 17})
    book[t] = {.id = std::to_string(t), .tenor = 1, .expiry_date = std::chrono::year(2025) / 11 / 1};
  const Simulation simulation{.paths = 100, .training_paths = 1, .per_trade = true, .steps_per_period = 1};
  const auto on_threads = [&](int threads) {
    Context own(options());
    own.resources().threads = threads;
    return price(own, dated_model(), book, simulation);
  };
  const PriceResult one = on_threads(1);
  const PriceResult many = on_threads(3);
  EXPECT_FALSE(many.run.partial);
  EXPECT_FALSE(one.warnings.empty());
  EXPECT_EQ(many.warnings, one.warnings);
  for (std::size_t t = 0; t < book.size(); ++t)
    EXPECT_EQ(many.trades[t].greeks.forwards, one.trades[t].greeks.forwards) << t;
}

TEST_P(LargeBook, KeepsItsPriceIfItIsStoppedAmongThePassesForItsTrades) {
  const std::vector<Trade> book = alike_in_dates(2000, {.expiry = 1, .tenor = 1});
  const auto in_first_pass = [](std::int64_t done, std::int64_t total) { return 2001 * done <= total; };
  const PriceResult result =
      price(context(), dated_model(), book,
            {.paths = 32, .per_trade = true, .progress = in_first_pass, .steps_per_period = 1});
  EXPECT_TRUE(result.run.partial);
  EXPECT_EQ(result.run.paths, 32);
  EXPECT_FALSE(result.greeks.forwards.empty());
  EXPECT_TRUE(result.trades.back().greeks.forwards.empty());
}

ON_EVERY_BACKEND(LargeBook);

TEST(CalibrationOnThreads, GivesTheSameFit) {
  const auto fit_on = [](int threads) {
    return calibrate(dated_model(), cube_quotes(), {.threads = threads})
        .model.calibration.value_or(Calibration{});
  };
  const Calibration one = fit_on(1);
  const Calibration many = fit_on(3);
  EXPECT_EQ(many.volatility, one.volatility);
  EXPECT_EQ(many.skew.values, one.skew.values);
  EXPECT_FALSE(one.skew.values.empty());
}

}  // namespace
}  // namespace gridstride
