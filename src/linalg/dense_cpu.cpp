#include <cblas.h>
#include <f77blas.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "core/views.hpp"
#include "linalg/backends.hpp"
#include "linalg/pivots.hpp"
#include "runtime/library.hpp"
#include "runtime/threads.hpp"

#define GS_OPENBLAS(function) GS_LOADED("libopenblas.so.0", function)
#define GS_OPENBLAS_FOR(Real, in_f32, in_f64) \
  runtime::for_real<Real>(GS_OPENBLAS(in_f32), GS_OPENBLAS(in_f64))

namespace gridstride::linalg {
namespace {

/// OpenBLAS has one thread count for the whole process, so contexts take turns, and each puts it back.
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

/// Threads take whole matrices if those are many or small, and otherwise share each.
void for_matrices(int threads, int batch, double operations_each, const runtime::Stretch& body) {
  constexpr int most_callers = 64;  // OpenBLAS has a fixed number of buffers
  const bool whole = batch >= threads || operations_each < 1e6;
  const ThreadCount count(whole ? 1 : threads);
  runtime::share_out(whole ? std::min(threads, most_callers) : 1, batch, 1, body);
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

template <class Real>
bool solve(Systems systems, std::int64_t matrix, std::vector<int>& pivots) {
  int* const n = &systems.n;
  const Real* given = static_cast<const Real*>(systems.matrices) + (matrix * *n * *n);
  Real* factors = static_cast<Real*>(systems.factors) + (matrix * *n * *n);
  Real* solutions = static_cast<Real*>(systems.solutions) + (matrix * *n * systems.right_sides);
  char upper = 'U';
  char transposed = 'T';
  int info = 0;
  if (systems.cholesky) {
    GS_OPENBLAS_FOR(Real, spotrf_, dpotrf_)(&upper, n, factors, n, &info);
  } else {
    GS_OPENBLAS_FOR(Real, sgetrf_, dgetrf_)(n, n, factors, n, pivots.data(), &info);
  }
  for (int k = 0; k < *n; ++k) {
    if (info != 0 || !has_sound_pivot(systems.cholesky, given, factors, *n, k)) return false;
  }
  if (systems.cholesky) {
    GS_OPENBLAS_FOR(Real, spotrs_, dpotrs_)(&upper, n, &systems.right_sides, factors, n, solutions, n, &info);
  } else {
    GS_OPENBLAS_FOR(Real, sgetrs_, dgetrs_)(&transposed, n, &systems.right_sides, factors, n, pivots.data(),
                                            solutions, n, &info);
  }
  return true;
}

}  // namespace

void gemm_on_cpu(int threads, const Gemm& gemm) {
  for_matrices(threads, gemm.batch, 1.0 * gemm.m * gemm.n * gemm.k,
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t matrix = begin; matrix < end; ++matrix)
                   with_real(gemm.element, [&]<class Real>() { multiply<Real>(gemm, matrix); });
               });
}

int solve_on_cpu(int threads, const Systems& systems) {
  std::vector<char> sound(systems.batch);
  for_matrices(threads, systems.batch, 1.0 * systems.n * systems.n * (systems.n + systems.right_sides),
               [&](std::int64_t begin, std::int64_t end) {
                 std::vector<int> pivots(systems.n);
                 for (std::int64_t matrix = begin; matrix < end; ++matrix) {
                   sound[matrix] = with_real(systems.element, [&]<class Real>() -> char {
                     return solve<Real>(systems, matrix, pivots);
                   });
                 }
               });
  return static_cast<int>(std::ranges::find(sound, 0) - sound.begin());
}

}  // namespace gridstride::linalg
