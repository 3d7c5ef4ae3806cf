
#include <algorithm>

#include "io/scene/gltf_data.hpp"
#include "io/scene/image_file.hpp"

namespace gridstride::io::gltf {
namespace {

/// Returns a number from a glTF extension, or element `place` of a list there, or else `otherwise`.
float extended(const tinygltf::ExtensionMap& extensions, const char* name, const char* key, float otherwise,
               int place = -1) {
  const auto found = extensions.find(name);
  if (found == extensions.end() || !found->second.Has(key)) return otherwise;
  const tinygltf::Value* value = &found->second.Get(key);
  if (place >= 0 && std::cmp_less(place, value->ArrayLen())) value = &value->Get(place);
  require(value->IsNumber(), "{} of {} is not a number", key, name);
  return static_cast<float>(value->GetNumberAsDouble());
}

Wrap wrap_of(int mode) {
  if (mode == TINYGLTF_TEXTURE_WRAP_CLAMP_TO_EDGE) return Wrap::clamp;
  return mode == TINYGLTF_TEXTURE_WRAP_MIRRORED_REPEAT ? Wrap::mirror : Wrap::repeat;
}

}  // namespace

Materials::Added Materials::operator()(int index) {
  if (const auto known = materials_.find(index); known != materials_.end()) return known->second;
  Added added;
  const tinygltf::Material given =
      index == -1 ? tinygltf::Material() : item(model_.materials, index, "material");
  added.material = located(fmt::format("material {}", index),
                           [&] { return assets_.add(converted(given, added.coordinates)); });
  return materials_[index] = added;
}

Material Materials::converted(const tinygltf::Material& given, int& coordinates) {
  const auto& pbr = given.pbrMetallicRoughness;
  const auto share = [](double value) { return static_cast<float>(std::clamp(value, 0.0, 1.0)); };
  const float ior = extended(given.extensions, "KHR_materials_ior", "ior", 1.5F);
  Material made{.type = MaterialType::pbr,
                .roughness = share(pbr.roughnessFactor),
                .metallic = share(pbr.metallicFactor),
                .ior = ior == 0 ? 10 : std::min(ior, 10.0F),  // 0 stands for infinity
                .two_sided = given.doubleSided,
                .color_texture = texture(pbr.baseColorTexture, coordinates),
                .emission_texture = texture(given.emissiveTexture, coordinates),
                .roughness_texture = texture(pbr.metallicRoughnessTexture, coordinates),
                .normal_texture = texture(given.normalTexture, coordinates),
                .normal_scale = static_cast<float>(given.normalTexture.scale)};
  // If the emissive texture failed to load, emission is dropped, or the whole surface would glow.
  const bool glows =
      given.emissiveFactor.size() == 3 && (made.emission_texture || given.emissiveTexture.index < 0);
  const float strength = extended(given.extensions, "KHR_materials_emissive_strength", "emissiveStrength", 1);
  for (int k = 0; k < 3; ++k) {
    made.color[k] = share(item(pbr.baseColorFactor, k, "colour channel"));
    made.emission[k] = glows ? strength * static_cast<float>(given.emissiveFactor[k]) : 0;
  }
  if (given.alphaMode == "MASK") made.cutoff = static_cast<float>(given.alphaCutoff);
  if (made.cutoff || given.alphaMode == "BLEND") {
    made.opacity = share(item(pbr.baseColorFactor, 3, "colour channel"));
    made.opacity_texture = made.color_texture;
  }
  if (const float passed = extended(given.extensions, "KHR_materials_transmission", "transmissionFactor", 0);
      passed > 0) {
    if (passed >= 0.5F && made.metallic < 0.5F) made.type = MaterialType::glass;
    made.thin = extended(given.extensions, "KHR_materials_volume", "thicknessFactor", 0) == 0;
    const bool mapped = given.extensions.at("KHR_materials_transmission").Has("transmissionTexture");
    if (mapped || passed < 1 || made.metallic > 0) assets_.ignore("partial transmission");
  }
  if (extended(given.extensions, "KHR_materials_volume", "attenuationDistance", 0) > 0)
    assets_.ignore("absorption in volumes");
  if (given.occlusionTexture.index >= 0) assets_.ignore("occlusion maps");
  return made;
}

template <class Info>
std::optional<Texture> Materials::texture(const Info& info, int& coordinates) {
  if (info.index < 0) return std::nullopt;
  const tinygltf::Texture& given = item(model_.textures, info.index, "texture");
  const auto source = given.source < 0 ? std::nullopt : image(given.source);
  if (given.source < 0) assets_.miss(fmt::format("a PNG or JPEG for texture {}", info.index));
  if (!source) return std::nullopt;
  const auto moved = [&](const char* key, float otherwise, int place = -1) {
    return extended(info.extensions, "KHR_texture_transform", key, otherwise, place);
  };
  const auto set =
      static_cast<int>(std::clamp(moved("texCoord", static_cast<float>(info.texCoord)), 0.0F, 255.0F));
  if (coordinates >= 0 && set != coordinates) {
    assets_.ignore("textures on a material's second set of coordinates");
    return std::nullopt;
  }
  coordinates = set;
  const tinygltf::Sampler sampler =
      given.sampler < 0 ? tinygltf::Sampler() : item(model_.samplers, given.sampler, "sampler");
  const float cosine = std::cos(moved("rotation", 0));
  const float sine = std::sin(moved("rotation", 0));
  const float across = moved("scale", 1, 0);
  const float down = moved("scale", 1, 1);
  return Texture{*source,
                 {wrap_of(sampler.wrapS), wrap_of(sampler.wrapT)},
                 sampler.magFilter == TINYGLTF_TEXTURE_FILTER_NEAREST,
                 {cosine * across, sine * down, moved("offset", 0, 0), -sine * across, cosine * down,
                  moved("offset", 0, 1)}};
}

std::optional<int> Materials::image(int index) {
  if (const auto known = images_.find(index); known != images_.end()) return known->second;
  const tinygltf::Image& given = item(model_.images, index, "image");
  const std::string_view bytes =
      given.bufferView >= 0
          ? bytes_of_view(model_, given.bufferView)
          : std::string_view(reinterpret_cast<const char*>(given.image.data()), given.image.size());
  const std::string name = given.uri.empty() ? fmt::format("image {}", index) : excerpt(given.uri);
  try {
    require(!bytes.empty(), "{}", name);
    return images_[index] = located(name, [&] { return assets_.add(decode_image(bytes)); });
  } catch (const InputError& error) {
    assets_.miss(error.what());
    return images_[index] = std::nullopt;
  }
}

}  // namespace gridstride::io::gltf
