#pragma once

#include "flow/advection.hpp"
#include "flow/fields.hpp"
#include "flow/step.hpp"
#include "gridstride/flow.hpp"
#include "runtime/ranks.hpp"

namespace gridstride::flow {

/// Checks the problem. The system has no arrays yet, and its control knows nothing of the steady forcing.
System system_of(const FlowProblem& problem);

void check_start(const System& system, const FlowStart& start);
void check_points(const GridSize& points);
/// Checks the array that a field is to be read into. A lone member needs no axis.
void check_output(const Modes& modes, const GridSize& points, const ConstView& field);

/// Adjusts the step control for steady forcing. `forcing` holds its sums, taken as if it were a vorticity.
void allow_for_forcing(System& system, const Sums& forcing);

/// One rank's share of a Flow: its own columns of modes, and the clocks, which are the same on every rank.
class Solver {
 public:
  Solver(Context& context, const System& checked, const FlowProblem& problem);

  /// Either start() or resume() must be called before anything else.
  void start(const FlowStart& start);
  void resume(const FlowState& state);

  void advance(double time, const FlowLimit& limit);
  void read(FlowField field, const View& into, const std::optional<GridSize>& points);
  [[nodiscard]] std::vector<FlowDiagnostics> diagnostics();
  [[nodiscard]] FlowState state();

  [[nodiscard]] double time() const;
  [[nodiscard]] const Modes& modes() const { return system_.modes; }
  /// Only rank 0 has warnings.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void* allocate(std::int64_t count, std::size_t bytes);
  void* allocate_modes(const Modes& modes);
  void set_forcing(const FlowForcing& forcing);
  void set_topography(const ConstView& topography);
  /// Returns a system of one field of one plane, with a state of its own.
  System lone_field();
  /// Adds a field, or the two of a velocity, to a state that lacks it. It warns of what the modes cannot
  /// hold.
  void take_fields(System into, std::string_view what,
                   std::initializer_list<std::pair<FlowField, ConstView>> fields);
  void open();

  void send_clocks();
  void fetch_clocks();
  void measure(const System& measured);
  void share_speeds();

  void advect(const void* from, bool everyone, bool notes_speed) const;
  void step();
  void run(const FlowLimit& limit);
  [[nodiscard]] double steps_left() const;
  void require_sound() const;

  Context& context_;
  runtime::Ranks& ranks_;
  System system_;
  std::vector<Clock> clocks_;
  std::vector<std::shared_ptr<void>> memory_;
  Engine engine_;
  bool uses_scratch_ = false;
  std::function<void()> replay_;
  double step_seconds_ = 1;
  std::vector<std::string> warnings_;
};

}  // namespace gridstride::flow
