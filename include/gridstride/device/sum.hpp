/// Exact sums of a function of your own, so that a long series needs no storage.
///
/// The function is copied to the GPU, is called from many threads, and may be asked for a term again. It
/// returns a float, or anything that converts to double. On a GPU context the calling file must be compiled
/// by nvcc. The devices give the same bits if the function does: nvcc fuses a * b + c unless told not to.
#pragma once

#include <cstdint>
#include <type_traits>

#include "gridstride/device/detail/exact_kernels.hpp"
#include "gridstride/device/host_device.hpp"

namespace gridstride {
namespace detail {

ExactSum sum_series(Context& context, std::int64_t count, const FillTerms& fill, const SumKernels& kernels);
/// If `offsets` is null, each segment has `length` terms.
void sum_series(Context& context, const ConstView* offsets, std::int64_t length, const View& sums,
                const FillTerms& fill, const SumKernels& kernels);

template <class Function, bool segmented>
struct Series {
  Function function;

  struct At {
    const Function& function;
    std::int64_t segment;

    GRIDSTRIDE_HOST_DEVICE auto operator()(std::int64_t index) const {
      if constexpr (segmented) {
        return as_term(function(segment, index));
      } else {
        return as_term(function(index));
      }
    }
  };

  template <class Value>
  GRIDSTRIDE_HOST_DEVICE static auto as_term(Value value) {
    return static_cast<std::conditional_t<std::is_same_v<Value, float>, float, double>>(value);
  }
  [[nodiscard]] GRIDSTRIDE_HOST_DEVICE At of(std::int64_t segment, std::int64_t /*offset*/) const {
    return {function, segment};
  }
  [[nodiscard]] FillTerms fill() const {
    return [this](std::int64_t segment, std::int64_t first, int count, double* terms) {
      const At at = of(segment, 0);
      for (int k = 0; k < count; ++k) terms[k] = at(first + k);
    };
  }
};

inline namespace GS_COMPILER_NAMESPACE {

template <class Function, bool segmented>
SumKernels kernels_of([[maybe_unused]] Series<Function, segmented>& series) {
#ifdef __CUDACC__
  if constexpr (segmented) {
    return segment_kernels(series);
  } else {
    return whole_kernels(series);
  }
#else
  return {};
#endif
}

}  // namespace GS_COMPILER_NAMESPACE
}  // namespace detail

inline namespace GS_COMPILER_NAMESPACE {

/// Returns the exact sum of function(index) over the indices below `count`.
template <class Function>
ExactSum exact_sum(Context& context, std::int64_t count, Function function) {
  detail::Series<Function, false> series{function};
  return detail::sum_series(context, count, series.fill(), detail::kernels_of(series));
}

/// Returns that exact sum, rounded to the type that the function returns.
template <class Function>
double sum(Context& context, std::int64_t count, Function function) {
  constexpr bool single = std::is_same_v<std::invoke_result_t<Function, std::int64_t>, float>;
  return exact_sum(context, count, function).rounded(single ? Element::f32 : Element::f64);
}

/// sums[segment] is the sum of function(segment, index), for each index below `length`.
template <class Function>
  requires std::is_invocable_v<Function, std::int64_t, std::int64_t>
void segmented_sum(Context& context, std::int64_t length, Function function, const View& sums) {
  detail::Series<Function, true> series{function};
  detail::sum_series(context, nullptr, length, sums, series.fill(), detail::kernels_of(series));
}

/// Sums segments of varying length: `index` runs below offsets[segment + 1] − offsets[segment].
template <class Function>
  requires std::is_invocable_v<Function, std::int64_t, std::int64_t>
void segmented_sum(Context& context, const ConstView& offsets, Function function, const View& sums) {
  detail::Series<Function, true> series{function};
  detail::sum_series(context, &offsets, 0, sums, series.fill(), detail::kernels_of(series));
}

}  // namespace GS_COMPILER_NAMESPACE
}  // namespace gridstride
