#include "finance/rates/book/book.hpp"

#include <algorithm>
#include <cmath>

#include "finance/rates/fit/model_formula.hpp"
#include "finance/rates/fit/quote_checks.hpp"
#include "finance/rates/scripted/observables.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::rates {
namespace {

/// A thread takes at least this many trades at a time.
constexpr std::int64_t trades_each = 8;

/// The tables of a book take memory in proportion to its options and their cash flows.
constexpr std::size_t max_option_flows = 50'000'000;

constexpr std::size_t trades_ahead = 256;

bool has_implied_volatility(TradeType type) {
  return type == TradeType::swaption || type == TradeType::straddle || type == TradeType::cap ||
         type == TradeType::floor;
}

/// Returns the options as Bachelier's formula takes them, and adds their intrinsic values to `intrinsic`.
std::vector<Optionlet> optionlets_of(const CurveSet& curves, std::span<const RateOption> options,
                                     double& intrinsic) {
  std::vector<Optionlet> optionlets;
  for (const RateOption& option : options) {
    const double swap = present_value(curves, option.flows);
    const double annuity = present_value(curves, option.annuity);
    intrinsic += std::max(swap, 0.0);
    if (option.time > 0 && annuity > 0) optionlets.push_back({annuity, swap / annuity, option.time});
  }
  return optionlets;
}

std::optional<double> normal_volatility(std::span<const Optionlet> optionlets, double time_value,
                                        double intrinsic) {
  // Deep in the money, the time value is lost in the rounding of the price.
  if (optionlets.empty() || !(time_value > 1e-12 * intrinsic)) return std::nullopt;
  const double volatility = implied_volatility(optionlets, time_value).value;
  return volatility > 0 ? std::optional(volatility) : std::nullopt;
}

}  // namespace

void check_that_model_suits(const Model& model, const Contract& contract) {
  require(contract.end <= model.max_horizon(),
          "its last payment at {:.3f} years is past the model's last period, which ends at {:g}; {}",
          contract.end, model.max_horizon(),
          model.open_ended ? "a model has at most 400, so raise accrual or give this trade a job of its own"
                           : "raise periods, or leave it out");
  const std::vector<RateOption>& options = contract.options;
  if (contract.exercise != Exercise::only_one || options.size() < 2) return;
  // The first two dates may be close, where the swap starts with a stub.
  const std::size_t first = options.size() > 2 ? 1 : 0;
  const double spacing =
      (options.back().time - options[first].time) / static_cast<double>(options.size() - 1 - first);
  require(options.size() == 2 || model.accruals[0] <= 1.1 * spacing,
          "it can be exercised more often than the model steps; set accrual to {:.4g} or less",
          1 / std::max(std::round(1 / spacing), 1.0));
}

std::vector<std::optional<Contract>> contracts_side_by_side(
    const DatedMarket& dated, std::span<const Trade> trades,
    const std::function<std::optional<double>(std::size_t)>& strike_of, int threads) {
  std::vector<std::optional<Contract>> contracts(trades.size());
  if (threads == 1 || std::ssize(contracts) <= trades_each) return contracts;
  runtime::share_out(threads, std::ssize(contracts), trades_each, [&](std::int64_t k, std::int64_t end) {
    for (; k < end; ++k) {
      if (trades[k].type == TradeType::script) continue;
      try {
        GroupedWarnings warnings;
        check_numbers(trades[k]);
        contracts[k] = dated.contract(trades[k], strike_of ? strike_of(k) : std::nullopt, warnings);
        if (!warnings.empty()) contracts[k].reset();
      } catch (const InputError&) {
        return;  // the book is refused at that trade
      }
    }
  });
  return contracts;
}

ParYield par_yield_of(const LiborMarketModel& given, const RateOption& option) {
  MarketTape market(given, true);
  const Active factor = par_yield_factor(market, option);
  market.tape().add(factor, 1 / factor.value);
  std::vector<double> slopes = market.tape().take_gradient();
  slopes.resize(market.layout().grid);
  return {factor.value, std::move(slopes)};
}

