#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "core/views.hpp"
#include "grid/stencil.hpp"

namespace gridstride::grid {
namespace {

template <class Lanes, class Real>
GS_INLINE Lanes load(const Real* first) {
  if constexpr (std::is_same_v<Lanes, Real>) {
    return *first;
  } else {
    return Lanes::load_unaligned(first);
  }
}

/// One stencil, for a run of neighbouring elements.
template <class Real>
struct Taps {
  int count;
  std::array<std::int64_t, most_width> offsets;
  const Real* weights;
  std::int64_t pitch;
  Real root_scale;
  bool accumulate;

  /// Applies the stencil to the same run in each line. If `varying`, each element has its own weights.
  template <bool varying>
  void apply(const Real* f, Real* result, std::int64_t length, std::int64_t lines,
             std::int64_t line_size) const {
    using Batch = xsimd::batch<Real>;
    for (; lines > 0; --lines, f += line_size, result += line_size) {
      std::int64_t done = steps<Batch, 4, varying>(f, result, 0, length);
      done = steps<Batch, 1, varying>(f, result, done, length);
      if (done > 0 && done < length && !accumulate) {  // a last batch may cover some elements again
        steps<Batch, 1, varying>(f, result, length - Batch::size, length);
      } else {
        steps<Real, 1, varying>(f, result, done, length);
      }
    }
  }

  template <class Lanes, int ways, bool varying>
  GS_INLINE std::int64_t steps(const Real* f, Real* result, std::int64_t k, std::int64_t length) const {
    constexpr int size = std::is_same_v<Lanes, Real> ? 1 : xsimd::batch<Real>::size;
    for (; k + (ways * size) <= length; k += ways * size) {
      std::array<Lanes, ways> own;
      std::array<Lanes, ways> sums;
      for (int way = 0; way < ways; ++way) {
        own[way] = load<Lanes>(f + k + (way * size));
        sums[way] = Lanes(0);
      }
      for (int tap = 0; tap < count; ++tap) {
        for (int way = 0; way < ways; ++way) {
          const Lanes weight =
              varying ? load<Lanes>(weights + (tap * pitch) + k + (way * size)) : Lanes(weights[tap * pitch]);
          sums[way] += weight * (load<Lanes>(f + offsets[tap] + k + (way * size)) - own[way]);
        }
      }
      for (int way = 0; way < ways; ++way) {
        Lanes value = sums[way] * root_scale * root_scale;
        if (accumulate) value += load<Lanes>(result + k + (way * size));
        std::memcpy(result + k + (way * size), &value, sizeof(value));
      }
    }
    return k;
  }
};

template <class Real>
void apply(const Stencil& stencil, const StencilPiece& piece, const Real* f, Real* result) {
  const std::int64_t inner = stencil.inner;
  const std::int64_t columns = piece.end_column - piece.first_column;
  const std::int64_t lines = piece.end_line - piece.first_line;
  const std::int64_t line_size = stencil.points * inner;
  const auto* const weights = static_cast<const Real*>(stencil.weights);
  Taps<Real> centred{
      (2 * stencil.reach) + 1, {}, weights, stencil.tap_step(), static_cast<Real>(stencil.root_scale),
      stencil.accumulate};
  for (int tap = 0; tap < centred.count; ++tap) centred.offsets[tap] = (tap - stencil.reach) * inner;
  Taps<Real> end = centred;
  end.count = stencil.end_width;
  end.pitch = 1;

  const std::int64_t interior_end = std::min(piece.end_point, stencil.points - stencil.reach);
  for (std::int64_t point = piece.first_point, step = 1; point < piece.end_point;
       point += std::exchange(step, 1)) {
    const std::int64_t place = (((piece.first_line * stencil.points) + point) * inner) + piece.first_column;
    if (stencil.is_end(point)) {
      for (int tap = 0; tap < end.count; ++tap)
        end.offsets[tap] = (stencil.wrapped(stencil.end_start(point) + tap) - point) * inner;
      end.weights = static_cast<const Real*>(stencil.end_weights) + (stencil.end_row(point) * most_width);
      end.template apply<false>(f + place, result + place, columns, lines, line_size);
      continue;
    }
    centred.weights = weights + (point * stencil.point_step());
    if (stencil.stretched ? inner == 1 : columns == inner) step = interior_end - point;  // all in one run
    stencil.stretched&& inner == 1
        ? centred.template apply<true>(f + place, result + place, step, lines, line_size)
        : centred.template apply<false>(f + place, result + place, step * columns, lines, line_size);
  }
}

}  // namespace

template <>
void simd_entry_stencil<runtime::InstructionSet::GRIDSTRIDE_INSTRUCTION_SET>(const Stencil& stencil,
                                                                             const StencilPiece& piece,
                                                                             const void* f, void* result) {
  with_real(stencil.element, [&]<class Real>() {
    apply(stencil, piece, static_cast<const Real*>(f), static_cast<Real*>(result));
  });
}

}  // namespace gridstride::grid
