#pragma once

#include <array>
#include <cstdint>

#include "core/views.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "runtime/resources.hpp"

namespace gridstride::parallel {

struct StridedAxis {
  std::int64_t extent = 1;
  std::int64_t from = 0;
  std::int64_t to = 0;
};

/// A strided copy, described as a batch of planes. Writes are contiguous along a plane's rows. If reads are
/// closer together down its columns, the plane is transposed ("turned") in tiles.
struct StridedCopy {
  StridedAxis along;
  StridedAxis down;
  /// The remaining axes, fastest-varying first.
  std::array<StridedAxis, max_rank> batch;
  int batch_axes = 0;
  std::int64_t planes = 1;

  [[nodiscard]] GS_INLINE bool turns() const { return down.extent > 1 && down.from < along.from; }

  /// Returns the offsets at which a plane starts. The result's `extent` is not used.
  [[nodiscard]] GS_INLINE StridedAxis start(std::uint64_t plane) const {
    StridedAxis offsets;
    for (int axis = 0; axis < batch_axes; ++axis) {
      const auto index = static_cast<std::int64_t>(plane % batch[axis].extent);
      plane /= batch[axis].extent;
      offsets.from += index * batch[axis].from;
      offsets.to += index * batch[axis].to;
    }
    return offsets;
  }
};

/// Calls `body` with a type of the element's size and alignment.
template <class Body>
void with_movable(Element element, const Body& body) {
  if (element == Element::c64) return body.template operator()<std::array<std::uint32_t, 2>>();
  if (element == Element::c128) return body.template operator()<std::array<std::uint64_t, 2>>();
  if (element == Element::u8) return body.template operator()<std::uint8_t>();
  with_bits(element, body);
}

void copy_on_gpu(runtime::Gpu& gpu, const StridedCopy& copy, const ConstView& from, const View& to);

}  // namespace gridstride::parallel
