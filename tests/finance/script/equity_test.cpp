/// Scripts on equity models, against the built-in trades on the same draws, bumps and closed forms.
#include "finance/script/scripted.hpp"

namespace gridstride {
namespace {

using namespace testing;
using ScriptedOptions = OnBackend;
using RanksOnScripts = OnRanks;

constexpr HestonVariance mild_heston{0.06, 2, 0.05, 0.25, -0.6};
/// It is so far past Feller's condition that its risks are differences of paths.
constexpr HestonVariance wild_heston{0.04, 0.5, 0.04, 1, -0.8};

/// The second asset's volatility is local, and the third follows the dynamics that are given.
EquityMarket three_shares(const AssetDynamics& third) {
  const auto skew = [](double time, double x) { return 0.2 + (0.05 * time) - (0.15 * x) + (0.2 * x * x); };
  return {.assets = {{.name = "A",
                      .spot = 100,
                      .dividend = 0.01,
                      .dividends = {{0.3, 2}, {0.7, 3}},
                      .dynamics = ConstantVolatility{0.3}},
                     {.name = "B",
                      .spot = 90,
                      .dividend_curve = {{0.5, 0.02}, {1, 0.01}},
                      .dividends = {{0.4, 4}, {1.5, 4}},
                      .dynamics = sampled_volatility({0.25, 1}, 0.6, skew)},
                     {.name = "C", .spot = 110, .dividends = {{0.5, 1}}, .dynamics = third}},
          .curve = Curve::from_par_yields(std::vector<CurveQuote>{{0.25, 0.03}, {0.5, 0.035}, {2, 0.04}}),
          .correlation = {1, 0.5, -0.2, 0.5, 1, 0.3, -0.2, 0.3, 1}};
}

std::vector<Option> built_in_options() {
  return {
      {.side = OptionSide::put, .expiry = 0.5, .strike = 112, .notional = 2, .underlying = {"C"}},
      {.type = OptionType::asian, .expiry = 1, .strike = 88, .dates = 4, .underlying = {"B"}},
      {.expiry = 0.75, .strike = 95, .notional = -3, .underlying = {"A", "B", "C"}, .weights = {1, 1, -1}},
      {.expiry = 1, .strike = 1.05, .underlying = {"A"}, .start = 0.25}};
}

std::vector<Option> their_scripts() {
  return {scripted("pay(max(112 - spot('C', 0.5), 0), 0.5)", 2),
          scripted("pay(max(sum(spot('B', k / 4) for k in range(1, 5)) / 4 - 88, 0), 1)"),
          scripted("pay(max(spot('A', .75) + spot('B', .75) - spot('C', .75) - 95, 0), .75)", -3),
          scripted("pay(max(spot('A', 1) - 1.05 * spot('A', 0.25), 0), 1)")};
}

Simulation few_paths(Precision precision = Precision::f64, Sampler sampler = Sampler::philox) {
  return {.paths = 512,
          .sampler = sampler,
          .precision = precision,
          .control_variates = false,
          .steps_per_year = 8};
}

/// The tolerance is a share of each number's size and error together.
void expect_same_greeks(const std::vector<MarketGreek>& found, const std::vector<MarketGreek>& expected,
                        double tolerance) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t k = 0; k < found.size(); ++k) {
    const auto& [name, asset, label, exact] = expected[k];
    EXPECT_NEAR(found[k].value.value, exact.value,
                tolerance * (1e-3 + std::abs(exact.value) + error_of(exact)))
        << name << " " << asset.value_or(-1) << " " << label;
  }
}

void expect_same_result(const MarketResult& found, const MarketResult& expected, double tolerance) {
  for (std::size_t t = 0; t < expected.trades.size(); ++t)
    EXPECT_NEAR(found.trades.at(t).price.value, expected.trades[t].price.value, tolerance) << t;
  EXPECT_NEAR(error_of(found.price) / error_of(expected.price), 1, 0.03);
  expect_same_greeks(found.greeks, expected.greeks, tolerance);
}

TEST_P(ScriptedOptions, HaveThePricesAndEveryGreekOfBuiltInOnes) {
  const auto compare = [&](const AssetDynamics& third, const Simulation& simulation, double tolerance) {
    SCOPED_TRACE(tolerance);
    const EquityMarket market = three_shares(third);
    expect_same_result(price(context(), market, their_scripts(), simulation),
                       price(context(), market, built_in_options(), simulation), tolerance);
  };
  compare(ConstantVolatility{0.25}, few_paths(Precision::f32, Sampler::sobol), 2e-3);
  compare(wild_heston, few_paths(), 1e-7);
  // Here only the built-in trades take differences, which are 5% wide.
  compare(mild_heston, few_paths(), 0.03);
}

