/// Collateral, shares, increments, adjustments and dates, on trades whose exposures are known.
#include "netting.hpp"

namespace gridstride::testing {
namespace {

class Netting : public OnBackend {
 protected:
  /// Returns the undiscounted exposures, less those the other way, of certain payments.
  std::vector<double> net_profile(const std::string& payments, std::vector<double> dates,
                                  const Collateral& terms) {
    EquityMarket market = one_share();
    market.rate = 0;
    const auto found = exposure(context(), market, scripted_book({payments}),
                                one_set(1, std::move(dates), terms), on_paths(64));
    std::vector<double> profile;
    for (const ExposurePoint& point : found.netting_sets[0].profile)
      profile.push_back(point.epe.value - point.ene.value);
    return profile;
  }

  static std::vector<Option> three_trades() {
    return {{.id = "call", .expiry = 2, .strike = 100},
            {.id = "put", .side = OptionSide::put, .expiry = 1, .strike = 100, .notional = -1},
            {.id = "hedge", .expiry = 2, .strike = 110, .notional = -0.5}};
  }
};
ON_BOTH_DEVICES(Netting);

using ::testing::DoubleNear;
using ::testing::Pointwise;

TEST_P(Netting, APaymentInTheMarginPeriodLeavesTheValueAndNotTheCollateral) {
  const std::string payments = "pay(-10, 1)\npay(4, 2)";
  const std::vector dates{0.99, 1.0, 1.02, 1.03, 2.01, 2.5};
  EXPECT_THAT(net_profile(payments, dates, {}), Pointwise(DoubleNear(1e-5), {0, 10, 10, 0, -4, 0}));
  EXPECT_THAT(net_profile(payments, dates, {.payments = MarginPayments::suspended}),
              Pointwise(DoubleNear(1e-5), {0, 0, 0, 0, 0, 0}));
}

TEST_P(Netting, ThresholdsMinimumTransfersAndIndependentAmountsHold) {
  // The set is worth 9, 8, 6 and -5 in turn.
  const std::string payments = "pay(1, 1)\npay(2, 2)\npay(11, 3)\npay(-5, 4)";
  const std::vector dates{0.5, 1.5, 2.5, 3.5};
  const auto expect = [&](const Collateral& terms, const std::vector<double>& profile) {
    EXPECT_THAT(net_profile(payments, dates, terms), Pointwise(DoubleNear(1e-5), profile));
  };
  expect({.threshold = 7}, {7, 7, 6, -5});
  expect({.threshold = 2, .own_threshold = INFINITY}, {2, 2, 2, -5});
  expect({.threshold = INFINITY, .own_threshold = 1}, {9, 8, 6, -1});
  expect({.minimum_transfer = 2.5}, {0, -1, 0, 0});
  expect({.minimum_transfer = 100}, {9, 8, 6, -5});
  expect({.threshold = 2, .independent_amount = 3}, {-1, -1, -1, -5});
}

TEST_P(Netting, TheAdjustmentsAndTheCreditRiskFollowFromTheProfile) {
  ExposureSettings settings = one_set(3, {0.5, 1.25});
  settings.own_credit = {.hazard_rate = 0.01, .recovery = 0.3};
  settings.borrowing_spread = 0.005;
  settings.lending_spread = 0.002;
  const ExposureResult found =
      exposure(context(), one_share(), three_trades(), settings, on_paths(4096, Greeks::delta));
  const NettingSetExposure& set = found.netting_sets[0];
  const auto [early, late] = std::pair(set.profile[0], set.profile[1]);
  const auto loss = [](double hazard, double first, double second) {
    return (first * -std::expm1(-hazard * 0.5)) +
           (second * (std::exp(-hazard * 0.5) - std::exp(-hazard * 1.25)));
  };
  const auto cva = [&, early = early, late = late](double shift) {
    return 0.6 * loss(0.02 + shift, early.epe.value, late.epe.value);
  };
  EXPECT_NEAR(found.cva.value, cva(0), 1e-12);
  EXPECT_NEAR(found.dva.value, 0.7 * loss(0.01, early.ene.value, late.ene.value), 1e-12);
  EXPECT_NEAR(found.fca.value, 0.005 * ((0.5 * early.epe.value) + (0.75 * std::exp(-0.015) * late.epe.value)),
              1e-12);
  EXPECT_NEAR(found.fba.value, 0.002 * ((0.5 * early.ene.value) + (0.75 * std::exp(-0.015) * late.ene.value)),
              1e-12);
  EXPECT_NEAR(set.credit_quotes.at(0).risk.value, slope_of(cva), 1e-6);
  EXPECT_NEAR(set.by_recovery.value_or(Estimate()).value, -cva(0) / 0.6, 1e-12);
}

TEST_P(Netting, SharesAreTheSlopesByEachTradesSize) {
  for (const auto& collateral : {std::optional<Collateral>(), std::optional(Collateral())}) {
    const ExposureSettings settings = one_set(3, {0.5, 1.25}, collateral);
    const auto set_of = [&](const std::vector<Option>& book) {
      return exposure(context(), one_share(), book, settings, on_paths(32'768)).netting_sets[0];
    };
    const NettingSetExposure set = set_of(three_trades());
    double sum = 0;
    for (std::size_t t = 0; t < 3; ++t) {
      const auto resized = [&](double shift) {
        std::vector<Option> book = three_trades();
        book[t].notional *= 1 + shift;
        return set_of(book).cva.value;
      };
      EXPECT_NEAR(set.trades.at(t).cva.value, slope_of(resized, 0.1), 0.02 * set.cva.value)
          << set.trades[t].id;
      sum += set.trades[t].epe[0].value;
    }
    EXPECT_NEAR(sum, set.profile[0].epe.value, 1e-9);
  }
}

TEST_P(Netting, ANewTradeAddsTheDifferenceOfTwoRuns) {
  const auto cva_of = [&](std::initializer_list<std::size_t> chosen) {
    std::vector<Option> book;
    for (const std::size_t t : chosen) book.push_back(three_trades()[t]);
    return exposure(context(), one_share(), book, one_set(book.size(), {0.5, 1, 1.5}), on_paths(8192))
        .cva.value;
  };
  ExposureSettings settings = one_set(3, {0.5, 1, 1.5});
  settings.new_trades = {1, 2};
  const auto set = exposure(context(), one_share(), three_trades(), settings, on_paths(8192)).netting_sets[0];
  EXPECT_NEAR(set.incremental_cva.value_or(Estimate()).value, cva_of({0, 1, 2}) - cva_of({0}), 1e-6);
  EXPECT_EQ(set.new_trades.at(1).id, "hedge");
  EXPECT_NEAR(set.new_trades[0].cva.value, cva_of({0, 1}) - cva_of({0}), 1e-6);
  EXPECT_NEAR(set.new_trades[1].cva.value, cva_of({0, 2}) - cva_of({0}), 1e-6);
}

TEST_P(Netting, TheDefaultDatesGiveTheCvaOfContinuousTime) {
  EquityMarket market = one_share();
  market.rate = 0;
  const auto book = scripted_book({"for k in range(1, 21): pay(-1, k / 4)", "pay(1, 0.02)"});
  const Credit credit{.hazard_rate = 0.02};
  const ExposureSettings settings{
      .netting_sets = {{"spikes", {0}, credit, Collateral()}, {"short", {1}, credit}}};
  const auto sets = exposure(context(), market, book, settings, on_paths(64)).netting_sets;
  double spikes = 0;
  for (int k = 1; k <= 20; ++k) spikes += 0.6 * std::exp(-0.02 * k / 4) * -std::expm1(-0.02 * 10 / 365);
  EXPECT_NEAR(sets[0].cva.value, spikes, 0.002 * spikes);
  EXPECT_NEAR(sets[1].cva.value, 0.6 * -std::expm1(-0.02 * 0.02), 5e-7);
}

TEST_P(Netting, TheDefaultDatesSeeShortTradesBesideALongOne) {
  EquityMarket market = one_share();
  market.rate = 0;
  const auto book = scripted_book(
      {"for k in range(1, 121): pay(1e-6, k / 4)", "for k in range(1, 14): pay(1, k / 52)", "pay(50, 0.05)"});
  double cva = 30 * -std::expm1(-0.02 * 0.05);
  for (int k = 1; k <= 13; ++k) cva += 0.6 * -std::expm1(-0.02 * k / 52);
  const ExposureResult found = exposure(context(), market, book, one_set(3, {}), on_paths(64));
  EXPECT_NEAR(found.cva.value, cva, 0.02 * cva);
  EXPECT_THAT(found.warnings, ::testing::IsEmpty());
}

TEST_P(Netting, DatesThatLeaveOutMuchOfASetsLifeGetAWarning) {
  const auto warnings = [&](std::vector<double> dates) {
    return exposure(context(), one_share(), scripted_book({"pay(1, 2)"}), one_set(1, std::move(dates)),
                    on_paths(64))
        .warnings;
  };
  using ::testing::ElementsAre;
  using ::testing::HasSubstr;
  EXPECT_THAT(warnings({1, 2}), ElementsAre(HasSubstr("from 1 to 2 years")));
  EXPECT_THAT(warnings({3}), ElementsAre(HasSubstr("from 0 to 2 years")));
  EXPECT_THAT(warnings({1, 1.9}), ElementsAre());
}

TEST_P(Netting, BadSettingsAreRefused) {
  const auto with = [&](const std::function<void(ExposureSettings&)>& change) {
    return [this, change] {
      ExposureSettings settings = one_set(3, {0.5});
      change(settings);
      exposure(context(), one_share(), three_trades(), settings, on_paths(64));
    };
  };
  EXPECT_THAT(with([](auto& s) { s.netting_sets[0].trades.pop_back(); }),
              Refuses("position 2", "no netting set"));
  EXPECT_THAT(with([](auto& s) { s.netting_sets.push_back({"other", {1}}); }), Refuses("'other'", "twice"));
  EXPECT_THAT(with([](auto& s) { s.dates = {1, 0.5}; }), Refuses("in order"));
  EXPECT_THAT(with([](auto& s) { s.dates = {NAN}; }), Refuses("date"));
  EXPECT_THAT(with([](auto& s) { s.netting_sets[0].collateral = Collateral{.margin_period = 10}; }),
              Refuses("margin_period"));
  EXPECT_THAT(with([](auto& s) { s.netting_sets[0].collateral = Collateral{.threshold = -1}; }),
              Refuses("threshold"));
  EXPECT_THAT(with([](auto& s) { s.netting_sets[0].credit.recovery = 40; }), Refuses("'bank'", "recovery"));
}

class RanksOnExposure : public OnRanks {};
ON_RANKS(RanksOnExposure);

TEST_P(RanksOnExposure, TheBitsDoNotDependOnHowTheWorkIsShared) {
  const LiborMarketModel model{.periods = 8, .forwards = {0.04}, .volatility = {0.2}};
  const std::vector<Trade> book{
      {.type = TradeType::swap, .tenor = 2},
      {.type = TradeType::bermudan, .side = Side::receiver, .expiry = 0.5, .tenor = 1.5}};
  const ExposureSettings settings = one_set(2, {0.4, 1.1}, Collateral{.threshold = 0.001});
  const auto figures = [&](Context& own, Greeks greeks) {
    const ExposureResult found = exposure(own, model, book, settings, on_paths(10'000, greeks));
    const ExposurePoint& point = found.netting_sets[0].profile[1];
    std::vector<Estimate> all{found.cva, point.ene, {point.pfe}};
    for (const MarketGreek& each : found.greeks) all.push_back(each.value);
    return all;
  };
  std::vector<Estimate> alone = figures(context(), Greeks::all);
  for (Context& team : teams({3})) EXPECT_EQ(figures(team, Greeks::all), alone);
  Context other = split(3);
  EXPECT_EQ(figures(other, Greeks::all), alone);
  alone.resize(3);
  EXPECT_EQ(figures(context(), Greeks::none), alone);
}

TEST_P(Netting, AStoppedRunKeepsItsResultSoFar) {
  Simulation simulation = on_paths(std::int64_t{1} << 36U);
  simulation.progress = [](std::int64_t done, std::int64_t /*total*/) { return done == 0; };
  const std::vector<Option> book{{.expiry = 1, .strike = 100}};
  const ExposureResult found = exposure(context(), one_share(), book, one_set(1, {0.5}), simulation);
  EXPECT_TRUE(found.run.partial);
  EXPECT_TRUE(agrees(found.netting_sets[0].profile[0].epe,
                     std::exp(-0.05) * black_call(100 * std::exp(0.03), 100, 0.2), 1));
}

}  // namespace
}  // namespace gridstride::testing
