/// The interface to each device's linear algebra libraries. Matrices here are column-major, as the libraries
/// expect, so each is the transpose of the caller's. Sizes are nonzero and are checked to fit in 32 bits.
#pragma once

#include <cstdint>

#include "gridstride/linalg.hpp"
#include "runtime/resources.hpp"

namespace gridstride::linalg {

void require_matrices(std::string_view what, const ConstView& view, Element element);
/// Returns the extent of the axis that is `back` places before the last, or 1 if there is no such axis.
int extent(const ConstView& view, int back);

struct Operand {
  const void* data;
  bool transposed;
  int leading;
  /// The distance between consecutive matrices of the batch, in elements.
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
  /// If true, these are Cholesky factors in the lower triangle; otherwise, LU factors of the transpose.
  bool cholesky;
  Element element;
  int batch;
  int n;
  /// The matrices, which their factors overwrite.
  void* data;
  /// Storage for the pivot indices, with room for one i64 per row.
  void* pivots;
  /// The library's status for each matrix, which is nonzero if the factorisation failed.
  int* info;
};

void factor_on_cpu(int threads, const Factors& factors);
void factor_on_gpu(runtime::Gpu& gpu, const Factors& factors);
/// Each matrix has `count` right-hand sides, which become the solutions.
void substitute_on_cpu(int threads, const Factors& factors, void* sides, int count);
void substitute_on_gpu(runtime::Gpu& gpu, const Factors& factors, void* sides, int count);

// Detection of singular matrices. The libraries report only a pivot that is exactly zero (or negative, for
// Cholesky), but a singular matrix usually leaves rounding error there instead. So a sudden fall in the
// pivots marks a matrix as suspect, and the condition number of each suspect is then estimated.

/// Sets the u8 in `marks` of each suspect matrix. `matrices` holds the caller's unfactored matrices.
void mark_suspects(Context& context, const Factors& factors, const ConstView& matrices, const View& marks);

/// The state of a power iteration for the spectral radius of |A⁻¹||A|, which is the condition number under
/// the best row and column scaling (Bauer, 1963). Random signs stand in for those of the inverse.
struct ConditionProbe {
  /// Device arrays of shape (batch, n). Between steps, the caller replaces `x` by A⁻¹ `next`.
  View x;
  View next;
  /// The largest |A||x| so far.
  View weights;
};

/// Takes one step of the power iteration. It marks a matrix whose weights grow by nearly 1/ε in that step, or
/// whose last solve failed to satisfy one of its equations.
void probe_step(Context& context, bool cholesky, const ConstView& matrices, const ConditionProbe& probe,
                int step, const View& marks);

}  // namespace gridstride::linalg

namespace gridstride {

struct SparseMatrix::Storage {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  View offsets;
  View indices;
  View values;
  std::vector<std::shared_ptr<void>> memory;
  /// The data that cuSPARSE prepares on the first multiplication.
  std::shared_ptr<void> prepared;
};

namespace linalg {
void multiply_on_gpu(runtime::Gpu& gpu, SparseMatrix::Storage& matrix, const void* x, void* y, double alpha,
                     double beta);
}

}  // namespace gridstride
