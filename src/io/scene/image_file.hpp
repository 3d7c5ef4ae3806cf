/// Reads textures and sky maps, and writes rendered pictures.
#pragma once

#include <filesystem>

#include "gridstride/render.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {

/// Decodes a PNG, JPEG, TGA, BMP, PPM, Radiance HDR or OpenEXR image of at most 2^28 texels.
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

/// How radiance is mapped to the 8-bit formats. The floating-point formats are not affected.
struct Display {
  /// The exposure, in stops.
  double exposure = 0;
  ToneMap tone_map = ToneMap::none;
};

/// Returns the format that the file's extension names, and refuses an unknown extension.
ImageFormat image_format(const std::filesystem::path& file);

/// Writes the given pass, or the radiance if `pass` is empty.
void write_image(const std::filesystem::path& file, const RenderResult& result,
                 std::optional<RenderPass> pass, int width, const Display& display);

}  // namespace gridstride::io
