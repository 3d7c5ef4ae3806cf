/// Extends an array beyond its ends by an edge rule.
#include "grid/convolution.hpp"
#include "gridstride/device/for_each.hpp"

namespace gridstride::grid {
namespace {

/// Returns the index within an axis of `count` elements that stands for `place`, however far outside that is.
GS_INLINE std::int64_t folded_index(std::int64_t place, std::int64_t count, ConvolveEdge edge) {
  if (place >= 0 && place < count) return place;
  if (edge == ConvolveEdge::nearest || count == 1) return place < 0 ? 0 : count - 1;
  const std::int64_t there_and_back = (2 * count) - (edge == ConvolveEdge::mirror ? 2 : 0);
  const std::int64_t period = edge == ConvolveEdge::wrap ? count : there_and_back;
  place = ((place % period) + period) % period;
  return place < count ? place : period - place - (edge == ConvolveEdge::reflect ? 1 : 0);
}

template <class T>
struct Extend {
  const T* from;
  Extents from_size;
  T* to;
  Extents to_size;
  Extents before;
  ConvolveEdge edge;

  GS_INLINE void operator()(std::int64_t plane, std::int64_t row, std::int64_t column) const {
    const auto source = [&](int axis, std::int64_t place) {
      return folded_index(place - before[axis], from_size[axis], edge);
    };
    to[index_in(to_size, {plane, row, column})] =
        from[index_in(from_size, {source(0, plane), source(1, row), source(2, column)})];
  }
};

}  // namespace

void extend(Context& context, const ConstView& x, const Extents& before, ConvolveEdge edge,
            const View& extended) {
  const Extents size{extended.shape[0], extended.shape[1], extended.shape[2]};
  const auto copy_as = [&]<class T>() {
    for_each(
        context, size[0], size[1], size[2],
        Extend<T>{x.as<T>(), {x.shape[0], x.shape[1], x.shape[2]}, extended.as<T>(), size, before, edge});
  };
  if (is_real(real_of(x.element))) {
    with_real_or_complex(x.element, [&]<class T, class>() { copy_as.template operator()<T>(); });
  } else {
    copy_as.template operator()<std::uint64_t>();
  }
}

}  // namespace gridstride::grid
