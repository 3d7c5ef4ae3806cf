/// Checks on the views that a caller passes, and dispatch from an Element to its C++ type.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "gridstride/array.hpp"

namespace gridstride {

inline constexpr int max_rank = 32;

/// Formats a shape as NumPy does: "(3, 4)".
std::string shape_text(const Shape& shape);
/// Returns the C-order strides of a shape, in elements.
Shape strides_of(const Shape& shape);

/// Each of these throws InputError for an unsuitable view. `what` names the parameter in the message.
void require_element(std::string_view what, const ConstView& view, std::initializer_list<Element> allowed);
void require_real(std::string_view what, const ConstView& view);
void require_real_or_complex(std::string_view what, const ConstView& view);
/// Requires a 32- or 64-bit integer type or a real type.
void require_number(std::string_view what, const ConstView& view);
void require_array(std::string_view what, const ConstView& view, Element element, const Shape& shape);
/// Requires an element type and a number of elements, in any shape.
void require_list(std::string_view what, const ConstView& view, Element element, std::int64_t size);
void require_apart(std::string_view what, const ConstView& output, const ConstView& input);
/// Requires that the two views do not overlap, unless they start at the same address.
void require_apart_or_same(std::string_view what, const ConstView& output, const ConstView& input);

constexpr bool is_real(Element element) {
  return element == Element::f32 || element == Element::f64;
}

/// Returns the type of a complex element's parts. Any other element type is returned unchanged.
constexpr Element real_of(Element element) {
  if (element == Element::c64) return Element::f32;
  return element == Element::c128 ? Element::f64 : element;
}

/// Returns the complex type with the precision of a real or complex element.
constexpr Element complex_of(Element element) {
  return real_of(element) == Element::f32 ? Element::c64 : Element::c128;
}

/// Views a real or complex array as one axis of reals.
template <class Void>
BasicView<Void> as_reals(const BasicView<Void>& view) {
  return {view.data, real_of(view.element), {view.size() * (is_real(view.element) ? 1 : 2)}, view.on_gpu};
}

/// Calls body<T>(), where T is the listed type that `element` names, or the last one if none matches.
template <class First, class... Rest, class Body>
decltype(auto) with_type(Element element, const Body& body) {
  if constexpr (sizeof...(Rest) > 0) {
    if (element != element_of<First>) return with_type<Rest...>(element, body);
  }
  return body.template operator()<First>();
}

template <class Body>
decltype(auto) with_real(Element element, const Body& body) {
  return with_type<float, double>(element, body);
}

template <class Body>
decltype(auto) with_number(Element element, const Body& body) {
  return with_type<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double>(element, body);
}

/// Calls `body` with the unsigned integer type of the element's size, for code that only moves numbers.
template <class Body>
decltype(auto) with_bits(Element element, const Body& body) {
  return with_type<std::uint32_t, std::uint64_t>(size_of(element) == 4 ? Element::u32 : Element::u64, body);
}

/// Calls `body` with a type for addition. Integers become unsigned, so that overflow wraps.
template <class Body>
decltype(auto) with_addend(Element element, const Body& body) {
  return is_real(element) ? with_real(element, body) : with_bits(element, body);
}

}  // namespace gridstride
