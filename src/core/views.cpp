#include "core/views.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/require.hpp"

namespace gridstride {

std::string_view name(Element element) {
  constexpr auto names =
      std::to_array<std::string_view>({"u8", "i32", "u32", "i64", "u64", "f32", "f64", "c64", "c128"});
  return names.at(static_cast<std::size_t>(element));
}

std::size_t size_of(Element element) {
  constexpr auto sizes = std::to_array<std::size_t>({1, 4, 4, 8, 8, 4, 8, 8, 16});
  return sizes.at(static_cast<std::size_t>(element));
}

std::int64_t count_of(const Shape& shape) {
  constexpr std::int64_t most = std::int64_t{1} << 56U;
  require(shape.size() <= max_rank, "an array has {} axes; the limit is {}", shape.size(), max_rank);
  std::int64_t product = 1;  // zero extents count as 1, so that no stride can overflow either
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) refuse("the shape {} has a negative extent", shape_text(shape));
    empty = empty || extent == 0;
    if (__builtin_mul_overflow(product, std::max<std::int64_t>(extent, 1), &product) || product > most)
      refuse("the shape {} has more than 2^56 elements", shape_text(shape));
  }
  return empty ? 0 : product;
}

void detail::check_reshape(const Shape& from, const Shape& to) {
  if (count_of(from) != count_of(to))
    refuse("an array of shape {} cannot take the shape {}", shape_text(from), shape_text(to));
}

std::string shape_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  return strides;
}

void require_element(std::string_view what, const ConstView& view, std::initializer_list<Element> allowed) {
  if (std::ranges::count(allowed, view.element) > 0) return;
  std::string names;
  for (const Element& element : allowed) {
    if (!names.empty()) names += &element + 1 == allowed.end() ? " or " : ", ";
    names += name(element);
  }
  refuse("{} must be {}, not {}", what, names, name(view.element));
}

void require_real(std::string_view what, const ConstView& view) {
  require_element(what, view, {Element::f32, Element::f64});
}

void require_real_or_complex(std::string_view what, const ConstView& view) {
  require_element(what, view, {Element::f32, Element::f64, Element::c64, Element::c128});
}

void require_number(std::string_view what, const ConstView& view) {
  require_element(what, view,
                  {Element::i32, Element::u32, Element::i64, Element::u64, Element::f32, Element::f64});
}

void require_array(std::string_view what, const ConstView& view, Element element, const Shape& shape) {
  require_element(what, view, {element});
  if (view.shape != shape)
    refuse("{} must have the shape {}, not {}", what, shape_text(shape), shape_text(view.shape));
}

void require_list(std::string_view what, const ConstView& view, Element element, std::int64_t size) {
  require_element(what, view, {element});
  require(view.size() == size, "{} must have {} elements, not {}", what, size, view.size());
}

void require_apart(std::string_view what, const ConstView& output, const ConstView& input) {
  const auto a = std::bit_cast<std::uintptr_t>(output.data);
  const auto b = std::bit_cast<std::uintptr_t>(input.data);
  require(std::max(a, b) >= std::min(a + output.bytes(), b + input.bytes()),
          "{} must not share memory with another argument", what);
}

void require_apart_or_same(std::string_view what, const ConstView& output, const ConstView& input) {
  if (output.data != input.data) require_apart(what, output, input);
}

}  // namespace gridstride
