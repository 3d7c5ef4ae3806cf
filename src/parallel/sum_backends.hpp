#pragma once

#include <cstdint>

#include "gridstride/device/detail/exact_kernels.hpp"
#include "runtime/resources.hpp"

namespace gridstride::parallel {

/// The terms of a sum: the elements of `x`, their products with those of `y`, or a caller's function.
struct Terms {
  Element element = Element::f64;
  const void* x = nullptr;
  const void* y = nullptr;
  const detail::FillTerms* fill = nullptr;
  detail::SumKernels kernels{};
};

struct TermRange {
  std::int64_t segment = 0;
  /// The index in `x` at which the segment starts.
  std::int64_t offset = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Sums a range on one thread. sum_simd.cpp is compiled for each instruction set, and exports only this.
template <runtime::InstructionSet set>
void simd_entry_sum(const Terms& terms, const TermRange& range, ExactSum& sum);

ExactSum sum_on_cpu(const runtime::Resources& cpu, const Terms& terms, const TermRange& range);
void sum_segments_on_cpu(const runtime::Resources& cpu, const Terms& terms, const detail::Segments& segments,
                         const detail::SegmentSums& sums);

ExactSum sum_on_gpu(runtime::Gpu& gpu, const Terms& terms, std::int64_t count);
/// `total` counts the terms of all segments.
void sum_segments_on_gpu(runtime::Gpu& gpu, const Terms& terms, const detail::Segments& segments,
                         std::int64_t total, const detail::SegmentSums& sums);

struct OffsetSurvey {
  std::int64_t first = 0;
  std::int64_t last = 0;
  /// The first segment that ends before it starts, or the number of segments if there is none.
  std::int64_t falling = 0;
};
OffsetSurvey survey_on_gpu(runtime::Gpu& gpu, const detail::Segments& segments);

}  // namespace gridstride::parallel
