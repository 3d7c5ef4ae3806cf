/// The CPU's transforms, by FFTW. It is under the GPL, and is loaded on first use rather than linked.
#ifndef GRIDSTRIDE_POCKETFFT
#include <fftw3.h>

#include <array>
#include <memory>
#include <mutex>

#include "core/views.hpp"
#include "fft/transform.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "gridstride/error.hpp"
#include "runtime/fork.hpp"
#include "runtime/library.hpp"
#include "runtime/threads.hpp"

// Loading FFTW's OpenMP libraries also loads the plain ones.
#define GS_FFTW(function)                                       \
  ([] {                                                         \
    if constexpr (sizeof(Real) == 4)                            \
      return GS_LOADED("libfftw3f_omp.so.3", fftwf_##function); \
    else                                                        \
      return GS_LOADED("libfftw3_omp.so.3", fftw_##function);   \
  }())

namespace gridstride::fourier {
namespace {

/// Returns the mutex that guards FFTW's planner, which the whole process shares.
std::mutex& planner() {
  return runtime::fork_safe_mutex<struct FftwPlanner>();
}

template <class Real>
Plan plan_as(int threads, const Problem& problem, void* from, void* to) {
  using Handle = std::conditional_t<sizeof(Real) == 4, fftwf_plan, fftw_plan>;
  using Pair = std::conditional_t<sizeof(Real) == 4, fftwf_complex, fftw_complex>;
  const auto pairs = [](void* array) { return static_cast<Pair*>(array); };
  const auto reals = [](void* array) { return static_cast<Real*>(array); };
  const bool real = is_real(problem.element);
  const bool forward = problem.direction == Direction::forward;

  // The first dimension is the batch, and the transformed axes follow.
  Shape values = problem.lengths;
  values.insert(values.begin(), problem.batch);
  Shape in_strides = strides_of(values);
  Shape out_strides = strides_of(spectrum_shape({nullptr, problem.element, values}));
  if (!forward) std::swap(in_strides, out_strides);
  std::vector<fftw_iodim64> axes(values.size());
  for (std::size_t k = 0; k < values.size(); ++k) axes[k] = {values[k], in_strides[k], out_strides[k]};
  const auto plan = [&](auto routine, auto... arguments) {
    // FFTW_ESTIMATE keeps results repeatable: a plan chosen by timing could give other bits in another run.
    return routine(static_cast<int>(axes.size() - 1), &axes[1], 1, axes.data(), arguments...,
                   FFTW_ESTIMATE | (problem.aligned ? 0 : FFTW_UNALIGNED));
  };

  std::unique_lock lock(planner());
  GS_FFTW(init_threads)();
  const int before = GS_FFTW(planner_nthreads)();
  GS_FFTW(plan_with_nthreads)(count_of(values) >= 1 << 15 ? threads : 1);
  Handle made = nullptr;
  if (!real)
    made = plan(GS_FFTW(plan_guru64_dft), pairs(from), pairs(to), forward ? FFTW_FORWARD : FFTW_BACKWARD);
  if (real && forward) made = plan(GS_FFTW(plan_guru64_dft_r2c), reals(from), pairs(to));
  if (real && !forward) made = plan(GS_FFTW(plan_guru64_dft_c2r), pairs(from), reals(to));
  GS_FFTW(plan_with_nthreads)(before);
  lock.unlock();
  if (made == nullptr) throw RunError("FFTW has no plan for the lengths " + shape_text(problem.lengths));

  const std::shared_ptr<std::remove_pointer_t<Handle>> owner(made, [](Handle handle) {
    const std::scoped_lock turn(planner());
    GS_FFTW(destroy_plan)(handle);
  });
  if (!real) return [=](void* in, void* out) { GS_FFTW(execute_dft)(owner.get(), pairs(in), pairs(out)); };
  if (forward)
    return [=](void* in, void* out) { GS_FFTW(execute_dft_r2c)(owner.get(), reals(in), pairs(out)); };
  return [=](void* in, void* out) { GS_FFTW(execute_dft_c2r)(owner.get(), pairs(in), reals(out)); };
}

Plan plan_whole(int threads, const Problem& problem, void* from, void* to) {
  return with_real(real_of(problem.element),
                   [&]<class Real>() { return plan_as<Real>(threads, problem, from, to); });
}

}  // namespace

Plan plan_on_cpu(int threads, const Problem& problem, void* from, void* to) {
  if (threads == 1 || problem.batch < 4 * threads) return plan_whole(threads, problem, from, to);
  // Split the batch here, or FFTW may restart its threads for each line. Multiples of 4 lines stay aligned.
  Problem share = problem;
  share.batch = round_up<std::int64_t>(divide_up<std::int64_t>(problem.batch, threads), 4);
  const std::int64_t shares = divide_up(problem.batch, share.batch);
  Problem last = problem;
  last.batch -= (shares - 1) * share.batch;
  const ConstView values(nullptr, problem.element, problem.lengths);
  std::size_t in_bytes = share.batch * values.bytes();
  std::size_t out_bytes =
      share.batch * count_of(spectrum_shape(values)) * size_of(complex_of(problem.element));
  if (problem.direction == Direction::inverse) std::swap(in_bytes, out_bytes);
  return [=, plans = std::array{plan_whole(1, share, from, to), plan_whole(1, last, from, to)}](void* in,
                                                                                                void* out) {
    runtime::share_each(threads, shares, [&](std::int64_t k) {
      plans[k + 1 < shares ? 0 : 1](static_cast<std::byte*>(in) + (k * in_bytes),
                                    static_cast<std::byte*>(out) + (k * out_bytes));
    });
  };
}

}  // namespace gridstride::fourier
#endif
