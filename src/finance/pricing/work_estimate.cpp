#include "finance/pricing/work_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace gridstride::finance {
namespace {

// The costs in this file are in nanoseconds of an AVX2 core in f32, and follow docs/reference/speed.md.

/// The pilots that choose the time steps cost about as much as this many paths.
constexpr double pilot_paths = 10'000;

WorkEstimate in_seconds(double fixed, double per_path, const Simulation& simulation) {
  const double unit = simulation.precision == Precision::f64 ? 2.6e-9 : 1e-9;
  return {unit * (fixed + (pilot_paths * per_path)), unit * per_path};
}

/// The years from today to a trade's first exercise or fixing, and to its last payment.
struct Life {
  double start;
  double end;
};

Life life_of(const LiborMarketModel& model, const Trade& trade) {
  // A script's dates are not known until it is unrolled. Ten years are typical.
  if (trade.script) return {10, 10};
  const std::optional<Date> today = model.curve ? model.curve->date() : std::nullopt;
  const auto years_to = [&](Date date) {
    const auto days = std::chrono::sys_days(date) - std::chrono::sys_days(today.value_or(date));
    return static_cast<double>(days.count()) / 365;
  };
  double start = trade.expiry_date ? years_to(*trade.expiry_date) : trade.expiry;
  if (!trade.exercise_dates.empty()) start = years_to(trade.exercise_dates.front());
  double end = (trade.start_date ? years_to(*trade.start_date) : start) + trade.tenor;
  if (trade.end_date) end = years_to(*trade.end_date);
  for (const Leg& leg : trade.legs) end = leg.dates.empty() ? end : std::max(end, years_to(leg.dates.back()));
  start = std::max(start, 0.0);
  return {start, std::max(start, end)};
}

bool has_several_exercises(const Trade& trade) {
  return trade.type == TradeType::bermudan || trade.type == TradeType::cancellable;
}

bool is_on_one_swap(const Trade& trade) {
  return trade.type == TradeType::swaption || trade.type == TradeType::straddle;
}

/// Returns the cost of stepping a curve of `periods` forwards through `steps` of them.
double curve_cost(const LiborMarketModel& model, const Simulation& simulation, double steps, double periods) {
  const double factors = model.factors == LiborMarketModel::full_rank ? periods : model.factors;
  // Beyond six factors the drift sums are in memory.
  const double per_forward = (0.6 + ((factors > 6 ? 1.3 : 0.3) * factors)) *
                             (simulation.scheme == Scheme::predictor_corrector ? 2 : 1);
  return std::max(simulation.steps_per_period, 1) * steps *
         ((per_forward * (periods - (steps / 2))) + (8 * factors));
}

}  // namespace

bool takes_paths(const LiborMarketModel& model, const Trade& trade) {
  if (!model.curve || !model.curve->index() || has_several_exercises(trade) || trade.script) return true;
  if (trade.type == TradeType::swap || trade.type == TradeType::fra) return false;
  if (!model.calibration) return true;
  // The market's quotes value caps, and options on plain swaps that start at once.
  const auto varies = [](const std::vector<double>& terms) {
    return std::ranges::adjacent_find(terms, std::not_equal_to{}) != terms.end();
  };
  const auto leg_varies = [&](const Leg& leg) { return varies(leg.notionals) || varies(leg.rates); };
  const bool starts_later = trade.start_date && trade.legs.empty();
  return is_on_one_swap(trade) && (varies(trade.notionals) || varies(trade.strikes) || starts_later ||
                                   std::ranges::any_of(trade.legs, leg_varies));
}

bool takes_paths(const EquityModel& /*model*/, const Option& option) {
  return option.expiry > 0 && option.type != OptionType::american && option.type != OptionType::bermudan;
}

WorkEstimate estimate_work(const LiborMarketModel& model, std::span<const Trade> book,
                           const Simulation& simulation) {
  if (book.empty() || model.accrual.empty()) return {};
  const double accrual = model.accrual[0];
  const bool dated = model.curve && model.curve->index();
  double steps = 0;
  double periods = 0;
  double payoffs = 0;
  double own_curves = 0;
  double stages = 0;
  for (const Trade& trade : book) {
    const Life life = life_of(model, trade);
    const double end = life.end / accrual;
    const bool decided_once = is_on_one_swap(trade) || trade.type == TradeType::swap;
    const double last = decided_once ? life.start / accrual : end;
    steps = std::max(steps, last);
    periods = std::max(periods, end);
    payoffs += !dated && decided_once ? 5 : 5 * (life.end - life.start) / accrual;
    own_curves += curve_cost(model, simulation, last, end);
    if (has_several_exercises(trade)) stages += end;
    if (trade.script) payoffs += 4 * curve_cost(model, simulation, last, end);
  }
  const double curve = curve_cost(model, simulation, steps, periods);
  // A stage of a Bermudan is recorded for its bounds, and on a training path also fitted.
  const double bounds = stages > 0 ? (curve / 2) + (100 * stages) : 0;
  const double training = 3 * static_cast<double>(simulation.training_paths) * bounds;
  const double passes = 1 + static_cast<double>(simulation.ladder.size());
  return in_seconds(passes * training,
                    (passes * (curve + payoffs + bounds)) + (simulation.per_trade ? own_curves + payoffs : 0),
                    simulation);
}

WorkEstimate estimate_work(const EquityModel& model, std::span<const Option> book,
                           const Simulation& simulation) {
  if (book.empty()) return {};
  // Options whose dates have the same spacing share them.
  std::map<std::int64_t, int> dates_by_spacing;
  double horizon = 0;
  for (const Option& option : book) {
    const bool observed = option.type == OptionType::asian || option.type == OptionType::barrier;
    const int dates = observed ? std::max(option.dates, 1) : 1;
    int& most = dates_by_spacing[std::llround(1e9 * option.expiry / dates)];
    most = std::max(most, dates);
    horizon = std::max(horizon, option.expiry);
  }
  double steps = 0;
  for (const auto& [spacing, dates] : dates_by_spacing) steps += dates;
  const bool heston = std::holds_alternative<Heston>(model);
  if (heston)
    steps = std::max(steps, horizon * (simulation.steps_per_year > 0 ? simulation.steps_per_year : 100));
  const double path = 20 + (steps * (heston ? 30 : 7) * (simulation.sampler == Sampler::sobol ? 2 : 1));
  const auto trades = static_cast<double>(book.size());
  const double payoffs = (heston ? 12 : 6) * trades;
  return in_seconds(0, path + payoffs + (simulation.per_trade ? (trades * path) + payoffs : 0), simulation);
}

}  // namespace gridstride::finance
