/// A time step but for its nonlinear terms:
/// Lawson's integrating-factor form of the classical Runge–Kutta rule.
///
/// Over half a step the linear terms and the steady forcing give exactly Φ(ω) = ω + e ω + p, and E = 1 + e:
///
///     s₂ = Φ(ω) + h/2 E N(ω)     s₃ = Φ(ω) + h/2 N(s₂)     s₄ = Φ(Φ(ω)) + h E N(s₃)
///     ω' = Φ(Φ(ω)) + E (h/6 E N(ω) + h/3 N(s₂) + h/3 N(s₃)) + h/6 N(s₄)
///
/// Keeping e and not E, and adding the whole change to ω once, is what makes f32 usable.
#pragma once

#include "flow/clock.hpp"
#include "gridstride/array.hpp"
#include "gridstride/device/detail/normal.hpp"
#include "gridstride/device/detail/philox.hpp"

namespace gridstride::flow {

/// The modes' random numbers. They do not depend on the grid, so a finer run has the same large scales.
struct Dice {
  random::PhiloxKey key;
  std::int64_t first_member;

  /// Returns the same words for a mode and its stored conjugate. The caller conjugates where `mirrored`.
  [[nodiscard]] GS_INLINE auto words(random::Stream stream, int member, int mx, int my,
                                     std::uint64_t step) const {
    const auto row = static_cast<std::uint16_t>(mirrored(mx, my) ? -my : my);
    const std::uint64_t index = (step >> 32U << 56U) |
                                (static_cast<std::uint64_t>(first_member + member) << 32U) |
                                (static_cast<std::uint64_t>(mx) << 16U) | row;
    return random::philox(key, stream, index, static_cast<std::uint32_t>(step));
  }
  GS_INLINE static bool mirrored(int mx, int my) { return mx == 0 && my < 0; }
};

struct Ring {
  double least_squared = 1;
  double most_squared = 0;
  /// The standard deviation of the forcing of a mode's real or imaginary part, over unit time.
  double deviation = 0;

  [[nodiscard]] GS_INLINE bool holds(double k_squared) const {
    return k_squared > least_squared && k_squared <= most_squared;
  }
};

/// A run, as kernels see it. The arrays are of Complex<Real>, laid out by `modes`.
struct System {
  Modes modes;
  Element real;
  Control control;
  std::array<Damping, 2> damping;
  double gradient_x;
  double gradient_y;
  Ring ring;
  Dice dice;

  void* state;
  /// A stage's state, and then its tendency N.
  void* stage;
  /// The weighted sum of this step's tendencies so far.
  void* sum;
  /// The tables e and p. Without steady forcing, `push` and `steady` are null.
  void* decay;
  void* push;
  /// The modes of the steady forcing, laid out as one field of one member.
  const void* steady;
  Clock* clocks;
  /// The partial sums, as [column][member], for the columns of all ranks.
  Sums* column_sums;
};

/// The Runge–Kutta update after the tendency of `stage` (1 to 4), for one column of one field.
template <class Real, int stage>
class Stage {
  using Mode = Complex<Real>;

 public:
  GS_INLINE Stage(const System& system, int member, int field, int mx)
      : system_(system),
        field_(field),
        mx_(mx),
        first_(system.modes.index(member, field, mx)),
        step_(system.clocks[member].step(system.control).length),
        stale_(step_ != system.clocks[member].tabled_step),
        pushed_(field == vorticity && system.steady != nullptr) {}

  GS_INLINE void operator()(int my) const {
    const auto at = [&](void* array) { return static_cast<Mode*>(array) + first_ + my; };
    if (stage == 1 && stale_) tabulate(my);
    const Mode omega = load(at(system_.state));
    const Mode e = load(at(system_.decay));
    const Mode p = pushed_ ? load(at(system_.push)) : Mode{};
    const Mode change = load(at(system_.stage)) * static_cast<Real>(step_);
    const Mode sum = stage == 1 ? Mode{} : load(at(system_.sum));
    const auto evolved = [&](Mode z) { return multiply_add(e, z, z); };
    const Mode half = multiply_add(e, omega, p);
    constexpr Real sixth = Real{1} / 6;
    if constexpr (stage == 4) {
      store(at(system_.state), omega + (half + evolved(half + sum) + (change * sixth)));
    } else {
      const Mode carried = stage == 2 ? change : evolved(change);
      store(at(system_.sum), stage == 1 ? carried * sixth : sum + (change * (2 * sixth)));
      store(at(system_.stage), omega + half + (stage == 3 ? evolved(half) + carried : carried * Real{0.5}));
    }
  }

