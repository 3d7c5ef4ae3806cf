#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace gridstride::io {

/// sRGB.
using Colour = std::array<std::uint8_t, 3>;

inline constexpr Colour ink{40, 40, 40};

/// Top row first.
std::string png_of(const std::vector<Colour>& pixels, int width);

/// Pixels, top row first, on white. What is drawn outside is left out.
class Picture {
 public:
  Picture(int width, int height);

  void fill(int left, int top, int width, int height, Colour colour);

  /// Two pixels thick, between points that are near the picture.
  void line(double x0, double y0, double x1, double y1, Colour colour);

  enum class Align { left, centre, right };
  /// Printable ASCII, centred on the row `middle`.
  void write(int x, int middle, std::string text, Align align, Colour colour);

  [[nodiscard]] std::string png() const { return png_of(pixels_, width_); }

 private:
  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace gridstride::io
