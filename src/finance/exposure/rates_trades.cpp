#include "finance/exposure/rates_trades.hpp"

#include "finance/exposure/script_holding.hpp"
#include "finance/marks/marks.hpp"
#include "finance/pricing/book_value.hpp"
#include "finance/rates/book/book.hpp"
#include "finance/rates/fit/quote_checks.hpp"
#include "finance/rates/scripted/observables.hpp"

namespace gridstride::finance::exposure {
namespace {

/// Returns the cash flows of some periods of a trade on the grid. Each floating coupon is two of them, as a
/// dated one is.
CashFlows grid_flows(const rates::Model& model, const rates::GridTrade& terms, int first, int last) {
  CashFlows flows;
  for (int i = first; i < last; ++i) {
    const double end = model.times[i + 1];
    flows.push_back({terms.direction, model.times[i], end, end});
    flows.push_back({-terms.direction * (1 + (terms.strike * model.accruals[i])), end});
  }
  return flows;
}

rates::Contract contract_on_grid(const rates::Model& model, const Trade& trade,
                                 const rates::GridTrade& terms) {
  rates::Contract contract{.notional = trade.notional, .end = model.times[terms.last]};
  if (trade.type == TradeType::swap) {
    contract.certain = grid_flows(model, terms, terms.first, terms.last);
    return contract;
  }
  if (trade.type == TradeType::bermudan) contract.exercise = rates::Exercise::only_one;
  for (int i = terms.first; i < (trade.type == TradeType::swaption ? terms.first + 1 : terms.last); ++i)
    contract.options.push_back(
        {model.times[i], grid_flows(model, terms, i, rates::is_strip(trade.type) ? i + 1 : terms.last)});
  return contract;
}

RatesTrade with_settlement(const LiborMarketModel& given, const Trade& trade, rates::Contract contract) {
  const bool is_strip = rates::is_strip(trade.type);
  // Pricing observes a compounded rate early, in place of fading its volatility. Here it runs to its end.
  for (RateOption& option : contract.options) {
    if (!is_strip || !option.plain || !conventions_of(option.plain->index).is_overnight()) continue;
    for (const CashFlow& flow : option.flows) option.time = flow.time < flow.until ? flow.until : option.time;
  }
  const double notional = contract.option_sign * contract.notional;
  RatesTrade found{
      std::move(contract),
      !is_strip && (trade.settlement == Settlement::physical || trade.type == TradeType::cancellable),
      is_strip, notional};
  if (!found.contract.settles_at_par_yield || found.contract.options.empty()) return found;
  const auto [factor, slopes] = rates::par_yield_of(given, found.contract.options[0]);
  found.option_notional *= factor;
  for (std::size_t node = 0; node < slopes.size(); ++node)
    found.notional_slopes.push_back({node, slopes[node]});
  return found;
}

double last_time(const rates::Contract& contract) {
  double last = contract.end;
  for (const CashFlows* flows : {&contract.certain, &contract.premiums}) {
    for (const CashFlow& flow : *flows) last = std::max(last, flow.time);
  }
  return last;
}

}  // namespace

RatesBook::RatesBook(const LiborMarketModel& given, std::span<const Trade> book,
                     std::span<const std::string> places, int threads)
    : suspect(given) {
  if (given.calibration) {
    if (!given.curve) refuse("a calibrated model needs a curve of the index that it was fitted on");
    rates::check_quotes(*given.curve, *given.calibration);
  }
  require(rates::has_dynamics(given), "exposure is simulated, even for swaps, which needs {}",
          given.calibration ? "swaption quotes beside those of caps"
                            : "a [model] with 'calibrate' or 'volatility'");
  const rates::Model model(given);
  std::optional<rates::DatedMarket> dated;
  if (model.dated) dated.emplace(given);
  GroupedWarnings of_trades;
  std::vector<std::optional<rates::Contract>> ahead;
  if (dated && book.size() <= Trade::max_per_book)
    ahead = rates::contracts_side_by_side(*dated, book, {}, threads);
  const auto contract_of = [&](const Trade& trade) {
    rates::check_numbers(trade);
    if (rates::is_strip(trade.type) && given.calibration && !given.calibration->caps.empty())
      of_trades.add(
          trade.id,
          "exposure takes the model's value, which is not fitted to the cap quotes that `price` marks to");
    if (dated) {
      std::optional<rates::Contract>& made = ahead[&trade - book.data()];
      rates::Contract contract = made ? std::move(*made) : dated->contract(trade, {}, of_trades);
      suspect.check(trade, contract);
      rates::check_that_model_suits(model, contract);
      return contract;
    }
    // A Bermudan has the same terms as the swaption of its first date.
    Trade plain = trade;
    if (trade.type == TradeType::bermudan && !rates::past_end_on_grid(given, trade))
      plain.type = TradeType::swaption;
    std::vector<RateOption> unused;
    const rates::Position position = rates::grid_position(given, model, plain, unused, of_trades);
    suspect.check(trade, position);
    return position.on_grid ? contract_on_grid(model, trade, *position.on_grid) : rates::Contract();
  };
  trades = expand_trades(book, places, [&](const Trade& trade) {
    rates::Position& script = scripts.emplace_back();
    if (trade.type != TradeType::script) return with_settlement(given, trade, contract_of(trade));
    script = rates::script_position(given, model, trade, place_of(book, places, trade));
    suspect.check_script(trade, script);
    warn_of_script(*script.script.terms, warnings);
    return RatesTrade();
  });
  of_trades.append_to(warnings);
  for (std::size_t t = 0; t < trades.size(); ++t) {
    horizon = std::max({horizon, last_time(trades[t].contract), scripts[t].end});
    require(horizon <= model.max_horizon() + instant,
            "{}: it pays at {:.3f} years, past the model's last period", place_of(book, places, book[t]),
            horizon);
  }
}

}  // namespace gridstride::finance::exposure
