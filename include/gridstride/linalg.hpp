/// Linear algebra in f32 or f64, on matrices in C order: by cuBLAS, cuSOLVER and cuSPARSE on a GPU, and by
/// OpenBLAS on the CPU. Each library is loaded on first use, and a RunError names one that is missing.
/// Results repeat bit for bit with the same library, device and thread count, and otherwise to rounding.
/// A dense matrix has under 2^31 rows and columns, as have the groups of axes in a contraction.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "gridstride/array.hpp"
#include "gridstride/error.hpp"

namespace gridstride {

/// The error thrown for a matrix that cannot be factored. The solution has not been written.
class MatrixError : public InputError {
 public:
  MatrixError(const std::string& message, std::int64_t matrix) : InputError(message), matrix_(matrix) {}
  /// Returns the index of the first such matrix in the batch.
  [[nodiscard]] std::int64_t matrix() const { return matrix_; }

 private:
  std::int64_t matrix_;
};

class SingularMatrix : public MatrixError {
 public:
  using MatrixError::MatrixError;
};

class IndefiniteMatrix : public MatrixError {
 public:
  using MatrixError::MatrixError;
};

struct GemmOptions {
  double alpha = 1;
  /// If this is 0, `c` is not read.
  double beta = 0;
  bool transpose_a = false;
  bool transpose_b = false;
  /// Lets a GPU round f32 factors to 11 bits for its tensor cores. The CPU and f64 are not affected.
  bool tf32 = false;
};

/// c ← alpha·a·b + beta·c. A third axis in front of `c` is a batch; `a` and `b` each have it too, or are
/// shared by the batch.
void gemm(Context& context, const ConstView& a, const ConstView& b, const View& c,
          const GemmOptions& options = {});

/// Solves a·x = b by LU with partial pivoting. `a` is (n, n) or a batch (m, n, n). `b` has one axis fewer, or
/// as many if its columns are several right-hand sides. `x` has the shape of `b`, and may be `b` itself.
/// Throws SingularMatrix if a pivot is zero or not finite, or if one is small and the condition number under
/// the best scaling is estimated above 1/(16 ε).
void lu_solve(Context& context, const ConstView& a, const ConstView& b, const View& x);

/// Works like lu_solve(), for symmetric positive definite matrices. It reads only the lower triangle, and
/// throws IndefiniteMatrix if a matrix is not positive definite.
void cholesky_solve(Context& context, const ConstView& a, const ConstView& b, const View& x);

/// A validated copy of a compressed sparse row (CSR) matrix, for use with the context that made it.
class SparseMatrix {
 public:
  /// Row r has the entries from offsets[r] up to offsets[r + 1] of `indices` (its columns, in any order) and
  /// of `values`. Offsets and indices count from 0, and are both i32 or both i64. Duplicates are summed.
  SparseMatrix(Context& context, std::int64_t columns, const ConstView& offsets, const ConstView& indices,
               const ConstView& values);

  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] std::int64_t columns() const;

  /// y ← alpha·this·x + beta·y. At beta = 0, `y` is not read.
  void multiply(Context& context, const ConstView& x, const View& y, double alpha = 1, double beta = 0) const;

  struct Storage;

 private:
  std::shared_ptr<Storage> storage_;
};

/// Contracts two tensors as NumPy's einsum does, with `indices` such as "bij,bjk->bik". It sums over the
/// letters that the result lacks. Without "->", the result has the letters that appear once, in alphabetical
/// order. Extents of 1 do not broadcast.
void contract(Context& context, std::string_view indices, const ConstView& a, const ConstView& b,
              const View& result, bool tf32 = false);
/// Returns the shape of the result of contract().
Shape contracted_shape(std::string_view indices, const Shape& a, const Shape& b);

}  // namespace gridstride
