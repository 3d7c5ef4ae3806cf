/// A fast Poisson solver for a plain box. Sines and cosines along every axis but the first leave a
/// tridiagonal system along that one. Each line is extended by the symmetry of its boundary conditions until
/// it is periodic, so one FFT serves them all. The FFT takes pairs of reals as complex numbers, and Pick
/// separates them, which saves the library a pass.
#include <cmath>
#include <numbers>

#include "core/complex.hpp"
#include "fft/transform.hpp"
#include "grid/poisson/problem.hpp"
#include "grid/poisson/tridiagonal.hpp"
#include "grid/sweep.hpp"
#include "gridstride/device/for_each.hpp"
#include "gridstride/parallel.hpp"

namespace gridstride::grid {
namespace {

/// One axis of the box. It stores as many modes as nodes; the slots that fixed sides leave unused hold zero.
struct BoxAxis {
  std::int64_t nodes;
  bool periodic;
  /// The parity of the extension at each end: −1 (odd) at a fixed side, and otherwise 1 (even).
  double low;
  double high;

  [[nodiscard]] GS_INLINE bool mixed() const { return low != high; }
  /// Returns the length of an extended line. It must be even, so a periodic axis may be repeated twice.
  [[nodiscard]] GS_INLINE std::int64_t period() const {
    return periodic ? nodes * laps() : (nodes - 1) * (mixed() ? 4 : 2);
  }
  [[nodiscard]] GS_INLINE std::int64_t laps() const { return periodic ? 1 + (nodes % 2) : 1; }
  /// Returns a mode's frequency. Between one fixed and one Neumann side, only odd frequencies occur.
  [[nodiscard]] GS_INLINE std::int64_t frequency(std::int64_t mode) const {
    return mixed() ? (2 * mode) + 1 : mode * laps();
  }

  /// For each mode, the eigenvalue of this axis's part of L.
  double* eigenvalues = nullptr;
  /// The factors exp(−2πi k / period), for k up to period / 2.
  Complex<double>* twiddles = nullptr;
};

struct Tabulate {
  BoxAxis axis;
  double coupling;

  GS_INLINE void operator()(std::int64_t k) const {
    const double angle = std::numbers::pi / static_cast<double>(axis.period());
    if (2 * k <= axis.period())
      axis.twiddles[k] = {std::cos(2 * angle * static_cast<double>(k)),
                          -std::sin(2 * angle * static_cast<double>(k))};
    if (k >= axis.nodes) return;
    const double sine =
        std::sin(angle * static_cast<double>(std::min(axis.frequency(k), axis.period() - axis.frequency(k))));
    axis.eigenvalues[k] = 4 * coupling * sine * sine;
  }
};

/// Extends each line to a whole period, from shape (lines, nodes) to (lines, period).
struct Continue {
  BoxAxis axis;
  bool from_modes;
  const double* from;
  double* to;

  [[nodiscard]] GS_INLINE double read(const Node& node) const {
    const std::int64_t last = axis.nodes - 1;
    std::int64_t place = node.at[2];
    double sign = 1;
    if (!axis.periodic && 2 * place > axis.period()) {
      place = axis.period() - place;
      sign = axis.low;
    }
    if (axis.mixed() && from_modes) {
      sign *= static_cast<double>(place % 2);
      place /= 2;
    } else if (place > last) {
      place = axis.periodic ? place - axis.nodes : (2 * last) - place;
      sign *= axis.high;
    }
    return sign * from[(node.at[1] * axis.nodes) + place];
  }
  GS_INLINE void write(const Node& node, double value) const { to[node.index] = value; }
};

/// Unpacks the spectra of paired reals into Hartley coefficients (Re − Im), of shape (lines, nodes).
struct Pick {
  BoxAxis axis;
  bool to_modes;
  const Complex<double>* spectra;
  double* to;

  [[nodiscard]] GS_INLINE double read(const Node& node) const {
    const std::int64_t half = axis.period() / 2;
    const std::int64_t frequency = to_modes || axis.periodic ? axis.frequency(node.at[2]) : node.at[2];
    const bool upper = frequency > half;
    const std::int64_t k = upper ? (2 * half) - frequency : frequency;
    const Complex<double> own = spectra[(node.at[1] * half) + (k < half ? k : 0)];
    const Complex<double> mirror = conjugate(spectra[(node.at[1] * half) + (k > 0 ? half - k : 0)]);
    const Complex<double> odd = (own - mirror) * axis.twiddles[k];
    const Complex<double> bin = (own + mirror + Complex<double>{odd.im, -odd.re}) * 0.5;
    if (axis.periodic) return upper ? bin.re + bin.im : bin.re - bin.im;
    return upper ? 0 : (axis.low > 0 ? bin.re : -bin.im);  // NOLINT(*-nested-conditional-operator)
  }
  GS_INLINE void write(const Node& node, double value) const { to[node.index] = value; }
};

/// Adds `factor` times what Pick finds to `u`, at the free nodes.
struct Correct {
  Pick pick;
  const std::uint8_t* free;
  double* u;
  double factor;

  [[nodiscard]] GS_INLINE double read(const Node& node) const {
    return u[node.index] + (factor * (free[node.index] * pick.read(node)));
  }
  GS_INLINE void write(const Node& node, double value) const { u[node.index] = value; }
};

struct AddCorrection {
  PoissonProblem problem;
  double factor;

