/// Takes one stage backwards in time, and its adjoint forwards. The scheme is that of finance/equity/grid:
/// the modified Craig-Sneyd scheme written for the change over a step, with exercise inside the solves along
/// the state.
#pragma once

#include "finance/assets/grid/generator.hpp"

namespace gridstride::finance::assets::grid {

/// The result of an implicit solve along the state, and of the one along the variance that follows it.
struct Change {
  Values first;
  Values second;
};

/// What a stage leaves for its adjoint.
struct Tape {
  Values before;
  Change predictor;
  Change corrector;
};

template <bool is_heston>
class Stepper {
  using Factor = equity::grid::Factor;
  using Factors = equity::grid::Field<Factor>;

 public:
  Stepper(const Problem& problem, const Mesh& mesh) : problem_(problem), generator_(problem, mesh) {}

  [[nodiscard]] Generator<is_heston>& generator() { return generator_; }
  [[nodiscard]] Values zeros() const { return {nodes_, margin_}; }
  [[nodiscard]] Tape blank_tape() const {
    const Change change{zeros(), is_heston ? zeros() : Values(0, 0)};
    return {zeros(), change, change};
  }

  void take(const Stage& stage, Values& values, Tape& tape) {
    tape.before = values;
    set_stage(stage, values.data());
    double* u = values.data();
    if (stage.length == 0) {
      for (int n = 0; n < nodes_; ++n) u[n] += cell_gain(n).mean();
      return;
    }
    double* right = right_.data();
    // This keeps the far tail clear of subnormal numbers, which are slow.
    constexpr double tiny = 1e-200;
    generator_.apply(euler_terms(), u, [=](int n, double found) { right[n] = found + tiny; });
    is_factorised_ = {};
    solve_implicit(tape.predictor);
    generator_.apply(corrector_terms(), result(tape.predictor),
                     [=](int n, double found) { right[n] += found; });
    solve_implicit(tape.corrector);
    const double* change = result(tape.corrector);
    for (int n = 0; n < nodes_; ++n) u[n] += change[n];
  }

  /// Whether the latest step exercised at a node.
  [[nodiscard]] bool is_exercised(const Tape& tape, int n) const {
    return is_exercised(tape.corrector.first.data(), n);
  }

  /// Turns the price's derivatives by the values after a stage into those by the values before it. This is a
  /// step of the forward Kolmogorov equation, which loses the mass that is exercised.
  void take_adjoint(const Stage& stage, const Tape& tape, Values& adjoint, Slopes& slopes) {
    if (!generator_.serves(stage)) generator_.hand_over_notes(slopes);
    set_stage(stage, tape.before.data());
    double* mass = adjoint.data();
    double* exercised = exercised_.data();
    if (stage.length == 0) {
      for (int n = 0; n < nodes_; ++n) exercised[n] = mass[n] * cell_gain(n).share();
    } else {
      std::fill_n(exercised, nodes_, 0.0);
      double* by_right = right_.data();
      double* by_predictor = other_.data();
      std::copy_n(mass, nodes_, by_right);
      solve_transposed(tape.corrector, by_right);
      generator_.note(corrector_terms(), by_right, result(tape.predictor));
      std::fill_n(by_predictor, nodes_, 0.0);
      generator_.add_transpose(corrector_terms(), by_right, by_predictor);
      solve_transposed(tape.predictor, by_predictor);
      for (int n = 0; n < nodes_; ++n) by_right[n] += by_predictor[n];
      generator_.note(euler_terms(), by_right, tape.before.data());
      generator_.add_transpose(euler_terms(), by_right, mass);
    }
    for (int n = 0; n < nodes_; ++n) mass[n] -= exercised[n];
    add_payoff_slopes(stage, slopes);
  }

 private:
  static constexpr double implicitness = equity::grid::implicitness(is_heston);

