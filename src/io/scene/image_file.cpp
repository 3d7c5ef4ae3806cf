#include "io/scene/image_file.hpp"

#include <stb/stb_image.h>
#include <tinyexr.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/require.hpp"
#include "io/arrays/npy.hpp"
#include "io/files/file.hpp"
#include "io/pages/picture.hpp"

namespace gridstride::io {
namespace {

template <class T>
using Allocated = std::unique_ptr<T, decltype(&std::free)>;

void require_texels(std::int64_t width, std::int64_t height) {
  require(width > 0 && height > 0 && width * height <= 1 << 28,
          "it is {} by {}, and the limit is 2^28 texels", width, height);
}

std::string exr_message(const char* message) {
  const std::unique_ptr<const char, decltype(&FreeEXRErrorMessage)> owner(message, FreeEXRErrorMessage);
  return message != nullptr ? std::string(trim(message)) : "it is damaged";
}

/// Refuses a compression that tinyexr lacks by its name, where the library would only call it unknown.
void check_exr_compression(std::string_view bytes) {
  constexpr auto names = std::to_array<std::string_view>(
      {"none", "RLE", "ZIPS", "ZIP", "PIZ", "PXR24", "B44", "B44A", "DWAA", "DWAB", "HTJ2K256", "HTJ2K32"});
  // An attribute is its name, its type, its length and its value.
  constexpr std::string_view attribute("compression\0compression\0\1\0\0\0", 28);
  const std::size_t place = bytes.find(attribute);
  if (place == std::string_view::npos || place + attribute.size() == bytes.size()) return;
  const auto code = static_cast<unsigned char>(bytes[place + attribute.size()]);
  require(code <= TINYEXR_COMPRESSIONTYPE_PIZ,
          "its compression, {}, cannot be read; save it with ZIP, ZIPS, PIZ, RLE or none, as by `oiiotool IN "
          "--compression zip -o OUT`",
          code < names.size() ? std::string(names[code]) : fmt::format("number {}", code));
}

Image decode_exr(const unsigned char* data, std::size_t size) {
  EXRVersion version{};
  EXRHeader header{};
  const char* message = nullptr;
  if (ParseEXRVersionFromMemory(&version, data, size) != 0 ||
      ParseEXRHeaderFromMemory(&header, &version, data, size, &message) != 0)
    refuse("cannot decode it: {}", exr_message(message));
  const EXRBox2i window = header.data_window;
  // The order of lines says only how they are stored, but the library turns the picture over for it.
  const bool comes_flipped = header.line_order != 0;
  const bool has_tiles = header.tiled != 0;
  const std::span channels(header.channels, header.num_channels);
  const bool has_colors =
      channels.size() == 1 || std::ranges::any_of(channels, [](const EXRChannelInfo& channel) {
        return std::string_view(channel.name) == "R";
      });
  FreeEXRHeader(&header);
  require(has_colors,
          "it has no plain R, G and B channels, as a file of layers may not; save one layer alone");
  require(!comes_flipped || !has_tiles, "its tiles are not stored from the top down, which cannot be read");
  require_texels(std::int64_t{window.max_x} - window.min_x + 1,
                 std::int64_t{window.max_y} - window.min_y + 1);
  Image image;
  float* values = nullptr;
  if (LoadEXRFromMemory(&values, &image.width, &image.height, data, size, &message) != 0)
    refuse("cannot decode it: {}", exr_message(message));
  const Allocated<float> owner(values, std::free);
  image.floats.assign(values, values + (std::int64_t{4} * image.width * image.height));
  const std::int64_t row = std::int64_t{4} * image.width;
  for (std::int64_t y = 0; comes_flipped && y < image.height; ++y)
    std::copy_n(values + (y * row), row, image.floats.end() - ((y + 1) * row));
  for (float& value : image.floats) {
    require(std::isfinite(value), "it holds a value that is not finite");
    value = std::max(value, 0.0F);  // resampling leaves some values slightly negative
  }
  return image;
}

/// Input callbacks for stb_image. Its own memory reader pads a truncated file with zeros, and may then hang.
struct Feed {
  std::string_view rest;
  bool started = false;
  bool ran_out = false;

  /// stb asks for this much at a time, whether or not it needs all of it.
  static constexpr int buffer_bytes = 128;