TEST_P(ScriptedOptions, HaveTheRiskToQuotesOfBuiltInOnes) {
  OptionChain chain;
  for (const double expiry : {0.5, 1.0}) {
    for (const double strike : {80, 90, 100, 110, 120})
      chain.volatilities.push_back(
          {expiry, strike, 0.2 - (0.1 * std::log(strike / 100) / std::sqrt(expiry))});
  }
  const std::vector<Option> asian{{.type = OptionType::asian, .expiry = 1, .strike = 98, .dates = 2}};
  for (const auto& [kind, tolerance] :
       {std::pair{EquityModelKind::local_volatility, 1e-7}, std::pair{EquityModelKind::heston, 0.05}}) {
    EquityMarket market = one_share();
    market.assets[0] = calibrate(market, 0, chain, kind).asset;
    const MarketResult result = price(
        context(), market, scripted_book({"pay(max((spot(.5) + spot(1)) / 2 - 98, 0), 1)"}), few_paths());
    EXPECT_EQ(std::ranges::count(result.greeks, "vol_quotes", &MarketGreek::name), 10);
    expect_same_result(result, price(context(), market, asian, few_paths()), tolerance);
  }
}

TEST_P(ScriptedOptions, BesideOrdinaryTradesChangeNeitherTheBookNorItsLaddersAndAddUp) {
  const EquityMarket market = three_shares(ConstantVolatility{0.25});
  std::vector<Option> book = built_in_options();
  Simulation simulation = few_paths();
  simulation.per_trade = true;
  const EquityLadders ladders{{-0.1}, {0.02}};
  const MarketResult expected = price(context(), market, book, simulation, ladders);
  for (const int t : {0, 2}) book[t] = their_scripts()[t];
  const MarketResult result = price(context(), market, book, simulation, ladders);
  expect_same_result(result, expected, 1e-7);
  for (std::size_t t = 0; t < book.size(); ++t)
    expect_same_greeks(result.trades[t].greeks, expected.trades[t].greeks, 1e-7);
  for (const auto ladder : {&MarketResult::spot_ladder, &MarketResult::volatility_ladder}) {
    for (std::size_t k = 0; k < (expected.*ladder).size(); ++k)
      EXPECT_NEAR((result.*ladder).at(k).change.value, (expected.*ladder)[k].change.value, 1e-7);
  }
}

