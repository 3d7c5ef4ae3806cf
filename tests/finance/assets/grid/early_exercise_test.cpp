/// Early exercise on a market's asset, against QuantLib's finite differences, bumped inputs and exact values.
#include "finance/assets/grid/early_exercise.hpp"

#include <ql/cashflows/dividend.hpp>
#include <ql/exercise.hpp>
#include <ql/instruments/vanillaoption.hpp>
#include <ql/pricingengines/vanilla/fdblackscholesvanillaengine.hpp>
#include <ql/pricingengines/vanilla/fdhestonvanillaengine.hpp>
#include <ql/processes/blackscholesprocess.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/volatility/equityfx/blackconstantvol.hpp>
#include <ql/termstructures/yield/discountcurve.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/actual360.hpp>
#include <ql/version.hpp>

#include "finance/assets/market.hpp"
#include "support/checks.hpp"

namespace gridstride::finance::assets {
namespace {

namespace ql = QuantLib;

constexpr double call = 1;
constexpr double put = -1;
constexpr HestonVariance skewed_variance{.v0 = 0.05, .kappa = 1.5, .theta = 0.04, .xi = 0.4, .rho = -0.6};

struct GridCase {
  EquityMarket market;
  EarlyOption option;

  [[nodiscard]] const Asset& asset() const { return market.assets[0]; }
  Asset& asset() { return market.assets[0]; }
  [[nodiscard]] GridValue value(Greeks greeks = Greeks::none) const {
    return value_on_grid(market, asset(), option, greeks);
  }
};

GridCase flat_case(double rate, double yield, const AssetDynamics& dynamics, const EarlyOption& option,
                   const std::vector<CashDividend>& dividends = {}) {
  const Asset asset{.spot = 100, .dividend = yield, .dividends = dividends, .dynamics = dynamics};
  return {{.assets = {asset}, .rate = rate}, option};
}

Curve sloped_curve(double shift_at_one_year = 0) {
  const std::vector<CurveQuote> yields{{0.5, 0.02}, {1, 0.035 + shift_at_one_year}, {2, 0.06}};
  return Curve::from_par_yields(yields);
}

/// It has a rate curve and a dividend curve.
GridCase curved_case(const AssetDynamics& dynamics, const EarlyOption& option,
                     const std::vector<CashDividend>& dividends) {
  GridCase found = flat_case(0, 0.005, dynamics, option, dividends);
  found.market.curve = sloped_curve();
  found.asset().dividend_curve = {{0.25, 0.02}, {2, 0.005}};
  return found;
}

/// The volatility falls by `skew` for each unit of log-moneyness, and rises by `rise` at each half year.
LocalVolatility tilted_surface(double skew, double rise) {
  LocalVolatility surface;
  for (int s = 0; s < 3; ++s) {
    surface.slices.push_back({.end = 0.5 * (s + 1), .first = -1.55, .spacing = 0.08});
    for (int k = 0; k < LocalVolatility::nodes; ++k)
      surface.slices[s].volatilities.push_back(0.25 + (rise * s) - (skew * (-1.55 + (0.08 * k))));
  }
  return surface;
}

auto near_share(double expected, double share, double least = 0) {
  return ::testing::DoubleNear(expected, std::max(share * std::abs(expected), least));
}

ql::Date grid_date(double years) {
  return ql::Date(1, ql::January, 2025) + static_cast<int>(std::lround(360 * years));
}

/// QuantLib's view of tilted_surface(0.15, 0.03).
// NOLINTNEXTLINE(misc-multiple-inheritance): QuantLib's own base has two
class TiltedSurface : public ql::LocalVolTermStructure {
 public:
  explicit TiltedSurface(const GridCase& given)
      : LocalVolTermStructure(grid_date(0), ql::NullCalendar(), ql::Following, ql::Actual360()),
        carry_(given.market, given.asset()) {}
  [[nodiscard]] ql::Date maxDate() const override { return ql::Date::maxDate(); }
  [[nodiscard]] double minStrike() const override { return 0; }
  [[nodiscard]] double maxStrike() const override { return HUGE_VAL; }

 protected:
  [[nodiscard]] double localVolImpl(double time, double price) const override {
    const double moneyness = std::clamp(std::log(price / carry_.forward(time)), -1.55, 0.93);
    return 0.25 + (0.03 * std::min(std::floor(2 * time), 2.0)) - (0.15 * moneyness);
  }

