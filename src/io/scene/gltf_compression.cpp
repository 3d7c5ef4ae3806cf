#include "io/scene/gltf_compression.hpp"

#include <draco/compression/decode.h>
#include <draco/core/varint_decoding.h>
#include <meshoptimizer.h>

#include <cstring>

namespace gridstride::io::gltf {
namespace {

constexpr const char* draco_name = "KHR_draco_mesh_compression";
constexpr const char* meshopt_name = "EXT_meshopt_compression";

/// Returns an object's extension of that name, or null.
const Json* extension_of(const Json& object, const char* name) {
  return object.contains("extensions") && object["extensions"].contains(name) ? &object["extensions"][name]
                                                                              : nullptr;
}

std::size_t length_of(const Json& object, const char* key) {
  return object.contains(key) && object[key].is_array() ? object[key].size() : 0;
}

/// Reads a count, an offset or an index. None can be larger than a file.
std::uint32_t whole_number(const Json& object, const std::string& key,
                           std::optional<std::uint32_t> otherwise = {}) {
  if (!object.contains(key) && otherwise) return *otherwise;
  const double value = object.contains(key) && object[key].is_number() ? object[key].get<double>() : -1;
  require(value >= 0 && value <= max_asset_bytes && value == std::floor(value),
          "'{}' of compressed data must be a whole number from 0 to {}", excerpt(key), max_asset_bytes);
  return static_cast<std::uint32_t>(value);
}

std::string word_in(const Json& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "NONE";
}

/// The decoders assert these rules of the extension, so a file that breaks one must not reach them.
bool is_decodable(const std::string& mode, const std::string& filter, std::size_t count, std::size_t stride) {
  if (mode == "TRIANGLES" || mode == "INDICES")
    return (stride == 2 || stride == 4) && filter == "NONE" && (mode == "INDICES" || count % 3 == 0);
  if (mode != "ATTRIBUTES" || stride == 0 || stride > 256 || stride % 4 != 0) return false;
  return filter == "NONE" || filter == "EXPONENTIAL" || (filter == "OCTAHEDRAL" && stride <= 8) ||
         (filter == "QUATERNION" && stride == 8);
}

/// Draco allocates for the counts in its header before it reads their data, so they are checked first.
void check_draco_counts(std::string_view bytes, std::uint64_t most) {
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  struct {
    std::array<char, 5> magic;
    std::uint8_t major, minor, geometry, method, low_flags, high_flags;
  } header{};
  require(bytes.starts_with("DRACO") && buffer.Decode(&header), "it does not start as Draco data does");
  // Older streams, and those with metadata, have the counts elsewhere.
  if (header.major != 2 || header.minor != 2 || header.high_flags != 0) return;
  if (header.method == draco::MESH_EDGEBREAKER_ENCODING) buffer.Advance(1);
  for (int k = 0; k < 2; ++k) {
    std::uint32_t count = 0;
    require(draco::DecodeVarint(&count, &buffer) && count <= most,
            "it is damaged, or has more faces or vertices than its accessors declare");
  }
}

std::unique_ptr<draco::Mesh> draco_mesh(std::string_view bytes) {
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  try {
    auto result = draco::Decoder().DecodeMeshFromBuffer(&buffer);
    require(result.ok(), "it is damaged or cut short: {}", result.status().error_msg_string());
    return std::move(result).value();
  } catch (const std::length_error&) {
    refuse("it is damaged");
  } catch (const std::bad_alloc&) {
    refuse("it is damaged, or too large for memory");
  }
}

/// Returns an attribute's values for every point. The accessor says whether whole numbers are fractions.
std::vector<float> draco_values(draco::Mesh& mesh, std::uint32_t id, const tinygltf::Accessor& declared) {
  const int index = mesh.GetAttributeIdByUniqueId(id);
  require(index >= 0, "it has no attribute {}", id);
  draco::PointAttribute& attribute = *mesh.attribute(index);
  const int width = tinygltf::GetNumComponentsInType(declared.type);
  require(width >= 1 && width <= 4 && width == int{attribute.num_components()},
          "its attribute {} has {} components, and the accessor has {}", id, int{attribute.num_components()},
          width);
  attribute.set_normalized(declared.normalized);
  std::vector<float> values(std::size_t{mesh.num_points()} * width);
  for (draco::PointIndex point(0); point < mesh.num_points(); ++point) {
    const draco::AttributeValueIndex place = attribute.mapped_index(point);
    require(place.value() < attribute.size() &&
                attribute.ConvertValue(place, static_cast<std::int8_t>(width),
                                       &values[std::size_t{point.value()} * width]),
            "its attribute {} is damaged", id);
  }
  return values;
}

}  // namespace

std::optional<std::string> Compression::hide(std::string_view text) {
  if (text.find("_compression") == std::string_view::npos) return std::nullopt;
  Json document = Json::parse(text, nullptr, false);
  if (!document.is_object()) return std::nullopt;  // tinygltf will say what is wrong with it.
  for (std::size_t k = 0; k < length_of(document, "extensionsRequired"); ++k) {
    const Json& entry = document["extensionsRequired"][k];
    const std::string name = entry.is_string() ? entry.get<std::string>() : "";
    require(!name.ends_with("_compression") || name == draco_name || name == meshopt_name,
            "it is compressed with {}; export it with {}, {} or neither", excerpt(name), draco_name,
            meshopt_name);
  }
  hide_meshopt(document);
  hide_draco(document);
  return document.dump();
}

void Compression::hide_meshopt(Json& document) {
  for (std::size_t k = 0; k < length_of(document, "bufferViews"); ++k) {
    if (const Json* coding = extension_of(document["bufferViews"][k], meshopt_name))
      meshopt_views_.emplace(static_cast<int>(k), *coding);
  }
  for (std::size_t k = 0; k < length_of(document, "buffers") && !meshopt_views_.empty(); ++k) {
    // A fallback buffer is for readers that cannot decode. It need not be marked, and need not exist.
    Json& buffer = document["buffers"][k];
    const Json* marks = extension_of(buffer, meshopt_name);
    const auto is_source = [&](const auto& view) { return whole_number(view.second, "buffer") == k; };
    const bool is_marked = marks != nullptr && marks->contains("fallback") && (*marks)["fallback"] == true;
    if (is_marked || (k > 0 && !buffer.contains("uri") && std::ranges::none_of(meshopt_views_, is_source)))
      buffer = {{"byteLength", 1}, {"uri", "data:application/octet-stream;base64,AA=="}};
  }
}

void Compression::hide_draco(Json& document) {
  const auto has_data = [&](std::size_t accessor) {
    return accessor < length_of(document, "accessors") &&
           document["accessors"][accessor].contains("bufferView");
  };
  for (std::size_t mesh = 0; mesh < length_of(document, "meshes"); ++mesh) {
    for (std::size_t k = 0; k < length_of(document["meshes"][mesh], "primitives"); ++k) {
      Json& primitive = document["meshes"][mesh]["primitives"][k];
      const Json* coding = extension_of(primitive, draco_name);
      if (coding == nullptr || !primitive.contains("attributes") ||
          !primitive["attributes"].contains("POSITION"))
        continue;
      // An uncompressed fallback is exact, where Draco's copy is quantised.
      if (has_data(whole_number(primitive["attributes"], "POSITION"))) continue;
      DracoPrimitive found{
          mesh,
          k,
          static_cast<int>(whole_number(*coding, "bufferView")),
          primitive.contains("indices") ? static_cast<int>(whole_number(primitive, "indices")) : -1,
          {}};
      require(coding->contains("attributes") && (*coding)["attributes"].contains("POSITION"),
              "mesh {}: its Draco data names no POSITION", mesh);
      for (const auto& [name, id] : (*coding)["attributes"].items())
        found.attributes[name] = whole_number((*coding)["attributes"], name);
      draco_primitives_.push_back(std::move(found));
      primitive.erase("indices");
    }
  }
}

void Compression::restore(tinygltf::Model& model) {
  for (const auto& entry : meshopt_views_)
    located(fmt::format("the meshopt data of buffer view {}", entry.first),
            [&] { restore_view(model, entry.first, entry.second); });
  // Primitives that differ only in their material may share their data.
  std::map<std::pair<int, std::map<std::string, std::uint32_t>>, std::map<std::string, int>> decoded;
  for (const DracoPrimitive& given : draco_primitives_) {
    const auto& primitives = item(model.meshes, static_cast<int>(given.mesh), "mesh").primitives;
    const int mode = item(primitives, static_cast<int>(given.primitive), "primitive").mode;
    if (mode < TINYGLTF_MODE_TRIANGLES) continue;
    auto& accessors = decoded[{given.view, given.attributes}];
    if (accessors.empty())
      accessors = located(fmt::format("the Draco data of mesh {}", given.mesh),
                          [&] { return decode_draco(model, given); });
    tinygltf::Primitive& primitive = model.meshes[given.mesh].primitives[given.primitive];
    primitive.mode = TINYGLTF_MODE_TRIANGLES;
    for (const auto& [name, accessor] : accessors)
      (name.empty() ? primitive.indices : primitive.attributes[name]) = accessor;
  }
}

tinygltf::BufferView Compression::new_view(tinygltf::Model& model, std::uint64_t size) {
  decoded_bytes_ += size;
  require(decoded_bytes_ <= max_asset_bytes, "the file decodes to more than the limit of 2 GiB");
  tinygltf::BufferView view;
  view.buffer = static_cast<int>(model.buffers.size());
  view.byteLength = size;
  model.buffers.emplace_back().data.resize(size);
  return view;
}

template <class T>
int Compression::new_accessor(tinygltf::Model& model, const std::vector<T>& values, int type) {
  model.bufferViews.push_back(new_view(model, values.size() * sizeof(T)));
  if (!values.empty())
    std::memcpy(model.buffers.back().data.data(), values.data(), values.size() * sizeof(T));
  tinygltf::Accessor& accessor = model.accessors.emplace_back();
  accessor.bufferView = static_cast<int>(model.bufferViews.size() - 1);
  accessor.componentType =
      std::is_integral_v<T> ? TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT : TINYGLTF_COMPONENT_TYPE_FLOAT;
  accessor.type = type;
  accessor.count = values.size() / tinygltf::GetNumComponentsInType(type);
  return static_cast<int>(model.accessors.size() - 1);
}

void Compression::restore_view(tinygltf::Model& model, int view, const Json& coding) {
  const std::string mode = word_in(coding, "mode");
  const std::string filter = word_in(coding, "filter");
  const std::size_t count = whole_number(coding, "count");
  const std::size_t stride = whole_number(coding, "byteStride");
  const std::size_t offset = whole_number(coding, "byteOffset", 0);
  const std::size_t length = whole_number(coding, "byteLength");
  const auto source = static_cast<int>(whole_number(coding, "buffer"));
  require(is_decodable(mode, filter, count, stride),
          "the mode {} with the filter {} cannot hold {} elements of {} bytes", excerpt(mode),
          excerpt(filter), count, stride);
  require(offset + length <= item(model.buffers, source, "buffer").data.size(),
          "it reaches past the end of its buffer");
  // At best, the codecs store 16 bytes in two bits.
  require(count * stride <= 64 * length, "its {} bytes cannot hold {} elements of {} bytes", length, count,
          stride);

  tinygltf::BufferView made = new_view(model, count * stride);
  made.byteStride = item(model.bufferViews, view, "buffer view").byteStride;
  model.bufferViews[view] = made;
  if (count == 0) return;
  unsigned char* const into = model.buffers.back().data.data();
  auto* decode = meshopt_decodeVertexBuffer;
  if (mode == "TRIANGLES") decode = meshopt_decodeIndexBuffer;
  if (mode == "INDICES") decode = meshopt_decodeIndexSequence;
  require(decode(into, count, stride, model.buffers[source].data.data() + offset, length) == 0,
          "it is damaged or cut short, or is of a later version of the codec");
  if (filter == "OCTAHEDRAL") meshopt_decodeFilterOct(into, count, stride);
  if (filter == "QUATERNION") meshopt_decodeFilterQuat(into, count, stride);
  if (filter == "EXPONENTIAL") meshopt_decodeFilterExp(into, count, stride);
}

std::map<std::string, int> Compression::decode_draco(tinygltf::Model& model, const DracoPrimitive& given) {
  const std::map<std::string, int> declared = model.meshes[given.mesh].primitives[given.primitive].attributes;
  require(declared.contains("POSITION"), "its primitive has no POSITION");
  const std::string_view bytes = bytes_of_view(model, given.view);
  // Encoders may split or merge vertices, so the accessors' counts are only a loose bound.
  std::uint64_t most = item(model.accessors, declared.at("POSITION"), "accessor").count;
  if (given.indices >= 0)
    most = std::max<std::uint64_t>(most, item(model.accessors, given.indices, "accessor").count);
  check_draco_counts(bytes, 4 * std::min<std::uint64_t>(most, 1U << 25U));
  const std::unique_ptr<draco::Mesh> mesh = draco_mesh(bytes);

  std::vector<std::uint32_t> indices;
  for (draco::FaceIndex face(0); face < mesh->num_faces(); ++face) {
    for (const draco::PointIndex& corner : mesh->face(face)) indices.push_back(corner.value());
  }
  std::map<std::string, int> made{{"", new_accessor(model, indices, TINYGLTF_TYPE_SCALAR)}};
  for (const auto& [name, id] : given.attributes) {
    const bool is_used =
        name == "POSITION" || name == "NORMAL" || name == "COLOR_0" || name.starts_with("TEXCOORD_");
    if (!is_used || !declared.contains(name)) continue;
    const tinygltf::Accessor accessor = item(model.accessors, declared.at(name), "accessor");
    made[name] = new_accessor(model, draco_values(*mesh, id, accessor), accessor.type);
  }
  return made;
}

}  // namespace gridstride::io::gltf
