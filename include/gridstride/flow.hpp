/// Two-dimensional Navier–Stokes and quasi-geostrophic flow in a periodic box, by the pseudo-spectral method:
///
///     ∂q/∂t + u·∇(q + η) + βv = ν∇²ω − μω − ν_p (−∇²)^p ω + F,    ω = ∂v/∂x − ∂u/∂y = ∇²ψ,    q = ω − ψ/L²
///
/// A field is [y, x] at x_j = j Lx / nx, after an axis of members and one of layers where there are several.
/// A mode is kept when 3|m| < n on both axes. docs/reference/flow.md has the method and the normalisations.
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

/// The stability limit. The fastest mode turns 2π/3 radians per cell, and RK4 allows 2√2 radians per step.
inline constexpr double stable_courant = 1.35;

/// The body force (amplitude · sin(2π mode y / Ly), 0).
struct KolmogorovForcing {
  double amplitude = 1;
  int mode = 4;
};

/// Random forcing, white in time, of the modes whose |k| is within width / 2 of `wavenumber`.
struct RingForcing {
  double wavenumber = 0;
  /// The width of the ring, by default that of two wavenumber shells.
  std::optional<double> width{};
  /// The mean rate at which it adds energy.
  double power = 0;
};

/// The forcing F, which is the sum of the parts that are given.
struct FlowForcing {
  /// A steady field F, the same for every member of the ensemble.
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

/// Phillips' model: two layers under a rigid lid, of which the upper comes first. The forcing acts on the
/// upper layer, and drag and topography on the lower.
struct TwoLayers {
  /// The upper layer's depth over the lower's.
  double depth_ratio = 1;
  /// The upper layer's mean velocity along x. The lower has none.
  double shear = 0;
};

struct FlowProblem {
  /// The numbers of grid points, ny and nx.
  std::array<std::int64_t, 2> points{};
  /// The lengths of the box, Ly and Lx.
  std::array<double, 2> size{2 * std::numbers::pi, 2 * std::numbers::pi};
  double viscosity = 0;
  double hyperviscosity = 0;
  int hyperviscosity_order = 2;
  double drag = 0;
  double beta = 0;
  FlowForcing forcing{};
  std::optional<PassiveScalar> scalar{};
  /// The fixed time step or, if `cfl` is set, the longest step allowed.
  std::optional<double> step{};
  /// The limit on step · max(|u| / dx + |v| / dy), for each member. Without `step` it defaults to 0.5.
  std::optional<double> cfl{};
  Precision precision = Precision::f64;
  std::uint64_t seed = 1;
  /// The ensemble's size. Members are numbered from `first_member`; number and seed fix a member's draws.
  std::int64_t members = 1;
  std::int64_t first_member = 0;
  /// L, by default infinite. Two layers need one, and it is then that of their baroclinic mode.
  std::optional<double> deformation_radius{};
  std::optional<TwoLayers> layers{};
  /// The field η = f₀ h / H, for a bottom of height h under a layer of depth H.
  ConstView topography{};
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

/// A field with random phases and the spectrum E(k) ∝ k⁴ exp(−2 (k / peak)²), scaled to exactly `energy`.
struct RandomSpectrum {
  double peak = 0;
  double energy = 0.5;
};

/// The initial condition, which is the sum of the parts given; with none, the fluid is at rest. Dealiased
/// modes are dropped, as is the mean vorticity, which no periodic velocity field has. A field may have any
/// number of points, and one without an axis of members or of layers serves them all. With two layers,
/// vortices and cells are in the upper.
struct FlowStart {
  ConstView vorticity{};
  std::vector<Vortex> vortices{};
  std::optional<TaylorGreen> taylor_green{};
  std::optional<RandomSpectrum> random{};
  /// The initial passive scalar, which is zero by default.
  ConstView scalar{};
  /// A velocity in place of `vorticity`. Its mean and its divergence are dropped.
  ConstView u{};
  ConstView v{};
};

/// What each term has added to a quantity since time 0. Losses are negative.
struct FlowBudget {
  double forcing = 0;
  double viscosity = 0;
  double hyperviscosity = 0;
  double drag = 0;
  /// The change that the terms leave unexplained, which is time-stepping error.
  double residual = 0;
};

struct FlowQuantity {
  double value = 0;
  FlowBudget budget;
  /// The part of `value` in each shell of Flow::wavenumbers().
  std::vector<double> spectrum;
  /// The rate at which advection moves the quantity from each shell and all lower ones to smaller scales.
  std::vector<double> flux;

