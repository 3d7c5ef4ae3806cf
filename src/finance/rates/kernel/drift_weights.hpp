/// Computes the drift weights of several states at once. They take most of a GPU's special-function
/// operations, and a shared reciprocal trades some of those for multiplications.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "core/exp2.hpp"

namespace gridstride::finance::rates {

/// States may share a reciprocal if they are below this, since the product of four denominators is then
/// finite. A path that strays past it has next to no weight, and gets zero.
inline constexpr double moderate_state = 31;

GS_INLINE float nan_to_zero(float weight) {
#ifdef __CUDA_ARCH__
  return __saturatef(weight);  // the instruction before this absorbs it
#else
  return std::isnan(weight) ? 0 : weight;
#endif
}

/// Returns 1 / (1 + 2^x) for each state x. In f32 on a GPU, each 1, 2 or 4 of them are `sharing` a
/// reciprocal.
template <int sharing, class Lane, std::size_t count>
GS_INLINE std::array<Lane, count> drift_weights(const std::array<Lane, count>& states) {
  std::array<Lane, count> weights;
  if constexpr (sharing == 1 || !on_gpu || !std::is_same_v<Lane, float>) {
    GS_UNROLL
    for (std::size_t k = 0; k < count; ++k) weights[k] = logistic2(states[k]);
  } else {
    static_assert(count % sharing == 0);
    // Each pair has the first one's denominator, the second one's exponential, and the denominators' product.
    std::array<float, count / 2> first;
    std::array<float, count / 2> second;
    std::array<float, count / 2> both;
    GS_UNROLL
    for (std::size_t pair = 0; pair < count / 2; ++pair) {
      first[pair] = exp2_unbounded(states[2 * pair]) + 1;
      second[pair] = exp2_unbounded(states[(2 * pair) + 1]);
      both[pair] = mul_add(first[pair], second[pair], first[pair]);
    }
    GS_UNROLL
    for (std::size_t pair = 0; pair < count / 2; ++pair) {
      const std::size_t lower = pair / 2 * 2;
      const float over_both = sharing == 2
                                  ? Lanes<float>::reciprocal(both[pair])
                                  : both[pair ^ 1U] * Lanes<float>::reciprocal(both[lower] * both[lower + 1]);
      weights[2 * pair] = nan_to_zero(mul_add(over_both, second[pair], over_both));
      weights[(2 * pair) + 1] = nan_to_zero(over_both * first[pair]);
    }
  }
  return weights;
}

}  // namespace gridstride::finance::rates
