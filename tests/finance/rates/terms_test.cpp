/// Each term of a trade, against plain trades that add up to it or against its payments worked out by hand.
#include "support/checks.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using namespace std::chrono;
using enum TradeType;
using ::testing::ElementsAre;

const LiborMarketModel& quoted_model() {
  static const LiborMarketModel model = calibrate(dated_model(), cube_quotes()).model;
  return model;
}

PriceResult valued(const std::vector<Trade>& book, const LiborMarketModel& model = quoted_model()) {
  Context context = Context::cpu(1);
  return price(context, model, book, {.paths = 2048, .sampler = Sampler::sobol, .training_paths = 2048});
}

double value_of(const std::vector<Trade>& book) {
  return valued(book).price.value;
}

std::vector<Date> fixed_dates(const Trade& trade, Date Payment::* which = &Payment::end) {
  std::vector<Date> dates;
  for (const Payment& payment : cash_flows(quoted_model(), trade)) {
    if (payment.kind == Payment::Kind::fixed) dates.push_back(payment.*which);
  }
  return dates;
}

TEST(Terms, SchedulesOfNotionalsAndStrikesAreSumsOfPlainSwaps) {
  const auto plain = [](double tenor, double strike, double notional) {
    return Trade{.type = swap, .tenor = tenor, .strike = strike, .notional = notional};
  };
  EXPECT_NEAR(value_of({{.type = swap, .tenor = 3, .strike = 0.03, .notionals = {5, 3, 2}}}),
              value_of({plain(1, 0.03, 2), plain(2, 0.03, 1), plain(3, 0.03, 2)}), 1e-14);
  EXPECT_NEAR(value_of({{.type = swap, .tenor = 2, .strikes = {0.02, 0.05}}}),
              value_of({plain(2, 0.05, 1), plain(1, 0.05, -1), plain(1, 0.02, 1)}), 1e-14);
  EXPECT_NEAR(value_of({{.type = swap, .tenor = 4, .strike = 0.03, .spread = 0.01}}),
              value_of({plain(4, 0.02, 1)}), 1e-14);
}

TEST(Terms, StubsMonthEndsAndLagsGiveTheDatesOfTheConfirmation) {
  Trade trade{.type = swap, .strike = 0.03, .end_date = 2027y / 9 / 15, .start_date = 2025y / 4 / 15};
  EXPECT_THAT(fixed_dates(trade), ElementsAre(2025y / 9 / 15, 2026y / 9 / 15, 2027y / 9 / 15));
  trade.stub = Stub::long_front;
  EXPECT_THAT(fixed_dates(trade), ElementsAre(2026y / 9 / 15, 2027y / 9 / 15));
  trade.stub = Stub::short_back;
  EXPECT_THAT(fixed_dates(trade), ElementsAre(2026y / 4 / 15, 2027y / 4 / 15, 2027y / 9 / 15));
  trade.stub = Stub::long_back;
  trade.payment_lag = 3;
  EXPECT_THAT(fixed_dates(trade, &Payment::date), ElementsAre(2026y / 4 / 20, 2027y / 9 / 20));

  trade = {.type = swap, .tenor = 0.5, .start_date = 2025y / 4 / 30, .frequency = Frequency::quarterly};
  EXPECT_THAT(fixed_dates(trade), ElementsAre(2025y / 7 / 31, 2025y / 10 / 31));
  trade.end_of_month = false;
  EXPECT_THAT(fixed_dates(trade), ElementsAre(2025y / 7 / 30, 2025y / 10 / 30));
}

TEST(Terms, StraddlesAndCollarsAreTheirParts) {
  const Trade payer{.expiry = 1.5, .tenor = 3, .strike = 0.035};
  Trade receiver = payer;
  receiver.side = Side::receiver;
  Trade both = payer;
  both.type = straddle;
  EXPECT_NEAR(value_of({both}), value_of({payer, receiver}), 1e-14);
  EXPECT_NEAR(value_of({{.type = collar, .tenor = 3, .strike = 0.045, .floor_strikes = {0.03}}}),
              value_of({{.type = cap, .tenor = 3, .strike = 0.045},
                        {.type = floor, .tenor = 3, .strike = 0.03, .notional = -1}}),
              1e-14);
}

TEST(Terms, ThePremiumIsPaidByTheBuyerUnlessItIsPast) {
  for (const double notional : {1, -1}) {
    Trade trade{.expiry = 1, .tenor = 2, .notional = notional};
    const double without = value_of({trade});
    trade.premiums = {{0.5, 2026y / 2 / 10}, {7, 2025y / 2 / 7}};
    EXPECT_NEAR(value_of({trade}),
                without - (notional * 0.5 *
                           Curve::from_overnight_swaps(Index::sofr, today, swap_rates()).discount(1)),
                1e-14);
  }
}

