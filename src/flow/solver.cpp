#include "flow/solver.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/require.hpp"
#include "gridstride/exact_sum.hpp"
#include "runtime/cuda_graph.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::flow {
namespace {

/// The counter of the random number generator has 40 bits for the step.
constexpr double max_steps = 0x1p40;
constexpr std::size_t ledger_numbers = sizeof(Ledger) / sizeof(double);

}  // namespace

Solver::Solver(Context& context, const System& checked, const FlowProblem& problem)
    : context_(context),
      ranks_(*context.resources().ranks),
      system_(checked),
      clocks_(system_.modes.members) {
  Modes& modes = system_.modes;
  const Slab own = slab_of(context, modes.columns());
  modes.first_column = static_cast<int>(own.first);
  modes.own_columns = static_cast<int>(own.count);
  for (void** array : {&system_.state, &system_.stage, &system_.sum}) *array = allocate_modes(modes);
  system_.decay = allocate(modes.layers * modes.count(), 2 * size_of(system_.real));
  system_.clocks = static_cast<Clock*>(allocate(modes.members, sizeof(Clock)));
  system_.column_sums =
      static_cast<Sums*>(allocate(std::int64_t{modes.members} * modes.columns(), sizeof(Sums)));
  set_forcing(problem.forcing);
  set_topography(problem.topography);
  engine_ = runtime::Workspace(context).choose(
      [&](auto& gpu) {
        Engine fused = ranks_.alone() ? fused_engine_on_gpu(gpu, modes, system_.real) : nullptr;
        uses_scratch_ = !fused;
        return fused ? fused : engine_on_gpu(context, gpu, system_.real);
      },
      [&](auto& cpu) { return engine_on_cpu(cpu, modes, system_.real); });
}

void* Solver::allocate(std::int64_t count, std::size_t bytes) {
  return memory_.emplace_back(detail::allocate(context_, count, bytes)).get();
}

void* Solver::allocate_modes(const Modes& modes) {
  return allocate(modes.count(), 2 * size_of(system_.real));
}

System Solver::lone_field() {
  System alone = system_;
  alone.modes.members = alone.modes.layers = alone.modes.fields = 1;
  alone.vertical = {};
  alone.state = allocate_modes(alone.modes);
  return alone;
}

void Solver::set_forcing(const FlowForcing& forcing) {
  if (forcing.field.size() == 0 && !forcing.kolmogorov) return;
  const System alone = lone_field();
  take_fields(alone, "the forcing", {{FlowField::vorticity, forcing.field}});
  if (forcing.kolmogorov)
    add_kolmogorov(context_, alone.modes, system_.real, alone.state, *forcing.kolmogorov);
  measure(alone);
  allow_for_forcing(system_, std::exchange(clocks_[0], {}).sums);
  system_.steady = alone.state;
  system_.push = allocate_modes(system_.modes);
}

void Solver::set_topography(const ConstView& topography) {
  if (topography.size() == 0) return;
  const System alone = lone_field();
  take_fields(alone, "the topography", {{FlowField::vorticity, topography}});
  system_.topography = alone.state;
  // No topographic wave is faster than half the range of η.
  const GridSize points{system_.modes.ny, system_.modes.nx};
  std::vector<double> heights(ranks_.leads() ? points[0] * points[1] : 1);
  read_field(context_, alone, FlowField::vorticity, points, heights);
  const auto [lowest, highest] = std::ranges::minmax(heights);
  const double frequency =
      ranks_.greatest(std::isfinite(highest - lowest) ? (highest - lowest) / 2 : HUGE_VAL);
  require(std::isfinite(frequency), "the topography is not finite, or is too large");
  system_.control.least_rate = std::max(system_.control.least_rate, frequency);
}

