/// The CPU's transforms, by FFTW. It is under the GPL, and is loaded on first use rather than linked.
#include <fftw3.h>

#include <array>
#include <memory>
#include <mutex>

#include "core/views.hpp"
#include "fft/plan.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "gridstride/error.hpp"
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
  static std::mutex only;
  return only;
}

template <class Real>
class FftwPlan {
  using Handle = std::conditional_t<sizeof(Real) == 4, fftwf_plan, fftw_plan>;
  using Pair = std::conditional_t<sizeof(Real) == 4, fftwf_complex, fftw_complex>;

 public:
  FftwPlan(int threads, const Problem& problem, void* from, void* to)
      : real_(is_real(problem.element)), forward_(problem.direction == Direction::forward) {
    // The first dimension is the batch, and the transformed axes follow.
    Shape values = problem.lengths;
    values.insert(values.begin(), problem.batch);
    const Shape value_strides = strides_of(values);
    const Shape spectrum_strides = strides_of(spectrum_shape({nullptr, problem.element, values}));
    std::vector<fftw_iodim64> axes;
    axes.reserve(values.size());
    for (std::size_t k = 0; k < values.size(); ++k)
      axes.push_back({values[k], (forward_ ? value_strides : spectrum_strides)[k],
                      (forward_ ? spectrum_strides : value_strides)[k]});

    const std::scoped_lock lock(planner());
    GS_FFTW(init_threads)();
    const int before = GS_FFTW(planner_nthreads)();
    GS_FFTW(plan_with_nthreads)(count_of(values) >= 1 << 15 ? threads : 1);
    // FFTW_ESTIMATE keeps results repeatable: a plan chosen by timing could give other bits in another run.
    handle_ = plan(axes, from, to, FFTW_ESTIMATE | (problem.aligned ? 0 : FFTW_UNALIGNED));
    GS_FFTW(plan_with_nthreads)(before);
    if (handle_ == nullptr) throw RunError("FFTW has no plan for the lengths " + shape_text(problem.lengths));
  }
  ~FftwPlan() {
    const std::scoped_lock lock(planner());
    GS_FFTW(destroy_plan)(handle_);
  }
  FftwPlan(const FftwPlan&) = delete;
  FftwPlan& operator=(const FftwPlan&) = delete;

  void run(void* from, void* to) const {
    if (!real_) {
      GS_FFTW(execute_dft)(handle_, pairs(from), pairs(to));
    } else if (forward_) {
      GS_FFTW(execute_dft_r2c)(handle_, static_cast<Real*>(from), pairs(to));
    } else {
      GS_FFTW(execute_dft_c2r)(handle_, pairs(from), static_cast<Real*>(to));
    }
  }

 private:
  static Pair* pairs(void* array) { return static_cast<Pair*>(array); }

  Handle plan(const std::vector<fftw_iodim64>& axes, void* from, void* to, unsigned flags) const {
    const auto rank = static_cast<int>(axes.size() - 1);
    if (!real_)
      return GS_FFTW(plan_guru64_dft)(rank, &axes[1], 1, axes.data(), pairs(from), pairs(to),
                                      forward_ ? FFTW_FORWARD : FFTW_BACKWARD, flags);
    if (forward_)
      return GS_FFTW(plan_guru64_dft_r2c)(rank, &axes[1], 1, axes.data(), static_cast<Real*>(from), pairs(to),
                                          flags);
    return GS_FFTW(plan_guru64_dft_c2r)(rank, &axes[1], 1, axes.data(), pairs(from), static_cast<Real*>(to),
                                        flags);
  }

  bool real_;
  bool forward_;
  Handle handle_;
};

Plan plan_whole(int threads, const Problem& problem, void* from, void* to) {
  return with_real(real_of(problem.element), [&]<class Real>() -> Plan {
    return [plan = std::make_shared<FftwPlan<Real>>(threads, problem, from, to)](void* in, void* out) {
      plan->run(in, out);
    };
  });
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
