#include "finance/assets/closed_forms.hpp"

#include <algorithm>
#include <map>

#include "finance/assets/market.hpp"
#include "finance/equity/closed_form.hpp"
#include "finance/equity/model.hpp"

namespace gridstride::finance::assets {
namespace {

/// Returns the asset alone, with the flat rate and yield that give its discount factor and forward at a time.
EquityModel flat_model(const EquityMarket& market, const Asset& asset, double expiry) {
  const double rate = market.curve && expiry > 0 ? -log_discount(market, expiry) / expiry : market.rate;
  const double dividend = !asset.dividend_curve.empty() && expiry > 0
                              ? rate - (Carry(market, asset).log_growth(expiry) / expiry)
                              : asset.dividend;
  if (const auto* heston = std::get_if<HestonVariance>(&asset.dynamics)) {
    const auto [v0, kappa, theta, xi, rho] = *heston;
    return Heston{asset.spot, rate, dividend, v0, kappa, theta, xi, rho};
  }
  const auto* constant = std::get_if<ConstantVolatility>(&asset.dynamics);
  return BlackScholes{asset.spot, rate, dividend, constant != nullptr ? constant->volatility : 0};
}

/// Returns the position of the option's asset, if flat_model() gives the option the value that it has.
int asset_for_formula(const EquityMarket& market, const Option& option) {
  require(!equity::needs_a_market(option),
          "it has no closed form, since it has a script, several assets, weights, a schedule, a start, an "
          "initial level or a barrier; price it by simulation");
  const int position = assets_of(market, option).at(0);
  const Asset& asset = market.assets[position];
  require(!std::holds_alternative<LocalVolatility>(asset.dynamics),
          "it has no closed form under local volatility; price it by simulation");
  // Dividends that are held in escrow matter even if they come after the expiry.
  require(asset.dividends.empty() || (!asset.fit && asset.dividends[0].time > option.expiry + 1e-9),
          "it has no closed form, since its asset has cash dividends; price it by simulation");
  const bool sees_only_expiry = option.type == OptionType::european || option.type == OptionType::digital;
  require(sees_only_expiry || (!market.curve && asset.dividend_curve.empty()),
          "on a curve of rates or of dividends, only a European or a digital has a closed form");
  return position;
}

/// Returns the Greeks that the market has, all at zero.
GreekLists zero_greeks(const EquityMarket& market, Greeks wanted) {
  GreekLists lists;
  const auto add = [&](EquityGreek greek, std::optional<int> asset) {
    const std::string_view name = equity::greek_names.at(static_cast<std::size_t>(greek));
    lists.push_back({.name = name, .form = GreekList::Form::single, .values = {{0, 0}}, .asset = asset});
  };
  for (int k = 0; k < std::ssize(market.assets); ++k) {
    for (const EquityGreek greek : equity::greeks_of(flat_model(market, market.assets[k], 0), wanted)) {
      const bool is_local = std::holds_alternative<LocalVolatility>(market.assets[k].dynamics);
      if (greek != EquityGreek::rate && (!is_local || greek != EquityGreek::volatility)) add(greek, k);
    }
  }
  if (wanted != Greeks::none) add(EquityGreek::rate, std::nullopt);
  return lists;
}

void add_closed_form(const ClosedForm& form, int asset, PositionValue& value) {
  value.price.value += form.price;
  for (GreekList& list : value.greeks) {
    if (list.asset.value_or(asset) == asset)
      list.values[0].value += form.greeks.at(equity::greek_named(list.name));
  }
}

}  // namespace

BookValue value_by_formulas(const EquityMarket& market, std::span<const Option> book,
                            std::span<const std::string> places, const Simulation& simulation) {
  check(market);
  const std::vector<int> assets = expand_trades(book, places, [&](const Option& option) {
    require(option.expiry >= 0 && option.expiry <= 100, "expiry is {}; it must be from 0 to 100 years",
            option.expiry);
    return asset_for_formula(market, option);
  });
  // The options of one asset and expiry share a model, and under Heston a Fourier integral.
  std::map<std::pair<int, double>, std::vector<std::size_t>> groups;
  for (std::size_t t = 0; t < book.size(); ++t) groups[{assets[t], book[t].expiry}].push_back(t);
  std::vector<std::optional<ClosedForm>> forms(book.size());
  for (const auto& [key, trades] : groups) {
    std::vector<Option> options;
    std::vector<std::string> own_places;
    for (const std::size_t t : trades) {
      options.push_back(book[t]);
      if (!places.empty()) own_places.push_back(places[t]);
    }
    const EquityModel model = flat_model(market, market.assets[key.first], key.second);
    ClosedForms found = equity::closed_forms_of(model, equity::make_contracts(model, options, own_places));
    for (std::size_t k = 0; k < trades.size(); ++k) forms[trades[k]] = std::move(found.trades[k]);
  }

  const PositionValue zero{{{0, 0}, zero_greeks(market, simulation.greeks)}};
  BookValue value;
  value.book = zero;
  for (std::size_t t = 0; t < book.size(); ++t) {
    const std::optional<ClosedForm>& form = forms[t];
    if (!form)
      refuse(
          "{}: it has no closed form, or its Fourier integral does not converge; price it by simulation. "
          "Europeans, digitals, and under Black-Scholes geometric Asians have one",
          place_of(book, places, book[t]));
    PositionValue& trade = value.trades.emplace_back(simulation.per_trade ? zero : PositionValue{{{0, 0}}});
    trade.id = book[t].id;
    trade.method = Method::exact;
    add_closed_form(*form, assets[t], trade);
    add_closed_form(*form, assets[t], value.book);
  }
  return value;
}

}  // namespace gridstride::finance::assets
