/// Times whole calls of price() on scripted trades, for scripts.py. Names are scripts/device/work.
#include <algorithm>
#include <chrono>
#include <ctime>
#include <memory>
#include <random>

#include "options.hpp"
#include "timing.hpp"

namespace {

using namespace gridstride;

constexpr const char* asian_text = R"(
total = 0
for t in dates:
    total += spot(t)
pay(max(total / len(dates) - strike, 0), dates[-1])
)";

/// peers/jax_autocallable.py and ore_autocallable.py price the same note.
constexpr const char* autocallable_text = R"(
running = True
for t in dates:
    worst = min(spot("A", t), spot("B", t), spot("C", t))
    if running and worst >= coupon_barrier:
        pay(coupon, t)
    if running and worst >= call_barrier:
        pay(100, t)
        running = False
if running:
    pay(100 if worst >= protection else worst, dates[-1])
)";

constexpr const char* best_of_text = R"(
for t in dates:
    best = max(spot("A", t), spot("B", t), spot("C", t), spot("D", t), spot("E", t))
    exercise(max(best - strike, 0), t)
)";

struct Work {
  std::string name;
  EquityMarket model;
  std::vector<Option> book;
  /// If it has no paths, it gets enough to hide a call's fixed cost.
  Simulation simulation{};
};

/// Returns the times that divide `years` evenly, each brought forward by `earlier`.
ScriptTerm even_dates(int count, double years, double earlier = 0) {
  std::vector<ScriptTerm> dates(count);
  for (int k = 0; k < count; ++k) dates[k].value = (years * (k + 1) / count) - earlier;
  return {dates};
}

Option scripted(const char* text, std::map<std::string, ScriptTerm> terms) {
  return {.type = OptionType::script,
          .script = std::make_shared<Script>(Script{.text = text, .terms = std::move(terms)})};
}

Option autocallable(double coupon = 2, double barrier_shift = 0, double earlier = 0) {
  return scripted(autocallable_text, {{"dates", even_dates(12, 3, earlier)},
                                      {"coupon", {coupon}},
                                      {"call_barrier", {100 + barrier_shift}},
                                      {"coupon_barrier", {70 + barrier_shift}},
                                      {"protection", {60 + barrier_shift}}});
}

/// The notes were issued on any of 60 days, and each has its own coupon and barriers.
std::vector<Option> autocallables(int count) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): every run times the same book
  const auto pick = [&](unsigned choices) { return static_cast<double>(random() % choices); };
  std::vector<Option> book(count);
  for (Option& note : book) {
    const double coupon = 1 + (pick(200) / 100);
    const double barrier_shift = (pick(100) / 10) - 5;
    note = autocallable(coupon, barrier_shift, pick(60) / 365);
  }
  return book;
}

AssetDynamics constant(double volatility) {
  return ConstantVolatility{volatility};
}

/// Returns the surface of options.hpp, stretched to have this volatility at the money.
AssetDynamics skewed(double volatility) {
  const double scale = volatility / options::volatility;
  LocalVolatility surface = options::local::surface();
  for (LocalVolatility::Slice& slice : surface.slices) {
    slice.first *= scale;
    slice.spacing *= scale;
    for (double& node : slice.volatilities) node *= scale;
  }
  return surface;
}

/// It meets Feller's condition at every volatility that is used here.
AssetDynamics heston(double volatility) {
  const double variance = volatility * volatility;
  return HestonVariance{variance, options::kappa, variance + 0.01, options::xi, options::rho};
}

/// Returns a market of assets named A, B and so on, one for each volatility.
EquityMarket market_of(AssetDynamics (*dynamics)(double), const std::vector<double>& volatilities,
                       double dividend = options::dividend) {
  EquityMarket market{.rate = options::rate};
  if (volatilities.size() > 1) market.correlation = {0.5};
  char name = 'A';
  for (const double volatility : volatilities) {
    market.assets.push_back(
        {.name = {name++}, .spot = options::spot, .dividend = dividend, .dynamics = dynamics(volatility)});
  }
  return market;
}

Option built_in_asian(int dates) {
  return {.type = OptionType::asian, .expiry = 1, .dates = dates};
}

constexpr std::array asian_dates{12, 52, options::dates};

