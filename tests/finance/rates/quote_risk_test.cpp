/// Calibration, and risk by quote against bumping, recalibrating and repricing on the same draws.
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using namespace std::chrono;
using enum TradeType;
using QuoteRisks = OnBackend;

/// No strike is at the money, which would move with the curve. The Bermudan has one date, so that no rule
/// moves. The last trade amortises, and so is simulated.
std::vector<Trade> book() {
  return {{.tenor = 4, .strike = 0.04, .notional = 3, .expiry_date = 2028y / 4 / 12},
          {.side = Side::receiver, .expiry = 2.0 / 12, .tenor = 1.5, .strike = 0.04, .notional = -2},
          {.type = cap, .expiry = 0, .tenor = 2, .strike = 0.038, .frequency = Frequency::annual},
          {.type = floor, .expiry = 0.5, .tenor = 1, .strike = 0.04, .frequency = Frequency::monthly},
          {.type = bermudan, .expiry = 3, .tenor = 1, .strike = 0.04},
          {.type = swap, .expiry = 1, .tenor = 7, .strike = 0.03, .notional = 0.1},
          {.expiry = 2, .tenor = 3, .strike = 0.04, .notionals = {3, 2, 1}}};
}

/// Greeks are the derivatives of the plain price, without a Bermudan's control variate.
const Simulation few{
    .paths = 64, .precision = Precision::f64, .training_paths = 1, .control_variates = false};

TEST_P(QuoteRisks, EqualBumpingAndRecalibrating) {
  std::vector<CurveQuote> rates = swap_rates();
  std::vector<SwaptionQuote> quotes = swaption_quotes();
  const auto priced = [&](const Simulation& simulation) {
    return price(context(), calibrate(dated_model(rates), quotes).model, book(), simulation);
  };
  const auto slope = [&](double& quote) { return slope_by(quote, [&] { return priced(few).price.value; }); };
  std::vector<double> deltas(rates.size());
  std::vector<double> vegas(quotes.size());
  for (std::size_t k = 0; k < rates.size(); ++k) deltas[k] = slope(rates[k].rate);
  for (std::size_t k = 0; k < quotes.size(); ++k) vegas[k] = slope(quotes[k].volatility);

  Simulation simulation = few;
  for (const auto& [precision, tolerance] :
       {std::pair{Precision::f64, 2e-6}, std::pair{Precision::f32, 1e-4}}) {
    simulation.precision = precision;
    const RateGreeks greeks = priced(simulation).greeks;
    EXPECT_TRUE(all_near(values_of(greeks.curve_quotes), deltas, tolerance));
    EXPECT_TRUE(all_near(values_of(greeks.vol_quotes), vegas, tolerance));
  }
  simulation.greeks = Greeks::delta;
  EXPECT_TRUE(all_near(values_of(priced(simulation).greeks.curve_quotes), deltas, 1e-4));
}

/// One factor runs in the GPU's deepest panels, and seven on its tape.
TEST_P(QuoteRisks, ADatedVegaEqualsBumpingTheVolatility) {
  for (const int factors : {1, 3, 7}) {
    const std::vector<Trade> trades{book()[2], {.expiry = 8, .tenor = 1, .strike = 0.04}};
    const auto at = [&](double bump) {
      LiborMarketModel model = dated_model(swap_rates(), factors);
      model.volatility[0] += bump;
      return price(context(), model, trades, few);
    };
    EXPECT_NEAR(at(0).greeks.parallel_vega.value_or(Estimate{}).value,
                (at(1e-7).price.value - at(-1e-7).price.value) / 2e-7, 1e-7);
  }
}