 private:
  GS_INLINE void tabulate(int my) const {
    const Damping& damping = system_.damping[field_];
    const Wave<double> k(system_.modes, mx_, my);
    const Complex<double> z{-damping.rate(k.squared()) * step_ / 2,
                            damping.beta * k.x * k.inverse_squared() * step_ / 2};
    Complex<double> e{std::expm1(z.re), 0};
    if (z.im != 0) {
      const double sine = std::sin(z.im / 2);
      e = {e.re - (2 * sine * sine * (1 + e.re)), (1 + e.re) * 2 * sine * std::cos(z.im / 2)};
    }
    store(static_cast<Mode*>(system_.decay) + first_ + my, cast<Real>(e));
    if (!pushed_) return;
    const double size = norm(z);
    Complex<double> share{size < 1 ? 1.0 : 0.0, 0};  // the limits of e / z at zero and infinity
    if (size > 1e-40 && size < 1e300) share = e * conjugate(z) * (1 / size);
    const Mode force = static_cast<const Mode*>(system_.steady)[system_.modes.index(0, 0, mx_) + my];
    store(static_cast<Mode*>(system_.push) + first_ + my, cast<Real>(share * (step_ / 2)) * force);
  }

  const System& system_;
  int field_;
  int mx_;
  std::int64_t first_;
  double step_;
  bool stale_;
  bool pushed_;
};

/// Sums one column of a member's state. At the end of a step it first adds the ring forcing's random kick.
///
/// A kick has the variance that the step's noise is left with after its damping, as in the exact step of an
/// Ornstein–Uhlenbeck process.
template <class Real>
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
    const Modes& modes = system_.modes;
    const Wave<double> k(modes, mx_, my);
    const double weight = copies(mx_) / 2;
    const double inverse = k.inverse_squared();
    const bool outer = 10 * mx_ > 9 * modes.reach_x() || 10 * std::abs(my) > 9 * modes.reach_y();
    const auto add = [&](int quantity, int field, double square, double work) {
      sums(quantity, amount) += square;
      sums(quantity, forced) += work;
      sums(quantity, viscous) -= 2 * system_.damping[field].viscosity * k.squared() * square;
      // A rate may overflow where nothing is left to damp.
      if (square > 0)
        sums(quantity, hyperviscous) -= 2 * system_.damping[field].hyper_rate(k.squared()) * square;
      if (outer && quantity != energy) sums.edge(field) += square;
    };

    Complex<Real>* const place =
        static_cast<Complex<Real>*>(system_.state) + modes.index(member_, vorticity, mx_) + my;
    Mode omega = cast<double>(load(place));
    if (step_ > 0 && system_.ring.holds(k.squared())) {
      const double decay = 2 * system_.damping[vorticity].rate(k.squared()) * step_;
      const double kept = decay > 0 ? -std::expm1(-decay) / decay : 1;
      const double deviation = system_.ring.deviation;
      store(place, cast<Real>(omega + (normals(my) * (deviation * std::sqrt(step_ * kept)))));
      const double before = norm(omega);
      omega = cast<double>(load(place));
      // The forcing also supplied what the damping took within the step.
      const double added = norm(omega) - before + (2 * deviation * deviation * step_ * (1 - kept));
      sums(enstrophy, kicked) += weight * added;
      sums(energy, kicked) += weight * added * inverse;
    }
    const auto* const steady = static_cast<const Complex<Real>*>(system_.steady);
    const double work =
        steady == nullptr
            ? 0
            : 2 * weight * inner(omega, cast<double>(load(steady + modes.index(0, 0, mx_) + my)));
    add(enstrophy, vorticity, weight * norm(omega), work);
    add(energy, vorticity, weight * norm(omega) * inverse, work * inverse);
    if (modes.fields == 1 || k.squared() == 0) return;
    const Mode theta =
        cast<double>(load(place + (modes.index(0, scalar, mx_) - modes.index(0, vorticity, mx_))));
    add(variance, scalar, weight * norm(theta),
        2 * weight * inner(theta, k.velocity(omega, -system_.gradient_x, -system_.gradient_y)));
  }

 private:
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

/// These two skip the members that are not running.
void finish_stage(Context& context, const System& system, int stage);
void finish_step(Context& context, const System& system);
/// Gives every member's clock the sums of its state.
void open_clocks(Context& context, const System& system);

}  // namespace gridstride::flow
