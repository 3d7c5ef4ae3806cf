#include "io/pages/picture.hpp"

#include <stb/stb_easy_font.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <new>

namespace gridstride::io {

Picture::Picture(int width, int height)
    : width_(width), height_(height), pixels_(std::int64_t{width} * height, {255, 255, 255}) {}

void Picture::fill(int left, int top, int width, int height, Colour colour) {
  for (int y = std::max(top, 0); y < std::min(top + height, height_); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + width, width_); ++x)
      pixels_[(y * width_) + x] = colour;
  }
}

void Picture::line(double x0, double y0, double x1, double y1, Colour colour) {
  const int steps = 1 + static_cast<int>(std::max(std::abs(x1 - x0), std::abs(y1 - y0)));
  for (int k = 0; k <= steps; ++k) {
    const double share = static_cast<double>(k) / steps;
    fill(static_cast<int>(std::lerp(x0, x1, share)), static_cast<int>(std::lerp(y0, y1, share)), 2, 2,
         colour);
  }
}

void Picture::write(int x, int middle, std::string text, Align align, Colour colour) {
  constexpr int zoom = 2;
  struct Corner {
    float x;
    float y;
    std::array<float, 2> unused;
  };
  std::vector<std::array<Corner, 4>> strokes(16 * text.size());
  strokes.resize(stb_easy_font_print(0, 0, text.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof(strokes[0]))));
  x -= zoom * stb_easy_font_width(text.data()) * static_cast<int>(align) / 2;
  const auto pixels = [](float length) { return zoom * static_cast<int>(length); };
  for (const auto& [first, second, opposite, last] : strokes)
    fill(x + pixels(first.x), middle - 7 + pixels(first.y), pixels(opposite.x - first.x),
         pixels(opposite.y - first.y), colour);
}

std::string png_of(const std::vector<Colour>& pixels, int width) {
  std::string bytes;
  const auto append = [](void* to, void* data, int size) {
    static_cast<std::string*>(to)->append(static_cast<char*>(data), size);
  };
  if (stbi_write_png_to_func(append, &bytes, width, static_cast<int>(pixels.size() / width), 3, pixels.data(),
                             0) == 0)
    throw std::bad_alloc();
  return bytes;
}

}  // namespace gridstride::io
