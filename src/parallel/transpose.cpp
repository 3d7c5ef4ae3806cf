#include "parallel/transpose.hpp"

#include <algorithm>
#include <numeric>

#include "core/require.hpp"
#include "gridstride/parallel.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

using parallel::StridedAxis;
using parallel::StridedCopy;

StridedCopy plan_copy(const Shape& shape, const Shape& strides) {
  // List the axes fastest first, and merge neighbours that are contiguous in both source and target.
  std::vector<StridedAxis> axes;
  std::int64_t to = 1;
  for (std::size_t k = shape.size(); k-- > 0; to *= shape[k]) {
    if (shape[k] == 1) continue;
    if (!axes.empty() && strides[k] == axes.back().from * axes.back().extent) {
      axes.back().extent *= shape[k];
    } else {
      axes.push_back({shape[k], strides[k], to});
    }
  }
  axes.resize(std::max<std::size_t>(axes.size(), 2));
  StridedCopy copy;
  copy.along = axes[0];
  const auto down = std::ranges::min_element(axes.begin() + 1, axes.end(), {}, &StridedAxis::from);
  copy.down = *down;
  for (auto axis = axes.begin() + 1; axis != axes.end(); ++axis) {
    if (axis == down) continue;
    copy.batch.at(copy.batch_axes++) = *axis;
    copy.planes *= axis->extent;
  }
  return copy;
}

template <class T>
void copy_tile(const T* from, T* to, StridedAxis along, StridedAxis down) {
  for (std::int64_t row = 0; row < down.extent; ++row, from += down.from, to += down.to) {
    for (std::int64_t k = 0; k < along.extent; ++k) to[k] = from[k * along.from];
  }
}

/// Transposes a tile through a buffer, because rows a power of two apart would evict each other from cache.
template <class T, int side>
void turn_tile(const T* from, T* to, StridedAxis along, StridedAxis down) {
  std::array<T, side * side> tile;
  copy_tile(from, tile.data(), {down.extent, down.from}, {along.extent, along.from, side});
  copy_tile(tile.data(), to, {along.extent, side}, {down.extent, 1, down.to});
}

template <class T>
void copy_on_cpu(int threads, const StridedCopy& copy, const T* from, T* to) {
  constexpr int side = sizeof(T) <= 4 ? 64 : 32;
  const std::int64_t width = copy.turns() ? side : 4096;
  const std::int64_t across = divide_up(copy.along.extent, width);
  const std::int64_t in_plane = across * divide_up<std::int64_t>(copy.down.extent, side);
  runtime::share_out(threads, copy.planes * in_plane, 8, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t tile = begin; tile < end; ++tile) {
      const StridedAxis start = copy.start(tile / in_plane);
      const std::int64_t row = tile % in_plane / across * side;
      const std::int64_t column = tile % across * width;
      StridedAxis along = copy.along;
      StridedAxis down = copy.down;
      along.extent = std::min(along.extent - column, width);
      down.extent = std::min<std::int64_t>(down.extent - row, side);
      (copy.turns() && along.extent > 8 && down.extent > 8
           ? turn_tile<T, side>
           : copy_tile<T>)(from + start.from + (row * down.from) + (column * along.from),
                           to + start.to + (row * down.to) + column, along, down);
    }
  });
}

}  // namespace

void copy_strided(Context& context, const ConstView& from, const Shape& strides, const View& to) {
  require_element("the copy", to, {from.element});
  require_apart("the copy", to, from);
  require(strides.size() == to.shape.size(), "a copy with {} axes needs as many strides, not {}", to.rank(),
          strides.size());
  if (to.size() == 0) return;
  std::int64_t room = from.size() - 1;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const std::int64_t steps = to.shape[axis] - 1;
    require(room >= 0 && strides[axis] >= 0 && (steps == 0 || strides[axis] <= room / steps),
            "the shape {} with strides {} reaches outside {} elements", shape_text(to.shape),
            shape_text(strides), from.size());
    room -= strides[axis] * steps;
  }
  require(room >= 0, "there is no element to copy");
  const StridedCopy copy = plan_copy(to.shape, strides);
  runtime::Workspace work(context);
  const ConstView in = work.in(from);
  const View out = work.out(to);
  work.run([&](auto& gpu) { copy_on_gpu(gpu, copy, in, out); },
           [&](auto& cpu) {
             parallel::with_movable(
                 in.element, [&]<class T>() { copy_on_cpu(cpu.threads, copy, in.as<T>(), out.as<T>()); });
           });
}

void transpose(Context& context, const ConstView& from, const View& to, const std::vector<int>& axes) {
  std::vector<int> reversed(from.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  require(axes.empty() || std::ranges::is_permutation(axes, reversed),
          "the axes ({}) must name each of the array's {} once, counting from 0", fmt::join(axes, ", "),
          from.rank());
  require_apart("the transpose", to, from);
  const Shape from_strides = strides_of(from.shape);
  Shape shape;
  Shape strides;
  for (const int axis : axes.empty() ? reversed : axes) {
    shape.push_back(from.shape[axis]);
    strides.push_back(from_strides[axis]);
  }
  require_array("the transpose", to, from.element, shape);
  copy_strided(context, from, strides, to);
}

}  // namespace gridstride
