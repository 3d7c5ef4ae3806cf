#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "gridstride/array.hpp"

namespace gridstride::io {

/// A colour in sRGB.
using Colour = std::array<std::uint8_t, 3>;

inline constexpr Colour ink{40, 40, 40};

/// Encodes pixels, given top row first, as a PNG.
std::string png_of(const std::vector<Colour>& pixels, int width);

/// A white canvas, stored top row first. Drawing is clipped to its edges.
class Picture {
 public:
  Picture(int width, int height);

  void fill(int left, int top, int width, int height, Colour colour);

  /// Draws a line two pixels thick. Its ends must be in or near the picture.
  void line(double x0, double y0, double x1, double y1, Colour colour);

  enum class Align { left, centre, right };
  /// Draws printable ASCII text, centred vertically on the row `middle`.
  void write(int x, int middle, std::string text, Align align, Colour colour);

  [[nodiscard]] std::string png() const { return png_of(pixels_, width_); }

 private:
  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

struct FieldStyle {
  std::string label = "u";
  std::string title{};
  /// Whether to draw blue below zero and red above, without contours.
  bool about_zero = false;
};

/// Returns a PNG of two or more finite reals in host memory, with contours, axes and a colour bar. The last
/// axis is x, and y points up. Of a three-dimensional array it shows the middle plane. The spacing has an
/// entry for each axis, or one for all.
std::string field_plot(const ConstView& given, const std::vector<double>& given_spacing,
                       const FieldStyle& style = {});

}  // namespace gridstride::io
