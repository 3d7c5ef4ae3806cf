#include "gridstride/flow.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/require.hpp"
#include "flow/advection.hpp"
#include "flow/fields.hpp"
#include "flow/problem.hpp"
#include "gridstride/exact_sum.hpp"
#include "runtime/replay.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {

using namespace flow;

struct Flow::Solver {
  /// The random numbers count no further.
  static constexpr double max_steps = 0x1p40;

  Solver(Context& context, const System& checked, const FlowForcing& forcing)
      : context(context), system(checked), clocks(system.modes.members) {
    const Modes& modes = system.modes;
    for (void** array : {&system.state, &system.stage, &system.sum, &system.decay})
      *array = allocate_modes(modes);
    system.clocks = static_cast<Clock*>(allocate(modes.members, sizeof(Clock)));
    system.column_sums =
        static_cast<Sums*>(allocate(std::int64_t{modes.members} * modes.columns(), sizeof(Sums)));
    set_forcing(forcing);
    engine = runtime::Workspace(context).choose(
        [&](auto& gpu) {
          Engine fused = fused_engine_on_gpu(gpu, modes, system.real);
          uses_scratch = !fused;
          return fused ? fused : engine_on_gpu(context, gpu, system.real);
        },
        [&](auto& cpu) { return engine_on_cpu(cpu, modes, system.real); });
  }

  void* allocate(std::int64_t count, std::size_t bytes) {
    return memory.emplace_back(detail::allocate(context, count, bytes)).get();
  }
  void* allocate_modes(const Modes& modes) { return allocate(modes.count(), 2 * size_of(system.real)); }

  void set_forcing(const FlowForcing& forcing) {
    if (forcing.field.size() == 0 && !forcing.kolmogorov) return;
    System alone = system;
    alone.modes.members = alone.modes.fields = 1;
    alone.state = allocate_modes(alone.modes);
    if (forcing.field.size() > 0) take_field(alone, vorticity, "the forcing", forcing.field);
    if (forcing.kolmogorov)
      add_kolmogorov(context, alone.modes, system.real, alone.state, *forcing.kolmogorov);
    measure(alone);
    allow_for_forcing(system, std::exchange(clocks[0], {}).sums);
    system.steady = alone.state;
    system.push = allocate_modes(system.modes);
  }

  void send_clocks() {
    detail::copy_bytes(context, clocks.data(), system.clocks, clocks.size() * sizeof(Clock), false);
  }
  void fetch_clocks() {
    detail::copy_bytes(context, system.clocks, clocks.data(), clocks.size() * sizeof(Clock), false);
  }

  void measure(const System& measured) {
    send_clocks();
    open_clocks(context, measured);
    fetch_clocks();
  }

  void take_field(const System& into, Field field, std::string_view what, const ConstView& values) {
    set_field(context, into.modes, into.state, field, values);
    measure(into);
    double kept = 0;
    for (int member = 0; member < into.modes.members; ++member)
      kept += 2 * std::exchange(clocks[member], {}).sums(enstrophy + int{field}, amount) / into.modes.members;
    const double given = dot(context, values, values) / static_cast<double>(values.size());
    const std::int64_t points = std::int64_t{into.modes.nx} * into.modes.ny;
    double means = 0;  // which a scalar keeps
    for (std::int64_t first = 0; field == scalar && first < values.size(); first += points)
      means +=
          std::pow(sum(context, values.part(first, points)), 2) / static_cast<double>(points * values.size());
    if (const double lost = given - means - kept; lost > (1e-5 * kept) + (1e-6 * given))
      warnings.push_back(
          fmt::format("{} loses {:.3g}% of its mean square, which lay in modes that dealiasing drops{}", what,
                      100 * lost / (given - means), field == scalar ? "" : " or in its mean"));
  }

  void open() {
    measure(system);
    for (const Clock& clock : clocks) {
      require(std::isfinite(clock.sums(enstrophy, amount)),
              "the initial vorticity is not finite, or is too large");
      require(std::isfinite(clock.sums(variance, amount)),
              "the initial scalar is not finite, or is too large");
    }
  }

  void advect(const void* from, bool everyone, bool notes_speed) const {
    engine({system.modes, from, system.stage, system.clocks, system.gradient_x, system.gradient_y, everyone,
            notes_speed});
  }

