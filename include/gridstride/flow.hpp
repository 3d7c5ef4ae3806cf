/// Two-dimensional Navier–Stokes in a periodic box, by the pseudo-spectral method:
///
///     ∂ω/∂t + u·∇ω + βv = ν∇²ω − μω − ν_p (−∇²)^p ω + F,    ω = ∂v/∂x − ∂u/∂y
///
/// A field is [y, x] at x_j = j Lx / nx, or [member, y, x], in the problem's precision. A mode is kept when
/// 3|m| < n on both axes. docs/flow.md has the method and the normalisations.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/array.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

/// The fastest mode turns by 2π/3 radians a cell, and the rule is stable up to 2√2 a step.
inline constexpr double stable_courant = 1.35;

/// The body force (amplitude · sin(2π mode y / Ly), 0).
struct KolmogorovForcing {
  double amplitude = 1;
  int mode = 4;
};

/// White in time, on the modes whose |k| is within width / 2 of `wavenumber`.
struct RingForcing {
  double wavenumber = 0;
  /// By default, that of two shells.
  std::optional<double> width{};
  /// The mean rate at which it adds energy.
  double power = 0;
};

/// The parts add up.
struct FlowForcing {
  /// A steady F, the same for every member.
  ConstView field{};
  std::optional<KolmogorovForcing> kolmogorov{};
  std::optional<RingForcing> ring{};
};

/// ∂θ/∂t + u·∇θ + u G_x + v G_y = κ∇²θ − κ_p (−∇²)^p θ, with the flow's order p.
struct PassiveScalar {
  double diffusivity = 0;
  double hyperdiffusivity = 0;
  double gradient_x = 0;
  double gradient_y = 0;
};

struct FlowProblem {
  /// ny and nx.
  std::array<std::int64_t, 2> points{};
  /// Ly and Lx.
  std::array<double, 2> size{2 * std::numbers::pi, 2 * std::numbers::pi};
  double viscosity = 0;
  double hyperviscosity = 0;
  int hyperviscosity_order = 2;
  double drag = 0;
  double beta = 0;
  FlowForcing forcing{};
  std::optional<PassiveScalar> scalar{};
  /// A fixed step, or with `cfl` the longest.
  std::optional<double> step{};
  /// Bounds step · max(|u| / dx + |v| / dy), for each member by itself. Without `step` it defaults to 0.5.
  std::optional<double> cfl{};
  Precision precision = Precision::f64;
  std::uint64_t seed = 1;
  /// A member's random numbers depend on the seed and on its number, which counts from `first_member`.
  std::int64_t members = 1;
  std::int64_t first_member = 0;
};

/// ω = circulation / (π radius²) · exp(−r² / radius²), with its periodic images.
struct Vortex {
  double x = 0;
  double y = 0;
  double circulation = 1;
  double radius = 1;
};

/// u = speed · sin(2π mode x / Lx) cos(2π mode y / Ly), and the v that has no divergence with it.
struct TaylorGreen {
  double speed = 1;
  int mode = 1;
};

/// Random phases under E(k) ∝ k⁴ exp(−2 (k / peak)²), with just this energy.
struct RandomSpectrum {
  double peak = 0;
  double energy = 0.5;
};

/// The parts add up, and with none the fluid is at rest. Modes that are not kept are dropped, as is the mean
/// vorticity, which no periodic velocity has.
struct FlowStart {
  ConstView vorticity{};
  std::vector<Vortex> vortices{};
  std::optional<TaylorGreen> taylor_green{};
  std::optional<RandomSpectrum> random{};
  /// Zero by default.
  ConstView scalar{};
};

/// What each term has added to a quantity since time 0. Losses are negative.
struct FlowBudget {
  double forcing = 0;
  double viscosity = 0;
  double hyperviscosity = 0;
  double drag = 0;
  /// The change that the terms leave unexplained: an error of the time step.
  double residual = 0;
};

struct FlowQuantity {
  double value = 0;
  FlowBudget budget;
  /// The part of `value` in each shell of Flow::wavenumbers().
  std::vector<double> spectrum;
  /// The rate at which advection moves it out of each shell and all those inside, to smaller scales.
  std::vector<double> flux;

  /// Whether the residual is under 1% of the value or of some term. It is not if damping outruns the step.
  [[nodiscard]] bool budget_closes() const;
};

/// Of one member.
struct FlowDiagnostics {
  double time = 0;
  std::int64_t steps = 0;
  /// The last step's length, and its Courant number, or that of the step before if it was cut short.
  double step = 0;
  double courant = 0;
  /// mean(u² + v²) / 2, mean(ω²) / 2 and half the variance of θ.
  FlowQuantity energy;
  FlowQuantity enstrophy;
  FlowQuantity variance;
  /// The largest share, at any step so far, of the enstrophy or the variance that lay in the outer tenth of
  /// the kept modes; and when.
  double edge_share = 0;
  double edge_time = 0;

  [[nodiscard]] bool under_resolved() const { return edge_share > 1e-3; }
  [[nodiscard]] bool may_be_unstable() const { return courant > stable_courant * (1 + 1e-9); }
};

/// The members' mean, with the least time and the most steps, and the worst Courant number and edge.
FlowDiagnostics ensemble_mean(const std::vector<FlowDiagnostics>& members);

/// All that a run needs to go on with the same bits. It does not depend on the device.
struct FlowState {
  /// Complex coefficients in the problem's precision: [member, field, m_x from 0, m_y from its least].
  std::vector<std::byte> modes;
  /// Each member's clock and budgets.
  std::vector<double> ledgers;
};

enum class FlowField { vorticity, u, v, scalar };

/// Bounds one call of Flow::advance(). Where a call stops has no effect on the results.
struct FlowLimit {
  double seconds = std::numeric_limits<double>::infinity();
  std::int64_t steps = std::numeric_limits<std::int64_t>::max();
};

/// A run, on a context that must outlive it and stay where it is.
/// The constructors copy what they need of any view. Under MPI, whole fields and a state's modes are rank
/// 0's: on other ranks a field that is given needs only its type and shape, and none is filled.
class Flow {
 public:
  Flow(Context& context, const FlowProblem& problem, const FlowStart& start);
  /// The problem's grid, members, precision and fields must be those that the state was taken with.
  static Flow resume(Context& context, const FlowProblem& problem, const FlowState& state);
  Flow(Flow&& other) noexcept;
  Flow& operator=(Flow&& other) noexcept;
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;
  ~Flow();

  /// Steps every member to just `time`, shortening the last step, and returns whether they all got there.
  /// A blow-up throws RunError, naming the step, as does every later call on the run.
  bool advance(double time, const FlowLimit& limit = {});
  /// That of the member furthest behind.
  [[nodiscard]] double time() const;

  void read(FlowField field, const View& into);
  [[nodiscard]] std::vector<FlowDiagnostics> diagnostics();
  /// The middles of the spectra's shells.
  [[nodiscard]] std::vector<double> wavenumbers() const;
  [[nodiscard]] FlowState state();
  /// Of given fields that lost a part to dealiasing, or their mean.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

 private:
  struct Solver;
  explicit Flow(std::unique_ptr<Solver> solver);

  std::unique_ptr<Solver> solver_;
};

}  // namespace gridstride
