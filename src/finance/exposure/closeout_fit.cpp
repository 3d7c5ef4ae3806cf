#include "finance/exposure/closeout_fit.hpp"

#include <algorithm>
#include <numeric>

#include "finance/exposure/margin_account.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::exposure {
namespace {

/// The collateral of each training path at one close-out.
using Accounts = std::vector<MarginAccount<float>>;

QuantileLevels levels_around(Samples exposures, double quantile) {
  const auto count = static_cast<double>(exposures.size());
  const double error = std::sqrt(quantile * (1 - quantile) / count);
  QuantileLevels found{};
  std::array<std::ptrdiff_t, level_offsets.size()> ranks{};
  for (std::size_t k = 0; k < ranks.size(); ++k) {
    ranks.at(k) =
        static_cast<std::ptrdiff_t>(std::min((quantile + (level_offsets.at(k) * error)) * count, count - 1));
    const auto place = exposures.begin() + ranks.at(k);
    std::nth_element(exposures.begin() + (k == 0 ? 0 : ranks.at(k - 1)), place, exposures.end());
    found.levels.at(k) = std::max(*place, 0.0F);
  }
  found.slope =
      (found.levels.back() - found.levels[0]) * count / static_cast<double>(ranks.back() - ranks[0]);
  return found;
}

/// Fits the weights of the positive and the negative exposure on the state at one time.
std::array<SplineFit, 2> fit_weights(const script::SampleTable& table, const SetStateSamples& state,
                                     const Samples& value, const std::array<Samples, 2>& weights) {
  if (state.are_open.empty()) return {};
  std::vector<Samples> variables{table.column(state.deflator)};
  for (std::size_t path = 0; path < value.size(); ++path)
    variables[0][path] = undeflated(value[path], variables[0][path]);
  for (const int sample : state.variables) variables.push_back(table.column(sample));
  Samples open(value.size());
  for (const int sample : state.are_open)
    std::ranges::transform(open, table.column(sample), open.begin(), std::plus{});
  std::vector<int> paths;
  for (int path = 0; path < table.paths(); ++path) {
    if (open[path] > 0) paths.push_back(path);
  }
  const auto fit = [&](const Samples& targets) {
    return SplineFit(variables, {}, targets, paths, SplineFit::Index::first_variable, open);
  };
  return {fit(weights[0]), fit(weights[1])};
}

CallWeights fit_call_weights(const script::SampleTable& table, std::span<const SetStateSamples> states,
                             const ViewSamples& samples, Schedule::Closeout closeout, const Samples& net,
                             const Accounts& accounts) {
  const auto [now, call] = closeout;
  std::array weights{Samples(net.size()), Samples(net.size())};
  for (std::size_t path = 0; path < net.size(); ++path) {
    if (net[path] != 0) weights.at(net[path] > 0 ? 0 : 1)[path] = accounts[path].slope;
  }
  CallWeights found{fit_weights(table, states[now], samples.values[now], weights), {}};
  // Collateral earns nothing over the margin period, so it is deflated further than the value that called for
  // it.
  const Samples later = table.column(states[now].deflator);
  const Samples earlier = table.column(states[call].deflator);
  for (Samples& own : weights) {
    for (std::size_t path = 0; path < net.size(); ++path) own[path] *= undeflated(later[path], earlier[path]);
  }
  found.at_call = fit_weights(table, states[call], samples.values[call], weights);
  return found;
}

/// No excess is below minus the minimum, so its density changes over no more than that.
double transfer_scale(const Accounts& accounts, double minimum) {
  Samples excesses(scale_paths);
  std::ranges::transform(std::span(accounts).first(scale_paths), excesses.begin(),
                         &MarginAccount<float>::excess);
  return std::min(margin_scale(std::move(excesses), script::Jump::Side::both), 2 * minimum);
}

/// Returns the accounts at each close-out.
std::vector<Accounts> accounts_of(const script::SampleTable& table, const Schedule& schedule,
                                  const MarginTerms<float>& terms, std::span<const SetStateSamples> states,
                                  const ViewSamples& samples) {
  Accounts accounts(table.paths());
  const auto call_at = [&](int time) {
    const Samples deflator = table.column(states[time].deflator);
    for (std::size_t path = 0; path < accounts.size(); ++path)
      accounts[path].call(undeflated(samples.values[time][path], deflator[path]), terms);
  };
  call_at(0);
  std::vector<Accounts> found;
  for (const Schedule::Closeout& closeout : schedule.closeouts) {
    if (closeout.call > 0) call_at(closeout.call);
    found.push_back(accounts);
  }
  return found;
}

/// Returns the first date at which the short rate's 95% quantile is far above its median. A normal volatility
/// of 100 bp takes 50 years to get as far.
std::optional<double> first_wild_date(const script::SampleTable& table, const Schedule& schedule,
                                      std::span<const SetStateSamples> states) {
  constexpr double far = 0.12;
  for (int before = 0; const Schedule::Closeout& closeout : schedule.closeouts) {
    const double years = schedule.times[closeout.now] - schedule.times[before];
    if (years < 1) continue;
    Samples growths = table.column(states[std::exchange(before, closeout.now)].deflator);
    growths.resize(scale_paths);
    std::ranges::transform(growths, table.column(states[closeout.now].deflator), growths.begin(),
                           [](float earlier, float later) { return undeflated(earlier, later); });
    const auto rate_at = [&](double level) {
      const auto place = growths.begin() + static_cast<std::ptrdiff_t>(level * scale_paths);
      std::ranges::nth_element(growths, place);
      return std::log(*place) / years;
    };
    if (rate_at(0.95) - rate_at(0.5) > far) return schedule.times[closeout.now];
  }
  return std::nullopt;
}

}  // namespace