  void step() const {
    for (int stage = 1; stage <= 4; ++stage) {
      advect(stage == 1 ? system.state : system.stage, false, stage == 1);
      finish_stage(context, system, stage);
    }
    finish_step(context, system);
  }

  /// A guess under CFL control. A step too many does nothing.
  [[nodiscard]] double steps_left() const {
    double most = 0;
    for (const Clock& clock : clocks) {
      const double length = system.control.cfl > 0 ? clock.ledger.step : system.control.longest_step;
      if (clock.running())
        most = std::max(
            {most, 1.0, length > 0 ? std::ceil(((clock.target - clock.ledger.time) / length) - 1e-6) : 0});
    }
    return most;
  }

  void require_sound() const {
    const auto first = std::ranges::min_element(
        clocks, {}, [](const Clock& clock) { return clock.blown_up ? clock.ledger.steps : HUGE_VAL; });
    if (!first->blown_up) return;
    const auto member = system.dice.first_member + (first - clocks.begin());
    throw RunError(
        fmt::format("{} blew up at step {:.0f}, time {:g}, where the Courant number was {:.3g}; {}",
                    clocks.size() > 1 ? fmt::format("member {}", member) : "the flow", first->ledger.steps,
                    first->ledger.time, first->ledger.courant,
                    system.control.cfl > 0 ? "lower cfl" : "shorten the step, or set cfl"));
  }

  void run(const FlowLimit& limit) {
    const runtime::Stopwatch stopwatch;
    if (uses_scratch) replay = {};  // other calls on the context may have moved that memory
    for (std::int64_t done = 0;
         steps_left() > 0 && done < limit.steps && (done == 0 || stopwatch.seconds() < limit.seconds);) {
      // The host looks in every few hundredths of a second.
      // A first step alone makes cuFFT's plans outside any graph, and shows the length that CFL gives.
      const double affordable =
          done > 0 || (replay && system.control.cfl == 0) ? std::ceil(0.03 / step_seconds) : 1;
      const auto count =
          std::min(static_cast<std::int64_t>(std::min(steps_left(), affordable)), limit.steps - done);
      if (!replay && count > 3) replay = runtime::recorded(context, [this] { step(); });
      const runtime::Stopwatch batch;
      for (std::int64_t k = 0; k < count; ++k) replay ? replay() : step();
      fetch_clocks();
      require_sound();
      step_seconds = std::max(batch.seconds() / static_cast<double>(count), 1e-6);
      done += count;
    }
  }

  [[nodiscard]] std::int64_t dense_bytes() const {
    return system.modes.count() / system.modes.pitch() * system.modes.height() * 2 *
           static_cast<std::int64_t>(size_of(system.real));
  }

  Context& context;
  System system;
  std::vector<Clock> clocks;
  std::vector<std::shared_ptr<void>> memory;
  Engine engine;
  bool uses_scratch = false;
  std::function<void()> replay;
  double step_seconds = 1;
  std::vector<std::string> warnings;
};

Flow::Flow(std::unique_ptr<Solver> solver) : solver_(std::move(solver)) {}
Flow::Flow(Flow&& other) noexcept = default;
Flow& Flow::operator=(Flow&& other) noexcept = default;
Flow::~Flow() = default;

Flow::Flow(Context& context, const FlowProblem& problem, const FlowStart& start) {
  const System checked = system_of(problem);
  check_start(checked, start);
  solver_ = std::make_unique<Solver>(context, checked, problem.forcing);
  const System& system = solver_->system;
  if (start.vorticity.size() > 0)
    solver_->take_field(system, vorticity, "the initial vorticity", start.vorticity);
  if (start.scalar.size() > 0) solver_->take_field(system, scalar, "the initial scalar", start.scalar);
  add_start(context, system, start);
  solver_->open();
  for (const Clock& clock : solver_->clocks) {  // advection is of the order of its square
    const double size = std::sqrt(2 * clock.sums(enstrophy, amount));
    require(system.real == Element::f64 || size == 0 || (size > 1e-12 && size < 1e12),
            "a vorticity of {:.1g} is out of the range of f32; use f64, or another unit of time", size);
  }
}

