/// The parts from which a step of the modified Craig-Sneyd scheme with early exercise is built.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace gridstride::finance::equity::grid {

/// In one dimension this weight makes the scheme L-stable. In two, it must be at least a third, and more
/// would damp short waves less.
constexpr double implicitness(bool is_heston) {
  return is_heston ? 0.34 : 1 - (std::numbers::sqrt2 / 2);
}

/// Several solves along the variance advance together, since each alone would wait on its last result.
inline constexpr int lines_together = 4;

inline int nearest(std::span<const double> nodes, double x) {
  const auto distance = [&](double node) { return std::abs(node - x); };
  return static_cast<int>(std::ranges::min_element(nodes, {}, distance) - nodes.begin());
}

/// One row of a tridiagonal system after elimination: the reciprocal of the pivot, and the weights of the
/// neighbours that elimination and substitution come from.
struct Factor {
  double scale = 0;
  double eliminated = 0;
  double substituted = 0;
};

inline Factor next_factor(const Factor& previous, double towards_previous, double towards_next,
                          double diagonal) {
  const double scale =
      1 / (diagonal + towards_previous + towards_next - (towards_previous * previous.substituted));
  return {scale, towards_previous * scale, towards_next * scale};
}

/// Values at the nodes, with the variance running fastest. A margin of zeros spares the loops edge cases.
template <class Value>
class Field {
 public:
  Field(int nodes, int margin) : storage_(nodes + (2 * margin)), margin_(margin) {}
  Value* data() { return storage_.data() + margin_; }
  [[nodiscard]] const Value* data() const { return storage_.data() + margin_; }

 private:
  std::vector<Value> storage_;
  int margin_;
};

/// Solves the same system in place on each line of `line` values. The last few lines may lie in the margin.
template <class Value>
void solve_lines(const Factor* factors, int line, int nodes, Value* x) {
  for (int start = 0; start < nodes; start += lines_together * line) {
    std::array<Value, lines_together> carried{};
    Value* last = carried.data();
    for (int j = 0; j < line; ++j) {
      const Factor factor = factors[j];
      for (int k = 0, n = start + j; k < lines_together; ++k, n += line)
        x[n] = last[k] = (factor.scale * x[n]) + (factor.eliminated * last[k]);
    }
    for (int j = line - 1; j >= 0; --j) {
      const double weight = factors[j].substituted;
      for (int k = 0, n = start + j; k < lines_together; ++k, n += line)
        x[n] = last[k] = x[n] + (weight * last[k]);
    }
  }
}

/// The gain from exercising on a date, taken as linear over a node's cell. The cell with the kink gets its
/// average, so that the error does not depend on where in it the kink lies (Pooley, Vetzal and Forsyth 2003).
class CellGain {
 public:
  /// The arguments are the gains at the node and at its two neighbours.
  CellGain(double below, double gain, double above)
      : gain_(gain), across_(std::min(std::abs(above - gain), std::abs(gain - below))) {}

  /// Returns the mean of the gain's positive part.
  [[nodiscard]] double mean() const {
    const double most = gain_ + (across_ / 2);
    return has_kink() ? most * most / (2 * across_) : std::max(gain_, 0.0);
  }

  /// Returns the share of the cell that is exercised.
  [[nodiscard]] double share() const {
    if (has_kink()) return (gain_ / across_) + 0.5;
    return gain_ > 0 ? 1 : 0;
  }

 private:
  [[nodiscard]] bool has_kink() const { return 2 * std::abs(gain_) < across_; }

  double gain_;
  double across_;
};

}  // namespace gridstride::finance::equity::grid
