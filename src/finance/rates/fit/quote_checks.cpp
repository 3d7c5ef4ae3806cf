#include "finance/rates/fit/quote_checks.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/grouped_warnings.hpp"
#include "core/require.hpp"
#include "finance/marks/caplet_surface.hpp"
#include "finance/marks/swaption_cube.hpp"

namespace gridstride::finance::rates {
namespace {

constexpr std::size_t max_swaption_quotes = 2000;
constexpr std::size_t max_other_quotes = 50'000;
constexpr std::size_t max_strikes = 100;
constexpr double max_normal_volatility = 0.2;

constexpr auto swaption_order = [](const SwaptionQuote& quote) {
  return std::tuple(quote.expiry, quote.tenor, quote.offset);
};
constexpr auto cap_order = [](const CapQuote& quote) {
  return std::tuple(quote.index, quote.maturity, quote.strike);
};

template <class Quote, class Order, class Group>
void check_list(const std::vector<Quote>& quotes, const Order& order, const Group& group) {
  for (std::size_t k = 0; k < quotes.size(); ++k) {
    const Quote& quote = quotes[k];
    if (!(quote.volatility > 0 && quote.volatility <= max_normal_volatility)) {
      refuse("the {} volatility is {}; a normal volatility is a positive decimal, such as 0.0085",
             quote.label(), quote.volatility);
    }
    if (k > 0 && !(order(quotes[k - 1]) < order(quote)))
      refuse("{} is quoted twice, or out of order", quote.label());
    if (k >= max_strikes && group(quotes[k - max_strikes]) == group(quote))
      refuse("{} is one of more than {} strikes", quote.label(), max_strikes);
  }
}

}  // namespace

bool is_liquid(const SwaptionQuote& quote) {
  return quote.expiry >= 1 && quote.expiry + quote.tenor <= 30 && std::abs(quote.offset) < 0.0201;
}

void sort_quotes(Calibration& fit) {
  // A NaN has no place in an order.
  const auto is_number = [](double value) { return std::isfinite(value); };
  for (std::vector<SwaptionQuote>* quotes : {&fit.quotes, &fit.smile}) {
    for (const SwaptionQuote& quote : *quotes)
      require(is_number(quote.expiry + quote.tenor + quote.offset),
              "a swaption quote's terms are not numbers");
    std::ranges::sort(*quotes, {}, swaption_order);
  }
  for (const CapQuote& quote : fit.caps)
    require(is_number(quote.maturity + quote.strike.value_or(0)), "a cap quote's terms are not numbers");
  std::ranges::sort(fit.caps, {}, cap_order);
}

void check_quotes(const Curve& curve, const Calibration& fit) {
  require(curve.index() == fit.index, "a calibrated model needs a curve of the index that it was fitted on");
  require(!fit.quotes.empty() || (fit.smile.empty() && !fit.caps.empty()),
          "calibration needs swaption quotes at the money, or cap quotes alone");
  require(fit.quotes.size() <= max_swaption_quotes && fit.smile.size() + fit.caps.size() <= max_other_quotes,
          "calibration takes up to {} swaption quotes at the money and {} other quotes, not {} and {}",
          max_swaption_quotes, max_other_quotes, fit.quotes.size(), fit.smile.size() + fit.caps.size());
  const Calendar calendar(curve);
  for (const std::vector<SwaptionQuote>* quotes : {&fit.quotes, &fit.smile}) {
    for (const SwaptionQuote& quote : *quotes) {
      require(quote.expiry > 0 && quote.tenor > 0,
              "a swaption quote has expiry {} and tenor {}; both must be positive", quote.expiry,
              quote.tenor);
      require(std::abs(quote.offset) <= 1 && (quote.offset == 0) == (quotes == &fit.quotes),
              "a swaption quote has the offset {}; it is a decimal, and 0 just at the money", quote.offset);
    }
    check_list(*quotes, swaption_order,
               [](const SwaptionQuote& quote) { return std::pair(quote.expiry, quote.tenor); });
  }
  for (const auto& [terms, node] : cube_nodes(fit)) {
    located(SwaptionQuote{terms.first, terms.second}.label(),
            [&, terms = terms] { return calendar.maturity(calendar.expiry({terms.first}), {terms.second}); });
  }
  for (const CapQuote& quote : fit.caps) {
    require(quote.maturity > 0 && std::abs(quote.strike.value_or(0)) <= 1,
            "a cap quote has the maturity {} and the strike {}; they are years and a decimal", quote.maturity,
            quote.strike.value_or(0));
    curve_number(curve, quote.index.value_or(fit.index));
  }
  check_list(fit.caps, cap_order,
             [](const CapQuote& quote) { return std::pair(quote.index, quote.maturity); });
  curve_number(curve, fit.swaption_index.value_or(fit.index));
}

void take_out_arbitrages(const LiborMarketModel& model, Calibration& fit,
                         std::vector<std::string>& warnings) {
  MarketTape market(model, false);
  const Calendar calendar(market.curve());
  GroupedWarnings grouped("volatility quote");
  const auto note = [&](const std::string& label, std::string_view among) {
    fit.arbitrages.push_back(label);
    grouped.add(label, fmt::format("left out as an arbitrage against {}", among));
  };
  std::set<std::tuple<double, double, double>> swaptions;
  for (const auto& [terms, node] : cube_nodes(fit)) {
    const std::vector<SmilePoint> points =
        smile_points(market, fit, node, calendar.time(calendar.expiry({terms.first})));
    const std::vector<bool> arbitrages = find_arbitrages(points);
    for (std::size_t k = 0; k < points.size(); ++k) {
      if (!arbitrages[k]) continue;
      const SwaptionQuote quote{terms.first, terms.second, 0, points[k].moneyness.value};
      swaptions.insert(swaption_order(quote));
      note(quote.label(), "its other strikes");
    }
  }
  std::set<std::size_t> caps;
  for (const Curve* curve : all_curves(market.curve())) {
    const CapletSurface surface(market, fit, Calendar(*curve).index());
    caps.insert(surface.arbitrages().begin(), surface.arbitrages().end());
  }
  for (const std::size_t k : caps) note(fit.caps[k].label(), "other strikes or shorter caps");

  for (std::vector<SwaptionQuote>* quotes : {&fit.quotes, &fit.smile})
    std::erase_if(*quotes,
                  [&](const SwaptionQuote& quote) { return swaptions.contains(swaption_order(quote)); });
  std::ptrdiff_t erased = 0;
  for (const std::size_t k : caps)
    fit.caps.erase(fit.caps.begin() + static_cast<std::ptrdiff_t>(k) - erased++);
  grouped.append_to(warnings);
}

}  // namespace gridstride::finance::rates
