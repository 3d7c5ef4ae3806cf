/// Checks on the views that a caller passes, and the step from an Element to its type.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "gridstride/array.hpp"

namespace gridstride {

inline constexpr int max_rank = 32;

/// As NumPy writes it: "(3, 4)".
std::string shape_text(const Shape& shape);
/// In elements.
Shape strides_of(const Shape& shape);

/// Each refuses a view by its parameter's name, `what`.
void require_element(std::string_view what, const ConstView& view, std::initializer_list<Element> allowed);
void require_real(std::string_view what, const ConstView& view);
void require_real_or_complex(std::string_view what, const ConstView& view);
/// An integer of 32 or 64 bits, or a real.
void require_number(std::string_view what, const ConstView& view);
void require_array(std::string_view what, const ConstView& view, Element element, const Shape& shape);
/// The same for a list, whose shape does not matter.
void require_list(std::string_view what, const ConstView& view, Element element, std::int64_t size);
void require_apart(std::string_view what, const ConstView& output, const ConstView& input);
/// The two may also be the very same elements.
void require_apart_or_same(std::string_view what, const ConstView& output, const ConstView& input);

constexpr bool is_real(Element element) {
  return element == Element::f32 || element == Element::f64;
}

/// Of a complex number's parts. Any other element is its own.
constexpr Element real_of(Element element) {
  if (element == Element::c64) return Element::f32;
  return element == Element::c128 ? Element::f64 : element;
}

/// Of a real or complex element's precision.
constexpr Element complex_of(Element element) {
  return real_of(element) == Element::f32 ? Element::c64 : Element::c128;
}

/// The reals of a real or complex array, as one axis.
template <class Void>
BasicView<Void> as_reals(const BasicView<Void>& view) {
  return {view.data, real_of(view.element), {view.size() * (is_real(view.element) ? 1 : 2)}, view.on_gpu};
}

/// Calls `body` with the one of the types that `element` names, or with the last.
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

/// For code that only moves numbers: the unsigned integer of their size.
template <class Body>
decltype(auto) with_bits(Element element, const Body& body) {
  return with_type<std::uint32_t, std::uint64_t>(size_of(element) == 4 ? Element::u32 : Element::u64, body);
}

/// For code that only adds: integers as unsigned, so that they wrap.
template <class Body>
decltype(auto) with_addend(Element element, const Body& body) {
  return is_real(element) ? with_real(element, body) : with_bits(element, body);
}

}  // namespace gridstride