void Solver::take_fields(System into, std::string_view what,
                         std::initializer_list<std::pair<FlowField, ConstView>> fields) {
  const auto& [kind, first] = *fields.begin();
  if (first.size() == 0) return;
  for (const auto& [field, values] : fields) add_field(context_, into, field, values);
  // The plain mean square is wanted, whatever the physics.
  const double share = 1.0 / into.modes.layers;
  into.vertical = {.depth = {share, share}};
  into.topography = nullptr;
  measure(into);
  const bool is_velocity = kind == FlowField::u;
  const int quantity = is_velocity ? energy : enstrophy + static_cast<int>(kind == FlowField::scalar);
  double kept = 0;
  for (int member = 0; member < into.modes.members; ++member)
    kept += 2 * std::exchange(clocks_[member], {}).sums(quantity, amount) / into.modes.members;
  if (!ranks_.leads()) return;
  double given = 0;
  for (const auto& [field, values] : fields)
    given += dot(context_, values, values) / static_cast<double>(values.size());
  const std::int64_t points = first.shape.end()[-2] * first.shape.back();
  double means = 0;  // the mean square of the planes' means, which a scalar keeps
  for (std::int64_t start = 0; kind == FlowField::scalar && start < first.size(); start += points)
    means +=
        std::pow(sum(context_, first.part(start, points)), 2) / static_cast<double>(points * first.size());
  if (const double lost = given - means - kept; lost > (1e-5 * kept) + (1e-6 * given))
    warnings_.push_back(
        fmt::format("{} loses {:.3g}% of its mean square, which lay in modes that dealiasing drops{}{}", what,
                    100 * lost / (given - means), is_velocity ? ", in its divergence" : "",
                    kind == FlowField::scalar ? "" : " or in its mean"));
}

void Solver::open() {
  measure(system_);
  for (const Clock& clock : clocks_) {
    require(std::isfinite(clock.sums(enstrophy, amount)),
            "the initial vorticity is not finite, or is too large");
    require(std::isfinite(clock.sums(variance, amount)), "the initial scalar is not finite, or is too large");
  }
}

void Solver::start(const FlowStart& start) {
  take_fields(system_, "the initial vorticity", {{FlowField::vorticity, start.vorticity}});
  take_fields(system_, "the initial velocity", {{FlowField::u, start.u}, {FlowField::v, start.v}});
  take_fields(system_, "the initial scalar", {{FlowField::scalar, start.scalar}});
  add_start(context_, system_, start);
  open();
  for (const Clock& clock : clocks_) {  // advection scales as the vorticity squared
    const double size = std::sqrt(2 * clock.sums(enstrophy, amount));
    require(system_.real == Element::f64 || size == 0 || (size > 1e-12 && size < 1e12),
            "a vorticity of {:.1g} is out of the range of f32; use f64, or another unit of time", size);
  }
}

void Solver::resume(const FlowState& state) {
  const ConstView dense(state.modes.data(), complex_of(system_.real), dense_shape(system_.modes));
  if (ranks_.leads()) {
    require(state.modes.size() == dense.bytes() && state.ledgers.size() == ledger_numbers * clocks_.size(),
            "the state is of another grid, precision, set of fields or number of members or layers");
    require(std::ranges::all_of(state.ledgers, [](double value) { return !std::isnan(value); }),
            "the state is damaged");
    for (std::size_t member = 0; member < clocks_.size(); ++member)
      std::memcpy(&clocks_[member].ledger, &state.ledgers[member * ledger_numbers], sizeof(Ledger));
  }
  ranks_.broadcast(std::span(clocks_));
  set_modes(context_, system_, dense);
  open();
}

void Solver::send_clocks() {
  detail::copy_bytes(context_, clocks_.data(), system_.clocks, clocks_.size() * sizeof(Clock), false);
}

void Solver::fetch_clocks() {
  detail::copy_bytes(context_, system_.clocks, clocks_.data(), clocks_.size() * sizeof(Clock), false);
}

void Solver::measure(const System& measured) {
  send_clocks();
  open_clocks(context_, measured);
  fetch_clocks();
}

/// Takes the largest speed over all ranks, since each has seen only its own rows.
void Solver::share_speeds() {
  fetch_clocks();
  std::vector<double> speeds(clocks_.size());
  std::ranges::transform(clocks_, speeds.begin(), &Clock::speed);
  ranks_.reduce(speeds, runtime::Reduction::max);
  for (std::size_t member = 0; member < speeds.size(); ++member) clocks_[member].speed = speeds[member];
  send_clocks();
}

void Solver::advect(const void* from, bool everyone, bool notes_speed) const {
  engine_({system_.modes, from, system_.stage, system_.clocks, system_.gradient_x, system_.gradient_y,
           everyone, notes_speed, system_.vertical.coupling, system_.topography});
}

void Solver::step() {
  for (int stage = 1; stage <= 4; ++stage) {
    advect(stage == 1 ? system_.state : system_.stage, false, stage == 1);
    if (stage == 1 && !ranks_.alone()) share_speeds();
    finish_stage(context_, system_, stage);
  }
  finish_step(context_, system_);
}

