#include "finance/market/legs.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using namespace std::chrono;
using enum TradeType;
using Dated = OnBackend;

const Simulation prices_only{.paths = 1 << 16, .greeks = Greeks::none, .sampler = Sampler::sobol};

TEST_P(Dated, PayerLessReceiverIsTheSwap) {
  const Trade payer{.tenor = 3,
                    .strike = 0.035,
                    .expiry_date = 2026y / 7 / 15,
                    .frequency = Frequency::semiannual,
                    .day_count = DayCount::thirty_360};
  std::vector<Trade> book{payer, payer, payer};
  book[1].side = Side::receiver;
  book[1].notional = book[2].notional = -1;
  book[2].type = swap;
  const PriceResult result = price(context(), dated_model(), book, prices_only);
  EXPECT_LT(result.trades[2].price.value, -0.005);
  EXPECT_TRUE(agrees(result.price, 0, 1e-5));
}

TEST_P(Dated, AParSwapHasRiskOnlyToItsOwnQuote) {
  const LiborMarketModel model = calibrate(dated_model(), swaption_quotes()).model;
  for (const CurveQuote& quote : swap_rates()) {
    const std::vector<Trade> book{{.type = swap, .tenor = quote.tenor, .strike = quote.rate}};
    const PriceResult result = price(context(), model, book, {.paths = 2, .precision = Precision::f64});
    EXPECT_NEAR(result.price.value, 0, 1e-13);
    for (const QuoteRisk& risk : result.greeks.curve_quotes) {
      const bool own = risk.label == finance::tenor_label(quote.tenor);
      EXPECT_NEAR(risk.risk.value, own ? 0.92 * quote.tenor : 0, own ? 0.11 * quote.tenor : 1e-11)
          << risk.label;
    }
  }
}

/// With one factor and a flat volatility, a swap's displaced rate is all but lognormal.
TEST_P(Dated, ASwaptionHasBlacksPriceWhateverDayItExpires) {
  const LiborMarketModel model = dated_model({{10, 0.04}}, 1);
  const Curve curve = Curve::from_overnight_swaps(Index::sofr, today, std::vector<CurveQuote>{{10, 0.04}});
  const finance::Calendar calendar(curve);
  for (const int day : {1, 3, 18, 44, 100, 400, 1000}) {
    const Date expiry = sys_days(today) + days(day);
    const finance::SwapLegs legs = finance::Projection::of(curve, Index::sofr).quoted_swap(expiry, 0.25);
    const double annuity = finance::present_value(curve, legs.annuity);
    const double level = legs.par_rate(curve) + (0.03 * 360 / 365);
    const double black =
        annuity * level * ((2 * normal_cdf(0.07 * std::sqrt(calendar.time(calendar.adjust(expiry))))) - 1);
    const std::vector<Trade> book{{.tenor = 0.25, .expiry_date = expiry}};
    EXPECT_TRUE(agrees(price(context(), model, book, prices_only).price, black, 1e-3 * black, 1e-3 * black))
        << day;
  }
}

/// Lyashenko and Mercurio: Black's formula with the variance of T_start + (T_end - T_start) / 3.
TEST_P(Dated, ACompoundedCapletGoesOnDiffusingThroughItsPeriod) {
  LiborMarketModel model = dated_model({{10, 0.04}}, 1);
  model.fixings[2025y / 2 / 7] = 0.04;
  const Curve curve = Curve::from_overnight_swaps(Index::sofr, today, std::vector<CurveQuote>{{10, 0.04}});
  const finance::Calendar calendar(curve);
  for (const auto& [start, end] : {std::pair<Date, Date>{2025y / 2 / 12, 2025y / 5 / 12},
                                   {2026y / 3 / 20, 2026y / 6 / 18},
                                   {2025y / 2 / 7, 2025y / 5 / 7}}) {
    const double from = std::max(calendar.time(start), 0.0);
    const double to = calendar.time(end);
    const double growth = curve.discount(from) / curve.discount(to);
    const double level = growth - 1 + (0.03 * (to - from));
    const double black =
        curve.discount(to) * level * ((2 * normal_cdf(0.07 * std::sqrt(from + ((to - from) / 3)))) - 1);
    const std::vector<Trade> book{{.type = cap, .end_date = end, .start_date = start}};
    EXPECT_TRUE(agrees(price(context(), model, book, prices_only).price, black, 1e-3 * black, 2e-3 * black))
        << finance::iso(start);
  }
}