void fit_closeouts(const script::SampleTable& table, const HeldSet& set,
                   std::span<const SetStateSamples> states, const ViewSamples& samples, std::size_t view,
                   double quantile, int threads, SetFits& fits) {
  const std::vector<Schedule::Closeout>& closeouts = set.schedule.closeouts;
  const MarginTerms<float> terms(set.terms.collateral.value_or(Collateral()),
                                 [](double amount) { return static_cast<float>(amount); });
  std::vector<Accounts> accounts;
  if (set.terms.collateral) accounts = accounts_of(table, set.schedule, terms, states, samples);
  fits.views[view].call_weights.resize(accounts.size());
  if (view == 0) {
    fits.quantiles.resize(closeouts.size());
    fits.wild_rates_from = first_wild_date(table, set.schedule, states);
    fits.epe.resize(closeouts.size());
    fits.transfer_scales.resize(closeouts.size());
  }
  runtime::share_each(threads, std::ssize(closeouts), [&](std::int64_t d) {
    const auto [now, call] = closeouts[d];
    const Samples deflator = table.column(states[now].deflator);
    Samples net = samples.values[now];
    for (int k = call + 1; k <= now && !samples.paid.empty(); ++k)
      std::ranges::transform(net, table.column(samples.paid[k]), net.begin(), std::plus{});
    if (!accounts.empty()) {
      for (std::size_t path = 0; path < net.size(); ++path)
        net[path] -= (accounts[d][path].balance + terms.independent_amount) * deflator[path];
      fits.views[view].call_weights[d] =
          fit_call_weights(table, states, samples, closeouts[d], net, accounts[d]);
    }
    if (view > 0) return;
    if (terms.has_minimum) fits.transfer_scales[d] = transfer_scale(accounts[d], terms.minimum_transfer);
    double sum = 0;
    for (std::size_t path = 0; path < net.size(); ++path) {
      sum += std::max(net[path], 0.0F);
      net[path] = undeflated(net[path], deflator[path]);
    }
    if (!std::isfinite(sum))
      throw RunError("the simulation overflowed; try a lower volatility, or smaller amounts");
    fits.epe[d] = sum / static_cast<double>(net.size());
    fits.quantiles[d] = levels_around(std::move(net), quantile);
  });
}

}  // namespace gridstride::finance::exposure
