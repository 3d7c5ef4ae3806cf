/// Greeks through a script's conditions, against closed forms and wide bumps of its price.
#include "finance/script/scripted.hpp"

namespace gridstride {
namespace {

using namespace testing;
using ScriptedJumps = OnBackend;

constexpr std::array<std::string_view, 3> checked_greeks{"spot", "gamma", "volatility"};

/// `value` gives a price from the spot and the volatility. The steps are shares of those.
std::array<double, 3> differences_of(const std::function<double(double, double)>& value, double step) {
  const auto by_spot = [&](double shift) { return value(100 + shift, 0.2); };
  return {slope_of(by_spot, 100 * step), bend_of(by_spot, 200 * step),
          slope_of([&](double shift) { return value(100, 0.2 + shift); }, step)};
}

std::vector<MarketTradePrice> with_own_greeks(Context& context, std::span<const Option> book) {
  return price(context, one_share(), book, {.paths = 1 << 15, .sampler = Sampler::sobol, .per_trade = true})
      .trades;
}

TEST_P(ScriptedJumps, DigitalsHaveTheirClosedFormsHoweverTheyAreWritten) {
  const std::vector<Option> book = scripted_book(
      {"pay(110 < spot(1) <= 130, 1)", "if spot(1) > 110: pay(1, 1)",
       "if max(spot(1) - 110, 0) > 0: pay(1, 1)", "if max(spot(1) - 110, 0) != 0: pay(1, 1)",
       "if min(spot(1), 110) == 110: pay(1, 1)", "if spot(1) > 110 and spot(1) / 100 > 1.1: pay(1, 1)",
       "if spot(1) > 110 or log(spot(1) / 110) >= 0: pay(1, 1)",
       "x = spot(1) - 110\npay((1 + x / abs(x)) / 2, 1)",
       "if spot(1) > 110: pay(min(max(spot(1) - 110, 0), 0) + 1, 1)",
       "pay((spot(1) > 110) - (spot(1) <= 110) / 2 + 0.5, 1)\npay(-(2 * spot(1) > 220) / 2, 1)"});
  const std::vector<MarketTradePrice> trades = with_own_greeks(context(), book);
  for (std::size_t t = 0; t < book.size(); ++t) {
    const auto value = [&](double spot, double volatility) {
      return std::exp(-0.05) *
             (chance_above(110, 1, spot, volatility) - (t == 0 ? chance_above(130, 1, spot, volatility) : 0));
    };
    const std::array exact = differences_of(value, 1e-4);
    const std::array most_errors{7e-4, 3e-5, 0.04};
    EXPECT_TRUE(agrees(trades[t].price, value(100, 0.2), 1e-3)) << t;
    for (std::size_t k = 0; k < exact.size(); ++k)
      EXPECT_TRUE(agrees(greek(trades[t].greeks, checked_greeks[k], 0), exact[k], most_errors[k])) << t;
  }
}

TEST_P(ScriptedJumps, PayoffsWithMemoryMatchWideBumps) {
  const std::string each_date = "total, low, alive = 0, 1e9, True\nfor t in [0.25, 0.5, 0.75, 1]:\n";
  const std::vector<Option> book = scripted_book(
      {each_date + "  total += spot(t) > 103\nif total >= 2: pay(10, 1)",
       each_date + "  low = min(low, spot(t))\n  if alive and low < 92: pay(10 * t, t); alive = False",
       each_date + "  if spot(t) <= 95: return\npay(max(spot(1) - 90, 0), 1)",
       each_date + "  coupon = min(max(spot(t) - 100, 0), 15 - total)\n  total += coupon\n"
                   "  if alive: pay(coupon - max(100 - spot(t), 0), t)\n  if total >= 15: alive = False",
       each_date + "  total = min(total + max(spot(t) - 100, 0), 15)\n  if total < 15: pay(4, t)",
       "if max(spot(0.5), spot(1)) == spot(1): pay(spot(1) - 70, 1)"});
  const std::vector<MarketTradePrice> trades = with_own_greeks(context(), book);
  std::map<std::pair<double, double>, MarketResult> bumped;
  for (std::size_t t = 0; t < book.size(); ++t) {
    const auto value = [&](double spot, double volatility) {
      const auto [entry, is_new] = bumped.try_emplace({spot, volatility});
      EquityMarket market = one_share(volatility);
      market.assets[0].spot = spot;
      if (is_new)
        entry->second = price(context(), market, book,
                              {.paths = 1 << 17, .greeks = Greeks::none, .sampler = Sampler::sobol});
      return entry->second.trades[t].price.value;
    };
    const std::array expected = differences_of(value, 0.015);
    const std::array most_errors{0.05, 0.005, 1.5};
    for (std::size_t k = 0; k < expected.size(); ++k) {
      EXPECT_TRUE(agrees(greek(trades[t].greeks, checked_greeks[k], 0), expected[k], most_errors[k],
                         most_errors[k] / 4))
          << t;
    }
  }
}

/// The two assets are independent, so the digital on their worst is the product of two digitals.
TEST_P(ScriptedJumps, ACalmAssetBesideAWildOneKeepsItsDelta) {
  EquityMarket market = one_share(0.005);
  market.assets.push_back(one_share(0.5).assets[0]);
  market.assets[0].name = "A";
  market.assets[1].name = "B";
  market.correlation = {0};
  const auto value = [](double shift) {
    return std::exp(-0.05) * chance_above(103, 1, 100 + shift, 0.005) * chance_above(103, 1, 100, 0.5);
  };
  const Option built_in{.type = OptionType::digital,
                        .expiry = 1,
                        .strike = 103,
                        .underlying = {"A", "B"},
                        .combine = Combine::worst};
  for (const Option& option : {scripted("pay(min(spot('A', 1), spot('B', 1)) >= 103, 1)"), built_in})
    EXPECT_TRUE(
        agrees(greek(price(context(), market, {&option, 1}).greeks, "spot", 0), slope_of(value), 0.012));
}

TEST_P(ScriptedJumps, AreRightAtThePeakOfHestonsDensity) {
  EquityMarket market = one_share();
  market.assets[0].dynamics = HestonVariance{0.04, 0.5, 0.04, 1, -0.8};
  const Option built_in{.type = OptionType::digital, .expiry = 1, .strike = 105};
  const ClosedForms exact = closed_forms(Heston{100, 0.05, 0.02, 0.04, 0.5, 0.04, 1, -0.8}, {&built_in, 1});
  const double gamma = exact.book.value_or(ClosedForm{}).greeks.at(EquityGreek::gamma);
  const Simulation simulation{.paths = 1 << 15, .greeks = Greeks::delta, .steps_per_year = 24};
  for (const Option& option : {scripted("pay(spot(1) > 105, 1)"), built_in})
    EXPECT_TRUE(
        agrees(greek(price(context(), market, {&option, 1}, simulation).greeks, "gamma", 0), gamma, 8e-4));
}

ON_BOTH_DEVICES(ScriptedJumps);

}  // namespace
}  // namespace gridstride
