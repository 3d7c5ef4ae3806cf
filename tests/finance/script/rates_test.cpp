/// Scripts on the rates model, against built-in trades, the curves, and bumping and recalibrating.
#include "finance/script/scripted.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using ScriptedRates = OnBackend;

Trade on_rates(std::string text, std::optional<Index> index = {}) {
  return {.type = TradeType::script, .index = index, .script = scripted(std::move(text)).script};
}

LiborMarketModel half_yearly_model() {
  return {.periods = 6,
          .accrual = {0.5},
          .forwards = {0.03, 0.035, 0.04, 0.042, 0.044, 0.045},
          .volatility = {0.25},
          .factors = 2,
          .correlation_decay = 0.2};
}

const std::string swap_value =
    "(swap_rate(t, 3 - t) - 0.04) * sum(bond(t, k / 2) for k in range(int(2 * t) + 1, 7)) / 2";

TEST_P(ScriptedRates, HaveThePricesAndGreeksOfBuiltInTrades) {
  const std::vector<Trade> built_in{{.expiry = 1, .tenor = 2, .strike = 0.04},
                                    {.type = TradeType::cap, .expiry = 0.5, .tenor = 1.5, .strike = 0.04}};
  const std::vector<Trade> scripts{
      on_rates("t = 1\npay(max(" + swap_value + ", 0), t)"),
      on_rates("for t in [0.5, 1, 1.5]: pay(max(rate(t, t, t + 0.5) - 0.04, 0) / 2, t + 0.5)")};
  for (const auto& [precision, tolerance] :
       {std::pair{Precision::f64, 1e-9}, std::pair{Precision::f32, 1e-3}}) {
    const Simulation simulation{.paths = 256, .precision = precision, .steps_per_period = 2};
    const PriceResult expected = price(context(), half_yearly_model(), built_in, simulation);
    for (const std::vector<Trade>& book : {scripts, {built_in[0], scripts[1]}}) {
      const PriceResult result = price(context(), half_yearly_model(), book, simulation);
      EXPECT_NEAR(result.price.value, expected.price.value, tolerance * expected.price.value);
      for (const auto list : {&RateGreeks::forwards, &RateGreeks::volatility}) {
        std::vector<double> values;
        for (const Estimate& each : expected.greeks.*list) values.push_back(each.value);
        EXPECT_TRUE(all_near(result.greeks.*list, values, tolerance));
      }
    }
  }
}

TEST_P(ScriptedRates, ADigitalCapletHasBlacksVegaAndABermudanTheBuiltInPrice) {
  const std::vector<Trade> book{on_rates("if rate(1, 1, 1.5) > 0.05: pay(1, 1.5)"),
                                on_rates("for t in [1, 1.5, 2, 2.5]: exercise(" + swap_value + ", t)"),
                                {.type = TradeType::bermudan, .expiry = 1, .tenor = 2, .strike = 0.04}};
  const std::vector<TradePrice> trades =
      price(context(), half_yearly_model(), book,
            {.paths = 1 << 14, .sampler = Sampler::sobol, .training_paths = 8192, .per_trade = true})
          .trades;
  const auto digital = [](double shift) {
    return normal_below((std::log(0.8) / (0.25 + shift)) - ((0.25 + shift) / 2)) / (1.015 * 1.0175 * 1.02);
  };
  EXPECT_TRUE(agrees(trades[0].price, digital(0), 2e-3));
  EXPECT_TRUE(agrees(trades[0].greeks.parallel_vega.value_or(Estimate{}), slope_of(digital), 0.04));
  EXPECT_TRUE(overlap(trades[1].price, trades[2].price, 3e-5));
  EXPECT_NEAR(trades[1].upper.value_or(Estimate{}).value, trades[2].price.value, 2e-4);
}

TEST_P(ScriptedRates, BondsAndFloatingLegsAreWorthWhatTheCurvesSay) {
  LiborMarketModel model = dated_model();
  const Curve curve = EuroQuotes().curve();
  model.curve = curve;
  const std::string leg =
      "for a, b in [(0.1, 0.7), (0.7, 1.33)]: pay(rate(SEEN, a, b) * (b - a) * 365 / 360, b)";
  const auto seen_at = [&](const char* time) { return std::string(leg).replace(leg.find("SEEN"), 4, time); };
  const std::vector<Trade> book{on_rates("pay(bond(0.6, 2.9), 0.6)"), on_rates(seen_at("a")),
                                on_rates(seen_at("b")), on_rates(seen_at("a"), Index::euribor_6m),
                                on_rates("pay(swap_rate(0, '5Y'), 0)", Index::euribor_6m)};
  const std::vector<TradePrice> trades =
      price(context(), model, book, {.paths = 1 << 12, .greeks = Greeks::none, .sampler = Sampler::sobol})
          .trades;
  EXPECT_TRUE(agrees(trades[0].price, curve.discount(2.9), 1e-4));
  for (const int t : {1, 2})
    EXPECT_TRUE(agrees(trades[t].price, curve.discount(0.1) - curve.discount(1.33), 2e-5));
  const auto coupon = [&, euribor = curve.curve_of(Index::euribor_6m)](double start, double end) {
    return ((euribor->discount(start) / euribor->discount(end)) - 1) * curve.discount(end);
  };
  EXPECT_TRUE(agrees(trades[3].price, coupon(0.1, 0.7) + coupon(0.7, 1.33), 2e-5));
  EXPECT_NEAR(trades[4].price.value, 0.0245, 1e-6);
}

