#include <cblas.h>
#include <f77blas.h>

#include <algorithm>
#include <mutex>

#include "core/views.hpp"
#include "linalg/backends.hpp"
#include "runtime/fork.hpp"
#include "runtime/library.hpp"
#include "runtime/threads.hpp"

#define GS_OPENBLAS(function) GS_LOADED("libopenblas.so.0", function)
#define GS_OPENBLAS_FOR(Real, in_f32, in_f64) \
  runtime::for_real<Real>(GS_OPENBLAS(in_f32), GS_OPENBLAS(in_f64))

namespace gridstride::linalg {
namespace {

/// Calls body(matrix) for each matrix. If the matrices are many or small, each thread takes whole ones;
/// otherwise all the threads work on one at a time.
void for_matrices(int threads, int batch, double operations_each,
                  const std::function<void(std::int64_t)>& body) {
  constexpr int most_callers = 64;  // OpenBLAS has a fixed number of buffers
  const bool whole = batch >= threads || operations_each < 1e6;
  // OpenBLAS has one thread count for the whole process, so this locks it, sets it and later restores it.
  // OpenBLAS is loaded first, so that a fork waits for the lock before OpenBLAS ends its threads.
  const auto set_threads = GS_OPENBLAS(openblas_set_num_threads);
  const std::scoped_lock turn(runtime::fork_safe_mutex<struct OpenBlasThreads>());
  const int before = GS_OPENBLAS(openblas_get_num_threads)();
  const std::shared_ptr<void> restore(nullptr, [=](void*) { set_threads(before); });
  set_threads(whole ? 1 : threads);
  runtime::share_each(whole ? std::min(threads, most_callers) : 1, batch, body);
}

template <class Real>
void multiply(const Gemm& gemm, std::int64_t matrix) {
  const auto& [a, b] = std::tie(gemm.a, gemm.b);
  GS_OPENBLAS_FOR(Real, cblas_sgemm, cblas_dgemm)(
      CblasColMajor, a.transposed ? CblasTrans : CblasNoTrans, b.transposed ? CblasTrans : CblasNoTrans,
      gemm.m, gemm.n, gemm.k, static_cast<Real>(gemm.alpha),
      static_cast<const Real*>(a.data) + (matrix * a.stride), a.leading,
      static_cast<const Real*>(b.data) + (matrix * b.stride), b.leading, static_cast<Real>(gemm.beta),
      static_cast<Real*>(gemm.c) + (matrix * gemm.m * gemm.n), gemm.m);
}

/// LAPACK takes every argument by an address that is not const.
template <class Real>
void factor(Factors factors, std::int64_t matrix) {
  int& n = factors.n;
  Real* const a = static_cast<Real*>(factors.data) + (matrix * n * n);
  int* const pivots = static_cast<int*>(factors.pivots) + (matrix * n);
  if (char lower = 'L'; factors.cholesky) {
    GS_OPENBLAS_FOR(Real, spotrf_, dpotrf_)(&lower, &n, a, &n, factors.info + matrix);
  } else {
    GS_OPENBLAS_FOR(Real, sgetrf_, dgetrf_)(&n, &n, a, &n, pivots, factors.info + matrix);
  }
}

template <class Real>
void substitute(Factors factors, std::int64_t matrix, void* sides, int count) {
  int& n = factors.n;
  Real* const a = static_cast<Real*>(factors.data) + (matrix * n * n);
  Real* const b = static_cast<Real*>(sides) + (matrix * n * count);
  int* const pivots = static_cast<int*>(factors.pivots) + (matrix * n);
  int info = 0;
  if (char lower = 'L'; factors.cholesky) {
    GS_OPENBLAS_FOR(Real, spotrs_, dpotrs_)(&lower, &n, &count, a, &n, b, &n, &info);
  } else {
    char transposed = 'T';
    GS_OPENBLAS_FOR(Real, sgetrs_, dgetrs_)(&transposed, &n, &count, a, &n, pivots, b, &n, &info);
  }
}

}  // namespace

void gemm_on_cpu(int threads, const Gemm& gemm) {
  for_matrices(threads, gemm.batch, 1.0 * gemm.m * gemm.n * gemm.k, [&](std::int64_t matrix) {
    with_real(gemm.element, [&]<class Real>() { multiply<Real>(gemm, matrix); });
  });
}

void factor_on_cpu(int threads, const Factors& factors) {
  for_matrices(threads, factors.batch, 1.0 * factors.n * factors.n * factors.n, [&](std::int64_t matrix) {
    with_real(factors.element, [&]<class Real>() { factor<Real>(factors, matrix); });
  });
}

void substitute_on_cpu(int threads, const Factors& factors, void* sides, int count) {
  for_matrices(threads, factors.batch, 1.0 * factors.n * factors.n * count, [&](std::int64_t matrix) {
    with_real(factors.element, [&]<class Real>() { substitute<Real>(factors, matrix, sides, count); });
  });
}

}  // namespace gridstride::linalg