TEST_P(Dated, APriceDoesNotDependOnTheRestOfTheBook) {
  const LiborMarketModel model = calibrate(dated_model(), swaption_quotes()).model;
  std::vector<Trade> book{{.tenor = 2, .expiry_date = 2025y / 11 / 3}};
  const Estimate alone = price(context(), model, book, prices_only).price;
  book.push_back({.type = floor, .tenor = 2, .frequency = Frequency::annual});
  book.push_back({.expiry = 45.0 / 365, .tenor = 35});
  EXPECT_TRUE(agrees(price(context(), model, book, prices_only).trades[0].price, alone.value,
                     3e-3 * alone.value, 3 * alone.error.value_or(0)));
}

TEST_P(Dated, RiskPerTradeNeedsGreeksWithPathsOrWithout) {
  for (const auto type : {TradeType::swap, TradeType::swaption}) {
    const std::vector<Trade> book{{.type = type, .expiry = 1, .tenor = 2}};
    const Simulation simulation{.paths = 256, .greeks = Greeks::none, .per_trade = true};
    EXPECT_THAT([&] { return price(context(), dated_model(), book, simulation); },
                Refuses("risk per trade needs greeks"));
  }
}

TEST_P(Dated, ATradeThatIsOverIsWorthNothingAndLeavesTheRestAlone) {
  const Simulation few{.paths = 256, .training_paths = 1, .per_trade = true};
  std::vector<Trade> book{{.expiry = 1, .tenor = 2}};
  const PriceResult alone = price(context(), dated_model(), book, few);
  book.insert(book.end(), {{.id = "expired", .tenor = 1, .notional = 1e9, .expiry_date = 2025y / 2 / 7},
                           {.id = "uncalled", .type = bermudan, .tenor = 2, .expiry_date = 2023y / 6 / 7},
                           {.id = "swap", .type = swap, .tenor = 1, .start_date = 2020y / 2 / 6},
                           {.id = "cap", .type = cap, .tenor = 1, .start_date = 2024y / 2 / 6}});
  const PriceResult result = price(context(), dated_model(), book, few);
  EXPECT_NEAR(result.price.value, alone.price.value, 1e-8);
  EXPECT_NEAR(result.greeks.parallel_delta.value_or(Estimate{}).value,
              alone.greeks.parallel_delta.value_or(Estimate{}).value, 1e-6);
  for (const TradePrice& trade : std::span(result.trades).subspan(1)) {
    EXPECT_EQ(trade.price, (Estimate{0, 0})) << trade.id;
    EXPECT_EQ(trade.greeks.parallel_delta, (Estimate{0, 0})) << trade.id;
  }
  using ::testing::AllOf, ::testing::HasSubstr;
  EXPECT_THAT(
      result.warnings,
      ::testing::ElementsAre(AllOf(HasSubstr("2 trades: expired"), HasSubstr("'uncalled' (on 2024-06-06)")),
                             AllOf(HasSubstr("2 trades: matured"), HasSubstr("'cap' (on 2025-02-10)"))));
}

ON_BOTH_DEVICES(Dated);

PriceResult priced(const Trade& trade, const LiborMarketModel& model = dated_model()) {
  Context context = Context::cpu(1);
  return price(context, model, std::vector{trade}, {.paths = 1, .training_paths = 1});
}

TEST(DatedInput, SaysWhenADateMoves) {
  EXPECT_THAT(priced({.tenor = 1, .expiry_date = 2025y / 7 / 4}).warnings,
              ::testing::ElementsAre(::testing::HasSubstr("2025-07-07")));
}

TEST(DatedInput, AnEndDateMayBeGivenAsAdjusted) {
  const Trade by_tenor{.type = swap, .tenor = 2, .strike = 0.03, .start_date = 2026y / 3 / 11};
  Trade by_date = by_tenor;
  by_date.end_date = 2028y / 3 / 13;
  EXPECT_EQ(priced(by_date).price, priced(by_tenor).price);
  by_date.end_date = 2028y / 3 / 14;
  EXPECT_THAT(priced(by_date).warnings,
              ::testing::ElementsAre(::testing::HasSubstr("only 2026-03-11 to 2026-03-16")));
}

