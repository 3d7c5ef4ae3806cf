#include "io/scene/render_job.hpp"

#include <numbers>

#include "io/jobs/toml_table.hpp"
#include "io/text/numbers.hpp"
#include "render/scene.hpp"

namespace gridstride::io {

template <>
inline constexpr auto names_of<MaterialType> =
    std::to_array<std::string_view>({"diffuse", "metal", "glass", "pbr"});

namespace {

/// Reads three numbers, if the key is present. If `one_for_all` is set, one number may stand for all three.
template <class Real>
void read_triple(const TomlTable& section, std::string_view key, std::array<Real, 3>& target,
                 bool one_for_all = std::is_same_v<Real, float>) {
  if (!section.has(key)) return;
  const std::vector<double> values = section.numbers(key);
  require(values.size() == 3 || (one_for_all && values.size() == 1), "{}: {} must be a list of three numbers",
          section.place(key), key);
  for (std::size_t k = 0; k < 3; ++k) target[k] = static_cast<Real>(values[k % values.size()]);
}

/// Reads a transform that scales, then rotates about x, y and z, and then translates.
Transform read_transform(const TomlTable& section) {
  Point3 scale{1, 1, 1};
  Point3 degrees{};
  Point3 shift{};
  read_triple(section, "scale", scale, true);
  read_triple(section, "rotate", degrees);
  read_triple(section, "translate", shift);
  Transform whole{{{scale[0], 0, 0, 0}, {0, scale[1], 0, 0}, {0, 0, scale[2], 0}}};
  for (int axis = 0; axis < 3; ++axis) {
    const double angle = degrees[axis] * std::numbers::pi / 180;
    const int a = (axis + 1) % 3;
    const int b = (axis + 2) % 3;
    Transform turn = identity_transform;
    turn[a][a] = turn[b][b] = std::cos(angle);
    turn[b][a] = std::sin(angle);
    turn[a][b] = -turn[b][a];
    whole = combined(turn, whole);
  }
  for (int axis = 0; axis < 3; ++axis) whole[axis][3] = shift[axis];
  return whole;
}

Camera read_camera(const TomlTable& section) {
  section.allow({"from", "at", "up", "fov", "aperture", "focus", "height"});
  section.need({"from"});
  Camera camera{.focus = section.number("focus"), .height = section.number("height")};
  read_triple(section, "from", camera.from);
  read_triple(section, "at", camera.at);
  read_triple(section, "up", camera.up);
  section.read_number("fov", camera.fov);
  section.read_number("aperture", camera.aperture);
  located(section.place(), [&] { tracing::check_camera(camera); });
  return camera;
}

Sky read_sky(const TomlTable& section, Assets& assets) {
  section.allow({"color", "top", "bottom", "file", "strength", "rotation"});
  require(!section.has("color") || (!section.has("top") && !section.has("bottom")),
          "{}: give the sky a color, or a top and a bottom", section.place());
  Sky sky{{1, 1, 1}, {1, 1, 1}};
  float strength = 1;
  read_triple(section, section.has("color") ? "color" : "top", sky.top);
  read_triple(section, section.has("color") ? "color" : "bottom", sky.bottom);
  section.read_number("strength", strength);
  section.read_number("rotation", sky.rotation);
  for (int k = 0; k < 3; ++k) {
    sky.top[k] *= strength;
    sky.bottom[k] *= strength;
  }
  if (const auto file = section.path("file")) sky.image = assets.image(*file);
  return sky;
}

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

class SceneReader {
 public:
  SceneReader(const TomlTable& top, RenderJob& job) : job_(job), assets_(job.assets) {
    top.allow({"camera", "sky", "image", "materials", "sphere", "mesh"});
    const TomlTable named = top.table("materials");
    for (const std::string& name : named.keys()) indices_[name] = read_material(named.table(name));
    for (const TomlTable& table : top.tables("sphere")) add_sphere(table);
    for (const TomlTable& table : top.tables("mesh")) add_mesh(table);
    if (top.has("camera")) assets_.scene.camera = read_camera(top.table("camera"));
    if (top.has("sky")) assets_.scene.sky = read_sky(top.table("sky"), assets_);
    read_image(top.table("image"));
  }

  std::vector<ModelCamera> cameras;
  bool has_size = false;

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
    section.need({"vertices", "triangles"});
    Mesh mesh;
    for (const auto& [x, y, z] : section.triples("vertices"))
      mesh.positions.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
    for (const auto& corners : section.triples("triangles")) {
      auto& triangle = mesh.triangles.emplace_back();
      for (int k = 0; k < 3; ++k) {
        if (corners[k] < 0 || corners[k] >= 4e9 || corners[k] != std::floor(corners[k]))
          refuse("{}: triangles must count vertices from 0, not be {}", section.place("triangles"),
                 corners[k]);
        triangle[k] = static_cast<std::uint32_t>(corners[k]);
      }
    }
    return {{{.mesh = located(section.place(), [&] { return assets_.add(std::move(mesh)); })}}};
  }

  void add_mesh(const TomlTable& section) {
    section.allow({"file", "vertices", "triangles", "material", "scale", "rotate", "translate"});
    const bool listed = section.has("vertices") || section.has("triangles");
    require(listed != section.has("file"), "{}: [[mesh]] needs 'file', or else 'vertices' and 'triangles'",
            section.place());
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
  }

  /// Returns a shape's material, which is given as a table or as the name of one under [materials].
  int material_in(const TomlTable& shape) {
    if (shape.is_table("material") || !shape.has("material")) return read_material(shape.table("material"));
    const std::string name = shape.text("material").value_or("");
    require(indices_.contains(name),
            "{}: there is no [materials.{}]; name one, or give a table such as {{ type = \"metal\" }}",
            shape.place("material"), excerpt(name));
    return indices_[name];
  }

  int read_material(const TomlTable& section) {
    section.allow({"type", "color", "roughness", "metallic", "ior", "emission", "opacity", "cutoff",
                   "texture", "checker", "emission_map", "opacity_map", "normal_map", "normal_scale",
                   "texture_scale"});
    Material made;
    section.read_choice("type", made.type);
    if (made.type == MaterialType::glass || section.has("texture")) made.color = {1, 1, 1};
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
    const bool rough = made.type == MaterialType::metal || made.type == MaterialType::pbr;
    if ((made.roughness > 0 && !rough) || (made.metallic > 0 && made.type != MaterialType::pbr))
      assets_.warnings.push_back(fmt::format("{}: ignored: {} of a {} material", section.place(),
                                             rough ? "metallic" : "roughness or metallic",
                                             name_of(made.type)));
    read_textures(section, made);
    return located(section.place(), [&] { return assets_.add(made); });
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
    cameras = model.cameras;
    tables.file.reset();
  } else {
    job.assets.sources.push_back(file);
  }
  const TomlTable top(tables);
  const SceneReader reader(top, job);
  require(bare || top.has("sphere") || top.has("mesh") || top.has("sky"),
          "{}: the scene has no [[sphere]], [[mesh]] or [sky]", top.place());
  cameras.insert(cameras.end(), reader.cameras.begin(), reader.cameras.end());
  if (bare && !top.has("sky")) located(file.string(), [&] { add_default_sky(scene); });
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
