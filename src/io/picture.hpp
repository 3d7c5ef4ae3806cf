#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace gridstride::io {

/// sRGB.
using Colour = std::array<std::uint8_t, 3>;

/// Pixels, top row first, on white. What is drawn outside is left out.
class Picture {
 public:
  Picture(int width, int height);

  void fill(int left, int top, int width, int height, Colour colour);

  enum class Align { left, centre, right };
  /// Printable ASCII, centred on the row `middle`.
  void write(int x, int middle, std::string text, Align align, Colour colour);

  [[nodiscard]] std::string png() const;

 private:
  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace gridstride::io