Flow Flow::resume(Context& context, const FlowProblem& problem, const FlowState& state) {
  auto solver = std::make_unique<Solver>(context, system_of(problem), problem.forcing);
  constexpr std::size_t each = sizeof(Ledger) / sizeof(double);
  require(std::ssize(state.modes) == solver->dense_bytes() &&
              state.ledgers.size() == each * solver->clocks.size(),
          "the state is of another grid, precision, set of fields or number of members");
  require(std::ranges::all_of(state.ledgers, [](double value) { return !std::isnan(value); }),
          "the state is damaged");
  for (std::size_t member = 0; member < solver->clocks.size(); ++member)
    std::memcpy(&solver->clocks[member].ledger, &state.ledgers[member * each], sizeof(Ledger));
  set_modes(context, solver->system, state.modes);
  solver->open();
  return Flow(std::move(solver));
}

bool Flow::advance(double time, const FlowLimit& limit) {
  const runtime::TraceRange range("flow");
  solver_->require_sound();
  for (const Clock& clock : solver_->clocks) {
    require(time >= clock.ledger.time && std::isfinite(time), "the run is at time {}, and cannot go to {}",
            clock.ledger.time, time);
    require(clock.ledger.steps + ((time - clock.ledger.time) / solver_->system.control.longest_step) <
                Solver::max_steps,
            "time {:g} is more than the limit of 2^40 steps away", time);
  }
  for (Clock& clock : solver_->clocks) clock.target = time;
  const runtime::Workspace selects_the_device(solver_->context);
  solver_->send_clocks();
  solver_->run(limit);
  return this->time() == time;
}

double Flow::time() const {
  return std::ranges::min(solver_->clocks, {}, [](const Clock& clock) { return clock.ledger.time; })
      .ledger.time;
}

void Flow::read(FlowField field, const View& into) {
  solver_->require_sound();
  const System& system = solver_->system;
  require(field != FlowField::scalar || system.modes.fields > 1, "the problem has no scalar");
  check_field(system, "the field", into, system.modes.members == 1);
  read_field(solver_->context, system, field, into);
}

std::vector<FlowDiagnostics> Flow::diagnostics() {
  solver_->require_sound();
  const System& system = solver_->system;
  const runtime::Workspace selects_the_device(solver_->context);
  solver_->advect(system.state, true, false);
  const std::vector<Shell> shells = sum_shells(solver_->context, system);
  const std::size_t count = shell_count(system.modes);
  std::vector<FlowDiagnostics> all;
  for (const Clock& clock : solver_->clocks) {
    const auto measure = [&, own = std::span(shells).subspan(all.size() * count, count)](Quantity quantity) {
      const auto [start, forcing, viscosity, hyperviscosity, drag] = clock.ledger.accounts[quantity];
      const double value = clock.sums(quantity, amount);
      const double residual = value - start - (forcing + viscosity + hyperviscosity + drag);
      FlowQuantity found{value, {forcing, viscosity, hyperviscosity, drag, residual}, {}, {}};
      double flux = 0;
      for (const Shell& shell : own) {
        found.spectrum.push_back(shell[quantity][0]);
        found.flux.push_back(flux -= shell[quantity][1]);
      }
      return found;
    };
    const Ledger& ledger = clock.ledger;
    all.push_back({ledger.time, static_cast<std::int64_t>(ledger.steps), ledger.step, ledger.courant,
                   measure(energy), measure(enstrophy),
                   system.modes.fields > 1 ? measure(variance) : FlowQuantity{}, ledger.edge_share,
                   ledger.edge_time});
  }
  return all;
}

std::vector<double> Flow::wavenumbers() const {
  const Modes& modes = solver_->system.modes;
  std::vector<double> middles(shell_count(modes));
  for (std::size_t shell = 0; shell < middles.size(); ++shell)
    middles[shell] = static_cast<double>(shell) * modes.shell_width();
  return middles;
}

const std::vector<std::string>& Flow::warnings() const {
  return solver_->warnings;
}

FlowState Flow::state() {
  solver_->require_sound();
  FlowState state{std::vector<std::byte>(solver_->dense_bytes()), {}};
  get_modes(solver_->context, solver_->system, state.modes);
  for (const Clock& clock : solver_->clocks) {
    const auto numbers = std::bit_cast<std::array<double, sizeof(Ledger) / sizeof(double)>>(clock.ledger);
    state.ledgers.insert(state.ledgers.end(), numbers.begin(), numbers.end());
  }
  return state;
}

}  // namespace gridstride
