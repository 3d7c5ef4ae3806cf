/// Simulations against answers that need none.
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace gridstride {
namespace {

using namespace testing;
using ClosedForm = OnBackend;

constexpr double forward = -0.002;
constexpr double displacement = 0.03;
constexpr double sigma = 0.25;

LiborMarketModel flat_model(int factors) {
  return {.periods = 12,
          .accrual = {0.5},
          .forwards = {forward},
          .volatility = {sigma},
          .displacement = displacement,
          .factors = factors,
          .correlation_decay = factors == 1 ? 0 : 0.2};
}

double discount(int periods) {
  return std::pow(1 + (0.5 * forward), -periods);
}

/// The displaced Black price of the cap on periods 2 to 11.
double black_cap(double strike, double volatility = sigma) {
  double value = 0;
  for (int i = 2; i < 12; ++i) {
    const double deviation = volatility * std::sqrt(0.5 * i);
    const double d1 =
        (std::log((forward + displacement) / (strike + displacement)) / deviation) + (deviation / 2);
    value += 0.5 * discount(i + 1) *
             (((forward + displacement) * normal_cdf(d1)) -
              ((strike + displacement) * normal_cdf(d1 - deviation)));
  }
  return value;
}

const std::vector<Trade> one_cap{{.type = TradeType::cap, .expiry = 1, .tenor = 5, .strike = 0.001}};

TEST_P(ClosedForm, ACapHasBlacksPriceAndVega) {
  const double vega = (black_cap(0.001, sigma + 1e-6) - black_cap(0.001, sigma - 1e-6)) / 2e-6;
  for (const int factors : {1, 3, 12}) {
    const auto result =
        price(context(), flat_model(factors), one_cap, {.paths = 1 << 16, .sampler = Sampler::sobol});
    EXPECT_TRUE(agrees(result.price, black_cap(0.001), 2e-5, 1e-6)) << factors;
    double total = 0;
    for (const Estimate& slot : result.greeks.volatility) total += slot.value;
    EXPECT_NEAR(total, vega, 3e-3 * vega);
  }
}

TEST_P(ClosedForm, PayerLessReceiverIsTheSwapOnTodaysCurve) {
  const std::vector<Trade> book{{.expiry = 2, .tenor = 4, .strike = 0.004},
                                {.side = Side::receiver, .expiry = 2, .tenor = 4, .strike = 0.004},
                                {.type = TradeType::swap, .expiry = 2, .tenor = 4, .strike = 0.004}};
  const auto trades = price(context(), flat_model(3), book, {.paths = 50'000}).trades;
  EXPECT_NEAR(trades[0].price.value - trades[1].price.value, trades[2].price.value, 1e-8);
  double annuity = 0;
  for (int i = 5; i <= 12; ++i) annuity += 0.5 * discount(i);
  EXPECT_TRUE(agrees(trades[2].price, (forward - 0.004) * annuity, 3e-4));
}

TEST_P(ClosedForm, AnAtTheMoneySwapStartingTodayIsWorthNothing) {
  LiborMarketModel model = flat_model(1);
  model.periods = 3;
  model.forwards = {0.01, 0.03, 0.08};
  const std::vector<Trade> book{{.type = TradeType::swap, .expiry = 0, .tenor = 1.5}};
  EXPECT_TRUE(agrees(price(context(), model, book, {.paths = 100, .precision = Precision::f64}).price, 0,
                     1e-15, 1e-15));
}

TEST_P(ClosedForm, ErrorBarsHoldTheAnswerAsOftenAsTheyClaim) {
  for (const Sampler sampler : {Sampler::philox, Sampler::sobol}) {
    int held = 0;
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
      const Estimate estimate =
          price(context(), flat_model(1), one_cap,
                {.paths = 4096, .seed = seed, .greeks = Greeks::none, .sampler = sampler})
              .price;
      held += std::abs(estimate.value - black_cap(0.001)) < 1.96 * estimate.error.value_or(0) ? 1 : 0;
    }
    EXPECT_THAT(held, ::testing::AllOf(::testing::Ge(178), ::testing::Le(198)));
  }
}

TEST_P(ClosedForm, SobolIsFarMoreAccurateThanPhilox) {
  const auto error = [&](Sampler sampler) {
    return price(context(), flat_model(1), one_cap,
                 {.paths = 1 << 16, .greeks = Greeks::none, .sampler = sampler})
        .price.error.value_or(NAN);
  };
  EXPECT_LT(10 * error(Sampler::sobol), error(Sampler::philox));
}

TEST_P(ClosedForm, NoVolatilityThatIsAllowedGivesNaN) {
  LiborMarketModel model = flat_model(3);
  for (const double volatility : {0.0, 3.0, 100.0}) {
    model.volatility = {volatility};
    const PriceResult result = price(context(), model, one_cap, {.paths = 1000});
    EXPECT_THAT(result.price.value, ::testing::AllOf(::testing::Ge(0), ::testing::Lt(1.1)));
  }
}

ON_BOTH_DEVICES(ClosedForm);

}  // namespace
}  // namespace gridstride