  GS_INLINE void operator()(std::int64_t k) const {
    problem.u[k] += factor * problem.free[k] * problem.residual[k];
  }
};

/// Transforms each row of `lines`, to modes or back to nodes. It sweeps finish(pick, index of the first
/// value) over each batch.
template <class Finish>
void transform_lines(Context& context, const BoxAxis& axis, const View& lines, bool to_modes,
                     const Finish& finish) {
  runtime::Workspace work(context);
  const std::int64_t period = axis.period();
  const std::int64_t count = lines.shape[0];
  const std::int64_t batch = divide_up(count, divide_up(8 * count * period, fourier::batch_bytes(context)));
  const View continued = work.take(Element::c128, {batch, period / 2});
  const View spectra = work.take(Element::c128, {batch, period / 2});
  for (std::int64_t first = 0; first < count; first += batch) {
    // A short last batch also transforms leftover lines of the one before, so it needs no plan of its own.
    const std::int64_t own = std::min(batch, count - first);
    double* values = lines.as<double>() + (first * axis.nodes);
    sweep(context, {{1, own, period}}, Continue{axis, !to_modes, values, continued.as<double>()});
    fourier::transform(context, fourier::Direction::forward, continued, spectra, 1);
    sweep(context, {{1, own, axis.nodes}},
          finish(Pick{axis, to_modes, spectra.as<Complex<double>>(), values}, first * axis.nodes));
  }
}

Pick in_place(const Pick& pick, std::int64_t /*first*/) {
  return pick;
}

struct Divide {
  std::array<BoxAxis, 3> axes;
  double shift;
  double* modes;

  GS_INLINE void operator()(std::int64_t plane, std::int64_t row, std::int64_t column) const {
    const double eigenvalue =
        axes[0].eigenvalues[plane] + axes[1].eigenvalues[row] + axes[2].eigenvalues[column] + shift;
    double& mode = modes[(((plane * axes[1].nodes) + row) * axes[2].nodes) + column];
    mode = eigenvalue != 0 ? mode / eigenvalue : 0;
  }
};

/// Waves can make a pivot of the tridiagonal systems vanish, so their axis is transformed too. It is the last
/// of `axes`, and the middle one of `values`.
void solve_by_modes(Context& context, const View& values, const std::array<BoxAxis, 3>& axes, double shift) {
  runtime::Workspace work(context);
  const auto [outer, inner, count] = std::array{axes[0].nodes, axes[1].nodes, axes[2].nodes};
  const View turned = work.take(Element::f64, {outer, inner, count});
  const View lines = turned.reshaped({outer * inner, count});
  transpose(context, values.reshaped({outer, count, inner}), turned, {0, 2, 1});
  transform_lines(context, axes[2], lines, true, in_place);
  for_each(context, outer, inner, count, Divide{axes, shift, lines.as<double>()});
  transform_lines(context, axes[2], lines, false, in_place);
  transpose(context, turned, values.reshaped({outer, count, inner}), {0, 2, 1});
}

}  // namespace

void correct_by_transforms(Context& context, const PoissonProblem& problem, const FixedSides& sides) {
  runtime::Workspace work(context);
  const auto& extents = problem.lattice.extents;
  const auto [planes, rows, columns] = extents;
  const auto first = static_cast<int>(std::count(extents.begin(), extents.end() - 1, 1));
  std::array<BoxAxis, 3> axes{};
  double factor = 1 / problem.scale;
  for (int axis = 0; axis < 3; ++axis) {
    axes[axis] = {extents[axis], problem.lattice.periodic[axis] || axis < first, sides[axis][0] ? -1.0 : 1.0,
                  sides[axis][1] ? -1.0 : 1.0};
    BoxAxis& own = axes[axis];
    own.eigenvalues = work.take(Element::f64, {own.nodes}).as<double>();
    own.twiddles = work.take(Element::c128, {(own.period() / 2) + 1}).as<Complex<double>>();
    for_each(context, std::max(own.nodes, (own.period() / 2) + 1), Tabulate{own, problem.couplings[axis]});
    if (axis > first || (axis == first && problem.indefinite))
      factor /= static_cast<double>(own.period() * own.laps());
  }
  const auto solve_along_first = [&](const View& values, const BoxAxis& outer, const BoxAxis& inner) {
    if (problem.indefinite) {
      solve_by_modes(context, values, {outer, inner, axes[first]}, problem.shift);
      return;
    }
    solve_ladders(context, {values.as<double>(), outer.nodes, extents[first], inner.nodes,
                            problem.lattice.periodic[first], sides[first], problem.couplings[first],
                            problem.shift, outer.eigenvalues, inner.eigenvalues});
  };

  const View values(problem.residual, {planes * rows, columns});
  if (first == 2) {
    solve_along_first(values, axes[0], axes[1]);
    for_each(context, columns, AddCorrection{problem, factor});
    return;
  }
  transform_lines(context, axes[2], values, true, in_place);
  if (first == 1) {
    solve_along_first(values, axes[0], axes[2]);
  } else {
    const View turned = work.take(Element::f64, {columns, planes * rows});
    const View lines = turned.reshaped({columns * planes, rows});
    transpose(context, values, turned);
    transform_lines(context, axes[1], lines, true, in_place);
    solve_along_first(turned, axes[2], axes[1]);
    transform_lines(context, axes[1], lines, false, in_place);
    transpose(context, turned, values);
  }
  transform_lines(context, axes[2], values, false, [&](const Pick& pick, std::int64_t start) {
    return Correct{pick, problem.free + start, problem.u + start, factor};
  });
}

}  // namespace gridstride::grid
