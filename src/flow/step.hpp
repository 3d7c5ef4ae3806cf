/// A time step but for its nonlinear terms:
/// Lawson's integrating-factor form of the classical Runge–Kutta rule.
///
/// Over half a step the linear terms and the steady forcing give exactly Φ(ω) = ω + e ω + p, and E = 1 + e:
///
///     s₂ = Φ(ω) + h/2 E N(ω)     s₃ = Φ(ω) + h/2 N(s₂)     s₄ = Φ(Φ(ω)) + h E N(s₃)
///     ω' = Φ(Φ(ω)) + E (h/6 E N(ω) + h/3 N(s₂) + h/3 N(s₃)) + h/6 N(s₄)
///
/// With two layers, e is a matrix. Keeping e and not E, and adding the whole change to ω once, is what makes
/// f32 usable.
#pragma once

#include "flow/propagator.hpp"
#include "flow/system.hpp"

namespace gridstride::flow {

/// The Runge–Kutta update after the tendency of `stage` (1 to 4), for one column of one field in every layer.
template <class Real, int stage, int layers>
class Stage {
  using Mode = Complex<Real>;
  using Values = Column<Real, layers>;

 public:
  GS_INLINE Stage(const System& system, int member, int field, int mx)
      : system_(system),
        field_(field),
        mx_(mx),
        first_(system.modes.index(member * layers, field, mx)),
        step_(system.clocks[member].step(system.control).length),
        stale_(step_ != system.clocks[member].tabled_step),
        pushed_(field == vorticity && system.steady != nullptr),
        stretched_(field == vorticity && system.vertical.stretching != 0) {}

  GS_INLINE void operator()(int my) const {
    if (stage == 1 && stale_) tabulate(my);
    const Values omega = read(system_.state, my);
    Matrix<Real, layers> e_by_columns;
    for (int k = 0; k < layers; ++k) e_by_columns[k] = read(decay(k), my);
    const Values p = pushed_ ? read(system_.push, my) : Values{};
    const Values change = change_of(read(system_.stage, my), my);
    const Values sum = stage == 1 ? Values{} : read(system_.sum, my);
    const auto e_times = [&](const Values& z, Values plus) {
      for (int k = 0; k < layers * layers; ++k)
        plus[k % layers] =
            multiply_add(e_by_columns[k / layers][k % layers], z[k / layers], plus[k % layers]);
      return plus;
    };
    const auto evolved = [&](const Values& z) { return e_times(z, z); };
    const Values half = e_times(omega, p);
    constexpr Real sixth = Real{1} / 6;
    if constexpr (stage == 4) {
      const Values earlier = evolved(each([&](int k) { return half[k] + sum[k]; }));
      write(system_.state, my,
            [&](int k) { return omega[k] + (half[k] + earlier[k] + (change[k] * sixth)); });
    } else {
      const Values carried = stage == 2 ? change : evolved(change);
      const Values second_half = evolved(half);
      write(system_.sum, my,
            [&](int k) { return stage == 1 ? carried[k] * sixth : sum[k] + (change[k] * (2 * sixth)); });
      write(system_.stage, my, [&](int k) {
        return omega[k] + half[k] + (stage == 3 ? second_half[k] + carried[k] : carried[k] * Real{0.5});
      });
    }
  }

 private:
  template <class OfLayer>
  GS_INLINE static Values each(const OfLayer& of_layer) {
    Values values;
    for (int layer = 0; layer < layers; ++layer) values[layer] = of_layer(layer);
    return values;
  }
  [[nodiscard]] GS_INLINE Mode* at(void* array, int layer, int my) const {
    const Modes& modes = system_.modes;
    return static_cast<Mode*>(array) + first_ + (layer * (modes.index(1, 0, mx_) - modes.index(0, 0, mx_))) +
           my;
  }
  GS_INLINE Values read(void* array, int my) const {
    return each([&](int layer) { return load(at(array, layer, my)); });
  }
  template <class OfLayer>
  GS_INLINE void write(void* array, int my, const OfLayer& of_layer) const {
    for (int layer = 0; layer < layers; ++layer) store(at(array, layer, my), of_layer(layer));
  }
  [[nodiscard]] GS_INLINE Mode* decay(int column) const {
    return static_cast<Mode*>(system_.decay) + (column * system_.modes.count());
  }

  /// Returns what a step of this tendency adds to the field. The vorticity's is a tendency of q.
  [[nodiscard]] GS_INLINE Values change_of(const Values& tendency, int my) const {
    const auto step = static_cast<Real>(step_);
    if (!stretched_) return each([&](int layer) { return tendency[layer] * step; });
    const Real k_squared = Wave<Real>(system_.modes, mx_, my).squared();
    return each([&](int layer) {
      Mode total{};
      for (int source = 0; source < layers; ++source)
        total = total + (tendency[source] * system_.vertical.response(layer, source, k_squared));
      return total * step;
    });
  }

  [[nodiscard]] GS_INLINE double response(int layer, int source, const Wave<double>& k) const {
    return stretched_ ? system_.vertical.response(layer, source, k.squared())
                      : static_cast<double>(layer == source);
  }

  /// Returns the linear terms over half a step, as a matrix on the layers' fields.
  [[nodiscard]] GS_INLINE Matrix<double, layers> linear_terms(const Wave<double>& k) const {
    const Stratification& vertical = system_.vertical;
    const double per_vorticity = field_ == vorticity ? k.inverse_squared() : 0;
    Matrix<double, layers> of_q{};
    for (int layer = 0; layer < layers; ++layer) {
      // A rate is held where its square cannot overflow.
      const double damping =
          std::fmin(system_.damping[field_].rate(k.squared(), layer == layers - 1) * step_ / 2, 1e100);
      of_q[layer][layer] = {-damping, vertical.mean_gradient(layer) * k.x * per_vorticity * step_ / 2};
    }
    if constexpr (layers == 2) {
      // The mean flow carries the upper layer's q.
      const double turn = -vertical.shear * k.x * step_ / 2;
      of_q[0][0].im += turn * (1 + (vertical.coupling[0] * per_vorticity));
      of_q[0][1].im -= turn * vertical.coupling[0] * per_vorticity;
    }
    Matrix<double, layers> terms{};
    for (int layer = 0; layer < layers; ++layer) {
      for (int source = 0; source < layers; ++source) {
        for (int column = 0; column < layers; ++column)
          terms[layer][column] = terms[layer][column] + (of_q[source][column] * response(layer, source, k));
      }
    }
    return terms;
  }

  GS_INLINE void tabulate(int my) const {
    const Wave<double> k(system_.modes, mx_, my);
    const auto functions = exponentials<layers>(linear_terms(k));
    for (int column = 0; column < layers; ++column)
      write(decay(column), my, [&](int layer) { return cast<Real>(functions[0][layer][column]); });
    if (!pushed_) return;
    const Mode force = static_cast<const Mode*>(system_.steady)[system_.modes.index(0, 0, mx_) + my];
    write(system_.push, my, [&](int layer) {
      Complex<double> share{};
      for (int other = 0; other < layers; ++other)
        share = share + (functions[1][layer][other] * response(other, 0, k));
      return cast<Real>(share * (step_ / 2)) * force;
    });
  }

  const System& system_;
  int field_;
  int mx_;
  std::int64_t first_;
  double step_;
  bool stale_;
  bool pushed_;
  bool stretched_;
};

/// These two skip the members that are not running.
void finish_stage(Context& context, const System& system, int stage);
void finish_step(Context& context, const System& system);
/// Gives every member's clock the sums of its state.
void open_clocks(Context& context, const System& system);

}  // namespace gridstride::flow
