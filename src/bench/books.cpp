#include <cmath>

#include "bench/problems.hpp"
#include "gridstride/equity.hpp"
#include "gridstride/rates.hpp"

namespace gridstride::standard {
namespace {

template <class Model, class Trades>
auto time_book(Trial& trial, const Model& model, const Trades& book, Simulation simulation) {
  Context& context = trial.experiment.context;
  simulation.paths = trial.units = trial.experiment.card ? 1 << 25 : context.resources().threads << 14;
  decltype(price(context, model, book)) result;
  trial.time([&] { result = price(context, model, book, simulation); });
  return result;
}

void verify_near(const Estimate& found, double like, double share, const char* what) {
  probing::verify(std::abs(found.value - like) < (share * std::abs(like)) + (5 * found.error.value_or(0)),
                  what);
}

/// Prices payer swaptions on a flat quarterly curve by Black's formula (1976).
double by_black(const std::vector<Trade>& book, double rate, double volatility) {
  const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2)) / 2; };
  const auto discount = [&](double time) { return std::pow(1 + (rate / 4), -4 * time); };
  double total = 0;
  for (const Trade& trade : book) {
    const double strike = trade.strike.value_or(0);
    const double annuity = (discount(trade.expiry) - discount(trade.expiry + trade.tenor)) / rate;
    const double spread = volatility * std::sqrt(trade.expiry);
    const double d = (std::log(rate / strike) / spread) + (spread / 2);
    total += trade.notional * annuity * ((rate * normal(d)) - (strike * normal(d - spread)));
  }
  return total;
}

void giles_book(Trial& trial, Greeks greeks) {
  const LiborMarketModel model{.periods = 80, .forwards = {0.05}, .volatility = {0.2}};
  std::vector<Trade> book;
  for (const double tenor : {1, 2, 5, 7, 10}) {
    for (const double strike : {0.045, 0.05, 0.055})
      book.push_back({.expiry = 10, .tenor = tenor, .strike = strike, .notional = 100});
  }
  const PriceResult result = time_book(trial, model, book, {.greeks = greeks, .scheme = Scheme::euler});
  constexpr double bump = 1e-6;
  const double black = by_black(book, 0.05, 0.2);
  verify_near(result.price, black, 0.01, "the book's price is far from Black's");
  if (greeks == Greeks::none) return;
  verify_near(result.greeks.parallel_delta.value_or(Estimate{}),
              (by_black(book, 0.05 + bump, 0.2) - black) / bump, 0.02,
              "the book's delta is far from Black's");
  verify_near(result.greeks.parallel_vega.value_or(Estimate{}),
              (by_black(book, 0.05, 0.2 + bump) - black) / bump, 0.03, "the book's vega is far from Black's");
}

}  // namespace

void rates_price(Trial& trial) {
  trial.description = "Giles' 15 swaptions on 80 forwards, in f32";
  giles_book(trial, Greeks::none);
}

void rates_greeks(Trial& trial) {
  trial.description = "Giles' book with 80 deltas and 79 vegas";
  giles_book(trial, Greeks::all);
}

void heston_greeks(Trial& trial) {
  trial.description = "A Heston Asian of 252 dates with all Greeks, in f32";
  const Heston model{
      .spot = 100, .rate = 0.03, .v0 = 0.04, .kappa = 2, .theta = 0.05, .xi = 0.3, .rho = -0.7};
  const EquityResult asian =
      time_book(trial, model, std::vector{Option{.type = OptionType::asian, .expiry = 1, .dates = 252}}, {});
  // The average has a third of the final variance, so it resembles a European with a third of the expiry.
  const auto european =
      closed_forms(model, std::vector{Option{.expiry = 1.0 / 3}}).book.value_or(ClosedForm{});
  verify_near(asian.price, european.price, 0.1, "the Asian's price is far from a like European's");
  for (const EquityGreek greek : {EquityGreek::spot, EquityGreek::gamma})
    verify_near(asian.greeks.at(greek), european.greeks.at(greek), 0.1,
                "the Asian's Greeks are far from a like European's");
}

}  // namespace gridstride::standard
