
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/pages/picture.hpp"

namespace gridstride::io {
namespace {

using Align = Picture::Align;

/// Samples of van der Walt and Smith's viridis, whose lightness rises evenly.
constexpr auto rising = std::to_array<Colour>({{68, 1, 84},
                                               {71, 45, 123},
                                               {59, 82, 139},
                                               {44, 114, 142},
                                               {33, 145, 140},
                                               {40, 174, 128},
                                               {94, 201, 98},
                                               {173, 220, 48},
                                               {253, 231, 37}});
/// A blue-to-red colour map that is steep near white, so that weak filaments show beside strong vortices.
constexpr auto diverging = std::to_array<Colour>({{8, 28, 72},
                                                  {18, 58, 122},
                                                  {38, 100, 168},
                                                  {104, 165, 208},
                                                  {248, 248, 248},
                                                  {228, 128, 100},
                                                  {190, 52, 48},
                                                  {142, 18, 36},
                                                  {84, 4, 26}});

Colour colour_of(const std::array<Colour, 9>& stops, double share, double brightness = 1) {
  const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
  const auto below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Colour colour{};
  for (int k = 0; k < 3; ++k)
    colour[k] = static_cast<std::uint8_t>(
        brightness * std::lerp(stops[below][k], stops[below + 1][k], place - static_cast<double>(below)));
  return colour;
}

/// A linear scale from `low` to `high` over `pixels`, with round numbers for ticks.
struct Scale {
  double low;
  double high;
  int pixels;
  double step = round_step((high - low) * 110 / pixels);

  static double round_step(double most) {
    const double power = std::pow(10, std::floor(std::log10(most)));
    return power * (most >= 5 * power ? 5 : std::min(std::floor(most / power), 2.0));
  }
  [[nodiscard]] double share(double value) const { return (value - low) / (high - low); }

  template <class Mark>
  void ticks(const Mark& mark) const {
    if (high <= low) return;
    const int digits =
        2 + static_cast<int>(std::max(std::log10(std::max(std::abs(low), std::abs(high)) / step), 2.0));
    const double first = std::ceil((low / step) - 1e-6);
    for (int k = 0; (first + k) * step <= high + (1e-6 * step); ++k)
      mark(static_cast<int>(std::lround(share((first + k) * step) * (pixels - 1))),
           fmt::format("{:.{}g}", ((first + k) * step) + 0.0, digits));
  }
};

struct Plane {
  ConstView values;
  std::int64_t rows;
  std::int64_t columns;

  [[nodiscard]] double at(std::int64_t index) const {
    return values.element == Element::f32 ? values.as<float>()[index] : values.as<double>()[index];
  }

  /// Interpolates bilinearly, at fractions x of the width and y of the height.
  [[nodiscard]] double sample(double x, double y) const {
    x = std::min(x, 1.0) * static_cast<double>(columns - 1);
    y = std::min(y, 1.0) * static_cast<double>(rows - 1);
    const auto column = static_cast<std::int64_t>(x);
    const auto along = [&](std::int64_t row) {
      return std::lerp(at((row * columns) + column), at((row * columns) + std::min(column + 1, columns - 1)),
                       x - std::floor(x));
    };
    const auto row = static_cast<std::int64_t>(y);
    return std::lerp(along(row), along(std::min(row + 1, rows - 1)), y - std::floor(y));
  }

  [[nodiscard]] Scale range(int pixels, bool about_zero) const {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (std::int64_t k = 0; k < rows * columns; ++k) {
      low = std::min(low, at(k));
      high = std::max(high, at(k));
    }
    // A field that is constant but for rounding gets one colour.
    const double size = std::max(std::abs(low), std::abs(high));
    if (about_zero && size > 1e-300) return {-size, size, pixels};
    if (high - low > std::max(1e-9 * size, 1e-300)) return {low, high, pixels};
    return {low - std::max(size / 2, 1e-9), high + std::max(size / 2, 1e-9), pixels};
  }
};

}  // namespace

std::string field_plot(const ConstView& given, const std::vector<double>& given_spacing,
                       const FieldStyle& style) {
  ConstView field = given;
  std::erase(field.shape, 1);
  std::vector<double> spacing;
  for (int axis = 0; axis < given.rank(); ++axis) {
    if (given.shape[axis] > 1) spacing.push_back(given_spacing[axis % given_spacing.size()]);
  }
  const std::int64_t columns = field.shape.back();
  const std::int64_t rows = field.rank() > 1 ? field.shape.end()[-2] : 1;
  const std::int64_t middle = field.rank() > 2 ? field.shape[0] / 2 : 0;
  const Plane plane{field.part(middle * rows * columns, rows * columns), rows, columns};
  const double x_length = static_cast<double>(columns - 1) * spacing.back();
  const double y_length =
      static_cast<double>(rows - 1) * spacing[spacing.size() > 1 ? spacing.size() - 2 : 0];

  // The plot keeps the domain's aspect ratio, up to 3 to 1.
  const double aspect = std::clamp(y_length / x_length, 1.0 / 3, 3.0);
  const auto width = static_cast<int>(720 / std::max(aspect, 1.0));
  const auto height = static_cast<int>(720 * std::min(aspect, 1.0));
  constexpr int left = 130;
  constexpr int top = 50;
  const int bottom = top + height - 1;
  const int bar = left + width + 30;
  Picture picture(bar + 200, top + height + 75);

  const Scale values = plane.range(height, style.about_zero);
  const auto& stops = style.about_zero ? diverging : rising;
  const auto value_at = [&](int x, int y) { return plane.sample(x / (width - 1.0), y / (height - 1.0)); };
  // Contours lie just off the round numbers, where rounding on an electrode would draw speckles.
  const auto band = [&](double value) { return std::floor((2 * value / values.step) + 1e-4); };
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double value = value_at(x, y);
      const bool contour = !style.about_zero && (band(value) != band(value_at(x + 1, y)) ||
                                                 band(value) != band(value_at(x, y + 1)));
      picture.fill(left + x, bottom - y, 1, 1, colour_of(stops, values.share(value), contour ? 0.65 : 1));
    }
    picture.fill(bar, bottom - y, 24, 1, colour_of(stops, y / (height - 1.0)));
  }
  values.ticks([&](int y, const std::string& label) {
    picture.fill(bar + 24, bottom - y, 6, 1, ink);
    picture.write(bar + 36, bottom - y, label, Align::left, ink);
  });
  Scale{0, y_length, height}.ticks([&](int y, const std::string& label) {
    picture.fill(left - 6, bottom - y, 6, 1, ink);
    picture.write(left - 10, bottom - y, label, Align::right, ink);
  });
  Scale{0, x_length, width, Scale::round_step(x_length * 220 / width)}.ticks(
      [&](int x, const std::string& label) {
        picture.fill(left + x, bottom + 1, 1, 6, ink);
        picture.write(left + x, bottom + 22, label, Align::centre, ink);
      });
  picture.write(left + (width / 2), bottom + 52, "x", Align::centre, ink);
  if (rows > 1) picture.write(14, top + (height / 2), "y", Align::left, ink);
  picture.write(bar + 12, top - 24, style.label, Align::centre, ink);
  if (!style.title.empty()) picture.write(left, top - 24, style.title, Align::left, ink);
  if (field.rank() > 2)
    picture.write(left, top - 24, fmt::format("z = {:g}", static_cast<double>(middle) * spacing[0]),
                  Align::left, ink);
  return picture.png();
}

}  // namespace gridstride::io