TEST_P(ScriptedOptions, DifferentiateEveryFunctionAsBumpsDo) {
  const std::vector<Option> book = scripted_book({R"(
a, b, c = [spot(name, 0.5) / spot(name, 0) for name in ["A", "B", "C"]]
pay(log(a) * sqrt(b) + exp(-c) + abs(a - b) ** 1.5 + a ** c + sorted([a, b, c])[1], 0.8)
pay(spot("A", 1) * (bond(1, 2) + rate(0.5, 1, 1.5) + swap_rate(0.5, 2)) / spot("B", 0.25), 1.25))"});
  const EquityMarket market = three_shares(mild_heston);
  Simulation simulation = few_paths();
  const std::vector<MarketGreek> greeks = price(context(), market, book, simulation).greeks;
  simulation.greeks = Greeks::none;
  const auto bumped = [&](const std::function<void(EquityMarket&, double)>& bump) {
    const auto value = [&](double shift) {
      EquityMarket moved = market;
      bump(moved, shift);
      return price(context(), moved, book, simulation).price.value;
    };
    return slope_of(value, 1e-7);
  };
  for (const int k : {0, 2}) {
    EXPECT_NEAR(greek(greeks, "spot", k).value, bumped([&](auto& m, double h) { m.assets[k].spot += h; }),
                1e-6);
    EXPECT_NEAR(greek(greeks, "dividend", k).value,
                bumped([&](auto& m, double h) { m.assets[k].dividend += h; }), 1e-6);
  }
  using Heston = HestonVariance;
  for (const auto& [name, member] : {std::pair{"v0", &Heston::v0},
                                     {"kappa", &Heston::kappa},
                                     {"theta", &Heston::theta},
                                     {"xi", &Heston::xi},
                                     {"rho", &Heston::rho}}) {
    const auto bump = [member](auto& m, double h) { std::get<Heston>(m.assets[2].dynamics).*member += h; };
    const double expected = bumped(bump);
    EXPECT_NEAR(greek(greeks, name, 2).value, expected, 5e-3 * std::abs(expected)) << name;
  }
  double by_curve = 0;
  for (const MarketGreek& each : greeks) by_curve += each.name == "curve_quotes" ? each.value.value : 0;
  EXPECT_NEAR(by_curve, bumped([](auto& m, double h) { m.curve = m.curve->shifted(h); }), 1e-6);
}

TEST_P(ScriptedOptions, ThatReadTodaysSpotHaveTheGammaOfTheirClosedForms) {
  const std::vector<Option> book =
      scripted_book({"pay(max(spot(1) - spot(0), 0), 1)", "pay(spot(0) * spot(1), 1)",
                     "pay(max((spot(0) + spot(1)) / 2 - 100, 0), 1)"});
  const auto call = [](double spot, double strike) {
    return std::exp(-0.05) * black_call(spot * std::exp(0.03), strike, 0.2);
  };
  const std::vector<std::function<double(double)>> values{
      [&](double h) { return call(100 + h, 100 + h); },
      [](double h) { return (100 + h) * (100 + h) * std::exp(-0.02); },
      [&](double h) { return call(100 + h, 100 - h) / 2; }};
  const MarketResult result =
      price(context(), one_share(), book, {.paths = 1 << 14, .sampler = Sampler::sobol, .per_trade = true});
  for (std::size_t t = 0; t < book.size(); ++t) {
    EXPECT_TRUE(agrees(greek(result.trades[t].greeks, "spot", 0), slope_of(values[t]), 0.1)) << t;
    EXPECT_TRUE(agrees(greek(result.trades[t].greeks, "gamma", 0), bend_of(values[t]), 0.02, 4e-4)) << t;
  }
}

TEST_P(ScriptedOptions, ListTheirCashFlowsAndEndings) {
  const std::vector<Option> book{scripted(R"(
if spot(1) > 105:
    pay(7, 1)
else:
    pay(3, 2))",
                                          -2)};
  const MarketTradePrice trade =
      price(context(), one_share(), book, {.paths = 1 << 12, .greeks = Greeks::none}).trades[0];
  ASSERT_EQ(trade.expected_cash_flows.size(), 2);
  const ExpectedCashFlow& first = trade.expected_cash_flows[0];
  const ExpectedCashFlow& last = trade.expected_cash_flows[1];
  EXPECT_TRUE(agrees(first.ending, chance_above(105, 1), 0.01));
  EXPECT_NEAR(first.ending.value + last.ending.value, 1, 1e-12);
  EXPECT_NEAR(first.amount.value, -14 * first.ending.value, 1e-5);
  EXPECT_NEAR(last.value.value, -6 * last.ending.value * std::exp(-0.1), 1e-5);
  EXPECT_NEAR(first.value.value + last.value.value, trade.price.value, 1e-5);
}

TEST_P(ScriptedOptions, NameTheLineOfAFaultOnlyWhereItCounts) {
  const auto run = [&](const std::string& lines) {
    return price(context(), one_share(), scripted_book({"x = spot(1) - 100\n" + lines}), {.paths = 256});
  };
  EXPECT_THAT([&] { run("y = log(x)\npay(y + 1, 1)"); }, Refuses("script:2", "logarithm"));
  EXPECT_THAT([&] { run("pay(1, 1)\nif 1 / max(x, 0) > 1: pay(1, 1)"); }, Refuses("script:3", "by zero"));
  const MarketResult guarded = run("y = log(x) + sqrt(x) + 1 / max(x, 0)\nif x > 1 and y > -99: pay(y, 1)");
  EXPECT_NEAR(guarded.price.value,
              run("y = max(x, 1)\npay((x > 1) * (log(y) + sqrt(y) + 1 / y), 1)").price.value, 1e-5);
}

TEST_P(ScriptedOptions, KeepTheirErrorsBesideAStandInForInfinity) {
  const std::string call = "x = max(spot(1) - 100, 0)\n";
  const std::vector<Option> book = scripted_book(
      {call + "pay(x, 1)", call + "pay(math.inf if x > math.inf else x, 1)",
       call + "pay(1e9 if x > 1e9 else x, 1)", call + "exercise(x if x > 0 else -math.inf, 1)"});
  const std::vector<MarketTradePrice> trades =
      price(context(), one_share(), book, {.paths = 1000, .training_paths = 1}).trades;
  for (const MarketTradePrice& trade : trades) EXPECT_EQ(trade.price, trades[0].price);
}

