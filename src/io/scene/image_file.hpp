/// Textures and skies in, and pictures out.
#pragma once

#include <filesystem>
#include <span>

#include "gridstride/render.hpp"
#include "io/text/words.hpp"

namespace gridstride::io {

/// PNG, JPEG, TGA, BMP, PPM, Radiance HDR or OpenEXR, of at most 2^28 texels.
Image decode_image(std::string_view bytes);

enum class ImageFormat { png, ppm, exr, npy };
enum class ToneMap { none, reinhard, aces };

template <>
inline constexpr auto names_of<ImageFormat> =
    std::to_array<std::string_view>({".png", ".ppm", ".exr", ".npy"});
template <>
inline constexpr auto names_of<ToneMap> = std::to_array<std::string_view>({"none", "reinhard", "aces"});
template <>
inline constexpr auto names_of<RenderPass> = std::to_array<std::string_view>({"normal", "albedo", "depth"});

/// From radiance to the 8-bit formats. The others are not affected.
struct Display {
  /// In stops.
  double exposure = 0;
  ToneMap tone_map = ToneMap::none;
};

/// By the file's ending. Refuses any other.
ImageFormat image_format(const std::filesystem::path& file);

/// The radiance, or one of the passes.
void write_image(const std::filesystem::path& file, const RenderResult& result,
                 std::optional<RenderPass> pass, int width, const Display& display);

}  // namespace gridstride::io
