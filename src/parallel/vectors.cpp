#include "core/views.hpp"
#include "gridstride/parallel.hpp"
#include "parallel/gpu_blocks.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

template <class T>
void axpy_on_cpu(int threads, T a, const T* x, const T* y, T* sum, std::int64_t count) {
  runtime::share_out(threads, count, runtime::light_grain, [=](std::int64_t begin, std::int64_t end) {
    const T factor = a;  // a local, which no store can alias
#pragma omp simd
    for (std::int64_t k = begin; k < end; ++k) sum[k] = (factor * x[k]) + y[k];
  });
}

void scale_and_add(Context& context, double a, const ConstView& x, const ConstView& y, const View& sum) {
  require_list("y", y, x.element, x.size());
  require_list("the sum", sum, x.element, x.size());
  require_apart_or_same("the result", sum, x);
  require_apart_or_same("the result", sum, y);
  if (x.size() == 0) return;
  runtime::Workspace work(context);
  const ConstView first = work.in(x);
  const ConstView second = work.in(y);
  const View result = work.out(sum);
  work.run([&](auto& gpu) { parallel::axpy_on_gpu(gpu, a, first, second, result); },
           [&](auto& cpu) {
             with_addend(x.element, [&]<class T>() {
               axpy_on_cpu(cpu.threads, static_cast<T>(a), x.as<T>(), y.as<T>(), sum.as<T>(), x.size());
             });
           });
}

}  // namespace

void axpy(Context& context, double a, const ConstView& x, const View& y) {
  require_real("x", x);
  scale_and_add(context, a, x, y, y);
}

void add(Context& context, const ConstView& x, const ConstView& y, const View& sum) {
  require_number("x", x);
  scale_and_add(context, 1, x, y, sum);
}

}  // namespace gridstride