TEST_P(ScriptedOptions, WithALongProductAreRightOrRefused) {
  const std::vector<Option> book =
      scripted_book({"pay(prod(spot(k / 40) / 1e4 for k in range(1, 41)) ** 0.025, 1)",
                     "pay(exp(sum(log(spot(k / 40) / 1e4) for k in range(1, 41)) / 40), 1)"});
  Simulation simulation{.paths = 100, .greeks = Greeks::none};
  EXPECT_THAT([&] { price(context(), one_share(), book, simulation); },
              ::testing::ThrowsMessage<InputError>(
                  ::testing::HasSubstr("script:1: on some paths a number here is too")));
  simulation.precision = Precision::f64;
  const std::vector<MarketTradePrice> trades = price(context(), one_share(), book, simulation).trades;
  EXPECT_NEAR(trades[0].price.value, trades[1].price.value, 1e-14);
}

TEST_P(ScriptedOptions, AreStruckByAFixingForToday) {
  const Option fixed{.type = OptionType::script,
                     .script = std::make_shared<Script>(
                         Script{.text = "pay(max(spot(1) - spot(0), 0), 1)", .fixings = {{"", 0.0, 100}}})};
  const Option built_in{.expiry = 1};
  const auto delta = [&](const Option& option) {
    return greek(price(context(), one_share(), {&option, 1}, {.paths = 1000}).greeks, "spot", 0).value;
  };
  EXPECT_NEAR(delta(fixed), delta(built_in), 1e-5);
}

TEST_P(ScriptedOptions, NeedNothingRandom) {
  const MarketResult still =
      price(context(), one_share(0), scripted_book({"if spot(1) > 101: pay(spot(1), 1)"}), {.paths = 256});
  EXPECT_TRUE(agrees(still.price, 100 * std::exp(-0.02), 1e-4, 1e-4));
  EXPECT_TRUE(agrees(greek(still.greeks, "spot", 0), std::exp(-0.02), 1e-5, 1e-5));
  const MarketResult sure = price(context(), one_share(), scripted_book({"pay(spot(0), 2)"}), {.paths = 256});
  EXPECT_EQ(sure.trades[0].method, Method::exact);
  EXPECT_TRUE(agrees(sure.price, 100 * std::exp(-0.1), 1e-4, 1e-4));
  EXPECT_TRUE(agrees(greek(sure.greeks, "rate"), -200 * std::exp(-0.1), 1e-4, 1e-4));
}

TEST_P(ScriptedOptions, RunToATargetError) {
  const std::vector<Option> book = scripted_book({"if spot(1) > 100: pay(1, 1)"});
  const MarketResult result = price(context(), one_share(), book, {.target_error = 0.005});
  EXPECT_TRUE(agrees(result.price, std::exp(-0.05) * chance_above(100, 1), 0.005));
  EXPECT_EQ(price(context(), one_share(), book, {.paths = result.run.paths}).price, result.price);
}

/// Returns the numbers of a book with jumps, exercise and an ordinary trade. The prices come first.
std::vector<double> numbers_of_a_mixed_book(Context& context, Greeks greeks = Greeks::all) {
  std::vector<Option> book = scripted_book({"if min(spot('A', 0.5), spot('C', 1)) > 95: pay(spot('B', 1), 1)",
                                            "for t in [0.5, 1]: exercise(90 - spot('B', t), t)"});
  book.push_back(built_in_options()[0]);
  const MarketResult result =
      price(context, three_shares(mild_heston), book,
            {.paths = 777, .greeks = greeks, .training_paths = 1, .steps_per_year = 2});
  std::vector<double> numbers;
  for (const MarketTradePrice& trade : result.trades) {
    numbers.insert(numbers.end(), {trade.price.value, trade.upper.value_or(Estimate{}).value});
    for (const ExpectedCashFlow& flow : trade.expected_cash_flows) numbers.push_back(flow.ending.value);
  }
  for (const MarketGreek& each : result.greeks)
    numbers.insert(numbers.end(), {each.value.value, error_of(each.value)});
  return numbers;
}

TEST_P(ScriptedOptions, HaveBitsThatDependOnNeitherTheSplitNorTheGreeks) {
  std::vector<double> expected = numbers_of_a_mixed_book(context());
  for (const int ways : {1, 7}) {
    Context other = split(ways);
    EXPECT_TRUE(same_bits(numbers_of_a_mixed_book(other), expected));
  }
  const std::vector<double> prices = numbers_of_a_mixed_book(context(), Greeks::none);
  expected.resize(prices.size());
  EXPECT_TRUE(same_bits(prices, expected));
}

TEST_P(RanksOnScripts, HaveTheSameBits) {
  for (Context& team : teams({3}))
    EXPECT_TRUE(same_bits(numbers_of_a_mixed_book(team), numbers_of_a_mixed_book(context())));
}

ON_BOTH_DEVICES(ScriptedOptions);
ON_RANKS(RanksOnScripts);

}  // namespace
}  // namespace gridstride