  [[nodiscard]] int rows() const { return generator_.rows(); }
  [[nodiscard]] Terms euler_terms() const { return {length_, length_, length_}; }
  [[nodiscard]] Terms corrector_terms() const {
    return {(0.5 - implicitness) * length_, (0.5 - implicitness) * length_, length_ / 2};
  }
  [[nodiscard]] static const double* result(const Change& change) {
    return is_heston ? change.second.data() : change.first.data();
  }

  /// Returns the price over its growth.
  [[nodiscard]] double level(int i) const { return std::max(generator_.state(i) + offset_, 0.0); }

  /// Sets the coefficients, and the gain from exercising at the stage's end over the values `u` at its start.
  void set_stage(const Stage& stage, const double* u) {
    generator_.move_to(stage);
    length_ = stage.length;
    for (int j = 0; is_heston && j < rows(); ++j) {
      const Stencil& along = generator_.along_variance(j);
      const double weight = implicitness * length_;
      across_.data()[j] = next_factor(across_.data()[j - 1], weight * along.below, weight * along.above, 1);
    }
    exercises_ = stage.length == 0 || problem_.is_american();
    if (!exercises_) return;
    const double discount = log_discount(problem_.market, stage.time);
    const double sign = problem_.option.sign;
    offset_ = problem_.offset(stage.paid);
    share_worth_ = sign * std::exp(discount + problem_.carry.log_growth(stage.time));
    strike_worth_ = -sign * problem_.option.strike * std::exp(discount);
    // Where exercising and holding tie, rounding error must not choose between them.
    const double reluctance = stage.length > 0 ? 1e-13 * sign : 0;
    const double share = share_worth_ * (1 - reluctance);
    const double strike = strike_worth_ * (1 + reluctance);
    double* gains = gains_.data();
    generator_.each_node([&](int i, int, int n) { gains[n] = (share * level(i)) + strike - u[n]; });
  }

  [[nodiscard]] equity::grid::CellGain cell_gain(int n) const {
    const double* gains = gains_.data();
    // A node that no noise reaches stands for itself alone, not for its cell.
    const int stride = generator_.along_state(n / rows()).above > 0 ? rows() : 0;
    return {gains[n - stride], gains[n], gains[n + stride]};
  }

  [[nodiscard]] bool is_exercised(const double* change, int n) const {
    return exercises_ && change[n] <= gains_.data()[n];
  }

  /// Solves for `right_`. Brennan and Schwartz's (1977) sweep is exact if the exercised nodes reach the end
  /// that is in the money. Otherwise each sweep is exact on one side of them, and too low on the other (Le
  /// Floc'h 2022).
  void solve_implicit(Change& change) {
    const int direction = problem_.option.sign > 0 ? 1 : -1;
    double* x = change.first.data();
    sweep(direction, x);
    if (has_inner_region(direction, x)) {
      double* other = other_.data();
      sweep(-direction, other);
      for (int n = 0; n < nodes_; ++n) x[n] = std::max(x[n], other[n]);
    }
    if constexpr (is_heston) {
      change.second = change.first;
      equity::grid::solve_lines(across_.data(), rows(), nodes_, change.second.data());
    }
  }

  [[nodiscard]] bool has_inner_region(int direction, const double* x) const {
    const int first = direction > 0 ? 0 : rows();
    for (int n = first; exercises_ && n < first + nodes_ - rows(); ++n) {
      if (is_exercised(x, n) && !is_exercised(x, n + (direction * rows()))) return true;
    }
    return false;
  }

  /// Eliminates along the state in a direction. A node that `is_fixed` keeps its right-hand side.
  template <class IsFixed>
  void factorise(int direction, Factor* factors, const IsFixed& is_fixed) const {
    const int columns = generator_.columns();
    for (int k = 0, i = direction > 0 ? 0 : columns - 1; k < columns; ++k, i += direction) {
      const Stencil& along = generator_.along_state(i);
      const double behind = direction > 0 ? along.below : along.above;
      const double ahead = direction > 0 ? along.above : along.below;
      for (int j = 0, n = i * rows(); j < rows(); ++j, ++n) {
        const double weight = is_fixed(n) ? 0 : implicitness * length_ * generator_.variance(j);
        factors[n] = next_factor(factors[n - (direction * rows())], weight * behind, weight * ahead, 1);
      }
    }
  }