TEST(Terms, ParYieldSettlementDiscountsTheAnnuityAtTheSwapRate) {
  Trade trade{.expiry = 1, .tenor = 4, .strike = 0.04, .day_count = DayCount::thirty_360};
  const TradePrice physical = valued({trade}).trades[0];
  double discount = Curve::from_overnight_swaps(Index::sofr, today, swap_rates()).discount(367.0 / 365);
  double annuity = 0;
  for (const Payment& payment : cash_flows(quoted_model(), trade)) {
    if (payment.kind != Payment::Kind::fixed) continue;
    discount /= 1 + (payment.accrual * physical.figures.par_rate.value_or(0));
    annuity += payment.accrual * discount;
  }
  trade.settlement = Settlement::par_yield;
  EXPECT_NEAR(value_of({trade}), physical.price.value * annuity / physical.figures.annuity.value_or(0),
              1e-14);
}

TEST(Terms, ACancellableSwapIsASwapAndABermudanOnItsOpposite) {
  const Trade plain{.type = swap, .tenor = 4, .strike = 0.04};
  Trade trade = plain;
  trade.type = cancellable;
  Trade option{
      .type = bermudan, .side = Side::receiver, .tenor = 3, .strike = 0.04, .expiry_date = 2026y / 2 / 10};
  EXPECT_NEAR(value_of({trade}), value_of({plain, option}), 1e-9);
  trade.counterparty_cancels = true;
  option.side = Side::payer;
  option.notional = -1;
  EXPECT_NEAR(value_of({trade}), value_of({plain, option}), 1e-9);
}

TEST(Terms, ASwapNeedsNoModelAndIsTheSumOfItsPayments) {
  const LiborMarketModel curves{.curve = EuroQuotes().curve()};
  for (const Trade& trade : std::vector<Trade>{
           {.type = swap,
            .side = Side::receiver,
            .tenor = 3,
            .strike = 0.01,
            .notional = -7,
            .index = Index::euribor_3m,
            .spread = 0.001,
            .notionals = {3, 2, 1},
            .premiums = {{0.1, 2025y / 3 / 3}}},
           {.type = fra, .expiry = 0.25, .tenor = 0.5, .strike = 0.01, .index = Index::euribor_6m}}) {
    double sum = 0;
    for (const Payment& payment : cash_flows(curves, trade)) sum += payment.amount * payment.discount;
    const PriceResult result = valued({trade}, curves);
    EXPECT_NEAR(result.price.value, sum, 1e-13);
    EXPECT_EQ(result.run.paths, 0);
    EXPECT_EQ(result.trades[0].method, Method::exact);
  }
  EXPECT_THAT([&] { valued({{.id = "option", .expiry = 1, .tenor = 1}}, curves); },
              Refuses("'option'", "[model]"));
}

TEST(Terms, TimeDecayIsADaysInterestLessADaysVariance) {
  const auto decay = [](const PriceResult& result) {
    return result.greeks.time_decay.value_or(Estimate{}).value;
  };
  const double interest =
      -std::log(Curve::from_overnight_swaps(Index::sofr, today, swap_rates()).discount(1.0 / 365));
  const PriceResult linear = valued({{.type = swap, .expiry = 1, .tenor = 3, .strike = 0.01}});
  EXPECT_NEAR(decay(linear), interest * linear.price.value, 1e-9);
  // At the money, a price goes as the root of the time that is left.
  const PriceResult option = valued({{.expiry = 2, .tenor = 4}});
  EXPECT_NEAR(decay(option), (interest + std::sqrt(729.0 / 730) - 1) * option.price.value, 1e-9);
  const PriceResult last_day = valued({{.tenor = 4, .expiry_date = 2025y / 2 / 11}});
  EXPECT_NEAR(decay(last_day), -last_day.price.value, 1e-3 * last_day.price.value);
  const PriceResult simulated = valued({{.expiry = 2, .tenor = 4}}, dated_model());
  EXPECT_NEAR(decay(simulated), (interest - (0.5 / 730)) * simulated.price.value,
              0.2 * simulated.price.value / 730);
}

TEST(Terms, OnesThatDoNotSuitAreRefused) {
  const auto pricing = [](const Trade& trade) { return [=] { valued({trade}); }; };
  EXPECT_THAT(pricing({.type = swap, .tenor = 3, .notionals = {1, 2}}),
              Refuses("2 notionals", "3 fixed periods"));
  EXPECT_THAT(pricing({.type = collar, .tenor = 3}), Refuses("floor_strike"));
  EXPECT_THAT(pricing({.type = swap, .tenor = 3, .index = Index::euribor_6m}), Refuses("EURIBOR6M"));
  EXPECT_THAT(pricing({.type = fra, .expiry = 1, .tenor = 0.5}), Refuses("Euribor"));
  EXPECT_THAT(pricing({.tenor = 3, .exercise_dates = {2026y / 3 / 2, 2027y / 3 / 2}}), Refuses("Bermudan"));
}

}  // namespace
}  // namespace gridstride