TEST(DatedInput, WarnsOfFixingsInAnotherUnitAndOfUnquotedVolatilities) {
  LiborMarketModel model = calibrate(dated_model(), swaption_quotes()).model;
  model.fixings[2025y / 2 / 7] = 0.00043;
  EXPECT_THAT(priced({.expiry = 7, .tenor = 1}, model).warnings,
              ::testing::ElementsAre(::testing::HasSubstr("extrapolated"), ::testing::HasSubstr("units")));
}

TEST(DatedInput, TheLadderLeavesOutAShiftThatTheModelCannotTake) {
  Context context = Context::cpu(1);
  const PriceResult result = price(context, dated_model(), std::vector<Trade>{{.expiry = 1, .tenor = 1}},
                                   {.paths = 9, .ladder = {-0.1, 0.01}});
  EXPECT_EQ(result.ladder.size(), 2);
  EXPECT_FALSE(result.run.partial);
  EXPECT_THAT(result.warnings, ::testing::ElementsAre(::testing::HasSubstr("-1000 bp")));
}

TEST(DatedInput, AnOffsetCountsFromTheForwardRate) {
  const auto value = [](std::optional<double> strike, double offset) {
    return priced({.type = swap, .expiry = 1, .tenor = 3, .strike = strike, .strike_offset = offset})
        .price.value;
  };
  EXPECT_NEAR(value({}, 0.01), value(0.05, 0) - value(0.04, 0), 1e-7);
  EXPECT_THAT([&] { value(0.04, 0.01); }, Refuses("strike_offset"));
}

TEST(DatedInput, DaysAreNotYears) {
  // The swap starts on 2027-06-03, and 2028 is a leap year.
  const Trade by_date{.type = swap, .strike = 0.03, .end_date = 2028y / 6 / 2, .start_date = 2027y / 6 / 3};
  Trade by_days = by_date;
  by_days.end_date.reset();
  by_days.tenor = 1;
  EXPECT_NE(priced(by_days).price, priced(by_date).price);
  by_days.tenor_in_days = true;
  EXPECT_EQ(priced(by_days).price, priced(by_date).price);
}

TEST(DatedInput, WarnsOfACashFlowFarBeforeTheFirstPillar) {
  const Trade one_year{.id = "short", .type = swap, .tenor = 1};
  const CurveQuote overnight{1.0 / 365, 0.05, true, QuoteKind::deposit};
  EXPECT_THAT(priced(one_year, dated_model({overnight, {2, 0.04}})).warnings,
              ::testing::ElementsAre(::testing::AllOf(::testing::HasSubstr("'short'"),
                                                      ::testing::HasSubstr("first pillar, 2Y"))));
  EXPECT_THAT(priced(one_year).warnings, ::testing::IsEmpty());
}

TEST(DatedInput, NamesTheTradeAndTheCause) {
  EXPECT_THAT([] { priced({.type = swap, .expiry = 5, .tenor = 1, .start_date = 2026y / 2 / 6}); },
              Refuses("before its expiry"));
  EXPECT_THAT([] { priced({.type = swap, .tenor = 1, .start_date = 2025y / 2 / 6}); },
              Refuses("no fixing for 2025-02-06"));
  EXPECT_THAT([] { priced({.expiry = 0.3, .tenor = 1}); }, Refuses("whole months"));
  EXPECT_THAT([] { priced({.expiry = 1, .end_date = 2025y / 6 / 2}); }, Refuses("not after its start"));
  EXPECT_THAT([] { priced({.expiry = 1, .end_date = 2500y / 6 / 2}); }, Refuses("2198"));
  EXPECT_THAT([] { priced({.expiry = 60, .tenor = 60}); }, Refuses("raise accrual"));
  EXPECT_THAT([] { priced({.type = bermudan, .expiry = 1, .tenor = 1, .frequency = Frequency::monthly}); },
              Refuses("accrual"));
}

}  // namespace
}  // namespace gridstride