  /// Returns whether the residual is under 1% of the value or of some term. It is not if the damping is too
  /// fast for the time step.
  [[nodiscard]] bool budget_closes() const;
};

/// The diagnostics of one member of the ensemble.
struct FlowDiagnostics {
  double time = 0;
  std::int64_t steps = 0;
  /// The last step's length and Courant number. After a shortened step, `courant` is the larger of that
  /// step's number and the previous one.
  double step = 0;
  double courant = 0;
  /// These are mean(−ψq) / 2, mean((q + η)²) / 2 and half the variance of θ, with layers weighed by depth.
  /// Without a deformation radius or topography, the first two are mean(u² + v²) / 2 and mean(ω²) / 2.
  FlowQuantity energy;
  FlowQuantity enstrophy;
  FlowQuantity variance;
  /// The largest share of the enstrophy or the variance that has lain in the outer tenth of the kept modes at
  /// any step so far, and the time at which it did.
  double edge_share = 0;
  double edge_time = 0;

  [[nodiscard]] bool under_resolved() const { return edge_share > 1e-3; }
  [[nodiscard]] bool may_be_unstable() const { return courant > stable_courant * (1 + 1e-9); }
};

/// Averages the members, but takes the least time, the most steps, and the worst `courant` and `edge_share`.
FlowDiagnostics ensemble_mean(const std::vector<FlowDiagnostics>& members);

/// A checkpoint from which a run continues with the same bits. It does not depend on the device.
struct FlowState {
  /// Complex coefficients in the problem's precision: [member, layer, field, m_x from 0, m_y from its least].
  std::vector<std::byte> modes;
  /// Each member's clock and budgets.
  std::vector<double> ledgers;
};

/// The potential vorticity is q + η, without the mean gradients.
enum class FlowField { vorticity, u, v, scalar, streamfunction, potential_vorticity };

/// Bounds one call of Flow::advance(). Where a call stops has no effect on the results.
struct FlowLimit {
  double seconds = std::numeric_limits<double>::infinity();
  std::int64_t steps = std::numeric_limits<std::int64_t>::max();
};

/// A flow simulation. Its context must outlive it and must not be moved.
/// The constructors copy what they need from any view. Under MPI, only rank 0 holds whole fields and a
/// state's modes. On other ranks an input field needs only its type and shape, and outputs are not filled.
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

  /// Steps every member to exactly `time`, shortening the last step, and returns whether all got there.
  /// A blow-up throws RunError, naming the step, as does every later call on the run.
  bool advance(double time, const FlowLimit& limit = {});
  /// Returns the time of the member that is furthest behind.
  [[nodiscard]] double time() const;

  /// `into` may be of f32 or f64. With `points`, the field is on that many along y and x: a coarser grid gets
  /// the modes that it can hold, with 2|m| < n.
  void read(FlowField field, const View& into, const std::optional<std::array<std::int64_t, 2>>& points = {});
  [[nodiscard]] std::vector<FlowDiagnostics> diagnostics();
  /// Returns the wavenumber at the middle of each shell of the spectra.
  [[nodiscard]] std::vector<double> wavenumbers() const;
  [[nodiscard]] FlowState state();
  /// Returns warnings about input fields that lost their mean, or lost some modes to dealiasing.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

 private:
  struct Solver;
  explicit Flow(std::unique_ptr<Solver> solver);

  std::unique_ptr<Solver> solver_;
};

}  // namespace gridstride
