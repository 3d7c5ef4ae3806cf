#include "finance/assets/exercise_rules.hpp"

#include "finance/assets/kernel/training.hpp"
#include "finance/exercise/regression.hpp"
#include "linalg/symmetric.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::assets {
namespace {

constexpr int equation_values = basis_size * TrainingPaths::row_size;

/// The basis has functions that are zero, or alike, for many underlyings. A small ridge sets those aside.
Coefficients<double> solve_normal_equations(std::span<const double> equations, int paths) {
  std::vector<double> products;
  std::vector<double> targets(basis_size);
  for (int i = 0; i < basis_size; ++i) {
    const std::span row = equations.subspan(i * TrainingPaths::row_size, TrainingPaths::row_size);
    products.insert(products.end(), row.begin(), row.end() - 1);
    products[i * (basis_size + 1)] = ((1 + 1e-7) * row[i]) + (1e-9 * paths);
    targets[i] = row.back();
  }
  Coefficients<double> found{};
  std::ranges::copy(linalg::solve_positive_definite(products, targets), found.values.begin());
  return found;
}

/// Goes back from the expiry, and fits each stage's continuation value to the mean of the next stage's value
/// (Tsitsiklis and Van Roy, 2001). That mean is over inner paths, so it has little noise and needs few paths.
void train_rule(const runtime::Resources& resources, const SteppedMarket& stepped, Contract& contract,
                const Simulation& pricing, const TrainingWatch& watch) {
  const Simulation simulation = training_simulation(pricing, 4);
  const auto paths = static_cast<int>(simulation.paths.value_or(0));
  const auto stages = static_cast<int>(stage_times(contract).size());
  const auto rule = std::make_shared<std::vector<Coefficients<double>>>(stages);
  contract.rule = rule;
  const Plan<float> plan(stepped, std::span(&contract, 1), simulation, {.paths = paths}, InnerUse::training);
  Program<float> program = plan.program([](const auto& table) { return table.data(); });
  std::vector<Coefficients<float>> so_far(stages);
  program.rules = so_far.data();

  std::vector<std::unique_ptr<TrainingPaths>> parts(paths / TrainingPaths::count);
  runtime::share_each(resources.threads, std::ssize(parts), [&](std::int64_t part) {
    parts[part] = runtime::dispatch(resources.instruction_set, [&]<runtime::InstructionSet set>() {
      return training_simd_entry<set>(program, part * TrainingPaths::count / montecarlo::tile_paths);
    });
  });
  // The parts are added up in order, a group at a time.
  constexpr std::size_t group = training_unit / TrainingPaths::count;
  std::vector<double> equations(group * equation_values);
  for (int stage = stages - 2; stage >= 0; --stage) {
    std::vector<double> total(equation_values);
    for (std::size_t first = 0; first < parts.size(); first += group) {
      watch(1 - (static_cast<double>(stage + 1) / stages));
      runtime::share_each(resources.threads, group, [&](std::int64_t k) {
        parts[first + k]->write_equations(stage,
                                          std::span(equations).subspan(k * equation_values, equation_values));
      });
      for (std::size_t k = 0; k < equations.size(); ++k) total[k % equation_values] += equations[k];
    }
    (*rule)[stage] = solve_normal_equations(total, paths);
    std::ranges::transform((*rule)[stage].values, so_far[stage].values.begin(),
                           [](double value) { return static_cast<float>(value); });
  }
}

}  // namespace

void prepare_exercise(const runtime::Resources& resources, const Engine& engine, std::span<Contract> book,
                      const Simulation& simulation, const TrainingWatch& watch) {
  const SteppedMarket stepped = engine.stepped();
  std::vector<Contract*> on_grids;
  std::vector<Contract*> simulated;
  for (Contract& contract : book) {
    if (contract.product == Product::early_exercise)
      (contract.on_grid ? on_grids : simulated).push_back(&contract);
    for (Contract& correction : contract.correction) simulated.push_back(&correction);
  }
  const auto share = [&](std::size_t done) {
    return static_cast<double>(done) / static_cast<double>(on_grids.size() + simulated.size());
  };
  const std::size_t at_once = std::size_t{4} * resources.threads;
  for (std::size_t first = 0; first < on_grids.size(); first += at_once) {
    watch(share(first));
    const auto count = static_cast<std::int64_t>(std::min(at_once, on_grids.size() - first));
    runtime::share_each(resources.threads, count, [&](std::int64_t k) {
      Contract& contract = *on_grids[first + k];
      contract.known = std::make_shared<const GridValue>(
          value_on_grid(stepped.market, stepped.market.assets[contract.legs[0].asset], early_option(contract),
                        engine.kernel_greeks()));
    });
  }
  for (std::size_t k = 0; k < simulated.size(); ++k)
    train_rule(resources, stepped, *simulated[k], simulation,
               watch.part(share(on_grids.size() + k), share(on_grids.size() + k + 1)));
}

}  // namespace gridstride::finance::assets
