#include "finance/equity/grid/mesh.hpp"

#include <algorithm>
#include <cmath>

#include "finance/equity/grid/sinh_map.hpp"

namespace gridstride::finance::equity::grid {
namespace {

/// The counts are those of the coarsest level, and the widths are in standard deviations.
struct Resolution {
  int spot_cells;
  int variance_cells;
  int steps;
  int most_dates;
  double strike_width;
  double boundary_width;
};

const Resolution& resolution_of(const UnitPut& put) {
  static constexpr Resolution black_scholes{.spot_cells = 160,
                                            .variance_cells = 0,
                                            .steps = 24,
                                            .most_dates = 1000,
                                            .strike_width = 0.5,
                                            .boundary_width = 0.03};
  static constexpr Resolution heston{.spot_cells = 60,
                                     .variance_cells = 18,
                                     .steps = 16,
                                     .most_dates = 400,
                                     .strike_width = 0.2,
                                     .boundary_width = 0.15};
  return put.is_heston ? heston : black_scholes;
}

/// Returns the time over which a shock to the variance lasts, up to expiry.
double variance_memory(const UnitPut& put) {
  const double decay = std::max(put.reversion * put.schedule.expiry, -5.0);
  return put.schedule.expiry * (std::abs(decay) > 1e-8 ? -std::expm1(-decay) / decay : 1);
}

/// Returns the scale of the exponential tail of the variance at expiry.
double variance_tail(const UnitPut& put) {
  return put.xi * put.xi * variance_memory(put) / 2;
}

std::vector<double> spot_nodes(const UnitPut& put, const Focus& focus, int level) {
  const double deviation = put.deviation();
  const double expiry = put.schedule.expiry;
  const Resolution& resolution = resolution_of(put);
  SinhMap map{{{0, resolution.strike_width * std::min(deviation, 1.0), 1}}};
  if (focus.centre != 0) map.clusters.push_back({focus.centre, served_deviations * deviation, 2});
  if (focus.boundary) {
    const double scale = std::clamp(std::abs(*focus.boundary), deviation / 10, deviation);
    const double between_dates = deviation * std::sqrt(put.schedule.spacing / expiry);
    const double width = std::max(resolution.boundary_width * scale, between_dates / 2);
    map.clusters.push_back({*focus.boundary, width, 0.5});
  }
  // Every legal log spot is above the first limit, and stays below the second at any legal rate.
  constexpr double lowest = -30;
  constexpr double highest = 48;
  const double reach = (served_deviations * deviation) + (4 * heavy_deviation(put));
  const double drift = put.carry() * expiry;
  const double low = std::min(focus.centre, 0.0) - reach + std::min(drift, 0.0);
  const double high = std::max(focus.centre, 0.0) + reach + std::abs(drift);
  std::vector<double> spots{0};
  for (const double x :
       map.nodes(std::max(low, lowest), 0, std::min(high, highest), resolution.spot_cells, level))
    spots.push_back(std::exp(x));
  return spots;
}

/// Appends the steps between two times to expiry. The value moves fastest just before expiry, so a period's
/// share of the steps goes by the root of that time.
void add_period(const UnitPut& put, double from, double to, bool throughout, int level,
                std::vector<TimeStep>& steps) {
  const double expiry = put.schedule.expiry;
  const double growth = std::max(std::abs(put.rate), std::abs(put.dividend)) * expiry;
  const double in_all = resolution_of(put).steps * std::sqrt(1 + growth);
  const double share = std::sqrt(to / expiry) - std::sqrt(from / expiry);
  // The kink of the date nearest to today must be smooth by then, for the sake of gamma.
  const bool is_last = to == expiry;
  const int count = static_cast<int>(std::max(std::ceil(in_all * share), is_last ? 8 : 1.0)) << level;
  // Steps that grow from a kink damp its short waves. Elsewhere, equal steps share a factorisation.
  const bool grows = is_last || from < put.schedule.spacing / 2;
  const auto elapsed = [&](double done) {
    // A true American's steps shorten again towards today, to follow the boundary where the Greeks are read.
    if (put.schedule.is_continuous()) return std::pow(done + (0.8 * std::pow(done, 3) * (1 - done)), 2);
    return grows ? done * done : done;
  };
  for (int k = 0; k < count; ++k) {
    const double length = (to - from) * (elapsed((k + 1.0) / count) - elapsed(1.0 * k / count));
    steps.push_back({length, throughout, k == count - 1 && to < expiry});
  }
}

/// Returns the square of the drift between two dates, over the variance between them.
double drift_between_dates(const UnitPut& put) {
  return std::pow(put.carry() / put.deviation(), 2) * put.schedule.expiry * put.schedule.spacing;
}

/// Continuous exercise stands in well for dates only if the noise between them dwarfs the drift. Otherwise
/// every date is taken, for as long as that is affordable.
bool is_dense(const UnitPut& put) {
  const int affordable = resolution_of(put).most_dates;
  return put.schedule.dates > (drift_between_dates(put) < 0.005 ? 128 : affordable);
}

/// A dense schedule keeps only the dates nearest to today and to expiry. Between them, exercise is continuous
/// at a cost that makes up for the difference.
std::vector<TimeStep> time_steps(const UnitPut& put, int level) {
  constexpr int kept_first = 16;
  constexpr int kept_last = 8;
  const ExerciseSchedule& schedule = put.schedule;
  std::vector<TimeStep> steps;
  double from = 0;
  for (int date = schedule.dates; date >= 0; --date) {
    const bool skips = is_dense(put) && date == schedule.dates - kept_last;
    if (skips) date = kept_first;
    const double to = schedule.expiry - (date * schedule.spacing);
    add_period(put, from, to, skips || schedule.is_continuous(), level, steps);
    from = to;
  }
  return steps;
}

}  // namespace

double heavy_deviation(const UnitPut& put) {
  const double deviation = put.deviation();
  return std::sqrt((deviation * deviation) + (2 * variance_tail(put) * variance_memory(put)));
}

/// The map is in the volatility. The first cell then shrinks with the square of the spacing, which makes the
/// one-sided difference at zero variance of second order.
std::vector<double> variance_nodes(const UnitPut& put, int level) {
  const double today = std::sqrt(put.v0);
  const double typical = put.deviation() / std::sqrt(put.schedule.expiry);
  const double at_expiry = put.v0 + ((put.inflow - (put.reversion * put.v0)) * variance_memory(put));
  const double usual = std::max({today, typical, std::sqrt(std::clamp(at_expiry, 0.0, 10.0))});
  const double high = (1.5 * usual) + std::min(std::sqrt(7 * variance_tail(put)), 15.0);
  const SinhMap map{{{0, 0.5 * typical, 0.3}, {today, 0.7 * std::max(today, typical), 1}}};
  std::vector<double> variances = map.nodes(0, today, high, resolution_of(put).variance_cells, level);
  for (double& each : variances) each *= each;
  return variances;
}

double centre_for(const UnitPut& put, double spot) {
  const double width = 2 * served_deviations * put.deviation();
  return width * std::round(std::log(spot) / width);
}

double schedule_error(const UnitPut& put) {
  if (!is_dense(put)) return 0;
  // Both factors are fitted, with a margin, to solves that took every date.
  return std::min((0.03 / std::pow(put.schedule.dates, 1.5)) + (0.02 * drift_between_dates(put)), 0.01);
}

Mesh make_mesh(const UnitPut& put, const Focus& focus, int level) {
  return {.spots = spot_nodes(put, focus, level),
          .variances = put.is_heston ? variance_nodes(put, level) : std::vector<double>{},
          .steps = time_steps(put, level)};
}

}  // namespace gridstride::finance::equity::grid
