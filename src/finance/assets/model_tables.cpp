#include "finance/assets/model_tables.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "finance/assets/market.hpp"
#include "finance/assets/scenarios.hpp"

namespace gridstride::finance::assets {
namespace {

/// Returns the number of the curve's pillars before a time. Between two, log discount factors are linear.
std::ptrdiff_t pillars_before(const EquityMarket& market, double time) {
  if (!market.curve) return 0;
  const std::vector<Curve::Pillar>& pillars = market.curve->pillars();
  return std::ranges::lower_bound(pillars, time, {}, &Curve::Pillar::time) - pillars.begin();
}

int take_outputs(ModelLayout& layout, int count) {
  return std::exchange(layout.end, layout.end + count);
}

template <class Real>
SliceRow<Real> slice_row(const std::vector<double>& volatilities) {
  const auto slope_from = [&](int node) {
    return node < 0 || node + 1 >= node_count ? 0 : volatilities[node + 1] - volatilities[node];
  };
  SliceRow<Real> row{};
  for (int node = 0; node < node_count; ++node) {
    row.intercepts[node] = Real(volatilities[node] - (node * slope_from(node)));
    row.slopes[node] = Real(slope_from(node));
    if (node + 1 < node_count) row.curvatures[node] = Real((slope_from(node + 1) - slope_from(node - 1)) / 2);
  }
  return row;
}

/// Cuts one asset's steps into segments.
template <class Real>
void add_segments(const SteppedMarket& stepped, int place, ModelTables<Real>& tables) {
  const Asset& asset = stepped.asset(place);
  const Carry carry(stepped.market, asset);
  const auto* local = std::get_if<LocalVolatility>(&asset.dynamics);
  ModelLayout::OfAsset& layout = tables.layout.assets[place];
  auto dividend = asset.dividends.begin();
  int slice = -1;
  Segment<Real> next{};
  next.slice = static_cast<int>(tables.slices.size());
  if (local == nullptr) {
    const auto* constant = std::get_if<ConstantVolatility>(&asset.dynamics);
    tables.slices.push_back(
        slice_row<Real>(std::vector(node_count, constant != nullptr ? constant->volatility : 0)));
  }
  for (int step = 0; step < stepped.timeline.steps(); ++step) {
    const double time = stepped.timeline.time(step + 1);
    bool starts = step == 0 || pillars_before(stepped.market, time) !=
                                   pillars_before(stepped.market, layout.segments.back().first);
    next.drop = 0;
    next.node_output = -1;
    for (; dividend != asset.dividends.end() && dividend->time <= time + 1e-9; ++dividend) {
      starts = true;
      if (!carry.escrowed()) next.drop += Real(carry.drop(*dividend) / asset.spot);
    }
    const double middle = time - (stepped.timeline.length(step) / 2);
    while (local != nullptr &&
           (slice < 0 || (slice + 1 < std::ssize(local->slices) && local->slices[slice].end < middle))) {
      const LocalVolatility::Slice& entered = local->slices[++slice];
      starts = true;
      next.slice = static_cast<int>(tables.slices.size());
      next.per_spacing = Real(1 / entered.spacing);
      next.offset = Real(-entered.first / entered.spacing);
      next.node_output = layout.parameters + (slice * node_count);
      tables.slices.push_back(slice_row<Real>(entered.volatilities));
    }
    if (starts) {
      next.first_step = step;
      next.escrow = Real(carry.escrow(time) / carry.pure_spot());
      next.output = take_outputs(tables.layout, segment_sums);
      tables.segments.push_back(next);
      layout.segments.push_back({next.output, time, time});
    }
    tables.segments.back().end_step = step + 1;
    layout.segments.back().last = time;
    tables.back_steps[tables.segment_of.size()].time = Real(time - layout.segments.back().first);
    tables.segment_of.push_back(static_cast<int>(tables.segments.size()) - 1);
  }
}

int parameter_outputs(const Asset& asset, double horizon) {
  const auto* local = std::get_if<LocalVolatility>(&asset.dynamics);
  if (local == nullptr) return std::holds_alternative<HestonVariance>(asset.dynamics) ? 5 : 0;
  const auto ended = std::ranges::lower_bound(local->slices, horizon, {}, &LocalVolatility::Slice::end) -
                     local->slices.begin();
  return node_count * static_cast<int>(std::min(ended + 1, std::ssize(local->slices)));
}

template <class Real>
void add_assets(const SteppedMarket& stepped, Greeks greeks, ModelTables<Real>& tables) {
  int factor = stepped.asset_count();
  for (int place = 0; place < stepped.asset_count(); ++place) {
    const Asset& asset = stepped.asset(place);
    const int count =
        greeks == Greeks::all ? parameter_outputs(asset, stepped.timeline.time(stepped.timeline.steps())) : 0;
    const int sums = take_outputs(tables.layout, asset_sums);
    tables.layout.assets.push_back({sums, take_outputs(tables.layout, count), count, {}});
    const int first_period = stepped.first_period(place);
    AssetRow<Real> row{ModelKind::local,
                       static_cast<int>(tables.segments.size()),
                       0,
                       0,
                       first_period,
                       Real(first_period > 0 ? 1 / stepped.timeline.time(first_period) : 0),
                       sums};
    if (std::holds_alternative<ConstantVolatility>(asset.dynamics)) {
      row.kind = ModelKind::constant;
    } else if (stepped.heston(place) != nullptr) {
      row.kind = ModelKind::heston;
      row.own_factor = factor++;
    }
    add_segments(stepped, place, tables);
    row.end_segment = static_cast<int>(tables.segments.size());
    tables.assets.push_back(row);
  }
}

template <class Real>
void add_dates(const SteppedMarket& stepped, const std::vector<int>& points, ModelTables<Real>& tables) {
  const EquityMarket& market = stepped.market;
  std::vector<Carry> carries;
  carries.reserve(stepped.asset_count());
  for (int place = 0; place < stepped.asset_count(); ++place)
    carries.emplace_back(market, stepped.asset(place));
  std::vector<TimedOutputs>& payments = tables.layout.payments;
  for (int date = 0; date < std::ssize(points); ++date) {
    const double time = stepped.timeline.time(points[date]);
    if (date < 2 || pillars_before(market, time) != pillars_before(market, payments.back().first))
      payments.push_back({take_outputs(tables.layout, 2), time, time});
    payments.back().last = time;
    tables.dates.push_back({Real(std::exp(log_discount(market, time))),
                            Real(date > 0 ? stepped.timeline.length(points[date] - 1) : 0),
                            Real(time - payments.back().first), payments.back().output});
    for (const Carry& carry : carries) {
      const double growth = std::exp(carry.log_growth(time));
      tables.levels.push_back({Real(growth * carry.pure_spot()), Real(growth * carry.escrow(time))});
    }
  }
}

template <class Real>
void add_steps(const SteppedMarket& stepped, const std::vector<int>& points, ModelTables<Real>& tables) {
  const int count = stepped.asset_count();
  for (int place = 0; place < count; ++place) {
    int date = 0;
    for (int n = 0; n < stepped.timeline.steps(); ++n) {
      const Real start_scale = tables.levels[(date * count) + place].scale;
      const bool observed = date + 1 < std::ssize(points) && points[date + 1] == n + 1;
      if (observed) ++date;
      const auto root_length = Real(std::sqrt(stepped.timeline.length(n)));
      tables.steps.push_back(
          {root_length, tables.levels[(date * count) + place].scale, observed ? date : -1, 0});
      tables.back_steps.push_back({root_length, 1 / start_scale, 0, observed ? date : 0});
    }
  }
}

}  // namespace

int SteppedMarket::first_period(int place) const {
  return correlation.singular ? timeline.shortest_first_period() : timeline.first_period(place);
}

std::vector<double> SteppedMarket::step_lengths() const {
  std::vector<double> lengths(timeline.steps());
  for (int step = 0; step < timeline.steps(); ++step) lengths[step] = timeline.length(step);
  return lengths;
}

std::vector<double> SteppedMarket::factor_variances() const {
  std::vector variances(factors(), 0.5);
  for (int factor = 0; factor < asset_count(); ++factor) {
    variances[factor] = 0;
    for (int asset = factor; asset < asset_count(); ++asset)
      variances[factor] += std::pow(correlation.cholesky[(asset * asset_count()) + factor], 2);
  }
  return variances;
}

int SteppedMarket::local_assets_before(int place) const {
  int count = 0;
  while (place-- > 0) count += std::holds_alternative<LocalVolatility>(asset(place).dynamics) ? 1 : 0;
  return count;
}

int SteppedMarket::factors() const {
  int count = asset_count();
  for (int place = 0; place < asset_count(); ++place) count += heston(place) != nullptr ? 1 : 0;
  return count;
}

template <class Real>
ModelTables<Real>::ModelTables(const SteppedMarket& stepped, const std::vector<int>& dates, Greeks greeks,
                               int first_output)
    : correlation(stepped.correlation.matrix.begin(), stepped.correlation.matrix.end()),
      cholesky(stepped.correlation.cholesky.begin(), stepped.correlation.cholesky.end()),
      dual(stepped.correlation.dual.begin(), stepped.correlation.dual.end()) {
  layout.end = first_output;
  add_dates(stepped, dates, *this);
  add_steps(stepped, dates, *this);
  add_assets(stepped, greeks, *this);
  for (int* first : {&layout.gammas, &layout.correlations, &layout.observed_correlations})
    *first = take_outputs(layout, static_cast<int>(correlation.size()));
  add_scenarios(stepped, greeks, *this);
  if (greeks == Greeks::none) layout.end = first_output;
}

template struct ModelTables<float>;
template struct ModelTables<double>;

}  // namespace gridstride::finance::assets