TEST_P(ScriptedRates, RiskToQuotesEqualsBumpingAndRecalibrating) {
  const std::vector<Trade> book{on_rates(R"(
pay(100 * max(swap_rate(1.9, "3Y") - swap_rate(1.9, 1), 0), 2.2)
pay(abs(rate(1.13, 0.87, 1.13) - rate(0.4, 1, 1.6)) * bond(0.4, 3.3) * 50, 1.2))")};
  std::vector<CurveQuote> rates = swap_rates();
  VolatilityQuotes quotes = cube_quotes();
  const auto priced = [&](Greeks greeks) {
    return price(context(), calibrate(dated_model(rates), quotes).model, book,
                 {.paths = 64, .greeks = greeks, .precision = Precision::f64, .steps_per_period = 2});
  };
  const auto value = [&] { return priced(Greeks::none).price.value; };
  const RateGreeks greeks = priced(Greeks::all).greeks;
  for (const int k : {2, 4})
    EXPECT_NEAR(greeks.curve_quotes.at(k).risk.value, slope_by(rates[k].rate, value, 1e-7), 1e-3);
  SwaptionQuote& wing = quotes.swaptions[19];
  EXPECT_NEAR(std::ranges::find(greeks.vol_quotes, wing.label(), &QuoteRisk::label)->risk.value,
              slope_by(wing.volatility, value, 1e-7), 1e-3);
}

TEST_P(ScriptedRates, ADatedSwaptionHasTheTimeDecayOfTheBuiltInOne) {
  // The swap runs from 12 February 2026, and is paid two business days after 12 February 2027.
  const std::vector<Trade> book{
      on_rates("pay(max(swap_rate(1, '1Y') - 0.04, 0) * 365 / 360 * bond(1, '2027-02-17'), 1)"),
      {.expiry = 1, .tenor = 1, .strike = 0.04}};
  const std::vector<TradePrice> trades =
      price(context(), dated_model(), book, {.paths = 1 << 10, .per_trade = true}).trades;
  EXPECT_NEAR(trades[0].price.value, trades[1].price.value, 1e-3 * trades[1].price.value);
  const double decay = trades[1].greeks.time_decay.value_or(Estimate{}).value;
  EXPECT_NEAR(trades[0].greeks.time_decay.value_or(Estimate{}).value, decay, -0.01 * decay);
}

TEST_P(ScriptedRates, ARateThatHasBegunCompoundsItsFixings) {
  using namespace std::chrono;
  LiborMarketModel model = dated_model();
  model.fixings = {{2025y / 2 / 6, 0.05}, {2025y / 2 / 7, 0.06}};
  const std::vector<Trade> book{on_rates(R"(
start, end = date(2025, 2, 6), date(2025, 5, 6)
pay(1 + rate(end, start, end) * 89 / 360, end))")};
  EXPECT_TRUE(agrees(price(context(), model, book, {.paths = 256}).price,
                     (1 + (0.05 / 360)) * (1 + (0.18 / 360)), 1e-6, 1e-6));
}

TEST_P(ScriptedRates, HaveBitsThatDependOnNeitherTheSplitNorTheGreeks) {
  const std::vector<Trade> book{on_rates("pay(rate(1, 1, 1.5) > 0.04, 1.5)\ncancel(0.5, 0.7)")};
  const auto run = [&](Context& where, Greeks greeks) {
    return price(where, half_yearly_model(), book, {.paths = 777, .greeks = greeks, .training_paths = 1});
  };
  const PriceResult expected = run(context(), Greeks::all);
  Context other = split(7);
  EXPECT_EQ(run(other, Greeks::all).greeks.forwards, expected.greeks.forwards);
  EXPECT_EQ(run(other, Greeks::none).price, expected.price);
}

ON_BOTH_DEVICES(ScriptedRates);

}  // namespace
}  // namespace gridstride
