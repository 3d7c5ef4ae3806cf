#include "finance/assets/scripted/script_contract.hpp"

#include <set>

#include "core/require.hpp"
#include "finance/assets/dynamics.hpp"
#include "finance/assets/market.hpp"
#include "finance/script/market.hpp"

namespace gridstride::finance::assets {

Contract script_contract(const EquityMarket& market, const Option& option, std::string place) {
  using script::Observable;
  require(option.script != nullptr, "its type is script, but it has no script");
  require(std::abs(option.notional) <= 1e30, "notional is {}; its size must be at most 1e30",
          option.notional);
  script::Setting setting{.today = market.date, .horizon = 100};
  for (const Asset& asset : market.assets) setting.assets.push_back(asset.name);
  setting.past = [&](const Observable& observable) -> std::optional<double> {
    if (observable.kind != Observable::Kind::spot || !market.date) return std::nullopt;
    const std::map<Date, double>& closes = market.assets[observable.asset].closes;
    const auto close = closes.find(script::date_after(*market.date, observable.time));
    return close == closes.end() ? std::nullopt : std::optional(close->second);
  };
  setting.check = [&](const Observable& observable) {
    require(observable.start >= 0, "the rate starts before today, and an equity market has no past rates");
    require(observable.end <= 2 * setting.horizon, "it runs to {:g} years; the limit is {:g}", observable.end,
            2 * setting.horizon);
  };
  const auto terms = std::make_shared<const script::Terms>(unroll(*option.script, setting), std::move(place));
  require(std::abs(log_discount(market, terms->horizon)) <= 20,
          "over its {} years the rate compounds past e^20; check that it is a decimal", terms->horizon);

  // A digital stands for any payoff that jumps.
  Contract contract{.product = terms->jumps ? Product::digital : Product::european,
                    .notional = option.notional,
                    .expiry = terms->events.back().time,
                    .script = {terms, option.notional}};
  for (const script::Event& event : std::span(terms->events).subspan(1)) contract.dates.push_back(event.time);
  std::set<int> observed;
  for (const Observable& observable : terms->payoff.observables) {
    if (observable.kind == Observable::Kind::spot) observed.insert(observable.asset);
  }
  if (observed.empty()) observed.insert(0);
  for (const int asset : observed) {
    contract.legs.push_back({asset, 1});
    if (contract.expiry > 0)
      contract.volatility =
          std::max(contract.volatility,
                   std::sqrt(typical_variance(market.assets[asset], contract.expiry) / contract.expiry));
  }
  return contract;
}

}  // namespace gridstride::finance::assets