std::vector<Work> all_work() {
  const EquityMarket one = market_of(constant, {options::volatility});
  const EquityMarket three = market_of(constant, {0.2, 0.25, 0.3});
  // The dividends are high enough for early exercise to pay.
  const EquityMarket five = market_of(heston, {0.2, 0.22, 0.24, 0.26, 0.28}, 0.08);
  std::vector<Work> work{
      {"autocallable-local",
       market_of(skewed, {0.2, 0.25, 0.3}),
       {autocallable()},
       {.steps_per_year = options::local::steps_per_year}},
      {"autocallable-f32", three, {autocallable()}, {.paths = 100'000}},
      {"autocallable-f64", three, {autocallable()}, {.paths = 100'000, .precision = Precision::f64}},
      {"1000-autocallables", three, autocallables(1000), {.paths = 100'000}}};
  for (const int dates : asian_dates) {
    const Option asian = scripted(asian_text, {{"dates", even_dates(dates, 1)}, {"strike", {options::spot}}});
    work.push_back({fmt::format("asian-{}-script", dates), one, {asian}});
    work.push_back({fmt::format("asian-{}-market", dates), one, {built_in_asian(dates)}});
  }
  for (const int dates : {12, 252}) {
    work.push_back({fmt::format("best-of-{}", dates),
                    five,
                    {scripted(best_of_text, {{"dates", even_dates(dates, 1)}, {"strike", {options::spot}}})},
                    {.paths = 25'000, .precision = Precision::f64, .steps_per_year = 252}});
  }
  return work;
}

/// The built-in Asian on the engine of one share.
struct ShareWork {
  BlackScholes model{options::spot, options::rate, options::dividend, options::volatility};
  std::vector<Option> book;
  Simulation simulation{};
};

void report_greeks(benchmark::State& state, const EquityResult& result) {
  state.counters["spot"] = result.greeks.at(EquityGreek::spot).value;
  state.counters["volatility"] = result.greeks.at(EquityGreek::volatility).value;
}

/// Each counter is the sum of the Greeks of its name.
void report_greeks(benchmark::State& state, const MarketResult& result) {
  for (const MarketGreek& greek : result.greeks) state.counters[greek.name].value += greek.value.value;
}

/// Times the first call, which compiles or loads a script's kernel, and then the median of the later ones.
template <class AnyWork>
void time_calls(benchmark::State& state, const AnyWork& work, const ContextOptions& device) try {
  Context context(device);
  // A built-in trade starts the device, so that the script's first call does not.
  price(context, market_of(constant, {options::volatility}), std::array{built_in_asian(12)}, {.paths = 1});

  Simulation simulation = work.simulation;
  decltype(price(context, work.model, work.book)) result;
  const auto call = [&] {
    const auto began = std::chrono::steady_clock::now();
    const std::clock_t cpu_began = std::clock();
    result = price(context, work.model, work.book, simulation);
    return std::pair{std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count(),
                     static_cast<double>(std::clock() - cpu_began) / CLOCKS_PER_SEC};
  };
  if (simulation.paths) {
    state.counters["first_seconds"] = call().first;
  } else {
    simulation.paths = benchmarks::filling_paths(context, work, simulation);
  }
  std::vector<std::pair<double, double>> times;
  for ([[maybe_unused]] auto iteration : state) {
    // Slow work is called once, and quick work up to nine times.
    double spent = 0;
    while (spent < 0.6 && times.size() < 9) spent += times.emplace_back(call()).first;
  }
  std::ranges::sort(times);
  state.counters["seconds"] = times[times.size() / 2].first;
  state.counters["cpu_seconds"] = times[times.size() / 2].second;
  state.counters["paths"] = static_cast<double>(result.run.paths);
  state.counters["steps"] = result.run.steps;
  state.counters["price"] = result.price.value;
  state.counters["error"] = result.price.error.value_or(0);
  report_greeks(state, result);
  for (const std::string& warning : result.warnings) fmt::print(stderr, "warning: {}\n", warning);
} catch (const std::exception& error) {
  state.SkipWithError(error.what());
}

template <class AnyWork>
void register_work(const std::string& name, const AnyWork& work) {
  const ContextOptions gpu{.device = "gpu"};
  const ContextOptions core{.device = "cpu", .threads = 1, .instruction_set = "avx2"};
  for (const ContextOptions& device : {gpu, core}) {
    benchmark::RegisterBenchmark(fmt::format("scripts/{}/{}", device.device, name).c_str(),
                                 time_calls<AnyWork>, work, device)
        ->Iterations(1);
  }
}

bool register_all() {
  for (const Work& work : all_work()) register_work(work.name, work);
  for (const int dates : asian_dates)
    register_work(fmt::format("asian-{}-share", dates), ShareWork{.book = {built_in_asian(dates)}});
  return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
