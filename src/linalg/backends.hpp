/// What each device's libraries are asked to do. Matrices here are in Fortran order, as the libraries have
/// them, so each is the transpose of the caller's. Sizes are checked to fit 32 bits and are not zero.
#pragma once

#include <cstdint>

#include "gridstride/linalg.hpp"
#include "runtime/resources.hpp"

namespace gridstride::linalg {

void require_matrices(std::string_view what, const ConstView& view, Element element);
/// Of the axis `back` from the last, which is 1 if there is none.
int extent(const ConstView& view, int back);

struct Operand {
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
  Operand a;
  Operand b;
  void* c;
  double alpha;
  double beta;
  bool tf32;
};

void gemm_on_cpu(int threads, const Gemm& gemm);
void gemm_on_gpu(runtime::Gpu& gpu, const Gemm& gemm);

struct Factors {
  /// Of the lower triangle. Otherwise LU, of the transpose.
  bool cholesky;
  Element element;
  int batch;
  int n;
  /// The matrices, and then their factors.
  void* data;
  /// Room for an i64 a row.
  void* pivots;
  /// Not zero for a matrix that the library refused.
  int* info;
};

void factor_on_cpu(int threads, const Factors& factors);
void factor_on_gpu(runtime::Gpu& gpu, const Factors& factors);
/// Each matrix has `count` right-hand sides, which become the solutions.
void substitute_on_cpu(int threads, const Factors& factors, void* sides, int count);
void substitute_on_gpu(runtime::Gpu& gpu, const Factors& factors, void* sides, int count);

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
