#include <chrono>
#include <vector>

#include "core/require.hpp"
#include "finance/lmm_backends.hpp"
#include "finance/lmm_results.hpp"
#include "gridstride/rates.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace {

using namespace finance;

template <class Real>
PriceResult simulate(runtime::Resources& resources, const LiborMarketModel& given, const Model& model,
                     std::span<const Trade> book, const Simulation& simulation) {
  std::vector<GridTrade> placed;
  placed.reserve(book.size());
  for (const Trade& trade : book) placed.push_back(place_on_grid(model, trade));
  const std::int64_t paths = random::checked_paths(simulation, steps_needed(placed), model.factors);

  const Plan<Real> plan(model, placed, simulation, paths, resources.gpu != nullptr);
  const bool sobol = simulation.sampler == Sampler::sobol && !simulation.normals;
  parallel::BatchSums sums(plan.layout().count, sobol ? random::sobol_replications : parallel::batch_count);
  if (!resources.gpu) {
    simulate_on_cpu(resources, plan, paths, simulation.progress, sums);
  } else if constexpr (GRIDSTRIDE_CUDA) {
    simulate_on_gpu(*resources.gpu, plan, paths, simulation.progress, sums);
  }

  PriceResult result = estimate_results(given, model, book, simulation, plan.layout(), sums);
  result.run.paths = sums.paths();
  result.run.partial = sums.paths() < paths;
  return result;
}

}  // namespace

PriceResult price(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                  const Simulation& simulation) {
  const runtime::TraceRange range("gridstride::price");
  const auto start = std::chrono::steady_clock::now();
  require(!book.empty() && book.size() <= Trade::max_per_book,
          "the book has {} trades; it must have from 1 to {}", book.size(), Trade::max_per_book);
  const Model checked(model);

  PriceResult result = simulation.precision == Precision::f32
                           ? simulate<float>(context.resources(), model, checked, book, simulation)
                           : simulate<double>(context.resources(), model, checked, book, simulation);
  result.warnings = suspicious_input(model, checked, book);
  result.run.device = context.device();
  result.run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace gridstride
