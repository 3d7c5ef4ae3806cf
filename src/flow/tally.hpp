#pragma once

#include "flow/system.hpp"
#include "gridstride/device/detail/normal.hpp"

namespace gridstride::flow {

/// Sums one column of a member's state. At the end of a step it first adds the ring forcing's random kick.
///
/// A kick has the variance that the step's noise is left with after its damping, as in the exact step of an
/// Ornstein–Uhlenbeck process. Unless `geostrophic`, the system has no deformation radius and no topography.
template <class Real, bool geostrophic>
class Tally {
  using Mode = Complex<double>;

 public:
  GS_INLINE Tally(const System& system, int member, int mx, bool after_step)
      : system_(system),
        member_(member),
        mx_(mx),
        step_(after_step && system.ring.deviation > 0 ? system.clocks[member].step(system.control).length
                                                      : 0) {}

  GS_INLINE void operator()(int my, Sums& sums) const {
    const Reader mode{system_, mx_, my};
    if (step_ > 0 && system_.ring.holds(mode.k.squared())) kick(mode, sums);
    for (int layer = 0; layer < layers(); ++layer) add_plane(mode, first_plane() + layer, sums);
    if (geostrophic && system_.vertical.shear != 0) add_baroclinic_conversion(mode, sums);
  }

 private:
  using Reader = ModeReader<Real, geostrophic>;

  [[nodiscard]] GS_INLINE int layers() const { return geostrophic ? system_.modes.layers : 1; }
  [[nodiscard]] GS_INLINE int first_plane() const { return member_ * layers(); }

  /// Returns twice the mode's energy and enstrophy in one plane.
  GS_INLINE static std::array<double, 2> amounts(const Reader& mode, int plane) {
    const Mode q = mode.q(plane);
    return {mode.weight(plane) * inner(mode.omega(plane), q) * mode.k.inverse_squared(),
            mode.weight(plane) * norm(q + mode.eta(plane))};
  }

  GS_INLINE void add_plane(const Reader& mode, int plane, Sums& sums) const {
    const Modes& modes = system_.modes;
    const double weight = mode.weight(plane);
    const double inverse = mode.k.inverse_squared();
    const bool outer = 10 * mx_ > 9 * modes.reach_x() || 10 * std::abs(mode.my) > 9 * modes.reach_y();
    // Damping takes `damped` times its rate from the quantity.
    const auto add = [&](int quantity, int field, double square, double damped, double work) {
      const Damping& damping = system_.damping[field];
      sums(quantity, amount) += square / 2;
      sums(quantity, forced) += work;
      sums(quantity, viscous) -= damping.viscosity * mode.k.squared() * damped;
      // A rate may overflow where nothing is left to damp.
      if (damped != 0) sums(quantity, hyperviscous) -= damping.hyper_rate(mode.k.squared()) * damped;
      if (mode.on_the_bottom(plane)) sums(quantity, dragged) -= damping.drag * damped;
      if (outer && quantity != energy) sums.edge(field) += square / 2;
    };

    const Mode omega = mode.omega(plane);
    const Mode potential_vorticity = mode.q(plane) + mode.eta(plane);
    const Mode force = plane == first_plane() ? mode.at(system_.steady) : Mode{};
    const double form_stress = !geostrophic ? 0
                                            : system_.vertical.mean_gradient(modes.layer_of(plane)) *
                                                  inner(mode.eta(plane), mode.k.velocity(omega, 0, -1));
    const auto squares = amounts(mode, plane);
    add(energy, vorticity, squares[energy], weight * norm(omega) * inverse,
        weight * inner(omega, force) * inverse);
    add(enstrophy, vorticity, squares[enstrophy], weight * inner(potential_vorticity, omega),
        weight * (inner(potential_vorticity, force) + form_stress));
    if (modes.fields == 1 || mode.k.squared() == 0) return;
    const Mode theta = mode.at(system_.state, plane, scalar);
    add(variance, scalar, weight * norm(theta), weight * norm(theta),
        weight * inner(theta, mode.k.velocity(omega, -system_.gradient_x, -system_.gradient_y)));
  }

  /// The mean shear gives energy at the rate U (H₁/H) F₁ mean(ψ₁ v₂), and enstrophy at that over L².
  GS_INLINE void add_baroclinic_conversion(const Reader& mode, Sums& sums) const {
    const Stratification& vertical = system_.vertical;
    const double heat_flux =
        -mode.k.inverse_squared() *
        inner(mode.omega(first_plane()), mode.k.velocity(mode.omega(first_plane() + 1), 0, 1));
    const double conversion = mode.weight(first_plane()) * vertical.shear * vertical.coupling[0] * heat_flux;
    sums(energy, forced) += conversion;
    sums(enstrophy, forced) += conversion * vertical.stretching;
  }

  /// Kicks the upper layer's q.
  GS_INLINE void kick(const Reader& mode, Sums& sums) const {
    const Modes& modes = system_.modes;
    const double k_squared = mode.k.squared();
    const double response = system_.vertical.response(0, 0, k_squared);
    const double decay = 2 * response * system_.damping[vorticity].rate(k_squared, modes.layers == 1) * step_;
    const double kept = decay > 0 ? -std::expm1(-decay) / decay : 1;
    const double deviation = system_.ring.deviation;
    const Mode impulse = normals(mode.my) * (deviation * std::sqrt(step_ * kept));
    // The forcing also supplied what the damping took within the step.
    const double lost = mode.weight(first_plane()) * deviation * deviation * step_ * (1 - kept);
    std::array added{lost * response * mode.k.inverse_squared(), lost};
    const auto count = [&](double sign) {
      for (int layer = 0; layer < modes.layers; ++layer) {
        const auto squares = amounts(mode, first_plane() + layer);
        for (int quantity = energy; quantity <= enstrophy; ++quantity)
          added[quantity] += sign * squares[quantity] / 2;
      }
    };
    count(-1);
    for (int layer = 0; layer < modes.layers; ++layer) {
      const int plane = first_plane() + layer;
      store(static_cast<Complex<Real>*>(system_.state) + modes.index(plane, vorticity, mx_) + mode.my,
            cast<Real>(mode.omega(plane) + (impulse * system_.vertical.response(layer, 0, k_squared))));
    }
    count(1);
    sums(energy, kicked) += added[energy];
    sums(enstrophy, kicked) += added[enstrophy];
  }

  [[nodiscard]] GS_INLINE Mode normals(int my) const {
    const auto step = static_cast<std::uint64_t>(system_.clocks[member_].ledger.steps);
    const auto words = system_.dice.words(random::Stream::flow_forcing, member_, mx_, my, step);
    const auto normal = [](std::uint32_t word) {
      return random::normal_from_tail(random::signed_tail<double>(word));
    };
    return {normal(words[0]), (Dice::mirrored(mx_, my) ? -1 : 1) * normal(words[1])};
  }

  const System& system_;
  int member_;
  int mx_;
  /// It is 0 if there is no kick.
  double step_;
};

}  // namespace gridstride::flow
