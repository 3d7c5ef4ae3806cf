/// Reverse-mode differentiation of the closed formulas that run on the host.
#pragma once

#include <cmath>
#include <functional>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

namespace gridstride::finance {

class Tape;

/// A number whose derivatives a tape can find. One that is made from a plain number is a constant.
struct Active {
  Active(double value = 0) : value(value) {}  // NOLINT(*-explicit-constructor): constants mix into formulas
  Active(double value, int node, Tape* tape) : value(value), node(node), tape(tape) {}

  double value;
  int node = -1;
  Tape* tape = nullptr;
};

/// Records each operation's slopes by its arguments. What many results share is recorded once and kept. The
/// rest is discarded after each result, so that memory does not grow with a book.
class Tape {
 public:
  explicit Tape(std::size_t inputs) : inputs_(inputs), kept_(inputs), ends_(inputs), adjoints_(inputs) {}
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape() = default;

  Active input(std::size_t index, double value) { return {value, static_cast<int>(index), this}; }

  /// An operation is recorded by one depend() for each argument, and then result().
  void depend(int node, double slope) { edges_.push_back({node, slope}); }
  Active result(double value) {
    ends_.push_back(edges_.size());
    return {value, static_cast<int>(ends_.size()) - 1, this};
  }

  /// Keeps all that has been recorded so far.
  void keep() { kept_ = ends_.size(); }
  /// Adds `scale` times `result` to the sum that is differentiated, and discards what was not kept.
  void add(const Active& result, double scale = 1);
  /// Returns the derivatives of that sum by the inputs, and starts a new sum.
  std::vector<double> take_gradient();

 private:
  struct Edge {
    int node;
    double slope;
  };
  void sweep(std::size_t first, std::size_t end);

  std::size_t inputs_;
  std::size_t kept_;
  std::vector<Edge> edges_;
  /// A node's edges end here, and start where those of the node before it end.
  std::vector<std::size_t> ends_;
  std::vector<double> adjoints_;
};

using Slope = std::pair<Active, double>;

/// Returns a value that has these slopes by these arguments.
inline Active with_slopes(double value, std::span<const Slope> slopes) {
  Tape* tape = nullptr;
  for (const auto& [argument, slope] : slopes) {
    if (argument.tape == nullptr) continue;
    tape = argument.tape;
    tape->depend(argument.node, slope);
  }
  return tape == nullptr ? Active(value) : tape->result(value);
}
inline Active with_slopes(double value, std::initializer_list<Slope> slopes) {
  return with_slopes(value, std::span(slopes));
}

inline Active operator+(const Active& a, const Active& b) {
  return with_slopes(a.value + b.value, {{a, 1}, {b, 1}});
}
inline Active operator-(const Active& a, const Active& b) {
  return with_slopes(a.value - b.value, {{a, 1}, {b, -1}});
}
inline Active operator-(const Active& a) {
  return with_slopes(-a.value, {{a, -1}});
}
inline Active operator*(const Active& a, const Active& b) {
  return with_slopes(a.value * b.value, {{a, b.value}, {b, a.value}});
}
inline Active operator/(const Active& a, const Active& b) {
  const double quotient = a.value / b.value;
  return with_slopes(quotient, {{a, 1 / b.value}, {b, -quotient / b.value}});
}
inline void operator+=(Active& a, const Active& b) {
  a = a + b;
}

/// These are not named as in <cmath>, whose functions they would hide from the rest of the namespace.
inline Active exp_of(const Active& a) {
  const double value = std::exp(a.value);
  return with_slopes(value, {{a, value}});
}
inline Active log_of(const Active& a) {
  return with_slopes(std::log(a.value), {{a, 1 / a.value}});
}
inline Active sqrt_of(const Active& a) {
  const double value = std::sqrt(a.value);
  return with_slopes(value, {{a, value > 0 ? 0.5 / value : 0}});
}

/// Returns the root of an equation, with the derivatives that the implicit function theorem gives it.
/// `residual` is the equation's value with the root held constant, and `slope` its derivative by the root.
inline Active implicit_root(double root, const Active& residual, double slope) {
  return with_slopes(root, {{residual, -1 / slope}});
}

using Actives = std::vector<Active>;

/// A function's value at a point, and its slopes there. Finding it touches no shared tape, so threads may.
struct Linearised {
  Linearised() = default;
  Linearised(std::span<const double> point, const std::function<Active(const Actives&)>& function);

  /// Records it as a function of `arguments`, whose values are the point's.
  [[nodiscard]] Active of(const Actives& arguments) const;

  double value = 0;
  std::vector<double> slopes;
};

struct Solution {
  Actives unknowns;
  bool converged;
};
/// Finds the unknowns that make as many equations zero, by Newton's method with the damping of Deuflhard
/// (1974). They have their derivatives through the `inputs`, so `equations` must take all that is not
/// constant from those.
Solution solve(const Actives& inputs, std::vector<double> guess,
               const std::function<Actives(const Actives& inputs, const Actives& unknowns)>& equations);

}  // namespace gridstride::finance