Book::Book(const LiborMarketModel& given, std::span<const Trade> trades, const BookOptions& options,
           const Book* base)
    : given_(given), trades_(trades), options_(options), suspect_(given) {
  if (given.calibration) {
    if (!given.curve) refuse("a calibrated model needs a curve of the index that it was fitted on");
    check_quotes(*given.curve, *given.calibration);
  }
  if (has_dynamics(given) || !is_dated(given)) model_.emplace(given);
  if (is_dated(given)) {
    expand_dated(base);
  } else {
    expand_on_grid(base);
  }
  move_options_onto_grid();
  const Model* model = model_ ? &*model_ : nullptr;
  suspect_.append_to(model, warnings_);
  const QuoteJacobian& jacobian =
      jacobian_.emplace(given, model, options.greeks, !positions_.empty(), options.threads);
  if (options.greeks == Greeks::none) return;
  closed_.greeks.resize(RiskLayout(given).size);
  for (Entry& entry : entries_) {
    ClosedForm& own = entry.closed;
    if (own.greeks.empty()) continue;
    std::ranges::transform(closed_.greeks, own.greeks, closed_.greeks.begin(), std::plus{});
    own.greeks = jacobian.of_closed_form(own.value, std::move(own.greeks));
  }
  closed_.greeks = jacobian.of_closed_form(closed_.value, std::move(closed_.greeks));
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): a book has a Jacobian, and one with positions has a model
Engine Book::engine(const Simulation& simulation) const {
  return {given_, *model_, *jacobian_, positions_, simulation};
}

void Book::expand_on_grid(const Book* base) {
  entries_.resize(trades_.size());
  simulated_.reserve(std::min<std::size_t>(trades_.size(), Trade::max_per_book));
  GroupedWarnings of_trades;
  positions_ = expand_trades(trades_, options_.places, [&](const Trade& trade) {
    Simulated& simulated = simulated_.emplace_back(Simulated{simulated_.size()});
    if (base != nullptr) return base->positions_[simulated.trade];
    if (trade.type == TradeType::script) return scripted(trade);
    check_numbers(trade);
    Position position = grid_position(given_, *model_, trade, simulated.options, of_trades);
    count_cash_flows(simulated.options);
    suspect_.check(trade, position);
    return position;
  });
  of_trades.append_to(warnings_);
}

Position Book::scripted(const Trade& trade) {
  require(model_.has_value(), "it must be simulated, which needs {}",
          given_.calibration ? "swaption quotes beside those of caps"
                             : "a [model] with 'calibrate' or 'volatility'");
  Position position = script_position(given_, *model_, trade, place_of(trades_, options_.places, trade));
  suspect_.check_script(trade, position);
  return position;
}

void Book::count_cash_flows(std::span<const RateOption> options) {
  for (const RateOption& option : options) option_flows_ += option.flows.size();
  require(option_flows_ <= max_option_flows,
          "with it the book's options hold more than {} cash flows; split the book", max_option_flows);
}

void Book::move_options_onto_grid() {
  const CurveSet curves = is_dated(given_) ? CurveSet(*given_.curve) : CurveSet();
  runtime::share_out(options_.threads, std::ssize(positions_), trades_each,
                     [&](std::int64_t k, std::int64_t end) {
                       for (; k < end; ++k) {
                         const std::vector<RateOption> options = std::move(simulated_[k].options);
                         std::vector<GridOption>& moved = simulated_[k].grid_options;
                         moved.reserve(options.size());
                         for (const RateOption& option : options)
                           moved.push_back(on_grid(curves, *model_, option, options_.greeks != Greeks::none));
                         if (!moved.empty()) positions_[k].opportunities = moved;
                       }
                     });
}

std::optional<double> Book::strike_in(const Book* base, std::size_t t) {
  return base != nullptr ? base->entries_[t].strike : std::nullopt;
}

std::vector<std::optional<Contract>> Book::contracts_ahead(const DatedMarket& dated, std::size_t first,
                                                           const Book* base) const {
  return contracts_side_by_side(
      dated, trades_.subspan(first, std::min(trades_ahead, trades_.size() - first)),
      [&](std::size_t k) { return strike_in(base, first + k); }, options_.threads);
}

