/// Detection of singular matrices. The libraries report only a pivot that is exactly zero (or negative, for
/// Cholesky), but a singular matrix usually leaves rounding error there instead. So a sudden fall in the
/// pivots marks a matrix as suspect, and the condition number of each suspect is then estimated.
#pragma once

#include <cstdint>

#include "linalg/backends.hpp"

namespace gridstride::linalg {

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
