/// Exposure in the rates model, against swaptions' prices and against bumps.
#include "gridstride/calibration.hpp"
#include "netting.hpp"
#include "support/market.hpp"

namespace gridstride::testing {
namespace {

class RatesExposure : public OnBackend {
 protected:
  /// Returns the central difference of the CVA on common draws, as `make` moves its model.
  double bumped(const std::function<LiborMarketModel(double)>& make, std::span<const Trade> book,
                const ExposureSettings& settings, Simulation simulation, double step) {
    simulation.greeks = Greeks::none;
    return slope_of(
        [&](double shift) { return exposure(context(), make(shift), book, settings, simulation).cva.value; },
        step);
  }
};
ON_BOTH_DEVICES(RatesExposure);

LiborMarketModel flat_grid(double rate_shift = 0, double volatility_shift = 0) {
  return {.periods = 16,
          .forwards = {0.04 + rate_shift},
          .volatility = {0.15 + volatility_shift},
          .displacement = 0.02};
}

TEST_P(RatesExposure, AtAResetASwapHasTheExposureOfItsSwaption) {
  const std::vector dates{0.5, 1.0, 2.25, 3.75};
  std::vector<Trade> swaptions;
  for (const double date : dates) {
    for (const Side side : {Side::payer, Side::receiver})
      swaptions.push_back({.side = side, .expiry = date, .tenor = 4 - date, .strike = 0.042});
  }
  const PriceResult prices = price(context(), flat_grid(), swaptions, on_paths(200'000));
  const std::vector<Trade> swap{{.type = TradeType::swap, .tenor = 4, .strike = 0.042}};
  const auto profile =
      exposure(context(), flat_grid(), swap, one_set(1, dates), on_paths(200'000)).netting_sets[0].profile;
  for (std::size_t d = 0; d < dates.size(); ++d) {
    EXPECT_TRUE(overlap(profile[d].epe, prices.trades[2 * d].price));
    EXPECT_TRUE(overlap(profile[d].ene, prices.trades[(2 * d) + 1].price));
  }
}

TEST_P(RatesExposure, TheMeanValueOfDatedSwapsIsThatOfTheirLaterPayments) {
  const LiborMarketModel model{.curve = EuroQuotes().curve(), .volatility = {0.14}, .displacement = 0.03};
  const std::vector<Trade> book{
      {.type = TradeType::swap, .tenor = 4, .strike = 0.03, .index = Index::euribor_6m},
      {.type = TradeType::swap,
       .side = Side::receiver,
       .expiry = 0.5,
       .tenor = 2,
       .strike = 0.01,
       .notional = 2},
      {.type = TradeType::fra, .expiry = 1, .tenor = 0.5, .strike = 0.01, .index = Index::euribor_6m}};
  const Simulation sobol{.paths = 32'768, .greeks = Greeks::none, .sampler = Sampler::sobol};
  const auto found =
      exposure(context(), model, book, one_set(3, {0, 0.4, 0.9, 1.3, 1.52, 2.7, 3.9, 5}), sobol);
  for (const ExposurePoint& point : found.netting_sets[0].profile) {
    double later = 0;
    for (const Trade& trade : book) {
      for (const Payment& payment : cash_flows(model, trade)) {
        const auto days = std::chrono::sys_days(payment.date) - std::chrono::sys_days(today);
        if (static_cast<double>(days.count()) > 365 * point.time) later += payment.amount * payment.discount;
      }
    }
    EXPECT_NEAR(point.epe.value - point.ene.value, later, 2e-5) << point.time;
  }
}

TEST_P(RatesExposure, AEuriborCouponThatHasFixedNoLongerMovesTheValue) {
  const LiborMarketModel model{.curve = EuroQuotes().curve(), .volatility = {0.14}, .displacement = 0.03};
  const std::vector<Trade> book{
      {.type = TradeType::swap, .tenor = 1, .strike = 0.025, .index = Index::euribor_6m}};
  const auto profile = exposure(context(), model, book, one_set(1, {0.4, 0.6}, Collateral()), on_paths(8192))
                           .netting_sets[0]
                           .profile;
  EXPECT_LT(profile[1].epe.value + profile[1].ene.value,
            0.05 * (profile[0].epe.value + profile[0].ene.value));
}

/// Its rates are all but normal, with a volatility of 1%, and move in parallel.
LiborMarketModel ho_lee_model() {
  return {.curve = dated_model().curve, .volatility = {0.0025}, .displacement = 3.96, .factors = 1};
}

TEST_P(RatesExposure, ACompoundedCouponLosesItsVolatilityThroughItsPeriod) {
  // Near its end, the coupon has the variance of the integral of a Brownian motion over a year.
  const std::vector<Trade> book{{.type = TradeType::swap, .tenor = 1}};
  const ExposurePoint last = exposure(context(), ho_lee_model(), book,
                                      one_set(1, {0.125, 0.375, 0.625, 0.875, 1}), on_paths(100'000))
                                 .netting_sets[0]
                                 .profile.back();
  const double expected = 0.01 * std::sqrt(2 / std::numbers::pi / 3);
  EXPECT_NEAR(last.epe.value + last.ene.value, expected, 0.02 * expected);
}

TEST_P(RatesExposure, CapsAreWorthTheirPriceWhateverTheirPeriods) {
  Simulation simulation = on_paths(16'384);
  simulation.sampler = Sampler::sobol;
  for (const Frequency frequency : {Frequency::quarterly, Frequency::annual}) {
    for (const double days : {0, 45}) {
      Trade cap{.type = TradeType::cap, .expiry = days / 365, .tenor = 1, .expiry_in_days = true};
      cap.frequency = frequency;
      const std::vector book{cap};
      const double expected = price(context(), ho_lee_model(), book, simulation).price.value;
      EXPECT_NEAR(
          exposure(context(), ho_lee_model(), book, one_set(1, {}), simulation).netting_sets[0].value.value,
          expected, 0.005 * expected)
          << days;
    }
  }
}

TEST_P(RatesExposure, OptionsThatExpireWithinAPeriodAreWorthTheirPrice) {
  Simulation simulation = on_paths(16'384, Greeks::delta);
  simulation.sampler = Sampler::sobol;
  Trade caplet{.type = TradeType::script};
  caplet.script = scripted("pay(max(rate(0.125, 0.125, 0.375) - 0.04, 0), 0.375)").script;
  for (const Trade& trade : {caplet, Trade{.expiry = 50.0 / 365, .tenor = 1, .expiry_in_days = true}}) {
    const std::vector book{trade};
    const PriceResult expected = price(context(), ho_lee_model(), book, simulation);
    const ExposureResult found = exposure(context(), ho_lee_model(), book, one_set(1, {0.1}), simulation);
    EXPECT_NEAR(found.netting_sets[0].value.value, expected.price.value, 0.01 * expected.price.value);
    const double delta =
        0.6 * -std::expm1(-0.002) * expected.greeks.parallel_delta.value_or(Estimate()).value;
    EXPECT_NEAR(greek(found.greeks, "parallel_delta").value, delta, 0.02 * delta);
  }
}

TEST_P(RatesExposure, TheVegaOfARunningCouponAgreesWithABump) {
  const auto make = [](double shift) {
    LiborMarketModel model = dated_model();
    model.volatility = {0.14 + shift};
    return model;
  };
  const std::vector<Trade> book{{.type = TradeType::swap, .tenor = 1, .strike = 0.04}};
  const ExposureSettings settings = one_set(1, {0.3, 0.6, 0.9});
  Simulation simulation = on_paths(4096, Greeks::all);
  simulation.precision = Precision::f64;
  const ExposureResult found = exposure(context(), make(0), book, settings, simulation);
  const double vega = greek(found.greeks, "parallel_vega").value;
  EXPECT_NEAR(vega, bumped(make, book, settings, simulation, 1e-5), 0.002 * vega);
}

TEST_P(RatesExposure, TheDefaultDatesDoNotOverstateASawtooth) {
  // A payer far out of the money has little exposure after each payment, and more as its next coupon accrues.
  const std::vector<Trade> book{{.type = TradeType::swap, .tenor = 8, .strike = 0.06}};
  std::vector<double> dates;
  for (int k = 1; k <= 800; ++k) dates.push_back(k / 99.5);
  Simulation simulation = on_paths(8192);
  simulation.sampler = Sampler::sobol;
  const double fine = exposure(context(), ho_lee_model(), book, one_set(1, dates), simulation).cva.value;
  EXPECT_NEAR(exposure(context(), ho_lee_model(), book, one_set(1, {}), simulation).cva.value, fine,
              0.025 * fine);
}

TEST_P(RatesExposure, AnOptionsPfeDoesNotDependOnTheOtherDates) {
  LiborMarketModel model = dated_model();
  model.accrual = {1};
  model.volatility = {0.25};
  const std::vector<Trade> book{{.expiry = 5, .tenor = 5, .strike = 0.05}};
  const auto pfe = [&](int between) {
    std::vector dates{1.0};
    for (int k = 1; k <= between; ++k) dates.push_back(1 + (4.0 * k / (between + 1)));
    Simulation simulation = on_paths(16'384);
    simulation.sampler = Sampler::sobol;
    return exposure(context(), model, book, one_set(1, dates), simulation).netting_sets[0].profile[0].pfe;
  };
  const double sparse = pfe(3);
  EXPECT_NEAR(pfe(400), sparse, 0.03 * sparse);
}

TEST_P(RatesExposure, RatesThatRunAwayGetAWarning) {
  const auto warnings = [&](const LiborMarketModel& model) {
    const std::vector<Trade> book{{.type = TradeType::swap, .tenor = 25}};
    return exposure(context(), model, book, one_set(1, {12, 23, 24}), on_paths(64)).warnings;
  };
  const auto of_tail = ::testing::Contains(::testing::HasSubstr("inflates a payer's PFE"));
  LiborMarketModel lognormal = dated_model();
  lognormal.volatility = {0.25};
  EXPECT_THAT(warnings(lognormal), of_tail);
  EXPECT_THAT(warnings(ho_lee_model()), ::testing::Not(of_tail));
}

TEST_P(RatesExposure, AnExercisedSwaptionBecomesItsSwapUnlessItIsSettledInCash) {
  const Trade physical{.expiry = 1, .tenor = 3, .strike = 0.04};
  Trade cash = physical;
  cash.settlement = Settlement::cash;
  const std::vector book{physical, cash};
  const ExposureSettings settings{.netting_sets = {{"physical", {0}}, {"cash", {1}}}, .dates = {0.5, 1, 2}};
  const auto sets = exposure(context(), flat_grid(), book, settings, on_paths(100'000)).netting_sets;
  Trade later_swap{.type = TradeType::script};
  later_swap.script =
      scripted("pay(max((1 - bond(2, 4)) * (1 - 0.04 / swap_rate(2, 2)), 0) * (swap_rate(1, 3) > 0.04), 2)")
          .script;
  const PriceResult prices =
      price(context(), flat_grid(), std::vector{physical, later_swap}, on_paths(100'000));
  EXPECT_TRUE(overlap(sets[0].profile[0].epe, prices.trades[0].price));
  EXPECT_TRUE(overlap(sets[0].profile[1].epe, prices.trades[0].price));
  EXPECT_TRUE(overlap(sets[0].profile[2].epe, prices.trades[1].price));
  EXPECT_GT(sets[0].profile[2].ene.value, 1e-4);
  EXPECT_TRUE(overlap(sets[1].profile[0].epe, prices.trades[0].price));
  EXPECT_EQ(sets[1].profile[1].epe.value, 0);
}

TEST_P(RatesExposure, EachKindOfTradeIsWorthItsPriceToday) {
  using enum TradeType;
  std::vector<Trade> book{
      {.type = bermudan, .expiry = 1, .tenor = 4, .strike = 0.038},
      {.type = cancellable, .side = Side::receiver, .tenor = 4, .strike = 0.037},
      {.type = cancellable, .tenor = 4, .strike = 0.037, .counterparty_cancels = true},
      {.type = collar, .expiry = 0.25, .tenor = 3, .strike = 0.04, .floor_strikes = {0.03}},
      {.type = straddle, .expiry = 2, .tenor = 2, .strike = 0.04, .notional = -1},
      {.expiry = 2, .tenor = 3, .strike = 0.04, .settlement = Settlement::par_yield},
      {.type = script}};
  book.back().script =
      scripted("for t in [1, 2, 3]:\n  pay(0.04 - rate(t - 1, t - 1, t), t)\n  cancel(0, t)").script;
  ExposureSettings settings{.dates = {0.5, 2.5}};
  for (std::size_t t = 0; t < book.size(); ++t) settings.netting_sets.push_back({std::to_string(t), {t}});
  const PriceResult prices = price(context(), dated_model(), book, on_paths(50'000));
  const ExposureResult found = exposure(context(), dated_model(), book, settings, on_paths(50'000));
  for (std::size_t t = 0; t < book.size(); ++t)
    EXPECT_TRUE(overlap(found.netting_sets[t].value, prices.trades[t].price, 1e-4)) << t;
}

TEST_P(RatesExposure, RiskToEachCurveQuoteAgreesWithBumps) {
  const std::vector<Trade> book{
      {.type = TradeType::swap, .expiry = 1.0 / 12, .tenor = 4, .strike = 0.024, .index = Index::euribor_6m},
      {.type = TradeType::swap, .side = Side::receiver, .expiry = 1, .tenor = 2, .strike = 0.02}};
  const auto make = [](const EuroQuotes& quotes) {
    return LiborMarketModel{.curve = quotes.curve(), .volatility = {0.14}, .displacement = 0.03};
  };
  Simulation simulation = on_paths(8192, Greeks::all);
  simulation.precision = Precision::f64;
  for (const auto& collateral :
       {std::optional<Collateral>(), std::optional(Collateral{.threshold = 0.005})}) {
    ExposureSettings settings = one_set(2, {0.7, 1.4, 2.1, 2.8, 3.5}, collateral);
    settings.netting_sets[0].credit = {.cds = {{1, 0.002}, {3, 0.01}, {4, 0.02}}};
    const ExposureResult found = exposure(context(), make({}), book, settings, simulation);
    std::vector<Estimate> risks;
    for (const MarketGreek& each : found.greeks) {
      if (each.name == "curve_quotes") risks.push_back(each.value);
    }
    std::vector<double> expected;
    for (const auto curve : {&EuroQuotes::overnight, &EuroQuotes::six_months, &EuroQuotes::three_months}) {
      for (std::size_t k = 0; k < (EuroQuotes().*curve).size(); ++k) {
        const auto moved = [&](double shift) {
          EuroQuotes quotes;
          (quotes.*curve)[k].rate += shift;
          return make(quotes);
        };
        expected.push_back(
            curve == &EuroQuotes::three_months ? 0 : bumped(moved, book, settings, simulation, 1e-7));
      }
    }
    EXPECT_TRUE(all_near(risks, expected, 1e-3));
  }
}

TEST_P(RatesExposure, RiskOfOptionsAgreesWithBumpsThatTrainAgain) {
  const Trade swaption{.expiry = 1, .tenor = 3, .strike = 0.04};
  const Trade cap{.type = TradeType::cap, .expiry = 0.5, .tenor = 3, .strike = 0.045};
  const Trade bermudan{
      .type = TradeType::bermudan, .side = Side::receiver, .expiry = 1, .tenor = 3, .strike = 0.04};
  const Simulation simulation{.paths = 65'536, .sampler = Sampler::sobol, .steps_per_period = 1};
  // Under collateral a Bermudan's vega would be a tenth off if its boundary did not move, and a cap's a fifth
  // off if its minimum transfer's did not.
  const std::vector<std::pair<Trade, std::optional<Collateral>>> cases{
      {swaption, {}},
      {swaption, Collateral()},
      {bermudan, Collateral{.threshold = 0.004}},
      {cap, Collateral{.threshold = 0.002, .minimum_transfer = 0.002}}};
  for (const auto& [trade, collateral] : cases) {
    const ExposureSettings settings = one_set(1, {0.4, 0.9, 1.4, 1.9, 2.4, 2.9, 3.4}, collateral);
    const std::vector book{trade};
    const ExposureResult found = exposure(context(), flat_grid(), book, settings, simulation);
    const double delta =
        bumped([](double shift) { return flat_grid(shift); }, book, settings, simulation, 1e-3);
    const double vega =
        bumped([](double shift) { return flat_grid(0, shift); }, book, settings, simulation, 0.01);
    EXPECT_TRUE(
        agrees(greek(found.greeks, "parallel_delta"), delta, 0.06 * std::abs(delta), 0.02 * std::abs(delta)));
    EXPECT_TRUE(agrees(greek(found.greeks, "parallel_vega"), vega, 0.06 * vega, 0.02 * vega));
  }
}

TEST_P(RatesExposure, RiskToAVolatilityQuoteAgreesWithCalibratingAgain) {
  const auto make = [](double shift) {
    std::vector<SwaptionQuote> quotes = swaption_quotes();
    quotes[10].volatility += shift;
    return calibrate({.curve = dated_model().curve, .displacement = 0.03}, quotes).model;
  };
  const std::vector<Trade> book{{.type = TradeType::swap, .tenor = 4, .strike = 0.038}};
  const ExposureSettings settings = one_set(1, {1, 2, 3});
  Simulation simulation = on_paths(8192, Greeks::all);
  simulation.precision = Precision::f64;
  const ExposureResult found = exposure(context(), make(0), book, settings, simulation);
  const double expected = bumped(make, book, settings, simulation, 1e-6);
  EXPECT_NEAR(greek(found.greeks, "vol_quotes", {}, swaption_quotes()[10].label()).value, expected,
              0.005 * std::abs(expected));
}

TEST_P(RatesExposure, ALargeSetIsValuedAsItsTradesAreOneByOne) {
  std::vector<Trade> book;
  for (int k = 0; k < 110; ++k) {
    const std::array types{TradeType::swap, TradeType::cap, TradeType::swaption, TradeType::floor};
    book.push_back({.type = k == 0 ? TradeType::bermudan : types.at(k % 4),
                    .side = k % 3 == 0 ? Side::payer : Side::receiver,
                    .expiry = (30.0 + (k * 37 % 600)) / 365,
                    .tenor = 2.0 + (k % 2),
                    .strike = 0.03 + (0.001 * (k % 17)),
                    .notional = k % 5 < 2 ? -1.0 : 1.0,
                    .expiry_in_days = true});
  }
  const ExposureSettings settings = one_set(book.size(), {0.5, 1.5, 3});
  Simulation simulation = on_paths(16'384);
  const auto pooled = exposure(context(), dated_model(), book, settings, simulation).netting_sets[0];
  EXPECT_TRUE(overlap(pooled.value, price(context(), dated_model(), book, simulation).price));
  simulation.per_trade = true;
  const auto apart = exposure(context(), dated_model(), book, settings, simulation).netting_sets[0];
  EXPECT_TRUE(pooled.trades.empty());
  EXPECT_EQ(apart.trades.size(), book.size());
  for (std::size_t d = 0; d < 3; ++d) {
    EXPECT_NEAR(pooled.profile[d].epe.value, apart.profile[d].epe.value, 0.003 * apart.profile[d].epe.value);
    EXPECT_NEAR(pooled.profile[d].pfe, apart.profile[d].pfe, 0.02 * apart.profile[d].pfe);
  }
}

}  // namespace
}  // namespace gridstride::testing
