#include "finance/assets/market.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/equity/model.hpp"
#include "finance/market/calendar.hpp"
#include "linalg/symmetric.hpp"

namespace gridstride::finance::assets {
namespace {

constexpr std::size_t max_dividends = 2000;
constexpr std::size_t max_slices = 1000;

/// Requires that `time` increases along the items, from above zero.
template <class Item>
void check_order(std::string_view what, const std::vector<Item>& items, double Item::* time) {
  double before = 0;
  for (const Item& item : items) {
    require(
        item.*time > before && item.*time <= 200,
        "{} must be after today, within 200 years and in order, each at its own time; one is at {:g} years",
        what, item.*time);
    before = item.*time;
  }
}

void check_dynamics(const Asset& asset, const ConstantVolatility& dynamics) {
  equity::check(BlackScholes{.spot = asset.spot, .volatility = dynamics.volatility});
}

void check_dynamics(const Asset& asset, const HestonVariance& dynamics) {
  const auto [v0, kappa, theta, xi, rho] = dynamics;
  equity::check(Heston{asset.spot, 0, 0, v0, kappa, theta, xi, rho});
}

void check_dynamics(const Asset& /*asset*/, const LocalVolatility& dynamics) {
  require(!dynamics.slices.empty() && dynamics.slices.size() <= max_slices,
          "its local volatility has {} slices; it must have from 1 to {}", dynamics.slices.size(),
          max_slices);
  check_order("the ends of its slices", dynamics.slices, &LocalVolatility::Slice::end);
  for (const auto& [end, first, spacing, volatilities] : dynamics.slices) {
    require(volatilities.size() == LocalVolatility::nodes && std::abs(first) < 100 && spacing > 1e-6 &&
                spacing < 100,
            "the slice that ends at {:g} years must have {} nodes, with a spacing above zero", end,
            LocalVolatility::nodes);
    for (const double volatility : volatilities)
      require(volatility > 0 && volatility <= 8, "a local volatility is {}; it must be above 0 and at most 8",
              volatility);
  }
}

void check_correlation(const EquityMarket& market) {
  const auto count = std::ssize(market.assets);
  require(count == 1 || !market.correlation.empty(),
          "the market has {} assets, and so needs their correlation", count);
  require(market.correlation.size() <= 1 || std::ssize(market.correlation) == count * count,
          "correlation has {0} numbers; give one, or a matrix of {1} by {1}", market.correlation.size(),
          count);
  for (const double entry : market.correlation)
    require(std::abs(entry) <= 1, "a correlation is {}; it must be from -1 to 1", entry);
  const std::vector<double> entries = correlation_matrix(market);
  const auto matrix = [&](int i, int j) { return entries[(i * count) + j]; };
  for (int i = 0; i < count; ++i) {
    require(matrix(i, i) == 1, "the correlation of '{}' with itself is {}; it must be 1",
            market.assets[i].name, matrix(i, i));
    for (int j = 0; j < i; ++j)
      require(std::abs(matrix(i, j) - matrix(j, i)) < 1e-12,
              "the correlation of '{}' and '{}' is both {} and {}; the matrix must be symmetric",
              market.assets[j].name, market.assets[i].name, matrix(i, j), matrix(j, i));
  }
  const double least = linalg::least_eigenvalue(entries, static_cast<int>(count));
  require(least > -1e-10,
          "no assets can have this correlation matrix: it is not positive semi-definite, since its least "
          "eigenvalue is {:.3g}",
          least);
}

}  // namespace

void check_carry(const EquityMarket& market, const Asset& asset) {
  equity::check(BlackScholes{.spot = asset.spot, .rate = market.rate, .dividend = asset.dividend});
  require(std::max(asset.dividends.size(), asset.dividend_curve.size()) <= max_dividends,
          "it may have at most {} dividends", max_dividends);
  check_order("the points of a dividend curve", asset.dividend_curve, &DividendYield::time);
  for (const auto& [time, yield] : asset.dividend_curve)
    require(std::abs(yield) * std::min(time, 1.0) <= 2,
            "a dividend yield is {}; it must be from -2 to 2, as a decimal: 0.05 is 5%", yield);
  check_order("dividends", asset.dividends, &CashDividend::time);
  for (const CashDividend& dividend : asset.dividends)
    require(dividend.amount >= 0, "a dividend is {}; it must not be negative", dividend.amount);
  const double worth = Carry(market, asset, true).escrow(0);
  require(worth < asset.spot,
          "its cash dividends are worth {:g} today, which is not less than its spot of {:g}", worth,
          asset.spot);
}

void check(const EquityMarket& market) {
  require(!market.assets.empty() && market.assets.size() <= Asset::max_per_market,
          "the market has {} assets; it must have from 1 to {}", market.assets.size(), Asset::max_per_market);
  for (const Asset& asset : market.assets) {
    require(market.assets.size() == 1 || !asset.name.empty(), "each of several assets needs a name");
    require(std::ranges::count(market.assets, asset.name, &Asset::name) == 1, "two assets are named '{}'",
            asset.name);
    const auto check_asset = [&] {
      check_carry(market, asset);
      std::visit([&](const auto& dynamics) { check_dynamics(asset, dynamics); }, asset.dynamics);
    };
    asset.name.empty() ? check_asset() : located(fmt::format("asset '{}'", asset.name), check_asset);
  }
  check_correlation(market);
}

std::vector<double> correlation_matrix(const EquityMarket& market) {
  if (market.correlation.size() > 1) return market.correlation;
  const std::size_t count = market.assets.size();
  std::vector matrix(count * count, market.correlation.empty() ? 0 : market.correlation[0]);
  for (std::size_t k = 0; k < count; ++k) matrix[k * (count + 1)] = 1;
  return matrix;
}

EquityMarket market_of(const EquityModel& model) {
  const auto [spot, rate, dividend] = equity::spot_and_carry(model);
  Asset asset{.spot = spot, .dividend = dividend};
  if (const auto* heston = std::get_if<Heston>(&model)) {
    asset.dynamics = HestonVariance{heston->v0, heston->kappa, heston->theta, heston->xi, heston->rho};
  } else {
    asset.dynamics = ConstantVolatility{std::get<BlackScholes>(model).volatility};
  }
  return {.assets = {asset}, .rate = rate};
}

std::vector<int> assets_of(const EquityMarket& market, const Option& option) {
  const bool alone = market.assets.size() == 1;
  if (option.underlying.empty() ||
      (alone && market.assets[0].name.empty() && option.underlying.size() == 1)) {
    require(alone, "it needs an underlying, since the market has {} assets", market.assets.size());
    return {0};
  }
  std::vector<int> positions;
  for (const std::string& name : option.underlying) {
    const auto found = std::ranges::find(market.assets, name, &Asset::name);
    require(found != market.assets.end(), "its underlying '{}' is not one of the market's assets", name);
    const auto position = static_cast<int>(found - market.assets.begin());
    require(std::ranges::count(positions, position) == 0, "its underlying has '{}' twice", name);
    positions.push_back(position);
  }
  return positions;
}

double log_discount(const EquityMarket& market, double time) {
  return market.curve ? std::log(market.curve->discount(time)) : -market.rate * time;
}

std::string expiry_label(const EquityMarket& market, double time) {
  const double days = std::round(365 * time);
  if (std::abs((365 * time) - days) > 1e-3) return fmt::format("{:.4g}Y", time);
  if (!market.date) return fmt::format("{}D", days);
  return iso(std::chrono::sys_days(*market.date) + std::chrono::days(static_cast<int>(days)));
}

std::string quote_label(const EquityMarket& market, const Asset& asset, double expiry, double strike) {
  return fmt::format("{}{}{} {:.10g}", asset.name, asset.name.empty() ? "" : " ",
                     expiry_label(market, expiry), strike);
}

Carry::Carry(const EquityMarket& market, const Asset& asset)
    : Carry(market, asset, asset.fit || std::holds_alternative<LocalVolatility>(asset.dynamics)) {}

Carry::Carry(const EquityMarket& market, const Asset& asset, bool escrowed)
    : market_(market), asset_(asset), escrowed_(escrowed), drops_from_(asset.dividends.size() + 1) {
  for (std::size_t k = asset.dividends.size(); k-- > 0;)
    drops_from_[k] = drops_from_[k + 1] + drop(asset.dividends[k]);
}

double Carry::log_growth(double time) const {
  const std::vector<DividendYield>& curve = asset_.dividend_curve;
  const auto after = std::ranges::lower_bound(curve, time, {}, &DividendYield::time);
  double paid = 0;
  if (after == curve.end()) {
    paid = curve.empty() ? 0 : curve.back().yield * time;
  } else {
    const DividendYield before = after == curve.begin() ? DividendYield{} : after[-1];
    paid = std::lerp(before.yield * before.time, after->yield * after->time,
                     (time - before.time) / (after->time - before.time));
  }
  return -log_discount(market_, time) - (asset_.dividend * time) - paid;
}

double Carry::drop(const CashDividend& dividend) const {
  return dividend.amount * std::exp(-log_growth(dividend.time));
}

double Carry::drops_after(double time) const {
  // A time that differs from a dividend's only by rounding is that dividend's.
  const auto later = std::ranges::upper_bound(asset_.dividends, time + 1e-9, {}, &CashDividend::time);
  return drops_from_[later - asset_.dividends.begin()];
}

double Carry::forward(double time) const {
  return std::exp(log_growth(time)) * (asset_.spot - drops_from_[0] + drops_after(time));
}

}  // namespace gridstride::finance::assets
