/// Euribor's curves and trades against QuantLib's, and their risk against bumping.
#include <ql/indexes/ibor/euribor.hpp>
#include <ql/instruments/makevanillaswap.hpp>
#include <ql/instruments/vanillaswap.hpp>
#include <ql/termstructures/yield/discountcurve.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>

#include "support/checks.hpp"
#include "support/market.hpp"
#include "support/quantlib.hpp"

namespace gridstride {
namespace {

namespace ql = QuantLib;
using namespace std::chrono;
using testing::converted;

/// The indices and the discount curve, as QuantLib sees the same discount factors.
struct EuroMarket {
  EuroMarket() { ql::Settings::instance().evaluationDate() = converted(testing::today); }

  [[nodiscard]] ql::Handle<ql::YieldTermStructure> copy_of(Index index) const {
    std::vector<ql::Date> dates{converted(testing::today)};
    std::vector<double> discounts{1};
    for (const Curve::Pillar& pillar : curve.curve_of(index)->pillars()) {
      dates.push_back(converted(pillar.date.value_or(Date{})));
      discounts.push_back(pillar.discount);
    }
    const auto copy = ql::ext::make_shared<ql::DiscountCurve>(dates, discounts, ql::Actual365Fixed());
    copy->enableExtrapolation();
    return ql::Handle<ql::YieldTermStructure>(copy);
  }
  [[nodiscard]] ql::MakeVanillaSwap swap(const ql::ext::shared_ptr<ql::IborIndex>& index,
                                         double years) const {
    return ql::MakeVanillaSwap(static_cast<int>(years) * ql::Years, index, 0.03)
        .withDiscountingTermStructure(copy_of(Index::estr));
  }
  [[nodiscard]] TradePrice priced(const Trade& trade) const {
    Context context = Context::cpu(1);
    return price(context, {.curve = curve}, std::vector{trade}).trades[0];
  }

  Curve curve = testing::EuroQuotes().curve();
  ql::ext::shared_ptr<ql::IborIndex> three_months =
      ql::ext::make_shared<ql::Euribor3M>(copy_of(Index::euribor_3m));
  ql::ext::shared_ptr<ql::IborIndex> six_months =
      ql::ext::make_shared<ql::Euribor6M>(copy_of(Index::euribor_6m));
};

TEST(Euribor, QuantLibFindsEveryQuoteOnTheCurves) {
  const EuroMarket market;
  const testing::EuroQuotes quotes;
  EXPECT_NEAR(market.six_months->forecastFixing(converted(testing::today)), quotes.six_months[0].rate, 1e-12);
  EXPECT_NEAR(market.six_months->forecastFixing(converted(2025y / 8 / 8)), quotes.six_months[1].rate, 1e-12);
  for (const CurveQuote& quote : std::span(quotes.six_months).subspan(2))
    EXPECT_NEAR(ql::VanillaSwap(market.swap(market.six_months, quote.tenor)).fairRate(), quote.rate, 1e-11);
  for (const CurveQuote& quote : std::span(quotes.three_months).subspan(1)) {
    const ql::VanillaSwap with_spread =
        market.swap(market.three_months, quote.tenor).withFloatingLegSpread(quote.rate);
    EXPECT_NEAR(with_spread.NPV(), ql::VanillaSwap(market.swap(market.six_months, quote.tenor)).NPV(), 1e-11);
  }
}

TEST(Euribor, ASwapWithASpreadHasQuantLibsValueParRateAndAnnuity) {
  const EuroMarket market;
  const ql::VanillaSwap expected = market.swap(market.three_months, 7)
                                       .withEffectiveDate(converted(2026y / 5 / 29))
                                       .withFloatingLegSpread(0.002)
                                       .withNominal(1e6);
  const TradePrice swap = market.priced({.type = TradeType::swap,
                                         .tenor = 7,
                                         .strike = 0.03,
                                         .notional = 1e6,
                                         .start_date = 2026y / 5 / 29,
                                         .index = Index::euribor_3m,
                                         .spread = 0.002});
  EXPECT_NEAR(swap.price.value, expected.NPV(), 1e-6);
  EXPECT_NEAR(swap.figures.par_rate.value_or(0), expected.fairRate(), 1e-13);
  EXPECT_NEAR(swap.figures.annuity.value_or(0), -1e4 * expected.fixedLegBPS(), 1e-6);
}

TEST(Euribor, AnFraSettlesOnTheFixingWhateverItsOwnPeriod) {
  const EuroMarket market;
  const Date start = 2026y / 3 / 10;
  const double fixing = market.six_months->forecastFixing(market.six_months->fixingDate(converted(start)));
  for (const Date end : {2026y / 9 / 10, 2027y / 1 / 11}) {
    const double accrual = static_cast<double>((sys_days(end) - sys_days(start)).count()) / 360;
    const TradePrice fra = market.priced({.type = TradeType::fra,
                                          .strike = 0.01,
                                          .end_date = end,
                                          .start_date = start,
                                          .index = Index::euribor_6m});
    EXPECT_NEAR(fra.price.value,
                market.copy_of(Index::estr)->discount(converted(start)) * accrual * (fixing - 0.01) /
                    (1 + (accrual * fixing)),
                1e-14);
    EXPECT_NEAR(fra.figures.par_rate.value_or(0), fixing, 1e-14);
  }
}

TEST(Euribor, RiskToEveryQuoteOfEveryCurveEqualsBumping) {
  testing::EuroQuotes quotes;
  const std::vector<Trade> book{
      {.type = TradeType::swap,
       .expiry = 1,
       .tenor = 6,
       .strike = 0.01,
       .index = Index::euribor_3m,
       .notionals = {6, 5, 4, 3, 2, 1}},
      {.type = TradeType::fra, .expiry = 0.75, .tenor = 0.75, .strike = 0.01, .index = Index::euribor_6m},
      {.expiry = 2, .tenor = 4, .strike = 0.025, .index = Index::euribor_6m},
      {.type = TradeType::cap, .expiry = 0.5, .tenor = 3, .strike = 0.025, .index = Index::euribor_3m}};
  Context context = Context::cpu(1);
  const auto priced = [&] {
    return price(context, {.curve = quotes.curve(), .volatility = {0.15}, .displacement = 0.03}, book,
                 {.paths = 32, .precision = Precision::f64});
  };
  std::vector<double> slopes;
  for (std::vector<CurveQuote>* curve : {&quotes.overnight, &quotes.six_months, &quotes.three_months}) {
    for (CurveQuote& quote : *curve)
      slopes.push_back(testing::slope_by(quote.rate, [&] { return priced().price.value; }));
  }
  EXPECT_TRUE(testing::all_near(testing::values_of(priced().greeks.curve_quotes), slopes, 2e-6));
}

}  // namespace
}  // namespace gridstride