void Book::expand_dated(const Book* base) {
  const DatedMarket dated(given_);
  MarketTape market(given_, options_.greeks != Greeks::none);
  Marks marks(market, given_);
  GroupedWarnings of_trades;
  double horizon = 0;
  std::vector<std::optional<Contract>> ahead;
  entries_.reserve(std::min<std::size_t>(trades_.size(), Trade::max_per_book));
  expand_trades(trades_, options_.places, [&](const Trade& trade) {
    const std::size_t t = entries_.size();
    if (t % trades_ahead == 0) ahead = contracts_ahead(dated, t, base);
    if (trade.type == TradeType::script) {
      horizon = std::max(horizon, positions_.emplace_back(scripted(trade)).end);
      entries_.emplace_back();
      simulated_.push_back({t});
      return true;
    }
    check_numbers(trade);
    std::optional<Contract>& made = ahead[t % trades_ahead];
    Contract contract = made ? std::move(*made) : dated.contract(trade, strike_in(base, t), of_trades);
    entries_.push_back({.figures = contract.figures, .strike = contract.strike});
    suspect_.check(trade, contract);
    horizon = std::max(horizon, contract.end);
    add_contract(t, std::move(contract), market, marks);
    return true;
  });
  of_trades.append_to(warnings_);
  if (model_) model_.emplace(given_, horizon);
  if (given_.calibration && options_.by_quotes && !positions_.empty()) correct_by_quotes(market, marks);
  if (options_.greeks != Greeks::none && !options_.per_trade) closed_.greeks = market.tape().take_gradient();
}

void Book::add_closed(std::size_t t, const Active& value, MarketTape& market) {
  require(std::isfinite(value.value), "its value is not a finite number");
  ClosedForm& own = entries_[t].closed;
  own.value += value.value;
  closed_.value += value.value;
  market.tape().add(value);
  if (options_.greeks == Greeks::none || !options_.per_trade) return;
  const std::vector<double> gradient = market.tape().take_gradient();
  own.greeks.resize(gradient.size());
  std::ranges::transform(own.greeks, gradient, own.greeks.begin(), std::plus{});
}

void Book::add_contract(std::size_t t, Contract contract, MarketTape& market, Marks& marks) {
  Entry& entry = entries_[t];
  std::vector<RateOption>& options = contract.options;
  entry.has_early_exercise = contract.exercise == Exercise::only_one && !options.empty();
  const bool is_european = contract.exercise != Exercise::only_one || options.size() == 1;
  const bool is_closed =
      options.empty() || (is_european && std::ranges::all_of(options, [&](const RateOption& option) {
                            return option.time == 0 || (options_.by_quotes && marks.can_value(option));
                          }));
  Active value = contract.notional * market.present_value(contract.certain);
  if (!contract.premiums.empty()) value += market.present_value(contract.premiums);
  if (!is_closed) {
    add_closed(t, value, market);
    add_position(t, std::move(contract), market);
    return;
  }
  if (!options.empty()) {
    const Actives prices = marks.prices(options);
    Active of_options;
    for (std::size_t k = 0; k < options.size(); ++k) of_options += options[k].weight * prices[k];
    if (std::ranges::any_of(options, [](const RateOption& option) { return option.time > 0; }))
      entry.method = Method::quoted;
    if (has_implied_volatility(trades_[t].type)) {
      double intrinsic = 0;
      const std::vector<Optionlet> optionlets = optionlets_of(market.curves(), options, intrinsic);
      entry.figures.normal_volatility =
          normal_volatility(optionlets, of_options.value - intrinsic, intrinsic);
    }
    if (contract.settles_at_par_yield) of_options = of_options * par_yield_factor(market, options[0]);
    value += contract.option_sign * contract.notional * of_options;
  }
  add_closed(t, value, market);
}

void Book::add_position(std::size_t t, Contract contract, MarketTape& market) {
  require(model_.has_value(), "it must be simulated, which needs {}",
          given_.calibration ? "swaption quotes beside those of caps"
                             : "a [model] with 'calibrate' or 'volatility'");
  check_that_model_suits(*model_, contract);
  count_cash_flows(contract.options);
  Simulated& simulated = simulated_.emplace_back(Simulated{t, entries_[t].closed.value});
  if (has_implied_volatility(trades_[t].type))
    simulated.optionlets = optionlets_of(market.curves(), contract.options, simulated.intrinsic);
  simulated.options = std::move(contract.options);
  Position& position = positions_.emplace_back(Position{.notional = contract.option_sign * contract.notional,
                                                        .exercise = contract.exercise,
                                                        .end = contract.end});
  if (!contract.settles_at_par_yield) return;
  ParYield par_yield = par_yield_of(given_, simulated.options[0]);
  position.notional *= par_yield.factor;
  position.notional_slopes = std::move(par_yield.slopes);
}