  /// Eliminates along the state in a direction, and substitutes back while it enforces exercise.
  void sweep(int direction, double* x) {
    const std::size_t which = direction > 0 ? 1 : 0;
    Factor* factors = factors_[which].data();
    if (!std::exchange(is_factorised_[which], true)) factorise(direction, factors, [](int) { return false; });
    const int stride = direction * rows();
    const double* right = right_.data();
    const double* gains = gains_.data();
    for (int k = 0, n = direction > 0 ? 0 : nodes_ - 1; k < nodes_; ++k, n += direction)
      x[n] = (factors[n].scale * right[n]) + (factors[n].eliminated * x[n - stride]);
    const bool exercises = exercises_;
    for (int k = 0, n = direction > 0 ? nodes_ - 1 : 0; k < nodes_; ++k, n -= direction) {
      const double held = x[n] + (factors[n].substituted * x[n + stride]);
      x[n] = exercises ? std::max(held, gains[n]) : held;
    }
  }

  /// Solves the transpose of a factorised system in place. Neighbours are `stride` apart.
  static void transpose_solve(const Factor* factors, int count, int stride, double* x) {
    for (int n = stride; n < count; ++n) x[n] += factors[n - stride].substituted * x[n - stride];
    for (int n = count - stride - 1; n >= 0; --n) x[n] += factors[n + stride].eliminated * x[n + stride];
    for (int n = 0; n < count; ++n) x[n] *= factors[n].scale;
  }

  /// Turns derivatives by a solve's result into those by its right-hand side, and adds to `exercised_`.
  void solve_transposed(const Change& change, double* x) {
    if constexpr (is_heston) {
      for (int start = 0; start < nodes_; start += rows())
        transpose_solve(across_.data(), rows(), 1, x + start);
      generator_.note({.variance = implicitness * length_}, x, change.second.data());
    }
    const double* first = change.first.data();
    Factor* factors = factors_[1].data();
    factorise(1, factors, [&](int n) { return is_exercised(first, n); });
    transpose_solve(factors, nodes_, rows(), x);
    for (int n = 0; n < nodes_; ++n) {
      if (is_exercised(first, n)) exercised_.data()[n] += std::exchange(x[n], 0);
    }
    generator_.note({.state = implicitness * length_}, x, first);
  }

  void add_payoff_slopes(const Stage& stage, Slopes& slopes) const {
    if (!exercises_) return;
    double shares = 0;
    double strikes = 0;
    generator_.each_node([&](int i, int, int n) {
      const double mass = exercised_.data()[n];
      strikes += mass * strike_worth_;
      if (level(i) == 0) return;
      shares += mass * share_worth_ * level(i);
      slopes.by_offset[stage.paid] += mass * share_worth_;
      slopes.by_log_state += mass * share_worth_ * generator_.state(i);
    });
    slopes.by_log_growth.push_back({stage.time, shares});
    slopes.by_log_discount.push_back({stage.time, shares + strikes});
  }

  const Problem& problem_;
  Generator<is_heston> generator_;
  int nodes_ = generator_.nodes();
  int margin_ = equity::grid::lines_together * rows();

  double length_ = 0;
  bool exercises_ = false;
  double offset_ = 0;
  /// The payoff in today's money is `share_worth_` level() + `strike_worth_`.
  double share_worth_ = 0;
  double strike_worth_ = 0;
  Values gains_ = zeros();

  /// These eliminate downwards and upwards along the state, and along the variance.
  std::array<Factors, 2> factors_{Factors(nodes_, margin_), Factors(nodes_, margin_)};
  std::array<bool, 2> is_factorised_{};
  Factors across_{rows(), 1};
  Values right_ = zeros();
  Values other_ = zeros();
  /// The mass that the adjoint loses in a stage.
  Values exercised_ = zeros();
};

}  // namespace gridstride::finance::assets::grid
