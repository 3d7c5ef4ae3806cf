#include "io/scene/render_job.hpp"

#include <algorithm>

#include "io/scene/scene_tables.hpp"
#include "io/text/numbers.hpp"
#include "render/scene.hpp"

namespace gridstride::io {

template <>
inline constexpr auto names_of<MaterialType> =
    std::to_array<std::string_view>({"diffuse", "metal", "glass", "pbr"});

namespace {

Sky sky_of_flag(const std::string& text, Assets& assets) {
  if (normalized(text) == "none") return {};
  if (!parse_decimal(text.substr(0, text.find(',')))) return {{1, 1, 1}, {1, 1, 1}, assets.image(text)};
  std::vector<float> values;
  for (const std::string_view part : split(text, ','))
    values.push_back(static_cast<float>(parse_number("--sky", part)));
  require(values.size() == 1 || values.size() == 3,
          "--sky must be none, one number, R,G,B or an image file, not '{}'", excerpt(text));
  const Rgb color{values.front(), values[values.size() / 2], values.back()};
  return {color, color};
}

int parse_lamp_sides(std::string_view key, std::string_view text) {
  require(trim(text) == "1" || trim(text) == "2", "{} must be 1 or 2, not '{}'", key, excerpt(text));
  return trim(text) == "1" ? 1 : 2;
}

/// Places a model's light. A model that is scaled is lit as it was, as it would be by lamps of its own.
Light scaled_light(Light light, const Transform& place, double strength) {
  const tracing::Matrix<double> map = tracing::linear_part(place);
  const double scale = std::cbrt(std::abs(dot(map.x, cross(map.y, map.z))));
  for (float& channel : light.intensity)
    channel = static_cast<float>(channel * strength * (tracing::is_distant(light) ? 1 : scale * scale));
  if (light.range && scale > 0) *light.range *= scale;
  return tracing::placed_light(light, place);
}

/// Returns the exposure that a camera would choose for lights in real units, such as a sun of 100,000 lux.
/// A scene that is not far too bright is left as it is.
double metered_exposure(const Scene& scene) {
  const double white = tracing::punctual_brightness(scene);
  return white > 4 ? -std::min(std::log2(white), 100.0) : 0;
}

class SceneReader {
 public:
  SceneReader(const TomlTable& top, RenderJob& job) : job_(job), assets_(job.assets) {
    top.allow({"camera", "sky", "image", "materials", "sphere", "mesh", "light", "lamp_sides"});
    const TomlTable named = top.table("materials");
    for (const std::string& name : named.keys()) indices_[name] = read_material(named.table(name));
    for (const TomlTable& table : top.tables("sphere")) add_sphere(table);
    for (const TomlTable& table : top.tables("mesh")) add_mesh(table);
    for (const TomlTable& table : top.tables("light")) assets_.scene.lights.push_back(read_light(table));
    top.read("lamp_sides", lamp_sides_, parse_lamp_sides);
    if (top.has("camera")) assets_.scene.camera = read_camera(top.table("camera"));
    if (top.has("sky")) assets_.scene.sky = read_sky(top.table("sky"), assets_);
    read_image(top.table("image"));
  }

  /// Gives every material that does not choose for itself the scene's number of sides, or else `flag`'s.
  void set_lamp_sides(const std::optional<std::string>& flag) {
    const int sides = flag ? parse_lamp_sides("--lamp-sides", *flag) : lamp_sides_;
    for (int k = 0; k < std::ssize(assets_.scene.materials); ++k) {
      if (!with_own_sides_.contains(k)) assets_.scene.materials[k].lamp_sides = sides;
    }
  }

  std::vector<ModelCamera> cameras;
  bool has_size = false;
  bool has_model_lights = false;

 private:
  void read_image(const TomlTable& section) {
    section.allow({"size", "samples", "depth", "seed", "exposure", "tone_map"});
    RenderOptions& options = job_.options;
    has_size = section.has("size");
    if (has_size)
      located(section.place("size"),
              [&] { read_size(fmt::format("{}", fmt::join(section.texts("size"), "x")), options); });
    section.read("samples", options.samples, parse_count<std::int64_t>);
    section.read("depth", options.depth, parse_count<int>);
    section.read("seed", options.seed, parse_count<std::uint64_t>);
    section.read_number("exposure", job_.display.exposure);
    section.read_choice("tone_map", job_.display.tone_map);
  }

