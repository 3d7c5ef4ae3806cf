/// Closed forms, and early exercise under Heston, against QuantLib's analytic and finite-difference engines.
#include <ql/exercise.hpp>
#include <ql/instruments/asianoption.hpp>
#include <ql/pricingengines/asian/analytic_discr_geom_av_price.hpp>
#include <ql/pricingengines/vanilla/analyticeuropeanengine.hpp>
#include <ql/pricingengines/vanilla/analytichestonengine.hpp>
#include <ql/pricingengines/vanilla/fdhestonvanillaengine.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/volatility/equityfx/blackconstantvol.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/actual360.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/reference_equity.hpp"

namespace gridstride {
namespace {

namespace ql = QuantLib;
using namespace testing;

ql::Date after(double years) {
  ql::Settings::instance().evaluationDate() = ql::Date(1, ql::January, 2025);
  return ql::Date(1, ql::January, 2025) + static_cast<int>(std::lround(360 * years));
}

ql::Handle<ql::YieldTermStructure> flat(double rate) {
  return ql::Handle<ql::YieldTermStructure>(
      ql::ext::make_shared<ql::FlatForward>(after(0), rate, ql::Actual360()));
}

auto converted(const BlackScholes& m) {
  return ql::ext::make_shared<ql::BlackScholesMertonProcess>(
      ql::Handle<ql::Quote>(ql::ext::make_shared<ql::SimpleQuote>(m.spot)), flat(m.dividend), flat(m.rate),
      ql::Handle<ql::BlackVolTermStructure>(ql::ext::make_shared<ql::BlackConstantVol>(
          after(0), ql::NullCalendar(), m.volatility, ql::Actual360())));
}

auto converted(const Heston& m) {
  return ql::ext::make_shared<ql::HestonModel>(ql::ext::make_shared<ql::HestonProcess>(
      flat(m.rate), flat(m.dividend), ql::Handle<ql::Quote>(ql::ext::make_shared<ql::SimpleQuote>(m.spot)),
      m.v0, m.kappa, m.theta, m.xi, m.rho));
}

std::vector<ql::Date> dates_of(const Option& option) {
  std::vector<ql::Date> dates;
  for (int k = 1; k <= option.dates; ++k) dates.push_back(after(k * option.expiry / option.dates));
  return dates;
}

double analytic_price(const EquityModel& model, const Option& option) {
  const double strike = option.strike.value_or(0);
  const auto side = option.side == OptionSide::call ? ql::Option::Call : ql::Option::Put;
  const auto payoff = [&](double at) { return ql::ext::make_shared<ql::PlainVanillaPayoff>(side, at); };
  const auto exercise = ql::ext::make_shared<ql::EuropeanExercise>(after(option.expiry));
  const auto european = [&](double at) {
    ql::VanillaOption vanilla(payoff(at), exercise);
    if (const auto* heston = std::get_if<Heston>(&model)) {
      vanilla.setPricingEngine(
          ql::ext::make_shared<ql::AnalyticHestonEngine>(converted(*heston), 1e-13, 100'000));
    } else {
      vanilla.setPricingEngine(
          ql::ext::make_shared<ql::AnalyticEuropeanEngine>(converted(std::get<BlackScholes>(model))));
    }
    return vanilla.NPV();
  };
  if (option.type == OptionType::european) return european(strike);
  if (option.type == OptionType::digital)
    return std::abs(european(strike + 0.01) - european(strike - 0.01)) / 0.02;
  double product = 1;
  for (const double fixing : option.fixings) product *= fixing;
  ql::DiscreteAveragingAsianOption asian(ql::Average::Geometric, product, option.fixings.size(),
                                         dates_of(option), payoff(strike), exercise);
  asian.setPricingEngine(ql::ext::make_shared<ql::AnalyticDiscreteGeometricAveragePriceAsianEngine>(
      converted(std::get<BlackScholes>(model))));
  return asian.NPV();
}

void expect_quantlibs(const EquityModel& model, const Option& option) {
  const ClosedForm form = closed_forms(model, std::vector{option}).book.value_or(ClosedForm{});
  const double middle = analytic_price(model, option);
  EXPECT_NEAR(form.price, middle, 1e-6 * middle);
  EXPECT_EQ(form.greeks.size(), std::holds_alternative<Heston>(model) ? 9 : 5);
  for (const auto& [greek, value] : form.greeks) {
    const double bump = greek <= EquityGreek::gamma ? 0.02 : 1e-4;
    std::array ends{model, model};
    input_of(ends[0], greek) -= bump;
    input_of(ends[1], greek) += bump;
    const double low = analytic_price(ends[0], option);
    const double high = analytic_price(ends[1], option);
    const double expected =
        greek == EquityGreek::gamma ? (high - (2 * middle) + low) / (bump * bump) : (high - low) / (2 * bump);
    EXPECT_NEAR(value, expected, 1e-6 + (2e-4 * std::abs(expected))) << static_cast<int>(greek);
  }
}

TEST(ClosedForms, AreQuantLibs) {
  for (const OptionSide side : {OptionSide::call, OptionSide::put}) {
    for (const EquityModel& model :
         std::vector<EquityModel>{lognormal, Heston{100, 0.03, 0.01, 0.04, 2, 0.05, 0.3, -0.7},
                                  Heston{100, 0, 0, 0.04, 0.5, 0.04, 1, -0.9},
                                  Heston{100, -0.01, 0.02, 0.09, 0.3, 0.02, 0.9, 0.5}}) {
      for (const double expiry : {0.1, 10.0}) {
        expect_quantlibs(model, {.side = side, .expiry = expiry, .strike = 103});
        expect_quantlibs(model, {.type = OptionType::digital, .side = side, .expiry = expiry, .strike = 96});
      }
    }
    for (const auto& fixings : {std::vector<double>{}, {95, 108}}) {
      expect_quantlibs(lognormal, {.type = OptionType::asian,
                                   .side = side,
                                   .expiry = 1,
                                   .strike = 101,
                                   .dates = 12,
                                   .average = Average::geometric,
                                   .fixings = fixings});
    }
  }
}

using HestonExercise = OnBackend;

TEST_P(HestonExercise, AgreesWithFiniteDifferences) {
  const Heston model{
      .spot = 100, .rate = 0.06, .v0 = 0.05, .kappa = 2, .theta = 0.06, .xi = 0.5, .rho = -0.6};
  const Option put{
      .type = OptionType::bermudan, .side = OptionSide::put, .expiry = 1, .strike = 105, .dates = 12};
  ql::VanillaOption option(ql::ext::make_shared<ql::PlainVanillaPayoff>(ql::Option::Put, 105),
                           ql::ext::make_shared<ql::BermudanExercise>(dates_of(put)));
  option.setPricingEngine(ql::ext::make_shared<ql::FdHestonVanillaEngine>(converted(model), 120, 300, 80));
  const EquityResult result = price(context(), model, std::vector{put});
  EXPECT_TRUE(agrees(result.price, option.NPV(), 0, 0.003));
  EXPECT_TRUE(agrees(result.trades[0].upper.value_or(Estimate{}), option.NPV(), 0, 0.005));
  EXPECT_TRUE(agrees(result.greeks.at(EquityGreek::spot), option.delta(), 0, 0.001));
  EXPECT_TRUE(agrees(result.greeks.at(EquityGreek::gamma), option.gamma(), 0, 2e-4));
}

ON_BOTH_DEVICES(HestonExercise);

}  // namespace
}  // namespace gridstride
