/// The CPU's transforms in the manylinux wheel, by pocketfft. It is slower than FFTW, but under a BSD
/// licence.
#ifdef GRIDSTRIDE_POCKETFFT
#define POCKETFFT_NO_MULTITHREADING  // the context's threads share the lines
#define POCKETFFT_CACHE_SIZE 16
#include <pocketfft.hpp>

#include "core/views.hpp"
#include "fft/transform.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "runtime/threads.hpp"

namespace gridstride::fourier {
namespace {

/// The lines along one axis, in an array seen as outer × length × inner.
struct Axis {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

/// Transforms every line along an axis. If either type is real, the axis is the last.
template <class In, class Out>
void transform_axis(int threads, Axis axis, bool forward, const In* in, Out* out) {
  constexpr bool real_in = std::is_floating_point_v<In>;
  constexpr bool real_out = std::is_floating_point_v<Out>;
  const std::int64_t in_plane = real_out ? (axis.length / 2) + 1 : axis.length * axis.inner;
  const std::int64_t out_plane = real_in ? (axis.length / 2) + 1 : axis.length * axis.inner;
  const auto strides = [&](std::int64_t plane, std::int64_t size) {
    return pocketfft::stride_t{plane * size, axis.inner * size, size};
  };
  const pocketfft::stride_t from = strides(in_plane, sizeof(In));
  const pocketfft::stride_t to = strides(out_plane, sizeof(Out));
  const auto run = [&](std::size_t outer, std::size_t inner, const In* source, Out* target) {
    const pocketfft::shape_t shape{outer, static_cast<std::size_t>(axis.length), inner};
    if constexpr (real_in) {
      pocketfft::r2c<In>(shape, from, to, 1, forward, source, target, 1);
    } else if constexpr (real_out) {
      pocketfft::c2r<Out>(shape, from, to, 1, forward, source, target, 1);
    } else {
      pocketfft::c2c<typename In::value_type>(shape, from, to, {1}, forward, source, target, 1);
    }
  };
  // The threads divide the longer of the other two dimensions, in whole vectors of lines.
  const bool by_outer = axis.outer >= axis.inner;
  const std::int64_t points = axis.length * std::min(axis.outer, axis.inner);
  const auto grain = round_up<std::int64_t>(divide_up(runtime::light_grain, points), by_outer ? 4 : 8);
  runtime::share_out(threads, std::max(axis.outer, axis.inner), grain, [&](std::int64_t k, std::int64_t end) {
    if (by_outer) {
      run(end - k, axis.inner, in + (k * in_plane), out + (k * out_plane));
    } else {
      run(axis.outer, end - k, in + k, out + k);
    }
  });
}

/// Flows transform one line at a time, for which the general routines take too long to set up.
template <class Real>
Plan plan_line(std::size_t length, bool forward) {
  using Point = pocketfft::detail::cmplx<Real>;
  return [=, plan = std::make_shared<pocketfft::detail::pocketfft_c<Real>>(length)](void* from, void* to) {
    if (from != to) std::copy_n(static_cast<const Point*>(from), length, static_cast<Point*>(to));
    plan->exec(static_cast<Point*>(to), 1, forward);
  };
}

template <class Real>
Plan plan_by_axes(int threads, const Problem& problem) {
  using Mode = std::complex<Real>;
  const bool real = is_real(problem.element);
  const bool forward = problem.direction == Direction::forward;
  if (!real && problem.batch == 1 && problem.lengths.size() == 1)
    return plan_line<Real>(problem.lengths[0], forward);

  const Shape modes = spectrum_shape({nullptr, problem.element, problem.lengths});
  std::vector<Axis> axes;
  std::int64_t outer = problem.batch;
  std::int64_t inner = count_of(modes);
  for (std::size_t k = 0; k < modes.size(); outer *= modes[k++])
    axes.push_back({outer, problem.lengths[k], inner /= modes[k]});
  const Axis last = axes.back();
  axes.pop_back();
  return [=](void* from, void* to) {
    auto* const in = static_cast<Mode*>(from);
    auto* const out = static_cast<Mode*>(to);
    if (real && !forward) {
      for (const Axis& axis : axes) transform_axis(threads, axis, forward, in, in);
      transform_axis(threads, last, forward, in, static_cast<Real*>(to));
      return;
    }
    if (real) transform_axis(threads, last, forward, static_cast<Real*>(from), out);
    if (!real) transform_axis(threads, last, forward, in, out);
    for (const Axis& axis : axes) transform_axis(threads, axis, forward, out, out);
  };
}

}  // namespace

Plan plan_on_cpu(int threads, const Problem& problem, void* /*from*/, void* /*to*/) {
  return with_real(real_of(problem.element),
                   [&]<class Real>() { return plan_by_axes<Real>(threads, problem); });
}

}  // namespace gridstride::fourier
#endif
