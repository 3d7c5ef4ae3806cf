/// The libraries report only a pivot that is exactly zero, or for Cholesky negative. A singular matrix
/// usually leaves rounding error there instead. So a sudden fall in the pivots marks a matrix as suspect, and
/// the suspects' condition is then estimated.
#pragma once

#include <cstdint>

#include "linalg/backends.hpp"

namespace gridstride::linalg {

/// Sets the u8 of each suspect. `matrices` are the caller's.
void mark_suspects(Context& context, const Factors& factors, const ConstView& matrices, const View& marks);

/// The power method for the spectral radius of |A⁻¹||A|, which is the condition number under the best scaling
/// of rows and columns (Bauer). Random signs stand in for those of the inverse.
struct ConditionProbe {
  /// Of (batch, n), on the device. Between steps, `x` is to be replaced by A⁻¹ `next`.
  View x;
  View next;
  /// The largest |A||x| so far.
  View weights;
};

/// Sets the mark of a matrix whose weights grow by nearly 1/ε in one step, or whose last solve missed an
/// equation.
void probe_step(Context& context, bool cholesky, const ConstView& matrices, const ConditionProbe& probe,
                int step, const View& marks);

}  // namespace gridstride::linalg