 private:
  Carry carry_;
};

/// Returns a curve with a node each month, since the cases' curves turn at no other times.
template <class LogDiscount>
ql::Handle<ql::YieldTermStructure> monthly_curve(const LogDiscount& log_discount_at) {
  std::vector<ql::Date> dates;
  std::vector<double> discounts;
  for (int month = 0; month <= 48; ++month) {
    dates.push_back(grid_date(month / 12.0));
    discounts.push_back(std::exp(log_discount_at(month / 12.0)));
  }
  return ql::Handle<ql::YieldTermStructure>(
      ql::ext::make_shared<ql::DiscountCurve>(dates, discounts, ql::Actual360()));
}

std::pair<std::vector<ql::Date>, std::vector<double>> dividends_of(const GridCase& given) {
  std::vector<ql::Date> paid;
  std::vector<double> amounts;
  for (const auto& [time, amount] : given.asset().dividends) {
    paid.push_back(grid_date(time));
    amounts.push_back(amount);
  }
  return {paid, amounts};
}

/// QuantLib 1.30 moved cash dividends from the option to its engine.
template <class Engine, class Model, class... Settings>
auto make_engine([[maybe_unused]] const GridCase& given, const Model& model, Settings... settings) {
#if QL_HEX_VERSION >= 0x01300000
  return ql::ext::make_shared<Engine>(model, std::apply(ql::DividendVector, dividends_of(given)),
                                      settings...);
#else
  return ql::ext::make_shared<Engine>(model, settings...);
#endif
}

/// A local volatility is either the tilted one with no cash dividends, or flat at 25%.
ql::ext::shared_ptr<ql::PricingEngine> quantlib_grid(const GridCase& given, int steps) {
  const Asset& asset = given.asset();
  const Carry carry(given.market, asset);
  const auto rates = monthly_curve([&](double t) { return log_discount(given.market, t); });
  const auto yields =
      monthly_curve([&](double t) { return log_discount(given.market, t) + carry.log_growth(t); });
  const ql::Handle<ql::Quote> spot(ql::ext::make_shared<ql::SimpleQuote>(asset.spot));
  if (const auto* heston = std::get_if<HestonVariance>(&asset.dynamics)) {
    const auto [v0, kappa, theta, xi, rho] = *heston;
    const auto process =
        ql::ext::make_shared<ql::HestonProcess>(rates, yields, spot, v0, kappa, theta, xi, rho);
    return make_engine<ql::FdHestonVanillaEngine>(given, ql::ext::make_shared<ql::HestonModel>(process),
                                                  steps / 6, 100, 25);
  }
  const auto* constant = std::get_if<ConstantVolatility>(&asset.dynamics);
  const ql::Handle<ql::BlackVolTermStructure> black(ql::ext::make_shared<ql::BlackConstantVol>(
      grid_date(0), ql::NullCalendar(), constant != nullptr ? constant->volatility : 0.25, ql::Actual360()));
  using Engine = ql::FdBlackScholesVanillaEngine;
  const bool is_tilted = constant == nullptr && asset.dividends.empty();
  const auto process =
      is_tilted ? ql::ext::make_shared<ql::GeneralizedBlackScholesProcess>(
                      spot, yields, rates, black,
                      ql::Handle<ql::LocalVolTermStructure>(ql::ext::make_shared<TiltedSurface>(given)))
                : ql::ext::make_shared<ql::GeneralizedBlackScholesProcess>(spot, yields, rates, black);
  return make_engine<Engine>(given, process, steps, 400, 0, ql::FdmSchemeDesc::Douglas(), is_tilted,
                             -ql::Null<double>(),
                             carry.escrowed() && !is_tilted ? Engine::Escrowed : Engine::Spot);
}

/// QuantLib exercises only at the ends of its steps, so its error of first order in them is extrapolated
/// away.
void expect_quantlibs_value(const GridCase& given, double share) {
  ql::Settings::instance().evaluationDate() = grid_date(0);
  const EarlyOption& terms = given.option;
  std::vector<ql::Date> dates;
  std::ranges::transform(terms.dates, std::back_inserter(dates), grid_date);
  ql::ext::shared_ptr<ql::Exercise> exercise =
      ql::ext::make_shared<ql::AmericanExercise>(grid_date(0), grid_date(terms.expiry));
  if (!dates.empty()) exercise = ql::ext::make_shared<ql::BermudanExercise>(dates);
  const auto payoff = ql::ext::make_shared<ql::PlainVanillaPayoff>(
      terms.sign > 0 ? ql::Option::Call : ql::Option::Put, terms.strike);
#if QL_HEX_VERSION >= 0x01300000
  ql::VanillaOption option(payoff, exercise);
#else
  const auto [paid, amounts] = dividends_of(given);
  ql::DividendVanillaOption option(payoff, exercise, paid, amounts);
#endif
  option.setPricingEngine(quantlib_grid(given, 144));
  const double coarse_price = option.NPV();
  const double coarse_delta = option.delta();
  option.setPricingEngine(quantlib_grid(given, 288));
  const GridValue value = given.value(Greeks::delta);
  EXPECT_THAT(value.price, near_share((2 * option.NPV()) - coarse_price, share));
  EXPECT_THAT(value.delta, near_share((2 * option.delta()) - coarse_delta, 5 * share));
  EXPECT_THAT(value.gamma, near_share(option.gamma(), 0.01));
  EXPECT_LT(value.error, share * value.price);
}

TEST(MarketGrid, MatchesQuantLibWithCashDividendsAndCurves) {
  const ConstantVolatility lognormal{0.3};
  const std::vector<CashDividend> dividends{{0.25, 2}, {1.25, 3}};
  for (const GridCase& given : {flat_case(0.04, 0, lognormal, {call, 100, 1.5, {}}, dividends),
                                flat_case(-0.02, -0.05, lognormal, {put, 110, 1.5, {}}, dividends),
                                curved_case(lognormal, {put, 105, 1.5, {}}, dividends),
                                curved_case(lognormal, {put, 95, 1.5, {0.1, 0.3, 1.2, 1.5}}, dividends)})
    expect_quantlibs_value(given, 1e-4);
}

TEST(MarketGrid, MatchesQuantLibUnderLocalVolatility) {
  expect_quantlibs_value(curved_case(tilted_surface(0.15, 0.03), {put, 100, 2, {}}, {}), 1e-4);
  expect_quantlibs_value(curved_case(tilted_surface(0, 0), {put, 100, 1.5, {}}, {{0.25, 2}, {1.25, 3}}),
                         1e-4);
}

TEST(MarketGrid, MatchesQuantLibUnderHeston) {
  expect_quantlibs_value(curved_case(skewed_variance, {put, 105, 1.5, {}}, {{0.25, 2}}), 1e-3);
  expect_quantlibs_value(flat_case(0.03, 0, skewed_variance, {call, 95, 1, {}}, {{0.75, 4}}), 1e-3);
}

/// Returns the central difference of the price, where `move` changes an input by its second argument.
template <class Move>
double bumped_slope(const GridCase& given, double size, const Move& move) {
  const auto price_at = [&](double shift) {
    GridCase moved = given;
    move(moved, shift);
    return moved.value().price;
  };
  return (price_at(size) - price_at(-size)) / (2 * size);
}

/// Returns the change in price that the slopes by the growth and the discount predict for another market.
double predicted_change(const GridCase& given, const GridValue& value, const GridCase& moved) {
  const Carry before(given.market, given.asset());
  const Carry after(moved.market, moved.asset());
  double change = 0;
  for (const auto& [time, slope] : value.by_log_growth)
    change += slope * (after.log_growth(time) - before.log_growth(time));
  for (const auto& [time, slope] : value.by_log_discount)
    change += slope * (log_discount(moved.market, time) - log_discount(given.market, time));
  return change;
}

void expect_carry_slopes(const GridCase& given, const GridValue& value) {
  const auto expect_slope = [&](const auto& move) {
    GridCase moved = given;
    move(moved, 1e-6);
    EXPECT_THAT(predicted_change(given, value, moved) / 1e-6,
                near_share(bumped_slope(given, 1e-3, move), 5e-3, 0.02));
  };
  expect_slope([](GridCase& moved, double shift) { moved.market.curve = sloped_curve(shift); });
  expect_slope([](GridCase& moved, double shift) { moved.asset().dividend_curve[0].yield += shift; });
  EXPECT_THAT(
      value.scaling_delta,
      near_share(bumped_slope(given, 0.2, [](GridCase& moved, double shift) { moved.asset().spot += shift; }),
                 1e-3));
}

TEST(MarketGrid, TheAdjointMatchesBumpsUnderConstantVolatility) {
  const std::vector<CashDividend> dividends{{0.4, 4}, {1.1, 6}, {3, 10}};
  for (const EarlyOption& option :
       {EarlyOption{call, 95, 1.5, {}}, {put, 100, 1.8, {}}, {put, 105, 1.5, {0.4, 0.7, 1.5}}}) {
    const GridCase given = curved_case(ConstantVolatility{0.3}, option, dividends);
    const GridValue value = given.value(Greeks::all);
    expect_carry_slopes(given, value);
    const auto move = [](GridCase& moved, double shift) {
      moved.asset().dynamics = ConstantVolatility{0.3 + shift};
    };
    EXPECT_THAT(value.by_parameter,
                ::testing::ElementsAre(near_share(bumped_slope(given, 5e-3, move), 2e-3)));
  }
}

TEST(MarketGrid, TheAdjointMatchesBumpsUnderLocalVolatility) {
  for (const double sign : {call, put}) {
    const GridCase given =
        curved_case(tilted_surface(0.15, 0.03), {sign, 100, 1.8, {}}, {{0.4, 4}, {1.1, 6}, {3, 10}});
    const GridValue value = given.value(Greeks::all);
    expect_carry_slopes(given, value);
    ASSERT_EQ(value.by_parameter.size(), 3 * LocalVolatility::nodes);
    for (const auto& [slice, node] : {std::pair{0, 19}, {1, 21}, {2, 20}}) {
      const auto move = [slice, node](GridCase& moved, double shift) {
        std::get<LocalVolatility>(moved.asset().dynamics).slices[slice].volatilities[node] += shift;
      };
      EXPECT_THAT(value.by_parameter[(slice * LocalVolatility::nodes) + node],
                  near_share(bumped_slope(given, 5e-3, move), 0.01));
    }
  }
}

TEST(MarketGrid, TheAdjointMatchesBumpsUnderHeston) {
  using Variance = HestonVariance;
  const GridCase given = curved_case(skewed_variance, {put, 105, 1.5, {}}, {{0.4, 4}});
  const GridValue value = given.value(Greeks::all);
  expect_carry_slopes(given, value);
  const std::array parameters{&Variance::v0, &Variance::kappa, &Variance::theta, &Variance::xi,
                              &Variance::rho};
  ASSERT_EQ(value.by_parameter.size(), parameters.size());
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const auto move = [&](GridCase& moved, double shift) {
      std::get<Variance>(moved.asset().dynamics).*parameters[k] += shift;
    };
    EXPECT_THAT(value.by_parameter[k],
                near_share(bumped_slope(given, 0.05 * skewed_variance.*parameters[k], move), 0.01, 0.003));
  }
}

TEST(MarketGrid, ThetaMatchesAMoveOfToday) {
  const auto move_today = [](GridCase& moved, double shift) {
    moved.option.expiry -= shift;
    for (double& date : moved.option.dates) date -= shift;
    for (CashDividend& dividend : moved.asset().dividends) dividend.time -= shift;
    if (auto* local = std::get_if<LocalVolatility>(&moved.asset().dynamics)) {
      for (LocalVolatility::Slice& slice : local->slices) slice.end -= shift;
    }
  };
  for (const GridCase& given :
       {flat_case(0.05, 0.01, ConstantVolatility{0.3}, {call, 100, 1, {0.3, 0.45, 1}}, {{0.5, 4}}),
        flat_case(0.05, 0.01, tilted_surface(0.15, 0.03), {put, 105, 1.2, {}}, {{0.4, 2}, {2, 10}}),
        flat_case(0.05, 0.01, skewed_variance, {put, 105, 1, {}}, {{0.7, 2}})})
    EXPECT_THAT(given.value(Greeks::delta).theta, near_share(bumped_slope(given, 0.02, move_today), 0.01));
}

TEST(MarketGrid, OnlyAnAmericanIsExercisedBeforeADividendOfTheSameDay) {
  const auto price = [](const EarlyOption& option, const std::vector<CashDividend>& dividends) {
    return flat_case(0.04, 0, ConstantVolatility{0.25}, option, dividends).value().price;
  };
  // A dividend at the expiry costs an American call nothing, and raises a European's strike.
  EXPECT_THAT(price({call, 100, 1, {}}, {{1, 5}}), near_share(price({call, 100, 1, {1}}, {}), 1e-5));
  EXPECT_THAT(price({call, 100, 1, {1}}, {{1, 5}}), near_share(price({call, 105, 1, {1}}, {}), 1e-5));
  EXPECT_THAT(price({call, 100, 1, {0.5, 1}}, {{0.5, 5}}),
              near_share(price({call, 100, 1, {1}}, {{0.5, 5}}), 1e-5));
  EXPECT_THAT(price({call, 100, 1, {0.5 - 1e-6, 1}}, {{0.5, 5}}),
              near_share(price({call, 100, 1, {}}, {{0.5, 5}}), 1e-5));
}

TEST(MarketGrid, ADividendTakesNoMoreThanThePrice) {
  // A call with no strike that expires after the dividend is a call struck at the dividend.
  const GridValue value =
      flat_case(0, 0, ConstantVolatility{0.8}, {call, 0, 2, {2}}, {{1, 90}}).value(Greeks::delta);
  const double d = (std::log(100.0 / 90) / 0.8) + 0.4;
  using gridstride::testing::normal_cdf;
  EXPECT_THAT(value.price, near_share((100 * normal_cdf(d)) - (90 * normal_cdf(d - 0.8)), 1e-4));
  EXPECT_THAT(value.delta, near_share(normal_cdf(d), 1e-3));
}

TEST(MarketGrid, WithNoVolatilityTakesTheBestTime) {
  // 100 (exp(-0.05 t) - exp(-0.1 t)) is largest where exp(-0.05 t) is a half.
  for (const double volatility : {0.0, 1e-7}) {
    const GridValue value =
        flat_case(0.1, 0.05, ConstantVolatility{volatility}, {call, 100, 30, {}}).value(Greeks::delta);
    EXPECT_NEAR(value.price, 25, 1e-6);
    EXPECT_NEAR(value.delta, 0.5, 1e-4);
  }
  EXPECT_NEAR(flat_case(0.05, 0, ConstantVolatility{0}, {put, 100, 1, {}}, {{0.2, 10}}).value().price,
              (110 * std::exp(-0.01)) - 100, 1e-9);
  EXPECT_NEAR(flat_case(0, 0, ConstantVolatility{0}, {put, 100, 1, {}}).value().price, 0, 1e-12);
}

TEST(MarketGrid, ALongPutUnderAStrongCarryIsThePerpetualOne) {
  const double power = 2 * 0.08 / (0.1 * 0.1);
  const double boundary = 100 * power / (1 + power);
  const double expected = (100 - boundary) * std::pow(boundary / 100, power);
  const GridValue value =
      flat_case(0.08, 0, ConstantVolatility{0.1}, {put, 100, 30, {}}).value(Greeks::delta);
  EXPECT_THAT(value.price, near_share(expected, 1e-4));
  EXPECT_THAT(value.delta, near_share(-power * expected / 100, 1e-3));
}

TEST(MarketGrid, ExercisesTodayOnlyIfItMay) {
  const ConstantVolatility lognormal{0.2};
  for (const EarlyOption& option : {EarlyOption{put, 200, 1, {}}, {put, 200, 1, {0, 1}}, {put, 200, 0, {}}}) {
    const GridValue value = flat_case(0.05, 0, lognormal, option).value(Greeks::all);
    EXPECT_THAT(value, ::testing::FieldsAre(100, 0, -1, 0, -1, 0, ::testing::IsEmpty(), ::testing::IsEmpty(),
                                            std::vector{0.0}));
  }
  EXPECT_THAT(flat_case(0.05, 0, lognormal, {put, 200, 1, {0.25, 1}}).value().price,
              near_share((200 * std::exp(-0.0125)) - 100, 1e-7));
}

TEST(MarketGrid, MoreRightsAreWorthMoreAndAEuropeanHasBlacksPrice) {
  gridstride::testing::check_property(
      [] {
        const auto between = [](double low, double high) {
          return std::lerp(low, high, *rc::gen::resize(100, rc::gen::inRange(0, 1001)) / 1000.0);
        };
        const double expiry = std::exp(between(-6, 3.4));
        const double volatility = between(0.02, 0.8);
        const double deviation = volatility * std::sqrt(expiry);
        const double sign = between(-1, 1) > 0 ? call : put;
        const double rate = between(-0.03, 0.1);
        const double yield = between(-0.02, 0.08);
        const double forward = 100 * std::exp((rate - yield) * expiry);
        const double strike = forward * std::exp(between(-3, 3) * std::min(deviation, 1.0));
        const auto value = [&](const std::vector<double>& dates, Greeks greeks = Greeks::none) {
          return flat_case(rate, yield, ConstantVolatility{volatility}, {sign, strike, expiry, dates})
              .value(greeks);
        };
        using gridstride::testing::normal_cdf;
        const double d = (std::log(forward / strike) / deviation) + (deviation / 2);
        const double black =
            sign * std::exp(-rate * expiry) *
            ((forward * normal_cdf(sign * d)) - (strike * normal_cdf(sign * (d - deviation))));
        const GridValue european = value({expiry});
        const GridValue bermudan = value({expiry / 5, expiry / 2, expiry});
        const GridValue american = value({}, Greeks::all);
        RC_ASSERT(std::abs(european.price - black) <= european.error + 1e-9);
        RC_ASSERT(bermudan.price + bermudan.error + 1e-9 >= black);
        RC_ASSERT(american.price + american.error + 1e-9 >= bermudan.price - bermudan.error);
        RC_ASSERT(american.price == value({}).price);
      },
      12);
}

}  // namespace
}  // namespace gridstride::finance::assets
