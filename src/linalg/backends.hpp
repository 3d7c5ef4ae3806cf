/// What each device's libraries are asked to do. Matrices here are in Fortran order, as the libraries have
/// them, so each is the transpose of the caller's. Sizes are checked to fit 32 bits and are not zero.
#pragma once

#include <cstdint>

#include "gridstride/linalg.hpp"
#include "runtime/resources.hpp"

namespace gridstride::linalg {

struct Factor {
  const void* data;
  bool transposed;
  int leading;
  /// Between the matrices of the batch.
  std::int64_t stride;
};

/// c (m × n) ← alpha · a (m × k) · b (k × n) + beta · c. Only k may be zero.
struct Gemm {
  Element element;
  int batch;
  int m;
  int n;
  int k;
  Factor a;
  Factor b;
  void* c;
  double alpha;
  double beta;
  bool tf32;
};

void gemm_on_cpu(int threads, const Gemm& gemm);
void gemm_on_gpu(runtime::Gpu& gpu, const Gemm& gemm);

struct Systems {
  bool cholesky;
  Element element;
  int batch;
  int n;
  int right_sides;
  /// As the caller has them.
  const void* matrices;
  /// A copy, to be factored in place.
  void* factors;
  /// The right-hand sides, and then the solutions.
  void* solutions;
};

/// Each returns the first matrix that fails, or else `batch`.
int solve_on_cpu(int threads, const Systems& systems);
int solve_on_gpu(runtime::Gpu& gpu, const Systems& systems);

}  // namespace gridstride::linalg

namespace gridstride {

struct SparseMatrix::Storage {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  View offsets;
  View indices;
  View values;
  std::vector<std::shared_ptr<void>> memory;
  /// What cuSPARSE has prepared, once it has been asked.
  std::shared_ptr<void> prepared;
};

namespace linalg {
void multiply_on_gpu(runtime::Gpu& gpu, SparseMatrix::Storage& matrix, const void* x, void* y, double alpha,
                     double beta);
}

}  // namespace gridstride