/// No model meets every quote, least of all far from the money. So a Bermudan's price gains what the model
/// misses on the European options that it is made of. Those that are worth most count most, since it is most
/// like them.
void Book::correct_by_quotes(MarketTape& market, Marks& marks) {
  constexpr double sharpness = 8;
  const Factors factors = model_->principal_factors();
  ModelFormula formula(market, *given_.calibration, *model_, factors);
  for (std::size_t k = 0; k < positions_.size(); ++k) {
    const Position& position = positions_[k];
    const std::vector<RateOption>& options = simulated_[k].options;
    const auto is_marked = [&](const RateOption& option) { return marks.can_value(option); };
    if (position.exercise != Exercise::only_one || std::ranges::none_of(options, is_marked)) continue;
    // An option that the quotes cannot value has the model's price, and so no miss.
    Actives prices;
    double dearest_marked = 0;
    for (const RateOption& option : options) {
      prices.push_back(is_marked(option) ? marks.prices({&option, 1})[0] : formula.price(option));
      if (is_marked(option)) dearest_marked = std::max(dearest_marked, prices.back().value);
    }
    simulated_[k].with_dearest = simulated_[k].certain + (position.notional * dearest_marked);
    const double dearest = std::ranges::max(prices, {}, &Active::value).value;
    Active misses;
    Active weights;
    for (std::size_t e = 0; dearest > 0 && e < options.size(); ++e) {
      if (!(prices[e].value >= 0.2 * dearest)) continue;  // its weight would be under 3e-6
      const Active weight = exp_of(sharpness * log_of(prices[e] / dearest));
      weights += weight;
      if (options[e].time > 0 && is_marked(options[e]))
        misses += weight * (prices[e] - formula.price(options[e]));
    }
    add_closed(simulated_[k].trade, weights.value > 0 ? position.notional * misses / weights : Active(0),
               market);
  }
}

void Book::finish_trade(const Simulated& simulated, const Position& position, PositionValue& trade) const {
  const Entry& entry = entries_[simulated.trade];
  trade.figures = entry.figures;
  if (position.notional != 0) {
    trade.figures.normal_volatility =
        normal_volatility(simulated.optionlets, (trade.price.value / position.notional) - simulated.intrinsic,
                          simulated.intrinsic);
  }
  const auto complete_estimate = [&](Estimate& estimate) {
    estimate.value += entry.closed.value;
    // The holder could choose the dearest date now, so a price below that option's is only the rule's
    // shortfall.
    if (simulated.with_dearest && (estimate.value - *simulated.with_dearest) * position.notional < 0)
      estimate.value = *simulated.with_dearest;
  };
  complete_estimate(trade.price);
  if (trade.upper) complete_estimate(*trade.upper);
  if (!entry.closed.greeks.empty()) jacobian_->add(trade.greeks, entry.closed.greeks);
}

void Book::complete(BookValue& value) const {
  const auto exactly = [&](const std::vector<double>& greeks) {
    std::vector<Estimate> estimates(greeks.size());
    std::ranges::transform(greeks, estimates.begin(), [](double greek) { return Estimate{greek, 0}; });
    return jacobian_->named(estimates);
  };
  std::vector<PositionValue> trades(trades_.size());
  double added = 0;
  for (std::size_t t = 0, k = 0; t < trades.size(); ++t) {
    PositionValue& trade = trades[t];
    const Entry& entry = entries_[t];
    if (k < simulated_.size() && simulated_[k].trade == t) {
      trade = std::move(value.trades[k]);
      const double before = trade.price.value;
      finish_trade(simulated_[k], positions_[k], trade);
      added += trade.price.value - before;
      ++k;
    } else {
      trade.price = {entry.closed.value, 0};
      if (entry.has_early_exercise) trade.upper = trade.price;
      if (!entry.closed.greeks.empty()) trade.greeks = exactly(entry.closed.greeks);
      trade.method = entry.method;
      trade.figures = entry.figures;
      added += entry.closed.value;
    }
    trade.id = trades_[t].id;
  }
  value.trades = std::move(trades);
  value.book.price.value += added;
  for (PartialPrice& partial : value.convergence) partial.price.value += added;
  if (positions_.empty()) {
    value.book.price.error = 0;
    value.book.greeks = exactly(closed_.greeks);
  } else if (!closed_.greeks.empty()) {
    jacobian_->add(value.book.greeks, closed_.greeks);
  }
  value.warnings.insert(value.warnings.begin(), warnings_.begin(), warnings_.end());
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace gridstride::finance::rates
