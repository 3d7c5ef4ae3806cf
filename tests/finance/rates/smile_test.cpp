/// The model with a skew and a random variance: its fit by simulation, its Bermudans, and its adjoints.
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using SmileModel = OnBackend;
using SmileAdjoints = OnBackend;

TEST_P(SmileModel, SimulationGivesBackTheCubeOnlyWithARandomVariance) {
  const VolatilityQuotes quotes = cube_quotes();
  const auto miss = [&](bool stochastic_variance) {
    const LiborMarketModel model =
        calibrate(dated_model(), quotes, {.stochastic_variance = stochastic_variance}).model;
    const std::vector<Estimate> simulated = simulate_volatilities(
        context(), model, quotes.swaptions, {.paths = 1 << 16, .sampler = Sampler::sobol});
    double squares = 0;
    for (std::size_t k = 0; k < simulated.size(); ++k)
      squares += std::pow(simulated[k].value - quotes.swaptions[k].volatility, 2);
    return 1e4 * std::sqrt(squares / static_cast<double>(simulated.size()));
  };
  EXPECT_LT(miss(true), 0.7);
  EXPECT_GT(miss(false), 2);
}

TEST_P(SmileModel, ABermudanIsWorthAtLeastItsDearestEuropeanAndHasItsVegaOnThem) {
  const LiborMarketModel model = calibrate(dated_model(), cube_quotes()).model;
  for (const double strike : {0.01, 0.04, 0.08}) {
    std::vector<Trade> book{
        {.type = TradeType::bermudan, .side = Side::receiver, .expiry = 1, .tenor = 4, .strike = strike}};
    for (const double expiry : {1, 2, 3, 4})
      book.push_back({.side = Side::receiver, .expiry = expiry, .tenor = 5 - expiry, .strike = strike});
    const PriceResult result =
        price(context(), model, book, {.paths = 1 << 12, .sampler = Sampler::sobol, .per_trade = true});
    const TradePrice& bermudan = result.trades[0];
    for (const TradePrice& european : std::span(result.trades).subspan(1))
      EXPECT_GE(bermudan.price.value, european.price.value - 1e-6) << strike;
    EXPECT_LT(bermudan.upper.value_or(Estimate{}).value, (1.005 * bermudan.price.value) + 1e-5) << strike;
    // No option of the Bermudan's comes near the four-year option on a four-year swap.
    const auto far = std::ranges::find(bermudan.greeks.vol_quotes, "4Yx4Y", &QuoteRisk::label);
    EXPECT_LT(std::abs(far->risk.value), 0.05 * bermudan.greeks.parallel_vega.value_or(Estimate{}).value)
        << strike;
  }
}

ON_BOTH_DEVICES(SmileModel);

/// One factor runs in the GPU's deepest panels, and seven on its tape.
TEST_P(SmileAdjoints, RiskToEachKindOfQuoteEqualsBumpingAndRecalibrating) {
  // Trades that amortise or start late are simulated.
  const std::vector<Trade> book{{.expiry = 2, .tenor = 3, .strike = 0.045, .notionals = {3, 2, 1}},
                                {.side = Side::receiver,
                                 .tenor = 2,
                                 .strike = 0.035,
                                 .expiry_date = std::chrono::year(2026) / 7 / 15,
                                 .start_date = std::chrono::year(2027) / 7 / 15},
                                {.type = TradeType::cap, .tenor = 3, .strike = 0.042}};
  for (const int factors : {1, 3, 7}) {
    std::vector<CurveQuote> rates = swap_rates();
    VolatilityQuotes quotes = cube_quotes();
    const auto priced = [&](Precision precision, Greeks greeks) {
      return price(
          context(), calibrate(dated_model(rates, factors), quotes).model, book,
          {.paths = 64, .greeks = greeks, .precision = precision, .steps_per_period = factors == 3 ? 3 : 1});
    };
    const auto value = [&] { return priced(Precision::f64, Greeks::none).price.value; };
    // These are the five quotes of 2Yx4Y, with the one at the money in the middle.
    const std::span node = std::span(quotes.swaptions).subspan(15, 5);
    std::map<std::string, double> slopes{{"3Y", slope_by(rates[4].rate, value, 1e-7)}};
    for (SwaptionQuote& quote : node) {
      const double slope = slope_by(quote.volatility, value, 1e-7);
      slopes["2Yx4Y"] += slope;
      if (quote.offset != 0) slopes[quote.label()] = slope;
    }
    for (const auto& [precision, tolerance] :
         {std::pair{Precision::f64, 1e-5}, std::pair{Precision::f32, 5e-4}}) {
      std::vector<QuoteRisk> risks = priced(precision, Greeks::all).greeks.vol_quotes;
      risks.push_back(priced(precision, Greeks::delta).greeks.curve_quotes[4]);
      for (const auto& [label, slope] : slopes)
        EXPECT_NEAR(std::ranges::find(risks, label, &QuoteRisk::label)->risk.value, slope, tolerance)
            << label << ", " << factors;
    }
  }
}

ON_BOTH_DEVICES(SmileAdjoints);

}  // namespace
}  // namespace gridstride
