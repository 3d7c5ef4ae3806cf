#include "finance/assets/greeks.hpp"

#include <algorithm>
#include <numeric>

#include "finance/assets/dynamics.hpp"
#include "finance/assets/market.hpp"

namespace gridstride::finance::assets {

using Form = GreekList::Form;

MarketSlopes::MarketSlopes(const EquityMarket& market)
    : by_curve_quote(market.curve ? market.curve->pillars().size() : 0),
      by_correlation(market.assets.size() * (market.assets.size() - 1) / 2),
      cross_gamma(by_correlation),
      market_(market) {
  for (const Asset& asset : market.assets)
    assets.push_back({.by_parameter = std::vector<double>(parameter_count(asset))});
}

void MarketSlopes::add_by_log_discount(double time, double slope) {
  by_rate -= time * slope;
  if (market_.curve && slope != 0 && time > 0) market_.curve->add_log_gradient(time, slope, by_curve_quote);
}

void MarketSlopes::add_by_log_growth(int asset, double time, double slope) {
  assets[asset].by_dividend -= time * slope;
  add_by_log_discount(time, -slope);
}

void MarketSlopes::add(int asset, const GridValue& value, double notional) {
  AssetSlopes& own = assets[asset];
  own.delta += notional * value.delta;
  own.gamma += notional * value.gamma;
  own.scaling_delta += notional * value.scaling_delta;
  theta += notional * value.theta;
  for (const auto& [time, slope] : value.by_log_growth) add_by_log_growth(asset, time, notional * slope);
  for (const auto& [time, slope] : value.by_log_discount) add_by_log_discount(time, notional * slope);
  for (std::size_t k = 0; k < value.by_parameter.size(); ++k)
    own.by_parameter[k] += notional * value.by_parameter[k];
}

std::size_t MarketSlopes::pair(int first, int second) const {
  const std::size_t i = std::min(first, second);
  return (i * ((2 * assets.size()) - i - 1) / 2) + std::max(first, second) - i - 1;
}

template <class Take>
void GreekRow::each_list_of_asset(int position, MarketSlopes& slopes, std::vector<double>& by_quote,
                                  const Take& take) const {
  const Asset& asset = market_.assets[position];
  const AssetSlopes& own = slopes.assets[position];
  const auto single = [&](std::string_view name, double value) {
    take(GreekList{.name = name, .form = Form::single, .asset = position}, std::span(&value, 1));
  };
  std::vector<double> vegas(asset.fit ? asset.fit->quotes.size() : 0);
  double through_fit = 0;
  if (const auto& jacobian = jacobians_[position]; jacobian && asset.fit) {
    jacobian->add(own.by_parameter, vegas);
    // A forward that moves under fixed strikes changes the moneyness of its quotes, and so the fit.
    for (std::size_t k = 0; k < vegas.size(); ++k) {
      const double slope = vegas[k] * jacobian->by_log_spot[k];
      slopes.add_by_log_growth(position, asset.fit->quotes[k].expiry, slope);
      through_fit += slope;
    }
  }
  by_quote.insert(by_quote.end(), vegas.begin(), vegas.end());
  single("spot", own.delta);
  if (second_order_) single("gamma", own.gamma);
  if (asset.fit) single("sticky_strike_delta", own.scaling_delta + (through_fit / asset.spot));
  single("dividend", own.by_dividend);
  if (!all_) return;
  const bool heston = std::holds_alternative<HestonVariance>(asset.dynamics);
  const std::vector<double>& parts = asset.fit ? vegas : own.by_parameter;
  if (asset.fit || !heston) single("volatility", std::accumulate(parts.begin(), parts.end(), 0.0));
  constexpr auto names = std::to_array<std::string_view>({"v0", "kappa", "theta", "xi", "rho"});
  for (std::size_t k = 0; heston && k < names.size(); ++k) single(names.at(k), own.by_parameter[k]);
  if (!asset.fit && std::holds_alternative<LocalVolatility>(asset.dynamics))
    take(GreekList{.name = "local_volatility", .form = Form::numbered, .asset = position}, own.by_parameter);
}

template <class Take>
void GreekRow::each_list(MarketSlopes& slopes, const Take& take) const {
  std::vector<double> by_quote;
  for (int asset = 0; asset < std::ssize(market_.assets); ++asset)
    each_list_of_asset(asset, slopes, by_quote, take);
  const auto labelled = [&](std::string_view name, bool wanted, std::span<const double> values) {
    if (wanted && !values.empty()) take(GreekList{name, Form::labelled}, values);
  };
  take(GreekList{"rate", Form::single}, std::array{slopes.by_rate});
  if (all_) take(GreekList{"time_decay", Form::single}, std::array{slopes.theta / 365});
  labelled("curve_quotes", true, slopes.by_curve_quote);
  labelled("correlation", all_ && second_order_, slopes.by_correlation);
  labelled("cross_gamma", second_order_, slopes.cross_gamma);
  labelled("vol_quotes", all_, by_quote);
}

GreekRow::GreekRow(const EquityMarket& market, std::span<const int> assets, Greeks greeks, bool second_order,
                   int threads)
    : market_(market),
      all_(greeks == Greeks::all),
      second_order_(second_order),
      jacobians_(market.assets.size()) {
  if (greeks == Greeks::none) return;
  for (const int asset : assets) {
    if (market.assets[asset].fit) jacobians_[asset] = quote_jacobian(market, market.assets[asset], threads);
  }
  MarketSlopes zeros(market);
  each_list(zeros, [&](GreekList list, std::span<const double> values) {
    list.values.resize(values.size());
    if (!list.is_one_number())
      list.labels = std::make_shared<const std::vector<std::string>>(labels_of(list));
    lists_.push_back(std::move(list));
  });
}

std::vector<std::string> GreekRow::labels_of(const GreekList& list) const {
  std::vector<std::string> labels;
  const std::vector<Asset>& assets = market_.assets;
  if (list.name == "curve_quotes" && market_.curve) {
    for (const Curve::Pillar& pillar : market_.curve->pillars()) labels.push_back(pillar.label);
  } else if (list.name == "vol_quotes") {
    for (const Asset& asset : assets) {
      if (!asset.fit) continue;
      for (const SurfaceFit::Quote& quote : asset.fit->quotes)
        labels.push_back(quote_label(market_, asset, quote.expiry, quote.strike));
    }
  } else if (list.asset) {
    for (const auto& slice : std::get<LocalVolatility>(assets[*list.asset].dynamics).slices) {
      for (int node = 0; node < LocalVolatility::nodes; ++node)
        labels.push_back(fmt::format("{} {:+.3f}", expiry_label(market_, slice.end),
                                     slice.first + (node * slice.spacing)));
    }
  } else {
    for (std::size_t i = 0; i < assets.size(); ++i) {
      for (std::size_t j = i + 1; j < assets.size(); ++j)
        labels.push_back(assets[i].name + '/' + assets[j].name);
    }
  }
  return labels;
}

std::int64_t GreekRow::size() const {
  std::int64_t size = 0;
  for (const GreekList& list : lists_) size += std::ssize(list.values);
  return size;
}

void GreekRow::write(MarketSlopes slopes, std::span<double> row) const {
  each_list(slopes, [&](const GreekList& /*list*/, std::span<const double> values) {
    std::ranges::copy(values, row.begin());
    row = row.subspan(values.size());
  });
}

GreekLists GreekRow::lists(std::span<const Estimate> row) const {
  GreekLists lists = lists_;
  for (GreekList& list : lists) {
    std::ranges::copy(row.first(list.values.size()), list.values.begin());
    row = row.subspan(list.values.size());
  }
  return lists;
}

}  // namespace gridstride::finance::assets