  void add_sphere(const TomlTable& section) {
    section.allow({"center", "radius", "material"});
    section.need({"center", "radius"});
    Sphere sphere{.material = material_in(section)};
    read_triple(section, "center", sphere.center);
    section.read_number("radius", sphere.radius);
    require(sphere.radius > 0, "{}: radius must be above zero, not {}", section.place("radius"),
            sphere.radius);
    assets_.scene.spheres.push_back(sphere);
  }

  Model listed_model(const TomlTable& section) {
    Mesh mesh = read_listed_mesh(section);
    return {{{.mesh = located(section.place(), [&] { return assets_.add(std::move(mesh)); })}}};
  }

  void add_mesh(const TomlTable& section) {
    section.allow({"file", "vertices", "triangles", "colors", "normals", "uvs", "material", "scale", "rotate",
                   "translate", "light_scale"});
    const bool listed = section.has("vertices") || section.has("triangles");
    require(listed != section.has("file"), "{}: [[mesh]] needs 'file', or else 'vertices' and 'triangles'",
            section.place());
    for (const std::string_view key : {"colors", "normals", "uvs"})
      require(listed || !section.has(key), "{}: {} go with 'vertices', and not with a file",
              section.place(key), key);
    const Transform place = read_transform(section);
    const int material = section.has("material") || listed ? material_in(section) : -1;
    const Model model = listed ? listed_model(section) : assets_.model(section.path("file").value_or(""));
    auto& instances = assets_.scene.instances;
    require(instances.size() + model.parts.size() <= max_instances,
            "{}: the scene has more than the limit of {} instances", section.place(), max_instances);
    for (const Instance& part : model.parts)
      instances.push_back(
          {part.mesh, material < 0 ? part.material : material, combined(place, part.transform)});
    for (const ModelCamera& own : model.cameras) cameras.push_back({moved(own.camera, place), own.aspect});
    const double strength = section.number("light_scale").value_or(1);
    require(strength >= 0, "{}: light_scale must be zero or more", section.place("light_scale"));
    if (strength == 0) return;
    for (const Light& light : model.lights)
      assets_.scene.lights.push_back(scaled_light(light, place, strength));
    has_model_lights |= !model.lights.empty();
  }

  /// Returns a shape's material, which is given as a table or as the name of one under [materials].
  int material_in(const TomlTable& shape) {
    if (shape.is_table("material") || !shape.has("material"))
      return read_material(shape.table("material"), shape.has("colors"));
    const std::string name = shape.text("material").value_or("");
    require(indices_.contains(name),
            "{}: there is no [materials.{}]; name one, or give a table such as {{ type = \"metal\" }}",
            shape.place("material"), excerpt(name));
    return indices_[name];
  }

  /// `is_painted` says that vertex colours will multiply the colour, which is then white by default.
  int read_material(const TomlTable& section, bool is_painted = false) {
    section.allow({"type", "color", "roughness", "metallic", "ior", "emission", "opacity", "cutoff",
                   "texture", "checker", "emission_map", "opacity_map", "normal_map", "normal_scale",
                   "texture_scale", "lamp_sides"});
    Material made;
    section.read_choice("type", made.type);
    if (made.type == MaterialType::glass || section.has("texture") || is_painted) made.color = {1, 1, 1};
    if (section.has("emission_map")) made.emission = {1, 1, 1};
    if (made.type == MaterialType::pbr) made.roughness = 0.5;
    read_triple(section, "color", made.color);
    read_triple(section, "emission", made.emission);
    for (const auto& [key, target] : {std::pair{"roughness", &made.roughness},
                                      {"metallic", &made.metallic},
                                      {"ior", &made.ior},
                                      {"opacity", &made.opacity},
                                      {"normal_scale", &made.normal_scale}})
      section.read_number(key, *target);
    if (section.has("cutoff")) section.read_number("cutoff", made.cutoff.emplace());
    const bool rough = made.type != MaterialType::diffuse;
    if ((made.roughness > 0 && !rough) || (made.metallic > 0 && made.type != MaterialType::pbr))
      assets_.warnings.push_back(fmt::format("{}: ignored: {} of a {} material", section.place(),
                                             rough ? "metallic" : "roughness or metallic",
                                             name_of(made.type)));
    read_textures(section, made);
    section.read("lamp_sides", made.lamp_sides, parse_lamp_sides);
    const int index = located(section.place(), [&] { return assets_.add(made); });
    if (section.has("lamp_sides")) with_own_sides_.insert(index);
    return index;
  }

