/// Checks a convolution, and turns one along an axis or with an edge rule into a plain one.
#include "core/require.hpp"
#include "grid/convolution.hpp"
#include "gridstride/parallel.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

bool has_integers(const ConstView& view) {
  return view.element == Element::i64 || view.element == Element::u64;
}

Shape with_three_axes(Shape shape) {
  shape.insert(shape.begin(), 3 - shape.size(), 1);
  return shape;
}

ConvolveMethod convolve_all_axes(Context& context, ConstView x, ConstView h, View y,
                                 const ConvolveOptions& options) {
  x.shape = with_three_axes(x.shape);
  h.shape = with_three_axes(h.shape);
  y.shape = with_three_axes(y.shape);
  runtime::Workspace work(context);
  const bool extends = options.edge != ConvolveEdge::zero && options.mode != ConvolveMode::valid;
  if (extends) {
    // It is extended just so far that the wanted results are the valid ones.
    Shape shape(3);
    grid::Extents before{};
    for (int axis = 0; axis < 3; ++axis) {
      shape[axis] = y.shape[axis] + h.shape[axis] - 1;
      before[axis] = (shape[axis] - x.shape[axis] + 1) / 2;
    }
    const View extended = work.take(x.element, shape);
    grid::extend(context, work.in(x), before, options.edge, extended);
    x = extended;
    h = work.in(h);
    y = work.out(y);
  }
  const ConvolveMethod method =
      (has_integers(x) ? grid::convolve_integers : grid::convolve_floats)(context, x, h, y, options.method);
  work.finish();
  return method;
}

/// The lines are first made rows, unless they are already.
ConvolveMethod convolve_one_axis(Context& context, const ConstView& x, const ConstView& h, const View& y,
                                 int axis, const ConvolveOptions& options) {
  const std::int64_t inner = strides_of(x.shape)[axis];
  const std::int64_t outer = x.size() / inner / x.shape[axis];
  const Shape x_rows{outer * inner, x.shape[axis]};
  const Shape y_rows{outer * inner, y.shape[axis]};
  if (inner == 1) return convolve_all_axes(context, x.reshaped(x_rows), h, y.reshaped(y_rows), options);
  runtime::Workspace work(context);
  const View lines = work.take(x.element, {outer, inner, x.shape[axis]});
  const View filtered = work.take(y.element, {outer, inner, y.shape[axis]});
  transpose(context, x.reshaped({outer, x.shape[axis], inner}), lines, {0, 2, 1});
  const ConvolveMethod method =
      convolve_all_axes(context, lines.reshaped(x_rows), h, filtered.reshaped(y_rows), options);
  transpose(context, filtered, y.reshaped({outer, y.shape[axis], inner}), {0, 2, 1});
  return method;
}

int counted_from_zero(int axis, const Shape& shape) {
  const auto rank = static_cast<int>(shape.size());
  require(axis >= -rank && axis < rank, "there is no axis {} in an array of shape {}", axis,
          shape_text(shape));
  return (axis + rank) % rank;
}

std::int64_t convolved_length(std::int64_t x, std::int64_t h, ConvolveMode mode) {
  if (mode == ConvolveMode::same) return x;
  return mode == ConvolveMode::full ? x + h - 1 : std::abs(x - h) + 1;
}

}  // namespace

Shape convolved_shape(const Shape& x, const Shape& h, ConvolveMode mode, std::optional<int> axis) {
  require(count_of(x) > 0 && count_of(h) > 0, "an array is empty: the shapes are {} and {}", shape_text(x),
          shape_text(h));
  Shape shape = x;
  if (axis) {
    require(h.size() == 1, "a filter for one axis must have one axis, but its shape is {}", shape_text(h));
    std::int64_t& length = shape[counted_from_zero(*axis, x)];
    length = convolved_length(length, h[0], mode);
    return shape;
  }
  require(x.size() == h.size() && !x.empty() && x.size() <= 3,
          "both arrays must have one axis, two or three, but the shapes are {} and {}{}", shape_text(x),
          shape_text(h), h.size() == 1 && x.size() > 1 ? "; to filter along one axis, say which" : "");
  require(mode != ConvolveMode::valid || std::ranges::equal(x, h, std::greater_equal()) ||
              std::ranges::equal(h, x, std::greater_equal()),
          "in the valid mode one array must be at least as large as the other along each axis, but the "
          "shapes are {} and {}",
          shape_text(x), shape_text(h));
  for (std::size_t k = 0; k < x.size(); ++k) shape[k] = convolved_length(x[k], h[k], mode);
  return shape;
}

ConvolveMethod convolve(Context& context, const ConstView& x, const ConstView& h, const View& y,
                        const ConvolveOptions& options) {
  if (has_integers(x)) {
    require_element("h", h, {Element::i64, Element::u64});
    require_real("y", y);
  } else {
    require_real_or_complex("x", x);
    require_element("h", h, {x.element});
  }
  require_array("y", y, has_integers(x) ? y.element : x.element,
                convolved_shape(x.shape, h.shape, options.mode, options.axis));
  require_apart("y", y, x);
  require_apart("y", y, h);
  if (options.axis)
    return convolve_one_axis(context, x, h, y, counted_from_zero(*options.axis, x.shape), options);
  return convolve_all_axes(context, x, h, y, options);
}

}  // namespace gridstride