  static int read(void* own, char* to, int wanted) {
    auto& [rest, started, ran_out] = *static_cast<Feed*>(own);
    const auto given = static_cast<int>(rest.copy(to, wanted));
    rest.remove_prefix(given);
    const bool first = !std::exchange(started, true);  // stb rereads this buffer to detect the format
    if (given > 0 && wanted == buffer_bytes && !first) return given;
    ran_out |= given < wanted && !first;
    std::fill(to + given, to + wanted, 1);
    return wanted;
  }
  static void skip(void* own, int count) {
    std::string_view& rest = static_cast<Feed*>(own)->rest;
    rest.remove_prefix(std::min<std::size_t>(count, rest.size()));
  }
  static int ended(void* own) { return static_cast<Feed*>(own)->rest.empty() ? 1 : 0; }
};

std::string exr_of(const ConstView& picture) {
  const std::size_t count = picture.rank() == 3 ? 3 : 1;
  // OpenEXR stores each channel separately, in alphabetical order of their names.
  std::vector<std::vector<float>> planes(count);
  for (std::int64_t k = 0, size = picture.size(); k < size; ++k)
    planes[count - 1 - (k % count)].push_back(picture.as<float>()[k]);
  std::vector<EXRChannelInfo> channels(count);
  std::vector<unsigned char*> starts;
  std::vector<int> types(count, TINYEXR_PIXELTYPE_FLOAT);
  for (std::size_t k = 0; k < count; ++k) {
    channels[k].name[0] = count == 1 ? 'Y' : "BGR"[k];
    starts.push_back(reinterpret_cast<unsigned char*>(planes[k].data()));
  }
  EXRImage image{};
  image.images = starts.data();
  image.height = static_cast<int>(picture.shape[0]);
  image.width = static_cast<int>(picture.shape[1]);
  EXRHeader header{};
  header.num_channels = image.num_channels = static_cast<int>(count);
  header.channels = channels.data();
  header.pixel_types = header.requested_pixel_types = types.data();
  header.compression_type = TINYEXR_COMPRESSIONTYPE_ZIP;
  unsigned char* bytes = nullptr;
  const char* message = nullptr;
  const std::size_t size = SaveEXRImageToMemory(&image, &header, &bytes, &message);
  const Allocated<unsigned char> owner(bytes, std::free);
  if (size == 0) throw RunError("cannot encode the picture: " + exr_message(message));
  return {reinterpret_cast<const char*>(bytes), size};
}

double srgb_of(double linear) {
  return linear <= 0.0031308 ? 12.92 * linear : (1.055 * std::pow(linear, 1 / 2.4)) - 0.055;
}

double tone_mapped(double x, ToneMap curve) {
  if (curve == ToneMap::reinhard) return x / (1 + x);
  if (curve == ToneMap::none) return x;
  x *= 0.6;  // Narkowicz's fit (2016) of the ACES curve
  return x * ((2.51 * x) + 0.03) / ((x * ((2.43 * x) + 0.59)) + 0.14);
}

std::vector<Colour> shown(const std::vector<float>& values, std::optional<RenderPass> pass,
                          const Display& display) {
  const double gain = std::exp2(display.exposure);
  const double deepest = std::max(std::ranges::max(values), 1e-38F);
  const auto level = [&](double value) {
    if (!pass) return srgb_of(tone_mapped(value * gain, display.tone_map));
    if (pass == RenderPass::albedo) return srgb_of(value);
    return pass == RenderPass::depth ? value / deepest : (value + 1) / 2;
  };
  const std::size_t channels = pass == RenderPass::depth ? 1 : 3;
  std::vector<Colour> pixels(values.size() / channels);
  for (std::size_t k = 0; k < 3 * pixels.size(); ++k)
    pixels[k / 3][k % 3] =
        static_cast<std::uint8_t>(std::lround(255 * std::clamp(level(values[k * channels / 3]), 0.0, 1.0)));
  return pixels;
}

}  // namespace

Image decode_image(std::string_view bytes) {
  const auto* const data = reinterpret_cast<const unsigned char*>(bytes.data());
  if (bytes.starts_with("\x76\x2F\x31\x01")) {
    check_exr_compression(bytes);
    return decode_exr(data, bytes.size());
  }
  const auto size = static_cast<int>(bytes.size());
  Image image;
  require(stbi_info_from_memory(data, size, &image.width, &image.height, nullptr) != 0,
          "it is not a PNG, JPEG, TGA, BMP, binary PPM, HDR or EXR image");
  require_texels(image.width, image.height);
  require(bytes[0] != 'P' || bytes.substr(0, 256).find("255\n") != std::string_view::npos,
          "a PPM's largest value must be 255");
  const auto load = [&]<class T>(T* (*decode)(const stbi_io_callbacks*, void*, int*, int*, int*, int),
                                 std::vector<T>& into) {
    const stbi_io_callbacks callbacks{Feed::read, Feed::skip, Feed::ended};
    Feed feed{bytes};
    int channels = 0;
    const std::unique_ptr<T, decltype(&stbi_image_free)> values(
        decode(&callbacks, &feed, &image.width, &image.height, &channels, 4), stbi_image_free);
    require(!feed.ran_out, "it is cut short");
    if (!values) refuse("cannot decode it: {}", stbi_failure_reason());
    into.assign(values.get(), values.get() + (std::int64_t{4} * image.width * image.height));
  };
  stbi_is_hdr_from_memory(data, size) != 0 ? load(stbi_loadf_from_callbacks, image.floats)
                                           : load(stbi_load_from_callbacks, image.bytes);
  return image;
}

ImageFormat image_format(const std::filesystem::path& file) {
  const auto* const found = std::ranges::find(names_of<ImageFormat>, normalized(file.extension().string()));
  require(found != names_of<ImageFormat>.end(), "{}: a picture's name must end in .png, .ppm, .exr or .npy",
          file.string());
  return static_cast<ImageFormat>(found - names_of<ImageFormat>.begin());
}

void write_image(const std::filesystem::path& file, const RenderResult& result,
                 std::optional<RenderPass> pass, int width, const Display& display) {
  const std::vector<float>& values = pass ? result.passes.at(*pass) : result.radiance;
  Shape shape{std::ssize(result.radiance) / 3 / width, width, 3};
  if (pass == RenderPass::depth) shape.pop_back();
  const ImageFormat format = image_format(file);
  if (format == ImageFormat::npy) {
    write_npy(file, {values.data(), shape});
  } else if (format == ImageFormat::exr) {
    write_whole(file, exr_of({values.data(), shape}));
  } else if (const std::vector<Colour> pixels = shown(values, pass, display); format == ImageFormat::png) {
    write_whole(file, png_of(pixels, width));
  } else {
    write_whole(file, {fmt::format("P6\n{} {}\n255\n", width, shape[0]),
                       {reinterpret_cast<const char*>(pixels.data()), 3 * pixels.size()}});
  }
}

}  // namespace gridstride::io
