#pragma once

#include "flow/advection.hpp"
#include "flow/step.hpp"
#include "gridstride/flow.hpp"
#include "runtime/ranks.hpp"

namespace gridstride::flow {

/// Checks the problem. The system has no arrays yet, and its control knows nothing of the steady forcing.
System system_of(const FlowProblem& problem);

void check_start(const System& system, const FlowStart& start);
/// Checks that a field's shape is [member, y, x] or, if `may_share` is set, [y, x].
void check_field(const System& system, std::string_view what, const ConstView& field, bool may_share);

/// Adjusts the step control for steady forcing. `forcing` holds its sums, taken as if it were a vorticity.
void allow_for_forcing(System& system, const Sums& forcing);

/// One rank's share of a Flow: its own columns of modes, and the clocks, which are the same on every rank.
class Solver {
 public:
  Solver(Context& context, const System& checked, const FlowForcing& forcing);

  /// Either start() or resume() must be called before anything else.
  void start(const FlowStart& start);
  void resume(const FlowState& state);

  void advance(double time, const FlowLimit& limit);
  void read(FlowField field, const View& into);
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
  void take_field(const System& into, Field field, std::string_view what, const ConstView& values);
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
