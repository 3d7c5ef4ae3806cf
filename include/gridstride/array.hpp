/// Arrays on a context's device, and the views through which functions take any array.
///
/// A view may point to host memory on any context. A GPU context then copies it in and out, and returns when
/// the copies are done. Memory of the context's own GPU is used in place, and a function that returns nothing
/// may return before its work ends. Later calls on that context, and Context::wait(), wait for that work.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "gridstride/context.hpp"

namespace gridstride {

/// `u8` also stands for bool. `c64` and `c128` are std::complex of float and of double.
enum class Element { u8, i32, u32, i64, u64, f32, f64, c64, c128 };

std::string_view name(Element element);
std::size_t size_of(Element element);

template <class T>
inline constexpr Element element_of = [] {
  if constexpr (std::is_same_v<T, float>) {
    return Element::f32;
  } else if constexpr (std::is_same_v<T, double>) {
    return Element::f64;
  } else if constexpr (std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>) {
    return sizeof(T) == 8 ? Element::c64 : Element::c128;
  } else if constexpr (std::is_unsigned_v<T> && sizeof(T) == 1) {
    return Element::u8;
  } else {
    static_assert(std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8), "no Element has this type");
    if (sizeof(T) == 4) return std::is_signed_v<T> ? Element::i32 : Element::u32;
    return std::is_signed_v<T> ? Element::i64 : Element::u64;
  }
}();

/// The extents of an array's axes, slowest-varying first. Arrays are contiguous and in C order.
using Shape = std::vector<std::int64_t>;

/// Counts the elements. Throws InputError for a negative extent, over 32 axes, or over 2^56 elements.
std::int64_t count_of(const Shape& shape);

namespace detail {
void check_reshape(const Shape& from, const Shape& to);
/// Allocates zeroed memory on the context's device.
std::shared_ptr<void> allocate(Context& context, std::int64_t count, std::size_t element_bytes);
void copy_bytes(Context& context, const void* from, void* to, std::size_t bytes, bool involves_gpu);
}  // namespace detail

/// A non-owning view of an array: its address, element type and shape.
template <class Void>
struct BasicView {
  template <class T>
  using Pointer = std::conditional_t<std::is_const_v<Void>, const T*, T*>;

  Void* data = nullptr;
  Element element = Element::f64;
  Shape shape{0};
  /// If set, a CPU context refuses the view. A GPU context finds out for itself.
  bool on_gpu = false;

  BasicView() = default;
  BasicView(Void* data, Element element, Shape shape, bool on_gpu = false)
      : data(data), element(element), shape(std::move(shape)), on_gpu(on_gpu) {}
  template <class T>
  BasicView(T* data, Shape shape) : BasicView(data, element_of<std::remove_const_t<T>>, std::move(shape)) {}
  /// Views a std::vector, std::span, std::array or other contiguous range as one axis.
  template <class Range>
    requires std::ranges::contiguous_range<Range>
  BasicView(Range&& range)
      : BasicView(std::ranges::data(range), {static_cast<std::int64_t>(std::ranges::size(range))}) {}
  template <class Other>
    requires(std::is_const_v<Void> && !std::is_const_v<Other>)
  BasicView(const BasicView<Other>& other)
      : BasicView(other.data, other.element, other.shape, other.on_gpu) {}

  [[nodiscard]] std::int64_t size() const { return count_of(shape); }
  [[nodiscard]] std::size_t bytes() const { return size() * size_of(element); }
  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  /// Returns the data as a pointer to T, without checking the element type.
  template <class T>
  [[nodiscard]] Pointer<T> as() const {
    return static_cast<Pointer<T>>(data);
  }
  /// Throws InputError unless the number of elements stays the same.
  [[nodiscard]] BasicView reshaped(Shape other) const {
    detail::check_reshape(shape, other);
    return {data, element, std::move(other), on_gpu};
  }
  /// Returns a one-axis view of `count` elements starting at `first`. It does not check the bounds.
  [[nodiscard]] BasicView part(std::int64_t first, std::int64_t count) const {
    return {as<std::byte>() + (first * size_of(element)), element, {count}, on_gpu};
  }
};

using View = BasicView<void>;
using ConstView = BasicView<const void>;

/// Copies between views of the same type and size. Each may be in host or GPU memory.
void copy(Context& context, const ConstView& from, const View& to);

/// An array that owns its memory, on a context's device. It may outlive the context.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 256);

 public:
  /// Allocates an array filled with zero bytes. Throws RunError if there is not enough memory.
  Array(Context& context, Shape shape)
      : shape_(std::move(shape)),
        memory_(detail::allocate(context, count_of(shape_), sizeof(T))),
        on_gpu_(context.stream() != nullptr) {}
  Array(Array&&) noexcept = default;
  Array& operator=(Array&&) noexcept = default;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() = default;

  /// Returns a copy of `values` on the context's device, with the same shape.
  static Array from(Context& context, const ConstView& values) {
    Array array(context, values.shape);
    copy(context, values, array);
    return array;
  }

  /// On a GPU this is a device pointer, which only kernels may dereference.
  [[nodiscard]] T* data() { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.get()); }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t size() const { return memory_ ? count_of(shape_) : 0; }

  [[nodiscard]] View view() { return {data(), element_of<T>, shape_, on_gpu_}; }
  [[nodiscard]] ConstView view() const { return {data(), element_of<T>, shape_, on_gpu_}; }
  operator View() { return view(); }
  operator ConstView() const { return view(); }

  /// Copies the elements to the host, after waiting for the context's work.
  [[nodiscard]] std::vector<T> to_vector(Context& context) const {
    std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> host(size());
    detail::copy_bytes(context, data(), host.data(), host.size() * sizeof(T), on_gpu_);
    if constexpr (std::is_same_v<T, bool>) {
      return {host.begin(), host.end()};
    } else {
      return host;
    }
  }

 private:
  Shape shape_;
  std::shared_ptr<void> memory_;
  bool on_gpu_;
};

}  // namespace gridstride
