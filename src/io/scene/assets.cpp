#include "io/scene/assets.hpp"

#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/scene/image_file.hpp"
#include "render/scene.hpp"

namespace gridstride::io {
namespace {

template <class T>
int appended(std::vector<T>& list, T item) {
  list.push_back(std::move(item));
  return static_cast<int>(list.size() - 1);
}

Model read_model(const std::filesystem::path& file, Assets& assets) {
  const std::string ending = normalized(file.extension().string());
  if (ending == ".obj") return read_obj(file, assets);
  return located(file.string(), [&] {
    if (ending == ".ply") return read_ply(file, assets);
    if (ending == ".stl") return read_stl(file, assets);
    require(ending == ".gltf" || ending == ".glb", "a model must be .obj, .ply, .stl, .gltf or .glb");
    return read_gltf(file, assets);
  });
}

}  // namespace

int Assets::add(Mesh mesh) {
  tracing::check_mesh(mesh);
  return appended(scene.meshes, std::move(mesh));
}

int Assets::add(const Material& material) {
  tracing::check_material(material);
  return appended(scene.materials, material);
}

int Assets::add(Image image) {
  tracing::check_image(image);
  return appended(scene.images, std::move(image));
}

std::string Assets::read(const std::filesystem::path& file) {
  return read_bytes(sources.emplace_back(file), max_asset_bytes);
}

int Assets::image(const std::filesystem::path& file) {
  if (const auto known = images_.find(file); known != images_.end()) return known->second;
  return images_[file] = located(file.string(), [&] { return add(decode_image(read(file))); });
}

int Assets::as_mask(int image) {
  if (const auto known = masks_.find(image); known != masks_.end()) return known->second;
  Image mask = scene.images[image];
  const auto copy_green = [](auto& channels, float opaque) {
    for (std::size_t k = 0; k < channels.size(); k += 4) {
      if (channels[k + 3] < opaque) return false;
      channels[k + 3] = channels[k + 1];
    }
    return true;
  };
  return masks_[image] =
             copy_green(mask.bytes, 255) && copy_green(mask.floats, 1) ? add(std::move(mask)) : image;
}

const Model& Assets::model(const std::filesystem::path& file) {
  const std::filesystem::path key = file.lexically_normal();
  if (const auto known = models_.find(key); known != models_.end()) return known->second;
  Model model = read_model(file, *this);
  for (const auto& [verb, names] :
       {std::pair{"missing", std::exchange(missing_, {})}, {"ignored", std::exchange(ignored_, {})}}) {
    constexpr std::size_t most = 12;
    const auto end = std::next(names.begin(), static_cast<std::ptrdiff_t>(std::min(names.size(), most)));
    if (!names.empty())
      warnings.push_back(
          fmt::format("{}: {}: {}{}", file.string(), verb, fmt::join(names.begin(), end, "; "),
                      names.size() > most ? fmt::format("; and {} more", names.size() - most) : ""));
  }
  require(!model.parts.empty() || !model.lights.empty(), "{}: it has no triangles", file.string());
  return models_[key] = std::move(model);
}

}  // namespace gridstride::io
