#pragma once

#include <cstdint>

#include "gridstride/device/detail/exact_kernels.hpp"
#include "runtime/resources.hpp"

namespace gridstride::parallel {

/// What is summed: the elements of `x`, their products with those of `y`, or else a caller's function.
struct Terms {
  Element element = Element::f64;
  const void* x = nullptr;
  const void* y = nullptr;
  const detail::FillTerms* fill = nullptr;
  detail::SumKernels kernels{};
};

struct TermRange {
  std::int64_t segment = 0;
  /// Where the segment starts in `x`.
  std::int64_t offset = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// On one thread. sum_simd.cpp is compiled once for each instruction set, and exports only this.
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
  /// The first segment that ends before it starts, or their count.
  std::int64_t falling = 0;
};
OffsetSurvey survey_on_gpu(runtime::Gpu& gpu, const detail::Segments& segments);

}  // namespace gridstride::parallel
