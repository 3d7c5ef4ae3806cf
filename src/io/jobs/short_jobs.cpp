#include "io/jobs/short_jobs.hpp"

#include <algorithm>
#include <cmath>

#include "finance/assets/fit_check.hpp"
#include "finance/assets/price.hpp"
#include "finance/pricing/work_estimate.hpp"
#include "finance/rates/fit/quote_checks.hpp"
#include "gridstride/error.hpp"
#include "random/draw_tables.hpp"
#include "runtime/placement.hpp"

namespace gridstride::io {
namespace {

/// So few paths take no pilots of their own to choose their steps.
constexpr int forecast_pilot_paths = 4096;

/// Returns about how many paths a run to a target error will take.
template <class Model, class Trade>
double forecast_paths(Context& cpu, const Model& model, const std::vector<Trade>& book,
                      const Simulation& simulation) {
  const Simulation pilot{.paths = forecast_pilot_paths,
                         .seed = simulation.seed,
                         .greeks = Greeks::none,
                         .scheme = simulation.scheme,
                         .sampler = simulation.sampler,
                         .training_paths = 1,
                         .antithetic = simulation.antithetic,
                         .control_variates = simulation.control_variates,
                         .steps_per_year = simulation.steps_per_year,
                         .steps_per_period = simulation.steps_per_period};
  const double ratio =
      price(cpu, model, book, pilot).price.error.value_or(0) / simulation.target_error.value_or(0);
  // Sobol's error falls faster, but its runs double, and stop a stage late.
  const double growth = simulation.sampler == Sampler::sobol ? 2 * std::pow(ratio, 4.0 / 3) : ratio * ratio;
  return forecast_pilot_paths * std::max(growth, 2.0);
}

template <class Model, class Trade>
bool is_short_work(Context& cpu, const finance::WorkEstimate& work, const Model& model,
                   const std::vector<Trade>& book, const Simulation& simulation) {
  const auto ends_soon = [&](double paths) { return runtime::ends_before_a_gpu_starts(work.seconds(paths)); };
  if (ends_soon(static_cast<double>(random::checked_paths(simulation, 0, 0)))) return true;
  // The pilot has no Greeks and little training, so it costs under a fourth of the shortest run.
  return simulation.target_error && !simulation.normals && ends_soon(2 * forecast_pilot_paths) &&
         ends_soon(forecast_paths(cpu, model, book, simulation));
}

template <class Job>
bool is_short(Context& cpu, const Job& job) {
  decltype(job.book) simulated;
  for (const auto& trade : job.book) {
    if (finance::takes_paths(job.model, trade)) simulated.push_back(trade);
  }
  return is_short_work(cpu, finance::estimate_work(job.model, simulated, job.simulation), job.model,
                       simulated, job.simulation);
}

double check_seconds(const PriceJob& job) {
  if (job.simulation.paths == 0 || !job.model.calibration) return 0;
  std::vector<Trade> swaptions;
  for (const auto* quotes : {&job.model.calibration->quotes, &job.model.calibration->smile}) {
    for (const SwaptionQuote& quote : *quotes) {
      if (quote.offset == 0 || finance::rates::is_liquid(quote))
        swaptions.push_back({.expiry = quote.expiry, .tenor = quote.tenor});
    }
  }
  return finance::estimate_work(job.model, swaptions, job.simulation)
      .seconds(static_cast<double>(job.simulation.paths.value_or(0)));
}

double check_seconds(const EquityJob& job) {
  if (job.simulation.paths == 0 || !job.market) return 0;
  double seconds = 0;
  for (const Asset& asset : job.market->assets) {
    if (!asset.fit) continue;
    const finance::assets::FitCheck check(*job.market, asset, *asset.fit);
    seconds += finance::assets::estimate_work(check.market, check.options, job.simulation, {})
                   .seconds(static_cast<double>(job.simulation.paths.value_or(0)));
  }
  return seconds;
}

}  // namespace

bool is_short_price(Context& cpu, const AnyJob& job) try {
  if (const auto* equity = std::get_if<EquityJob>(&job); equity != nullptr && equity->market) {
    const finance::WorkEstimate work =
        finance::assets::estimate_work(*equity->market, equity->book, equity->simulation, equity->ladders);
    return is_short_work(cpu, work, *equity->market, equity->book, equity->simulation);
  }
  return std::visit([&](const auto& given) { return is_short(cpu, given); }, job);
} catch (const InputError&) {
  return true;  // the run itself will refuse the job, and name the place
} catch (const RunError&) {
  return false;
}

bool is_short_check(const AnyJob& job) {
  // The check finds no Greeks, which are half of the estimate.
  return runtime::ends_before_a_gpu_starts(
      std::visit([](const auto& given) { return check_seconds(given); }, job) / 2);
}

}  // namespace gridstride::io