  void read_textures(const TomlTable& section, Material& made) {
    const std::vector<double> scale =
        section.has("texture_scale") ? section.numbers("texture_scale") : std::vector{1.0};
    require(scale.size() == 1 || scale.size() == 2, "{}: texture_scale must be one number or two",
            section.place("texture_scale"));
    const auto texture_of = [&](int image, bool nearest) {
      return Texture{image,
                     {},
                     nearest,
                     {static_cast<float>(scale.front()), 0, 0, 0, static_cast<float>(scale.back()), 0}};
    };
    const auto map = [&](std::string_view key) -> std::optional<Texture> {
      const auto file = section.path(key);
      if (!file) return std::nullopt;
      if (std::error_code absent; std::filesystem::exists(*file, absent))
        return texture_of(assets_.image(*file), false);
      assets_.warnings.push_back(fmt::format("{}: missing: {}", section.place(key), file->string()));
      return std::nullopt;
    };
    made.color_texture = map("texture");
    made.emission_texture = map("emission_map");
    if (!made.emission_texture && section.has("emission_map")) made.emission = {};  // or all of it would glow
    made.normal_texture = map("normal_map");
    made.opacity_texture = map("opacity_map");
    if (made.opacity_texture) made.opacity_texture->image = assets_.as_mask(made.opacity_texture->image);
    if (!section.has("checker")) return;
    require(!section.has("texture"), "{}: give a material a texture or a checker", section.place("checker"));
    Rgb other{};
    read_triple(section, "checker", other);
    Image squares{2, 2};
    for (const Rgb& color : {made.color, other, other, made.color}) {
      located(section.place("checker"), [&] { tracing::check_material({.color = color}); });
      squares.floats.insert(squares.floats.end(), {color[0], color[1], color[2], 1});
    }
    made.color = {1, 1, 1};
    made.color_texture = texture_of(assets_.add(std::move(squares)), true);
  }

  RenderJob& job_;
  Assets& assets_;
  std::map<std::string, int> indices_;
  int lamp_sides_ = 2;
  std::set<int> with_own_sides_;
};

}  // namespace

void read_size(std::string_view text, RenderOptions& options) {
  const std::size_t cross = text.find_first_of("xX");
  require(cross != std::string_view::npos, "the size must be a width and a height, such as 800x600, not '{}'",
          excerpt(text));
  options.width = parse_count<int>("the width", text.substr(0, cross));
  options.height = parse_count<int>("the height", text.substr(cross + 1));
}

RenderJob read_render_job(const JobSource& source, const SceneOverrides& overrides) {
  RenderJob job;
  Scene& scene = job.assets.scene;
  const std::filesystem::path file = source.name();
  const bool bare = source.file && normalized(file.extension().string()) != ".toml";
  JobSource tables = source;
  std::vector<ModelCamera> cameras;
  if (bare) {
    const Model& model = job.assets.model(file);
    scene.instances = model.parts;
    scene.lights = model.lights;
    cameras = model.cameras;
    tables.file.reset();
  } else {
    job.assets.sources.push_back(file);
  }
  const TomlTable top(tables);
  const bool has_bare_lights = !scene.lights.empty();
  SceneReader reader(top, job);
  reader.set_lamp_sides(overrides.lamp_sides);
  require(bare || top.has("sphere") || top.has("mesh") || top.has("sky") || top.has("light"),
          "{}: the scene has no [[sphere]], [[mesh]] or [sky]", top.place());
  cameras.insert(cameras.end(), reader.cameras.begin(), reader.cameras.end());
  if (bare && !top.has("sky")) located(file.string(), [&] { add_default_sky(scene); });
  if ((has_bare_lights || reader.has_model_lights) && !top.table("image").has("exposure")) {
    located(file.string(), [&] { tracing::check_scene(scene); });
    job.display.exposure = metered_exposure(scene);
  }
  if (overrides.sky) scene.sky = sky_of_flag(*overrides.sky, job.assets);
  if (!overrides.camera && (scene.camera || cameras.empty())) return job;
  require(overrides.camera.value_or(0) < cameras.size(),
          "{}: there is no camera {}: its models have {}, counted from 0", file.string(),
          overrides.camera.value_or(0), cameras.size());
  const auto [camera, aspect] = cameras[overrides.camera.value_or(0)];
  scene.camera = camera;
  if (!reader.has_size && aspect > 0.1 && aspect < 10)
    job.options.width = static_cast<int>(std::lround(aspect * job.options.height));
  return job;
}

}  // namespace gridstride::io
