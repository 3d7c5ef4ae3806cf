#include <cblas.h>
#include <f77blas.h>

#include <algorithm>
#include <mutex>

#include "core/views.hpp"
#include "linalg/backends.hpp"
#include "runtime/library.hpp"
#include "runtime/threads.hpp"

#define GS_OPENBLAS(function) GS_LOADED("libopenblas.so.0", function)
#define GS_OPENBLAS_FOR(Real, in_f32, in_f64) \
  runtime::for_real<Real>(GS_OPENBLAS(in_f32), GS_OPENBLAS(in_f64))

namespace gridstride::linalg {
namespace {

/// OpenBLAS has one thread count for the whole process, so this locks it, sets it and later restores it.
class ThreadCount {
 public:
  explicit ThreadCount(int threads) : turn_(mutex()), before_(GS_OPENBLAS(openblas_get_num_threads)()) {
    GS_OPENBLAS(openblas_set_num_threads)(threads);
  }
  ~ThreadCount() { GS_OPENBLAS(openblas_set_num_threads)(before_); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;

 private:
  static std::mutex& mutex() {
    static std::mutex only;
    return only;
  }

  std::scoped_lock<std::mutex> turn_;
  int before_;
};

/// Calls body<Real>(matrix) for each matrix. If the matrices are many or small, each thread takes whole ones;
/// otherwise all the threads work on one at a time.
template <class Body>
void for_matrices(int threads, Element element, int batch, double operations_each, const Body& body) {
  constexpr int most_callers = 64;  // OpenBLAS has a fixed number of buffers
  const bool whole = batch >= threads || operations_each < 1e6;
  const ThreadCount count(whole ? 1 : threads);
  runtime::share_each(whole ? std::min(threads, most_callers) : 1, batch, [&](std::int64_t matrix) {
    with_real(element, [&]<class Real>() { body.template operator()<Real>(matrix); });
  });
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

/// The LAPACK calls for one matrix of a batch, with the arguments that Fortran takes by address.
template <class Real>
struct Lapack {
  Lapack(const Factors& factors, std::int64_t matrix)
      : cholesky(factors.cholesky),
        n(factors.n),
        a(static_cast<Real*>(factors.data) + (matrix * n * n)),
        pivots(static_cast<int*>(factors.pivots) + (matrix * n)) {}

  int factor() {
    if (cholesky) {
      GS_OPENBLAS_FOR(Real, spotrf_, dpotrf_)(&lower, &n, a, &n, &info);
    } else {
      GS_OPENBLAS_FOR(Real, sgetrf_, dgetrf_)(&n, &n, a, &n, pivots, &info);
    }
    return info;
  }

  void substitute(Real* sides, int count) {
    if (cholesky) {
      GS_OPENBLAS_FOR(Real, spotrs_, dpotrs_)(&lower, &n, &count, a, &n, sides, &n, &info);
    } else {
      GS_OPENBLAS_FOR(Real, sgetrs_, dgetrs_)(&transposed, &n, &count, a, &n, pivots, sides, &n, &info);
    }
  }

  bool cholesky;
  int n;
  Real* a;
  int* pivots;
  char lower = 'L';
  char transposed = 'T';
  int info = 0;
};

}  // namespace

void gemm_on_cpu(int threads, const Gemm& gemm) {
  for_matrices(threads, gemm.element, gemm.batch, 1.0 * gemm.m * gemm.n * gemm.k,
               [&]<class Real>(std::int64_t matrix) { multiply<Real>(gemm, matrix); });
}

void factor_on_cpu(int threads, const Factors& factors) {
  for_matrices(threads, factors.element, factors.batch, 1.0 * factors.n * factors.n * factors.n,
               [&]<class Real>(std::int64_t matrix) {
                 factors.info[matrix] = Lapack<Real>(factors, matrix).factor();
               });
}

void substitute_on_cpu(int threads, const Factors& factors, void* sides, int count) {
  for_matrices(threads, factors.element, factors.batch, 1.0 * factors.n * factors.n * count,
               [&]<class Real>(std::int64_t matrix) {
                 Lapack<Real>(factors, matrix)
                     .substitute(static_cast<Real*>(sides) + (matrix * factors.n * count), count);
               });
}

}  // namespace gridstride::linalg
