#include <cmath>
#include <limits>

#include "core/views.hpp"
#include "gridstride/device/for_each.hpp"
#include "linalg/backends.hpp"

namespace gridstride::linalg {
namespace {

GRIDSTRIDE_HOST_DEVICE void set(std::uint8_t& mark) {
#ifdef __CUDA_ARCH__
  mark = 1;
#else
  __atomic_store_n(&mark, 1, __ATOMIC_RELAXED);
#endif
}

/// Screens the pivots. It reads little but the diagonal, as a full pass would add an eighth to the time.
template <class Real>
struct Screen {
  Factors factors;
  const Real* matrices;
  std::uint8_t* marks;

  GRIDSTRIDE_HOST_DEVICE void operator()(std::int64_t matrix, std::int64_t k) const {
    constexpr Real fall = sizeof(Real) == 4 ? 0x1p-7 : 0x1p-30;
    const std::int64_t n = factors.n;
    const std::int64_t first = matrix * n * n;
    const Real* own = static_cast<const Real*>(factors.data) + first;
    const std::int64_t place = k * (n + 1);
    Real pivot = std::abs(own[place]);
    Real scale = 0;
    if (factors.cholesky) {
      pivot *= pivot;
      scale = matrices[first + place];
    } else if (k > 0) {
      scale = std::abs(own[0]) + std::abs(own[place - n - 1]) + std::abs(own[place - 1]);
    }
    const bool sound = pivot > fall * scale && pivot <= std::numeric_limits<Real>::max();
    if (!sound || factors.info[matrix] != 0) set(marks[matrix]);
  }
};

template <class Real>
struct ProbeStep {
  bool cholesky;
  std::int64_t n;
  int step;
  const Real* matrices;
  const Real* x;
  Real* next;
  Real* weights;
  std::uint8_t* marks;

  /// Returns a pseudo-random number of either sign and of size 1/2 to 1, so that terms do not cancel.
  [[nodiscard]] GRIDSTRIDE_HOST_DEVICE Real draw(std::int64_t i, int turn) const {
    std::uint64_t bits = (i + 1 + (turn * n)) * 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 29U)) * 0xBF58476D1CE4E5B9;
    const Real size = 1 - (static_cast<Real>(bits >> 48U) * Real{0x1p-17});
    return (bits >> 47U) % 2 == 0 ? size : -size;
  }

  GRIDSTRIDE_HOST_DEVICE void operator()(std::int64_t matrix, std::int64_t i) const {
    const Real* a = matrices + (matrix * n * n);
    const std::int64_t place = (matrix * n) + i;
    Real product = 0;
    Real weight = 0;
    for (std::int64_t k = 0; k < n; ++k) {
      const Real term =
          a[cholesky && k > i ? (k * n) + i : (i * n) + k] * (step > 0 ? x[(matrix * n) + k] : 1);
      product += term;
      weight += std::abs(term);
    }
    // Where rounding fills a zero of the matrix, the weights need not grow, but the equations are not met.
    const Real before = weights[place];
    const bool sound = weight * (16 * std::numeric_limits<Real>::epsilon()) < before &&
                       std::abs(product - (before * draw(i, step - 1))) <
                           (before + weight) / (sizeof(Real) == 4 ? 64 : 4096);
    if (step > 1 && !sound) set(marks[matrix]);  // the first solve only finds the scaling
    weights[place] = std::max(before, weight);
    next[place] = weights[place] * draw(i, step);
  }
};

}  // namespace

void mark_suspects(Context& context, const Factors& factors, const ConstView& matrices, const View& marks) {
  with_real(factors.element, [&]<class Real>() {
    for_each(context, factors.batch, factors.n,
             Screen<Real>{factors, matrices.as<Real>(), marks.as<std::uint8_t>()});
  });
}

void probe_step(Context& context, bool cholesky, const ConstView& matrices, const ConditionProbe& probe,
                int step, const View& marks) {
  const std::int64_t n = matrices.shape.back();
  with_real(matrices.element, [&]<class Real>() {
    for_each(context, marks.size(), n,
             ProbeStep<Real>{cholesky, n, step, matrices.as<Real>(), probe.x.as<Real>(),
                             probe.next.as<Real>(), probe.weights.as<Real>(), marks.as<std::uint8_t>()});
  });
}

}  // namespace gridstride::linalg