TEST_P(QuoteRisks, OfTheTradesAddUpToTheBooks) {
  std::vector<Trade> trades = book();
  trades[4].tenor = 4;
  Simulation simulation = few;
  simulation.per_trade = true;
  simulation.sampler = Sampler::sobol;
  const PriceResult result =
      price(context(), calibrate(dated_model(), swaption_quotes()).model, trades, simulation);
  for (const auto list : {&RateGreeks::curve_quotes, &RateGreeks::vol_quotes}) {
    std::vector<double> sums((result.greeks.*list).size());
    for (const TradePrice& trade : result.trades) {
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += (trade.greeks.*list).at(k).risk.value;
    }
    EXPECT_TRUE(all_near(values_of(result.greeks.*list), sums, 1e-11));
  }
}

TEST_P(QuoteRisks, TheLadderRepricesOnAShiftedCurve) {
  const auto at = [&](double shift, const Simulation& simulation) {
    std::vector<CurveQuote> rates = swap_rates();
    for (CurveQuote& quote : rates) quote.rate += shift;
    return price(context(), calibrate(dated_model(rates), swaption_quotes()).model, book(), simulation);
  };
  Simulation simulation = few;
  simulation.ladder = {0.002, -0.001};
  const PriceResult base = at(0, simulation);
  const PriceResult up = at(0.002, few);
  ASSERT_EQ(base.ladder.size(), 3);
  EXPECT_NEAR(base.ladder[2].change.value, up.price.value - base.price.value, 1e-10);
  const auto delta = [](const PriceResult& result) {
    return result.greeks.parallel_delta.value_or(Estimate{}).value;
  };
  EXPECT_NEAR(base.ladder[1].gamma.value, (delta(up) - delta(at(-0.001, few))) / 0.003, 1e-2);
}

TEST_P(QuoteRisks, SimulationConfirmsTheFit) {
  const CalibrationResult fit = calibrate(dated_model(), swaption_quotes());
  EXPECT_THAT(fit.warnings, ::testing::IsEmpty());
  const std::vector<Estimate> simulated = simulate_volatilities(
      context(), fit.model, swaption_quotes(), {.paths = 1 << 16, .sampler = Sampler::sobol});
  const Calibration calibration = fit.model.calibration.value_or(Calibration{});
  EXPECT_LT(rms_miss(calibration), 1e-4);
  for (std::size_t k = 0; k < simulated.size(); ++k)
    EXPECT_TRUE(agrees(simulated[k], calibration.fitted[k], 2e-5, 2e-5)) << k;
}

ON_BOTH_DEVICES(QuoteRisks);

TEST(Calibration, WarnsOfAPoorFitAndNamesTheWorstQuote) {
  std::vector<SwaptionQuote> quotes = swaption_quotes();
  quotes[10].volatility /= 2;
  EXPECT_THAT(calibrate(dated_model(), quotes, 1e3).warnings,
              ::testing::ElementsAre(::testing::HasSubstr("2Yx2Y")));
}

TEST(Calibration, FitsAnySensibleHandfulOfQuotes) {
  check_property(
      [] {
        std::vector<SwaptionQuote> quotes;
        const double level = 0.1 * *rc::gen::resize(100, rc::gen::inRange(2, 20));
        for (SwaptionQuote quote : swaption_quotes()) {
          quote.volatility *= level * (1 + (0.01 * *rc::gen::inRange(0, 30)));
          if (quotes.empty() || *rc::gen::arbitrary<bool>()) quotes.push_back(quote);
        }
        const auto calibration = calibrate(dated_model(), quotes).model.calibration;
        RC_ASSERT(rms_miss(calibration.value_or(Calibration{})) < 1e-3 * level);
      },
      30);
}

TEST(Calibration, RefusesWhatItCannotUse) {
  EXPECT_THAT([] { calibrate({.periods = 4, .forwards = {0.03}}, swaption_quotes()); }, Refuses("index"));
  EXPECT_THAT([] { calibrate(dated_model(), std::vector<SwaptionQuote>{{1, 1, 85}}); },
              Refuses("1Yx1Y", "decimal"));
  EXPECT_THAT([] { calibrate(dated_model(), std::vector<SwaptionQuote>(2, {1, 1, 0.01})); },
              Refuses("twice"));
}

}  // namespace
}  // namespace gridstride
