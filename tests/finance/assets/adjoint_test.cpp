/// The adjoint of a market against bumps on common draws, and the promise of the same bits.
#include <random>

#include "support/arrays.hpp"
#include "support/assets.hpp"
#include "support/estimates.hpp"
#include "support/teams.hpp"

namespace gridstride {
namespace {

using namespace testing;
using MarketAdjoint = OnBackend;
using RanksOnAMarket = OnRanks;

/// Returns three assets with dividends of both kinds, on a curve. The third follows Heston if that is asked
/// for.
EquityMarket mixed_market(bool with_heston) {
  const auto skew = [](double time, double x) { return 0.2 + (0.05 * time) - (0.15 * x) + (0.2 * x * x); };
  const std::vector<CurveQuote> yields{{0.25, 0.03}, {0.5, 0.035}, {1, 0.045}, {2, 0.04}};
  EquityMarket market{
      .assets = {{.name = "A",
                  .spot = 100,
                  .dividend = 0.01,
                  .dividends = {{0.3, 2}, {0.7, 3}},
                  .dynamics = ConstantVolatility{0.3}},
                 {.name = "B",
                  .spot = 90,
                  .dividend_curve = {{0.5, 0.02}, {1, 0.01}},
                  .dividends = {{0.4, 4}, {1.5, 4}},
                  .dynamics = sampled_volatility({0.2, 0.6, 0.9}, 0.6, skew)},
                 {.name = "C", .spot = 110, .dividends = {{0.5, 1}}, .dynamics = ConstantVolatility{0.25}}},
      .curve = Curve::from_par_yields(yields),
      .correlation = {1, 0.5, -0.2, 0.5, 1, 0.3, -0.2, 0.3, 1}};
  if (with_heston) market.assets[2].dynamics = HestonVariance{0.06, 2, 0.05, 0.4, -0.6};
  return market;
}

/// Gives an Asian or a barrier the terms of one of four kinds, on an underlying near `level`.
void add_own_terms(Option& option, double level, int kind) {
  if (option.type == OptionType::asian) {
    option.dates = 5;
    if (option.weights.back() > 0) option.average = static_cast<Average>(kind % 2);
    if (option.start == 0) option.fixings = {97, 102};
  }
  if (option.type == OptionType::barrier) {
    option.knock = static_cast<Knock>(kind);
    option.barrier =
        level * (option.knock == Knock::down_out || option.knock == Knock::down_in ? 0.62 : 1.35);
    option.monitoring = Monitoring::continuous;
    option.rebate = option.performance ? 0.02 : 2;
  }
}

/// Returns a book of payoffs that are continuous in the path, so that small bumps give their derivatives.
std::vector<Option> continuous_book(unsigned seed) {
  std::mt19937 random(seed);
  const auto pick = [&](unsigned count) { return static_cast<int>(random() % count); };
  std::vector<Option> book;
  for (int k = 0; k < 18; ++k) {
    Option option{
        .type = std::array{OptionType::european, OptionType::asian, OptionType::barrier}[k % 3],
        .side = static_cast<OptionSide>(pick(2)),
        .expiry = 0.55 + (0.125 * pick(5)),
        .notional = pick(5) - 1.5,
        .underlying =
            std::vector<std::vector<std::string>>{{"A"}, {"B"}, {"C", "A"}, {"A", "B", "C"}}[pick(4)],
        .combine = static_cast<Combine>(k / 3 % 3),
        .start = pick(3) == 0 ? 0.25 : 0};
    // A bridge takes its variance from whichever asset leads, so it jumps a little where the lead changes.
    if (option.type == OptionType::barrier) option.combine = Combine::sum;
    const bool summed = option.combine == Combine::sum;
    option.weights.assign(option.underlying.size(),
                          summed ? 1.0 / static_cast<double>(option.underlying.size()) : 1);
    option.performance = option.start > 0 && pick(2) == 0;
    double level = option.start > 0 ? 1 : 100;
    if (summed && option.start == 0 && option.weights.size() == 3) option.weights = {1, 1, -1};
    option.strike = level * (0.9 + (0.05 * pick(4)));
    add_own_terms(option, level, pick(4));
    if (option.performance) option.notional *= 100;
    book.push_back(option);
  }
  return book;
}

TEST_P(MarketAdjoint, MatchesBumpsOnRandomBooks) {
  for (const unsigned seed : {1, 2, 3}) {
    const EquityMarket market = mixed_market(seed == 3);
    const std::vector<Option> book = continuous_book(seed);
    Simulation simulation{.paths = 200,
                          .seed = seed,
                          .precision = Precision::f64,
                          .control_variates = false,
                          .steps_per_year = 24};
    const std::vector<MarketGreek> greeks = price(context(), market, book, simulation).greeks;
    simulation.greeks = Greeks::none;
    // The adjoint holds fixed the constant by which Heston's variance corrects a basket's bridges.
    const double tolerance = seed == 3 ? 2e-3 : 1e-4;
    const auto check = [&](const Estimate& adjoint, const std::function<void(EquityMarket&, double)>& bump) {
      const auto bumped = [&](double shift) {
        EquityMarket moved = market;
        bump(moved, shift);
        return price(context(), moved, book, simulation).price.value;
      };
      const double expected = slope_of(bumped, 1e-7);
      return std::abs(adjoint.value - expected) < tolerance * (1 + std::abs(expected))
                 ? ::testing::AssertionSuccess()
                 : ::testing::AssertionFailure()
                       << adjoint.value << " for " << expected << " with seed " << seed;
    };
    for (const int asset : {0, 2})
      EXPECT_TRUE(
          check(greek(greeks, "spot", asset), [&](EquityMarket& m, double h) { m.assets[asset].spot += h; }));
    for (const int asset : {0, 1, 2})
      EXPECT_TRUE(check(greek(greeks, "dividend", asset),
                        [&](EquityMarket& m, double h) { m.assets[asset].dividend += h; }));
    EXPECT_TRUE(check(greek(greeks, "volatility", 0), [](EquityMarket& m, double h) {
      std::get<ConstantVolatility>(m.assets[0].dynamics).volatility += h;
    }));
    const auto first_node = std::ranges::find(greeks, "local_volatility", &MarketGreek::name);
    for (const int node : {15, 32 + 12, 64 + 0, 64 + 18})
      EXPECT_TRUE(check(first_node[node].value, [&](EquityMarket& m, double h) {
        std::get<LocalVolatility>(m.assets[1].dynamics).slices[node / 32].volatilities[node % 32] += h;
      }));
    const std::vector<Curve::Pillar> pillars =
        market.curve ? market.curve->pillars() : std::vector<Curve::Pillar>();
    for (std::size_t k = 0; k < pillars.size(); ++k) {
      EXPECT_TRUE(check(greek(greeks, "curve_quotes", {}, pillars[k].label), [&](EquityMarket& m, double h) {
        std::vector<CurveQuote> quotes(pillars.size());
        std::ranges::transform(pillars, quotes.begin(), &Curve::Pillar::quote);
        quotes[k].rate += h;
        m.curve = Curve::from_par_yields(quotes);
      }));
    }
  }
}

TEST_P(MarketAdjoint, RiskToCorrelationsAndThroughJumpsMatchesWideBumps) {
  const std::vector<Option> book{{.type = OptionType::barrier,
                                  .side = OptionSide::put,
                                  .expiry = 0.5,
                                  .strike = 95,
                                  .dates = 4,
                                  .barrier = 75,
                                  .knock = Knock::down_in,
                                  .underlying = {"A", "B", "C"},
                                  .combine = Combine::worst},
                                 {.type = OptionType::barrier,
                                  .expiry = 0.5,
                                  .strike = 200,
                                  .dates = 4,
                                  .barrier = 170,
                                  .underlying = {"A", "B"},
                                  .rebate = 20},
                                 {.type = OptionType::barrier,
                                  .expiry = 0.5,
                                  .strike = 0,
                                  .barrier = 40,
                                  .knock = Knock::up_out,
                                  .underlying = {"A", "B"},
                                  .weights = {1, -1},
                                  .monitoring = Monitoring::continuous}};
  const EquityMarket market = mixed_market(true);
  Simulation simulation{.paths = 32'768, .sampler = Sampler::sobol, .steps_per_year = 8};
  const std::vector<MarketGreek> greeks = price(context(), market, book, simulation).greeks;
  simulation.greeks = Greeks::none;
  const auto bumped = [&](double step, const std::function<void(EquityMarket&, double)>& bump) {
    return slope_of(
        [&](double shift) {
          EquityMarket moved = market;
          bump(moved, shift);
          return price(context(), moved, book, simulation).price.value;
        },
        step);
  };
  const auto by_correlation = [&](int i, int j) {
    return bumped(0.1, [&](EquityMarket& m, double h) {
      m.correlation[(3 * j) + i] = m.correlation[(3 * i) + j] += h;
    });
  };
  EXPECT_TRUE(agrees(greek(greeks, "correlation", {}, "A/B"), by_correlation(0, 1), 0.4, 0.3));
  EXPECT_TRUE(agrees(greek(greeks, "correlation", {}, "B/C"), by_correlation(1, 2), 0.4, 0.3));
  EXPECT_TRUE(agrees(greek(greeks, "spot", 0),
                     bumped(2, [](EquityMarket& m, double h) { m.assets[0].spot += h; }), 0.02, 0.015));
}

std::vector<double> numbers_in(const MarketResult& result) {
  std::vector<double> numbers;
  for (const MarketTradePrice& trade : result.trades)
    numbers.insert(numbers.end(), {trade.price.value, trade.price.error.value_or(0),
                                   trade.upper.value_or(Estimate{}).value});
  for (const MarketGreek& each : result.greeks)
    numbers.insert(numbers.end(), {each.value.value, each.value.error.value_or(0)});
  return numbers;
}

std::vector<Option> book_of_every_kind() {
  std::vector<Option> book = continuous_book(4);
  book.resize(3);
  book.push_back({.type = OptionType::digital, .expiry = 0.5, .underlying = {"B"}});
  book.push_back({.type = OptionType::barrier,
                  .expiry = 0.5,
                  .dates = 3,
                  .barrier = 80,
                  .underlying = {"B"},
                  .rebate = 1});
  book.push_back({.type = OptionType::bermudan,
                  .expiry = 0.25,
                  .dates = 2,
                  .underlying = {"A", "C"},
                  .combine = Combine::best});
  book.push_back({.type = OptionType::american, .expiry = 0.5, .underlying = {"A"}});
  return book;
}

TEST_P(MarketAdjoint, BitsDependOnNeitherTheSplitNorTheGreeksAndTradesAddUp) {
  const EquityMarket market = mixed_market(true);
  const std::vector<Option> book = book_of_every_kind();
  Simulation simulation{.paths = 777, .training_paths = 1, .per_trade = true, .steps_per_year = 8};
  const MarketResult result = price(context(), market, book, simulation);
  for (std::size_t k = 0; k < result.greeks.size(); ++k) {
    double sum = 0;
    double gross = 1e-3;
    for (const MarketTradePrice& trade : result.trades) {
      sum += trade.greeks.at(k).value.value;
      gross += std::abs(trade.greeks.at(k).value.value);
    }
    EXPECT_NEAR(sum, result.greeks[k].value.value, 1e-3 * gross) << result.greeks[k].name;
  }
  simulation.per_trade = false;
  for (const int ways : {3, 7}) {
    Context other = split(ways);
    EXPECT_TRUE(same_bits(numbers_in(price(other, market, book, simulation)), numbers_in(result)));
  }
  simulation.greeks = Greeks::none;
  EXPECT_EQ(price(context(), market, book, simulation).price, result.price);
}

void expect_same_to_rounding(const MarketResult& result, const MarketResult& expected) {
  EXPECT_NEAR(result.price.value, expected.price.value, 1e-5 * expected.price.value);
  // Rounding can take one path across a strike or a node.
  for (std::size_t k = 0; k < expected.greeks.size(); ++k) {
    const Estimate& exact = expected.greeks[k].value;
    ASSERT_NEAR(result.greeks.at(k).value.value, exact.value, 1e-6 + (0.05 * exact.error.value_or(0)))
        << expected.greeks[k].name;
  }
}

TEST_P(MarketAdjoint, EachKernelInF32AgreesWithF64OnTheCpu) {
  const EquityMarket market = mixed_market(false);
  const std::vector<Option> book{
      {.type = OptionType::asian, .expiry = 1, .dates = 7, .underlying = {"A", "B"}},
      {.expiry = 0.8, .underlying = {"B", "C"}, .combine = Combine::worst}};
  Context cpu = Context::cpu();
  for (const Greeks greeks : {Greeks::none, Greeks::delta, Greeks::all}) {
    Simulation simulation{.paths = 3000, .greeks = greeks, .steps_per_year = 12};
    const MarketResult result = price(context(), market, book, simulation);
    simulation.precision = Precision::f64;
    const MarketResult expected = price(cpu, market, book, simulation);
    expect_same_to_rounding(result, expected);
  }
}

TEST_P(MarketAdjoint, APathThatIsRetracedFromItsPricesHasTheGreeksOfATapedOne) {
  EquityMarket market = mixed_market(false);
  market.assets = {market.assets[1]};
  market.assets[0].dividends.clear();
  market.correlation.clear();
  const std::vector<Option> book{
      {.type = OptionType::barrier, .expiry = 1, .dates = 41, .barrier = 75},
      {.type = OptionType::asian, .expiry = 0.7, .dates = 3, .start = 0.1},
      {.type = OptionType::barrier, .expiry = 0.5, .dates = 5, .barrier = 80, .rebate = 2}};
  Context cpu = Context::cpu();
  for (const std::size_t count : {3, 2}) {
    const auto trades = std::span(book).last(count);
    Simulation simulation{
        .paths = 9001, .greeks = count == 3 ? Greeks::all : Greeks::delta, .steps_per_year = 60};
    const MarketResult result = price(context(), market, trades, simulation);
    simulation.precision = Precision::f64;
    expect_same_to_rounding(result, price(cpu, market, trades, simulation));
  }
}

TEST_P(RanksOnAMarket, HaveTheSameBits) {
  const auto run = [](Context& where) {
    return numbers_in(price(where, mixed_market(false), book_of_every_kind(),
                            {.paths = 1000, .training_paths = 1, .steps_per_year = 4}));
  };
  for (Context& team : teams({3})) EXPECT_TRUE(same_bits(run(team), run(context())));
}

ON_EVERY_BACKEND(MarketAdjoint);
ON_RANKS(RanksOnAMarket);

}  // namespace
}  // namespace gridstride