/// Returns the steps to the target, which is an estimate under CFL control. An extra step does nothing.
double Solver::steps_left() const {
  double most = 0;
  for (const Clock& clock : clocks_) {
    const double length = system_.control.cfl > 0 ? clock.ledger.step : system_.control.longest_step;
    if (clock.running())
      most = std::max(
          {most, 1.0, length > 0 ? std::ceil(((clock.target - clock.ledger.time) / length) - 1e-6) : 0});
  }
  return most;
}

void Solver::require_sound() const {
  const auto first = std::ranges::min_element(
      clocks_, {}, [](const Clock& clock) { return clock.blown_up ? clock.ledger.steps : HUGE_VAL; });
  if (!first->blown_up) return;
  const auto member = system_.dice.first_member + (first - clocks_.begin());
  throw RunError(fmt::format("{} blew up at step {:.0f}, time {:g}, where the Courant number was {:.3g}; {}",
                             clocks_.size() > 1 ? fmt::format("member {}", member) : "the flow",
                             first->ledger.steps, first->ledger.time, first->ledger.courant,
                             system_.control.cfl > 0 ? "lower cfl" : "shorten the step, or set cfl"));
}

void Solver::run(const FlowLimit& limit) {
  const runtime::Stopwatch stopwatch;
  if (uses_scratch_) replay_ = {};  // other calls on the context may have moved that memory
  for (std::int64_t done = 0; steps_left() > 0 && done < limit.steps &&
                              (done == 0 || !ranks_.any(stopwatch.seconds() >= limit.seconds));) {
    // The host checks progress every few hundredths of a second. The first step runs alone, which makes
    // cuFFT's plans outside any CUDA graph and shows the step length that the CFL condition gives.
    const double affordable =
        done > 0 || (replay_ && system_.control.cfl == 0) ? std::ceil(0.03 / step_seconds_) : 1;
    const auto count =
        std::min(static_cast<std::int64_t>(std::min(steps_left(), affordable)), limit.steps - done);
    if (!replay_ && count > 3 && ranks_.alone()) replay_ = runtime::recorded(context_, [this] { step(); });
    const runtime::Stopwatch batch;
    for (std::int64_t k = 0; k < count; ++k) replay_ ? replay_() : step();
    fetch_clocks();
    require_sound();
    step_seconds_ = std::max(ranks_.greatest(batch.seconds()) / static_cast<double>(count), 1e-6);
    done += count;
  }
}

void Solver::advance(double time, const FlowLimit& limit) {
  require_sound();
  for (const Clock& clock : clocks_) {
    require(time >= clock.ledger.time && std::isfinite(time), "the run is at time {}, and cannot go to {}",
            clock.ledger.time, time);
    require(clock.ledger.steps + ((time - clock.ledger.time) / system_.control.longest_step) < max_steps,
            "time {:g} is more than the limit of 2^40 steps away", time);
  }
  for (Clock& clock : clocks_) clock.target = time;
  const runtime::Workspace selects_the_device(context_);
  send_clocks();
  run(limit);
}

double Solver::time() const {
  return std::ranges::min(clocks_, {}, [](const Clock& clock) { return clock.ledger.time; }).ledger.time;
}

void Solver::read(FlowField field, const View& into, const std::optional<GridSize>& points) {
  require_sound();
  require(field != FlowField::scalar || system_.modes.fields > 1, "the problem has no scalar");
  const GridSize size = points.value_or(GridSize{system_.modes.ny, system_.modes.nx});
  check_points(size);
  if (ranks_.leads()) check_output(system_.modes, size, into);
  read_field(context_, system_, field, size, into);
}

std::vector<FlowDiagnostics> Solver::diagnostics() {
  require_sound();
  const runtime::Workspace selects_the_device(context_);
  advect(system_.state, true, false);
  const std::vector<Shell> shells = sum_shells(context_, system_);
  const std::size_t count = shell_count(system_.modes);
  std::vector<FlowDiagnostics> all;
  for (const Clock& clock : clocks_) {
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
                   system_.modes.fields > 1 ? measure(variance) : FlowQuantity{}, ledger.edge_share,
                   ledger.edge_time});
  }
  return all;
}

FlowState Solver::state() {
  require_sound();
  View dense(nullptr, complex_of(system_.real), dense_shape(system_.modes));
  FlowState state{std::vector<std::byte>(ranks_.leads() ? dense.bytes() : 0), {}};
  dense.data = state.modes.data();
  get_modes(context_, system_, dense);
  for (const Clock& clock : clocks_) {
    const auto numbers = std::bit_cast<std::array<double, ledger_numbers>>(clock.ledger);
    state.ledgers.insert(state.ledgers.end(), numbers.begin(), numbers.end());
  }
  return state;
}

}  // namespace gridstride::flow
