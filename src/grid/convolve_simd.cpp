#include <array>
#include <xsimd/xsimd.hpp>

#include "core/simd_lanes.hpp"
#include "grid/convolution.hpp"

namespace gridstride::grid {
namespace {

/// The number of independent accumulators, which hide the adder's latency.
constexpr int ways = 8;
constexpr int most_taps = 1024;

/// Computes sums[k] += Σ taps[−t parts] · values[k + t parts], rounding `length` up to whole SIMD steps.
template <class Real, int parts>
void correlate(const Real* values, const Real* taps, int count, Real* sums, int length) {
  using Batch = xsimd::batch<Real>;
  for (int k = 0; k < length; k += ways * Batch::size) {
    std::array<Batch, ways> own;
    for (int way = 0; way < ways; ++way) own[way] = Batch::load_aligned(sums + k + (way * Batch::size));
    for (int t = 0; t < count * parts; t += parts) {
      const Batch tap(taps[-t]);
      for (int way = 0; way < ways; ++way)
        own[way] = fused(tap, Batch::load_unaligned(values + k + t + (way * Batch::size)), own[way]);
    }
    for (int way = 0; way < ways; ++way) own[way].store_aligned(sums + k + (way * Batch::size));
  }
}

/// Complex values are treated as a row of reals, and are correlated once with the real parts of the taps and
/// once with their imaginary parts.
template <class T, class Real>
void convolve_piece(const Convolution& problem, const Extents& first) {
  constexpr int parts = std::is_same_v<T, Real> ? 1 : 2;
  const auto count = static_cast<int>(std::min<std::int64_t>(problem.y_size[2] - first[2], direct_piece));
  const int length = round_up<int>(count, ways * xsimd::batch<Real>::size);
  alignas(64) std::array<std::array<Real, direct_piece * parts>, parts> sums;
  for (auto& part : sums) std::fill_n(part.begin(), length * parts, 0);
  std::array<T, direct_piece + most_taps> padded;

  const std::int64_t x_columns = problem.x_size[2];
  const std::int64_t full_column = problem.origin[2] + first[2];
  const std::int64_t first_tap = problem.taps_at(2, first[2])[0];
  problem.for_each_pair_of_rows<T>(first[0], first[1], [&](const T* line, const T* row_of_taps) {
    for (std::int64_t last = std::min(problem.h_size[2], full_column + count) - 1; last >= first_tap;
         last -= most_taps) {
      const auto taps = static_cast<int>(std::min<std::int64_t>(last - first_tap + 1, most_taps));
      const std::int64_t start = full_column - last;
      const std::int64_t begin = std::max<std::int64_t>(start, 0);
      const std::int64_t end = std::min(start + length + taps - 1, x_columns);
      const T* values = line + begin;
      if (end - begin < length + taps - 1) {
        std::fill_n(padded.begin(), length + taps, T{});
        std::copy(line + begin, line + end, padded.begin() + (begin - start));
        values = padded.data();
      }
      const Real* tap = reinterpret_cast<const Real*>(row_of_taps + last);
      for (int part = 0; part < parts; ++part)
        correlate<Real, parts>(reinterpret_cast<const Real*>(values), tap + part, taps, sums[part].data(),
                               length * parts);
    }
  });

  T* y = static_cast<T*>(problem.y) + index_in(problem.y_size, first);
  int spoiled = 0;
  for (int k = 0; k < count; ++k) {
    if constexpr (parts == 1) {
      y[k] = sums[0][k];
    } else {
      y[k] = {sums[0][2 * k] - sums[1][(2 * k) + 1], sums[0][(2 * k) + 1] + sums[1][2 * k]};
    }
    spoiled += is_finite(y[k]) ? 0 : 1;
  }
  for (int k = 0; spoiled > 0 && k < count; ++k) {
    if (!is_finite(y[k])) y[k] = problem.at<T>({first[0], first[1], first[2] + k});
  }
}

}  // namespace

template <>
void simd_entry_convolve<runtime::InstructionSet::GRIDSTRIDE_INSTRUCTION_SET>(const Convolution& problem,
                                                                              const Extents& first) {
  with_real_or_complex(problem.element,
                       [&]<class T, class Real>() { convolve_piece<T, Real>(problem, first); });
}

}  // namespace gridstride::grid
