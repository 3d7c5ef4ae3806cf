#include <cmath>

#include "bench/problems.hpp"
#include "gridstride/equity.hpp"
#include "gridstride/rates.hpp"

namespace gridstride::standard {
namespace {

template <class Model, class Trades>
Estimate time_book(Trial& trial, const Model& model, const Trades& book, Simulation simulation) {
  Context& context = trial.lab.context;
  simulation.paths = trial.units = trial.lab.card ? 1 << 25 : context.resources().threads << 14;
  Estimate value;
  trial.time([&] { value = price(context, model, book, simulation).price; });
  return value;
}

void giles_book(Trial& trial, Greeks greeks) {
  const LiborMarketModel model{.periods = 80, .forwards = {0.05}, .volatility = {0.2}};
  std::vector<Trade> book;
  for (const double tenor : {1, 2, 5, 7, 10}) {
    for (const double strike : {0.045, 0.05, 0.055})
      book.push_back({.expiry = 10, .tenor = tenor, .strike = strike, .notional = 100});
  }
  const Estimate value = time_book(trial, model, book, {.greeks = greeks, .scheme = Scheme::euler});
  // Black's formula is within a per cent of the model here.
  double black = 0;
  const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2)) / 2; };
  for (const Trade& trade : book) {
    const double strike = trade.strike.value_or(0);
    const double annuity = (std::pow(1.0125, -40) - std::pow(1.0125, -40 - (4 * trade.tenor))) / 0.05;
    const double spread = 0.2 * std::sqrt(10);
    const double d = (std::log(0.05 / strike) / spread) + (spread / 2);
    black += 100 * annuity * ((0.05 * normal(d)) - (strike * normal(d - spread)));
  }
  probing::verify(std::abs(value.value - black) < (0.01 * black) + (5 * value.error.value_or(0)),
                  "the book's price is far from Black's");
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
  const double asian =
      time_book(trial, model, std::vector{Option{.type = OptionType::asian, .expiry = 1, .dates = 252}}, {})
          .value;
  // An average has a third of the variance of its last point, as a European of a third of the time has.
  const auto european =
      closed_forms(model, std::vector{Option{.expiry = 1.0 / 3}}).book.value_or(ClosedForm{});
  probing::verify(std::abs((asian / european.price) - 1) < 0.1,
                  "the Asian's price is far from a like European's");
}

}  // namespace gridstride::standard
