#include "finance/equity/grid/early_exercise.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "finance/equity/grid/bounds.hpp"
#include "finance/equity/grid/extrapolation.hpp"
#include "finance/equity/grid/jobs.hpp"

namespace gridstride::finance::equity {
namespace grid {
namespace {

/// Every trade is read from the levels up to this one. One that is still too uncertain takes one more.
constexpr int usual_level = 2;

struct Trade {
  Payoff<double> payoff;
  GridValue* result;
  std::optional<Sensitivities> european{};
  bool is_settled = false;
};

/// Trades that differ only in their strikes, and so share their solves.
struct Chain {
  double sign;
  UnitPut put;
  Focus focus;
  std::vector<Trade> trades{};
  std::vector<Level> levels{};
};

std::vector<Chain> make_chains(const EquityModel& model, std::span<const Contract> contracts,
                               double steps_per_year, std::span<GridValue> results) {
  std::vector<Chain> chains;
  std::map<std::tuple<double, ExerciseSchedule, double>, std::size_t> places;
  for (std::size_t t = 0; t < contracts.size(); ++t) {
    const Payoff<double>& payoff = contracts[t].payoff;
    const UnitPut put = unit_put(model, payoff.sign, schedule_of(contracts[t], steps_per_year));
    const double centre = centre_for(put, unit_spot(payoff));
    const auto [place, is_new] = places.try_emplace({payoff.sign, put.schedule, centre}, chains.size());
    if (is_new) chains.push_back({.sign = payoff.sign, .put = put, .focus = {.centre = centre}});
    chains[place->second].trades.push_back({.payoff = payoff, .result = &results[t]});
  }
  return chains;
}

/// Finds today's exercise boundary on the coarsest mesh, and then again on one that is fine there.
void find_boundary(Chain& chain, const Poll& poll) {
  for (int pass = 0; pass < 2; ++pass) {
    const Mesh mesh = make_mesh(chain.put, chain.focus, 0);
    const Solution solution = solve(chain.put, mesh, poll);
    std::size_t i = mesh.spots.size() - 2;
    while (i > 1 && !solution.exercised[i]) --i;
    if (i == 1) return;
    chain.focus.boundary = std::log(mesh.spots[i]);
  }
}

class ChainPricer {
 public:
  ChainPricer(const EquityModel& model, Greeks greeks, int threads)
      : model_(model), greeks_(greeks), bumps_(bumps_for(model, greeks)), threads_(threads) {}

  void price(std::span<Chain> chains, const TrainingWatch& watch) {
    for (Chain& chain : chains) {
      jobs_.emplace_back([&chain](const Poll& poll) { find_boundary(chain, poll); });
      add_europeans(chain);
      chain.levels.resize(usual_level + 2);
    }
    run(watch.part(0, 0.1));
    for (int level = usual_level; level >= 0; --level) {
      for (Chain& chain : chains) add_level(chain, level);
    }
    run(watch.part(0.1, 0.6));
    settle(chains, usual_level, watch.part(0.6, 0.62));
    for (Chain& chain : chains) {
      if (!std::ranges::all_of(chain.trades, &Trade::is_settled)) add_level(chain, usual_level + 1);
    }
    run(watch.part(0.62, 0.98));
    settle(chains, usual_level + 1, watch.part(0.98, 1));
    for (Chain& chain : chains) chain.levels.clear();
  }

 private:
  void run(const TrainingWatch& watch) {
    run_jobs(jobs_, threads_, watch);
    jobs_.clear();
  }

  void add_europeans(Chain& chain) {
    constexpr std::size_t trades_a_job = 16;
    const double expiry = chain.put.schedule.expiry;
    const double reach = std::abs(chain.focus.centre + (chain.put.carry() * expiry)) +
                         (1.01 * served_deviations * chain.put.deviation());
    for (std::size_t first = 0; first < chain.trades.size(); first += trades_a_job) {
      const std::span trades(&chain.trades[first], std::min(trades_a_job, chain.trades.size() - first));
      jobs_.emplace_back([this, trades, expiry, reach](const Poll&) {
        std::vector<Payoff<double>> payoffs;
        for (const Trade& trade : trades) payoffs.push_back(trade.payoff);
        const auto values = european_values(model_, expiry, payoffs, reach);
        for (std::size_t k = 0; k < trades.size(); ++k) trades[k].european = values[k];
      });
    }
  }

  void add_level(Chain& chain, int index) {
    Level& level = chain.levels[index];
    level.mesh = make_mesh(chain.put, chain.focus, index);
    const auto add_solve = [&](const EquityModel& model, Solution& solution) {
      jobs_.emplace_back([put = unit_put(model, chain.sign, chain.put.schedule), &level,
                          &solution](const Poll& poll) { solution = solve(put, level.mesh, poll); });
    };
    add_solve(model_, level.base);
    level.bumped.resize(index >= usual_level - 1 ? bumps_.size() : 0);
    for (std::size_t k = 0; k < level.bumped.size(); ++k) add_solve(bumps_[k].model, level.bumped[k]);
  }

  void settle(std::span<Chain> chains, int finest, const TrainingWatch& watch) {
    for (Chain& chain : chains)
      jobs_.emplace_back([this, &chain, finest](const Poll& poll) { settle_chain(chain, finest, poll); });
    run(watch);
  }

  /// Values the trades that are not yet settled, from the three levels up to `finest`.
  void settle_chain(Chain& chain, int finest, const Poll& poll) const {
    const ExerciseSchedule& schedule = chain.put.schedule;
    for (Trade& trade : chain.trades) {
      if (trade.is_settled) continue;
      poll();
      const auto at = [&](int level) { return read(chain.levels[level], bumps_, schedule, trade.payoff); };
      GridValue& result = *trade.result;
      const std::array readings{at(finest - 2), at(finest - 1), at(finest)};
      const Bounds bounds = bounds_of(spot_and_carry(model_), schedule, trade.payoff, trade.european);
      result = extrapolate(readings, bounds);
      trade.is_settled = has_converged(chain.put, readings, result);
      result.uncertainty += schedule_error(chain.put) * (result.sensitivities[worth] - bounds.forward[worth]);
      if (greeks_ != Greeks::all) {
        const int first_unasked = greeks_ == Greeks::none ? to_shift : to_parameter;
        std::ranges::fill(std::span(result.sensitivities).subspan(first_unasked), 0.0);
      }
    }
  }

  const EquityModel& model_;
  Greeks greeks_;
  std::vector<Bump> bumps_;
  int threads_;
  std::vector<Job> jobs_;
};

}  // namespace
}  // namespace grid

std::vector<GridValue> value_early_exercise(const EquityModel& model, std::span<const Contract> contracts,
                                            double steps_per_year, Greeks greeks, int threads,
                                            const TrainingWatch& watch) {
  std::vector<GridValue> results(contracts.size());
  std::vector<grid::Chain> chains = grid::make_chains(model, contracts, steps_per_year, results);
  threads = std::max(threads, 1);
  grid::ChainPricer pricer(model, greeks, threads);
  // Batches bound the memory that solutions take.
  const std::size_t batch = 8 * static_cast<std::size_t>(threads);
  const auto share = [&](std::size_t done) {
    return static_cast<double>(done) / static_cast<double>(chains.size());
  };
  for (std::size_t first = 0; first < chains.size(); first += batch) {
    const std::size_t count = std::min(batch, chains.size() - first);
    pricer.price(std::span(chains).subspan(first, count), watch.part(share(first), share(first + count)));
  }
  return results;
}

}  // namespace gridstride::finance::equity
