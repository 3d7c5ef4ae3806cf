#include "io/scene/gltf_data.hpp"

#include <algorithm>
#include <cstring>

#include "io/files/stored_number.hpp"
#include "io/scene/gltf_compression.hpp"

namespace gridstride::io::gltf {
namespace {

/// The parser would recurse without limit.
constexpr int max_nesting = 256;
/// The size limit for an accessor without a buffer view, whose count the file's size does not bound.
constexpr std::size_t max_implied_elements = 1 << 24;

template <class T>
double component_at(const char* place, bool normalized) {
  const T value = stored_number<T>({place, sizeof(T)});
  return normalized && std::is_integral_v<T>
             ? std::max(value / static_cast<double>(std::numeric_limits<T>::max()), -1.0)
             : value;
}

double component_at(const char* place, int type, bool normalized) {
  switch (type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE:
      return component_at<std::int8_t>(place, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE:
      return component_at<std::uint8_t>(place, normalized);
    case TINYGLTF_COMPONENT_TYPE_SHORT:
      return component_at<std::int16_t>(place, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT:
      return component_at<std::uint16_t>(place, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT:
      return component_at<std::uint32_t>(place, normalized);
    case TINYGLTF_COMPONENT_TYPE_FLOAT:
      return component_at<float>(place, normalized);
    default:
      refuse("an accessor has the unknown component type {}", type);
  }
}

std::size_t component_bytes(int type) {
  return std::max(tinygltf::GetComponentSizeInBytes(type), 1);
}

std::string_view elements_of(std::string_view bytes, std::size_t offset, std::size_t count,
                             std::size_t stride, std::size_t size) {
  require(offset <= bytes.size() && count <= bytes.size() &&
              (count == 0 || ((count - 1) * stride) + size <= bytes.size() - offset),
          "an accessor reaches past the end of its buffer view");
  return bytes.substr(offset);
}

bool keep_undecoded(tinygltf::Image* image, int /*index*/, std::string* /*error*/, std::string* /*warning*/,
                    int /*width*/, int /*height*/, const unsigned char* bytes, int size, void* /*data*/) {
  if (image->bufferView < 0) image->image.assign(bytes, bytes + size);
  return true;
}

/// Releases of tinygltf after Debian 12's have this callback too, and may refuse a set that lacks it.
template <class Callbacks>
void add_size_callback([[maybe_unused]] Callbacks& callbacks) {
  if constexpr (requires { callbacks.GetFileSizeInBytes; }) {
    callbacks.GetFileSizeInBytes = [](std::size_t* size, std::string*, const std::string& name, void*) {
      std::error_code failure;
      *size = std::filesystem::file_size(name, failure);
      return !failure;
    };
  }
}

/// A .glb starts with a header, and the length and the type of its JSON.
constexpr std::size_t glb_json_start = 20;

std::string_view json_of_glb(std::string_view bytes) {
  require(bytes.size() > glb_json_start && bytes[4] == 2, "it is cut short, or is not of glTF version 2");
  const auto word_at = [&](std::size_t offset) {
    return static_cast<std::size_t>(component_at<std::uint32_t>(&bytes[offset], false));
  };
  require(word_at(8) <= bytes.size() && glb_json_start + word_at(12) <= bytes.size(), "it is cut short");
  return bytes.substr(glb_json_start, word_at(12));
}

/// Returns a .glb with other JSON in it.
std::string with_json(std::string_view bytes, std::string json) {
  json.resize((json.size() + 3) / 4 * 4, ' ');
  std::string made(bytes.substr(0, glb_json_start));
  (made += json) += bytes.substr(glb_json_start + json_of_glb(bytes).size());
  for (const auto& [offset, size] : {std::pair{8, made.size()}, {12, json.size()}}) {
    const auto word = static_cast<std::uint32_t>(size);
    std::memcpy(&made[offset], &word, sizeof(word));
  }
  return made;
}

tinygltf::Model load(const std::string& bytes, const std::filesystem::path& file, Assets& assets) {
  tinygltf::TinyGLTF loader;
  loader.SetImageLoader(keep_undecoded, nullptr);
  tinygltf::FsCallbacks callbacks{};
  callbacks.FileExists = [](const std::string& name, void*) {
    std::error_code absent;
    return name.starts_with('/') &&
           std::filesystem::is_regular_file(name, absent);  // never search the current folder
  };
  callbacks.ReadWholeFile = [](std::vector<unsigned char>* into, std::string*, const std::string& name,
                               void* own) {
    const std::string content = located(name, [&] { return static_cast<Assets*>(own)->read(name); });
    into->assign(content.begin(), content.end());
    return true;
  };
  // The library decodes a name as if it came from a web form, where a plus is a space.
  callbacks.ExpandFilePath = [](const std::string& name, void*) {
    std::string other = name;
    std::replace(other.begin() + static_cast<std::ptrdiff_t>(other.rfind('/') + 1), other.end(), ' ', '+');
    std::error_code absent;
    return std::filesystem::exists(name, absent) ? name : other;
  };
  callbacks.WriteWholeFile = tinygltf::WriteWholeFile;
  callbacks.user_data = &assets;
  add_size_callback(callbacks);
  loader.SetFsCallbacks(callbacks);
  tinygltf::Model model;
  std::string errors;
  std::string warnings;
  const std::string folder = std::filesystem::absolute(file).parent_path().string();
  const auto size = static_cast<unsigned>(bytes.size());
  try {
    if (bytes.starts_with("glTF")
            ? loader.LoadBinaryFromMemory(&model, &errors, &warnings,
                                          reinterpret_cast<const unsigned char*>(bytes.data()), size, folder)
            : loader.LoadASCIIFromString(&model, &errors, &warnings, bytes.data(), size, folder))
      return model;
  } catch (const std::logic_error& error) {
    errors = error.what();
  }
  refuse("this is not valid glTF: {}", trim(errors.substr(0, std::min<std::size_t>(errors.find('\n'), 200))));
}

}  // namespace

tinygltf::Model parse(const std::filesystem::path& file, Assets& assets) {
  std::string bytes = assets.read(file);
  const bool binary = bytes.starts_with("glTF");
  const std::string_view json = binary ? json_of_glb(bytes) : bytes;
  require(json_depth(json) <= max_nesting, "its JSON is nested more than {} deep", max_nesting);
  Compression compression;
  if (auto plain = compression.hide(json))
    bytes = binary ? with_json(bytes, std::move(*plain)) : std::move(*plain);
  tinygltf::Model model = load(bytes, file, assets);
  compression.restore(model);
  return model;
}

std::string_view bytes_of_view(const tinygltf::Model& model, int view) {
  const tinygltf::BufferView& given = item(model.bufferViews, view, "buffer view");
  const auto& data = item(model.buffers, given.buffer, "buffer").data;
  require(given.byteOffset <= data.size() && given.byteLength <= data.size() - given.byteOffset,
          "buffer view {} reaches past the end of its buffer", view);
  return {reinterpret_cast<const char*>(data.data()) + given.byteOffset, given.byteLength};
}

Accessor::Accessor(const tinygltf::Model& model, int index, int least_components)
    : given_(item(model.accessors, index, "accessor")) {
  const int components = tinygltf::GetNumComponentsInType(given_.type);
  require(components >= least_components, "accessor {} has {} components, and needs {}", index, components,
          least_components);
  const std::size_t size = components * component_bytes(given_.componentType);
  if (given_.bufferView >= 0) {
    const std::string_view view = bytes_of_view(model, given_.bufferView);
    stride_ = std::max(model.bufferViews[given_.bufferView].byteStride, size);
    bytes_ = elements_of(view, given_.byteOffset, given_.count, stride_, size);
  } else {
    require(given_.count <= max_implied_elements, "accessor {} has no data, and more than {} elements", index,
            max_implied_elements);
  }
  const auto& sparse = given_.sparse;
  if (!sparse.isSparse) return;
  const std::size_t step = component_bytes(sparse.indices.componentType);
  const auto places = elements_of(bytes_of_view(model, sparse.indices.bufferView), sparse.indices.byteOffset,
                                  sparse.count, step, step);
  const auto values = elements_of(bytes_of_view(model, sparse.values.bufferView), sparse.values.byteOffset,
                                  sparse.count, size, size);
  for (int k = 0; k < sparse.count; ++k) {
    const double place = component_at(&places[k * step], sparse.indices.componentType, false);
    require(place >= 0 && place < static_cast<double>(given_.count),
            "accessor {} replaces an element that it lacks", index);
    replaced_[static_cast<std::size_t>(place)] = &values[k * size];
  }
}

double Accessor::operator()(std::size_t element, int component) const {
  require(element < size(), "a triangle uses vertex {}, and an accessor has {}", element, size());
  const auto replaced = replaced_.find(element);
  if (replaced == replaced_.end() && stride_ == 0) return 0;
  const char* const first = replaced != replaced_.end() ? replaced->second : &bytes_[element * stride_];
  return component_at(first + (component * component_bytes(given_.componentType)), given_.componentType,
                      given_.normalized);
}

}  // namespace gridstride::io::gltf
