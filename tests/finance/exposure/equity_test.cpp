/// Exposure on an equity market, against Black and Scholes' formula and against prices.
#include "netting.hpp"

namespace gridstride::testing {
namespace {

class EquityExposure : public OnBackend {};
ON_BOTH_DEVICES(EquityExposure);

/// A call struck at 100 that expires in two years, on one_share() with other terms.
struct TwoYearCall {
  double spot = 100;
  double volatility = 0.2;
  double rate = 0.05;

  [[nodiscard]] double moved(double price, double years, double normal) const {
    return price * std::exp(((rate - 0.02 - (volatility * volatility / 2)) * years) +
                            (volatility * std::sqrt(years) * normal));
  }
  [[nodiscard]] double value(double price, double time) const {
    const double left = 2 - time;
    return std::exp(-rate * left) *
           black_call(price * std::exp((rate - 0.02) * left), 100, volatility * std::sqrt(left));
  }
  /// Returns the expected exposure by quadrature over the prices at the margin call and at the close-out.
  [[nodiscard]] double epe(double time, const Collateral& terms) const {
    constexpr int nodes = 60;
    constexpr double spacing = 5.0 / nodes;
    const double call = time - terms.margin_period;
    double sum = 0;
    for (int i = -nodes; i <= nodes; ++i) {
      const double price = moved(spot, call, i * spacing);
      const double held = std::max(value(price, call) - terms.threshold, 0.0) + terms.independent_amount;
      for (int j = -nodes; j <= nodes; ++j)
        sum += std::exp(-((i * i) + (j * j)) * spacing * spacing / 2) *
               std::max(value(moved(price, terms.margin_period, j * spacing), time) - held, 0.0);
    }
    return sum * spacing * spacing / (2 * std::numbers::pi) * std::exp(-rate * time);
  }
};

TEST_P(EquityExposure, ACallLessAPutHasTheExposureOfAForward) {
  const std::vector<Option> book{{.expiry = 2, .strike = 100},
                                 {.side = OptionSide::put, .expiry = 2, .strike = 100, .notional = -1}};
  const std::vector dates{0.25, 1.0, 1.75};
  const auto epe = [](double time, double spot, double volatility) {
    return std::exp(-0.1) * black_call(spot * std::exp(0.06), 100, volatility * std::sqrt(time));
  };
  const ExposureResult found =
      exposure(context(), one_share(), book, one_set(2, dates), on_paths(100'000, Greeks::all));
  for (const ExposurePoint& point : found.netting_sets[0].profile) {
    const double time = point.time;
    EXPECT_TRUE(agrees(point.epe, epe(time, 100, 0.2), 0.1));
    EXPECT_TRUE(agrees(point.ene, epe(time, 100, 0.2) - (100 * (std::exp(-0.04) - std::exp(-0.1))), 0.1));
    const double high = TwoYearCall().moved(100, time, 1.644854);
    const double pfe = (high * std::exp(-0.02 * (2 - time))) - (100 * std::exp(-0.05 * (2 - time)));
    EXPECT_NEAR(point.pfe, pfe, 0.02 * pfe);
  }
  const auto cva = [&](double spot, double volatility) {
    return cva_from(dates, [&](double time) { return epe(time, spot, volatility); });
  };
  const auto by_spot = [&](double shift) { return cva(100 + shift, 0.2); };
  EXPECT_TRUE(agrees(found.cva, cva(100, 0.2), 0.002));
  EXPECT_TRUE(agrees(greek(found.greeks, "spot", 0), slope_of(by_spot), 1e-4));
  EXPECT_TRUE(agrees(greek(found.greeks, "gamma", 0), bend_of(by_spot), 1e-5));
  EXPECT_TRUE(agrees(greek(found.greeks, "volatility", 0),
                     slope_of([&](double h) { return cva(100, 0.2 + h); }), 0.01));
}

TEST_P(EquityExposure, ACallUnderCollateralAndItsRiskAgreeWithQuadrature) {
  const std::vector dates{0.3, 0.6, 0.9, 1.2, 1.5, 1.8};
  const std::vector<Option> book{{.expiry = 2, .strike = 100}};
  for (const Collateral& terms : {Collateral{}, Collateral{.threshold = 8, .independent_amount = 1}}) {
    const ExposureResult found =
        exposure(context(), one_share(), book, one_set(1, dates, terms), {.paths = 200'000});
    for (const ExposurePoint& point : found.netting_sets[0].profile) {
      const double expected = TwoYearCall().epe(point.time, terms);
      EXPECT_TRUE(agrees(point.epe, expected, 0.02 * expected, 0.005 * expected)) << point.time;
    }
    for (const auto& [name, member, step] : {std::tuple("spot", &TwoYearCall::spot, 1.0),
                                             std::tuple("volatility", &TwoYearCall::volatility, 0.005)}) {
      const double slope = slope_of(
          [&, member = member](double shift) {
            TwoYearCall call;
            call.*member += shift;
            return cva_from(dates, [&](double time) { return call.epe(time, terms); });
          },
          step);
      EXPECT_TRUE(agrees(greek(found.greeks, name, 0), slope, 0.02 * slope, 0.01 * slope)) << name;
    }
  }
}

TEST_P(EquityExposure, EachKindOfBoughtOptionStartsWithItsPrice) {
  using enum OptionType;
  EquityMarket market = one_share();
  market.assets[0].name = "A";
  market.assets.push_back({.name = "B", .spot = 50, .dynamics = ConstantVolatility{0.3}});
  market.correlation = {0.4};
  const std::vector<std::string> a{"A"};
  const std::vector<Option> book{
      {.type = digital, .expiry = 1, .strike = 105, .underlying = a},
      {.type = asian, .expiry = 1, .dates = 6, .fixings = {95, 103}, .underlying = a},
      {.type = asian,
       .side = OptionSide::put,
       .expiry = 1,
       .dates = 6,
       .average = Average::geometric,
       .underlying = a},
      {.type = barrier, .expiry = 1, .dates = 12, .barrier = 90, .underlying = a, .rebate = 3},
      {.type = barrier,
       .side = OptionSide::put,
       .expiry = 1,
       .dates = 12,
       .barrier = 85,
       .knock = Knock::down_in,
       .underlying = a,
       .rebate = 2},
      {.type = barrier,
       .expiry = 0.5,
       .barrier = 125,
       .knock = Knock::up_out,
       .underlying = a,
       .monitoring = Monitoring::continuous},
      {.type = american, .side = OptionSide::put, .expiry = 1, .strike = 100, .underlying = a},
      {.type = bermudan,
       .expiry = 1,
       .dates = 4,
       .underlying = {"A", "B"},
       .weights = {1, 2},
       .combine = Combine::best},
      {.expiry = 1, .strike = 0, .underlying = {"A", "B"}, .weights = {1, -2}},
      {.expiry = 1, .underlying = {"A", "B"}, .combine = Combine::worst, .start = 0.25, .performance = true},
      {.expiry = 0, .strike = 90, .underlying = a}};
  ExposureSettings settings{.dates = {0.004}};
  for (std::size_t t = 0; t < book.size(); ++t) settings.netting_sets.push_back({std::to_string(t), {t}});
  const MarketResult prices = price(context(), market, book, on_paths(50'000));
  const ExposureResult found = exposure(context(), market, book, settings, on_paths(50'000));
  for (std::size_t t = 0; t + 1 < book.size(); ++t) {
    const ExposurePoint& point = found.netting_sets[t].profile[0];
    EXPECT_TRUE(overlap(point.epe, prices.trades[t].price, 0.004 * point.epe.value)) << t;
    EXPECT_EQ(point.ene.value, 0) << t;
  }
  EXPECT_EQ(found.netting_sets.back().profile[0].epe.value, 0);
}

TEST_P(EquityExposure, TheRiskOfADigitalLessItsPremiumCountsTheJump) {
  // The digital is decided in a year and paid in two, so later on the set is worth 0.6 or -0.4.
  const auto book = scripted_book({"pay(1 if spot(1) > 100 else 0, 2)\npay(-0.4, 2)"});
  const std::vector dates{1.25, 1.5};
  const auto cva = [&](double shift) {
    return cva_from(
        dates, [&](double /*time*/) { return 0.6 * std::exp(-0.1) * chance_above(100, 1, 100 + shift); });
  };
  const ExposureResult found =
      exposure(context(), one_share(), book, one_set(1, dates), on_paths(200'000, Greeks::delta));
  EXPECT_TRUE(agrees(found.cva, cva(0), 0.01 * cva(0)));
  EXPECT_TRUE(agrees(greek(found.greeks, "spot", 0), slope_of(cva), 0.03 * slope_of(cva)));
  EXPECT_NEAR(found.netting_sets[0].profile[0].pfe, 0.6 * std::exp(-0.05 * 0.75), 1e-5);
}

TEST_P(EquityExposure, AKnockInIsValuedApartOnceItHasKnocked) {
  // A knock-in and its knock-out make a plain call, so against that call there is next to no exposure.
  const Option out{.type = OptionType::barrier, .expiry = 1, .dates = 8, .barrier = 92};
  Option in = out;
  in.knock = Knock::down_in;
  const std::vector<Option> book{out, in, {.expiry = 1, .notional = -1}};
  const ExposureResult found = exposure(context(), one_share(), book, one_set(3, {0.3, 0.55, 0.8}),
                                        {.paths = 20'000, .greeks = Greeks::none});
  for (const ExposurePoint& point : found.netting_sets[0].profile) {
    EXPECT_LT(point.epe.value + point.ene.value, 1e-4);
    EXPECT_LT(point.pfe, 0.4);
  }
}

TEST_P(EquityExposure, AContinuousBarrierNearTheSpotHasItsPrice) {
  // With the rate equal to the dividend, a call that is knocked out at its strike is worth the spot less
  // that.
  EquityMarket market = one_share();
  market.rate = market.assets[0].dividend = 0;
  for (const double barrier : {99.0, 99.8}) {
    const std::vector<Option> book{{.type = OptionType::barrier,
                                    .expiry = 1,
                                    .strike = barrier,
                                    .barrier = barrier,
                                    .monitoring = Monitoring::continuous}};
    const ExposureResult found = exposure(context(), market, book, one_set(1, {0.5}), on_paths(100'000));
    EXPECT_TRUE(agrees(found.netting_sets[0].profile[0].epe, 100 - barrier, 0.06 * (100 - barrier)));
  }
}

/// Returns the CVA of one_set() for a put on one_share(), struck at 100, that can be exercised at `count`
/// even times in ten years. That is the mean of what it pays, times the loss from a default before then.
double lattice_cva(const std::vector<double>& dates, int count, double volatility) {
  constexpr double spacing = 0.01;
  constexpr std::size_t middle = 300;
  constexpr int parts = 16;
  const double step = 10.0 / count / parts;
  const double spread = volatility * volatility * step / (2 * spacing * spacing);
  const double drift = (0.03 - (volatility * volatility / 2)) * step / (2 * spacing);
  const auto roll_back = [&](std::vector<double>& values) {
    for (int part = 0; part < parts; ++part) {
      const std::vector<double> later = values;
      for (std::size_t k = 1; k < 2 * middle; ++k)
        values[k] =
            std::exp(-0.05 * step) * (((spread + drift) * later[k + 1]) + ((spread - drift) * later[k - 1]) +
                                      ((1 - (2 * spread)) * later[k]));
    }
  };
  std::vector<double> prices((2 * middle) + 1);
  std::vector<double> cvas = prices;
  for (int date = count; date > 0; --date) {
    const double loss = cva_from(dates, [&](double time) { return time < 10.0 * date / count ? 1 : 0; });
    double last_gain = 0;
    for (std::size_t k = 0; k < middle; ++k) {
      const double payoff = 100 * -std::expm1((static_cast<double>(k) - middle) * spacing);
      // The node at the boundary is exercised in part.
      const double gain = payoff - prices[k];
      const double share =
          std::clamp(0.5 + (gain / std::abs(gain - std::exchange(last_gain, gain))), 0.0, 1.0);
      cvas[k] = std::lerp(cvas[k], payoff * loss, share);
      prices[k] = std::max(prices[k], payoff);
    }
    roll_back(prices);
    roll_back(cvas);
  }
  return cvas[middle];
}

TEST_P(EquityExposure, TheVegaOfAnAmericanMovesItsBoundary) {
  const std::vector dates{0.7, 2.2, 3.7, 5.2, 6.7, 8.2, 9.7};
  const std::vector<Option> book{
      {.type = OptionType::american, .side = OptionSide::put, .expiry = 10, .strike = 100}};
  Simulation simulation = on_paths(65'536, Greeks::all);
  simulation.sampler = Sampler::sobol;
  const double cva = lattice_cva(dates, 360, 0.2);
  // One run's vega has an error of 10%, and with a fixed boundary it would be 27% low.
  double mean_vega = 0;
  for (const int seed : {1, 2}) {
    simulation.seed = seed;
    const ExposureResult found = exposure(context(), one_share(), book, one_set(1, dates), simulation);
    EXPECT_NEAR(found.cva.value, cva, 0.03 * cva);
    mean_vega += greek(found.greeks, "volatility", 0).value / 2;
  }
  const double vega = slope_of([&](double shift) { return lattice_cva(dates, 360, 0.2 + shift); }, 0.01);
  EXPECT_NEAR(mean_vega, vega, 0.17 * vega);
}

TEST_P(EquityExposure, ThePfeOfAnOptionOutOfTheMoneyHoldsNearItsExpiry) {
  const double time = 1.98;
  const std::vector<Option> book{{.expiry = 2, .strike = 160}};
  const ExposureResult found = exposure(context(), one_share(), book, one_set(1, {time}), on_paths(400'000));
  const double pfe = 1.6 * TwoYearCall().value(TwoYearCall().moved(100, time, 1.644854) / 1.6, time);
  EXPECT_NEAR(found.netting_sets[0].profile[0].pfe, pfe, 0.1 * pfe);
}

TEST_P(EquityExposure, AHeavyTailGetsAWarning) {
  EquityMarket market = one_share();
  market.assets[0].dynamics = ConstantVolatility{1.5};
  const std::vector<Option> book{{.type = OptionType::american, .expiry = 2, .strike = 100}};
  EXPECT_THAT(exposure(context(), market, book, one_set(1, {1.9}), on_paths(64)).warnings,
              ::testing::Contains(::testing::HasSubstr("rare paths")));
}

TEST_P(EquityExposure, AScriptWithNoValueOnSomePathIsRefusedWithItsLine) {
  const auto book = scripted_book({"x = 1\npay(log(spot(1) - 100), 1)"});
  EXPECT_THAT([&] { exposure(context(), one_share(), book, one_set(1, {0.5}), on_paths(1000)); },
              Refuses("script:2", "logarithm"));
}

}  // namespace
}  // namespace gridstride::testing
