/// The arrays behind a World, on the host.
#pragma once

#include "render/albedos.hpp"
#include "render/scene.hpp"

namespace gridstride::tracing {

/// The change of coordinates from scene to world, p → (p − origin) · scale. The scale is a power of two, so
/// neither the scene's units nor its distance from its own origin cost any digits.
struct Rebase {
  Exact origin;
  double scale;
  /// The camera's distance from `origin`, in the scene's units.
  double view_distance = HUGE_VAL;

  /// Chooses the scale for geometry within `reach` of `origin`. Cubes of lengths then fit in f32 over twelve
  /// powers of ten.
  static Rebase about(Exact origin, double reach) {
    return {origin, std::ldexp(1.0, 16 - std::ilogb(std::max(reach, 1e-40)))};
  }
  Vec operator()(Exact point) const { return ((point - origin) * scale).as<float>(); }
};

struct Geometry {
  std::vector<Node> nodes;
  std::vector<Triangle> triangles;
  std::vector<std::array<std::uint32_t, 3>> corners;
  std::vector<Vertex> vertices;
  std::vector<Ball> balls;
  std::vector<Placement> placements;
  /// The shapes that emit light. None is inside an instance.
  std::vector<Reference> lamps;
};

Geometry build_geometry(int threads, const Scene& scene, const Rebase& rebase);

/// Returns Lottery::starts for items with these weights, whose sum must be above zero.
std::vector<std::uint32_t> lottery_starts(const std::vector<double>& weights);

class Tables {
 public:
  /// The scene must have passed check_scene().
  Tables(int threads, const Scene& scene, const Rebase& rebase);

  /// `place` turns each vector into a pointer that the back end can read.
  template <class Place>
  [[nodiscard]] World view(const Place& place) const {
    World world = shape_;
    world.nodes = place(geometry_.nodes);
    world.triangles = place(geometry_.triangles);
    world.corners = place(geometry_.corners);
    world.vertices = place(geometry_.vertices);
    world.balls = place(geometry_.balls);
    world.placements = place(geometry_.placements);
    world.lamps = place(geometry_.lamps);
    world.finishes = place(finishes_);
    world.texel_bytes = place(texel_bytes_);
    world.texel_floats = place(texel_floats_);
    world.from_srgb = place(from_srgb_);
    world.albedos = place(albedos_);
    world.glass_albedos = place(glass_albedos_.entries());
    world.lights = place(lights_);
    world.lamp_lottery.starts = place(lamp_starts_);
    world.dome.lottery.starts = place(sky_starts_);
    return world;
  }
  [[nodiscard]] World on_host() const {
    return view([](const auto& table) { return table.data(); });
  }

 private:
  Map map_of(const Scene& scene, const std::optional<Texture>& texture);
  void add_finish(const Scene& scene, const Material& own);
  void add_sky(const Scene& scene);
  void add_lights(const Scene& scene, const Rebase& rebase);
  void weigh_lamps();

  World shape_{};
  Geometry geometry_;
  std::vector<Finish> finishes_;
  /// For each image in use, the index of its first texel.
  std::map<int, std::int64_t> firsts_;
  std::vector<std::array<std::uint8_t, 4>> texel_bytes_;
  std::vector<Four> texel_floats_;
  std::vector<float> from_srgb_;
  std::vector<Albedo> albedos_;
  GlassAlbedos glass_albedos_;
  std::vector<Punctual> lights_;
  std::vector<std::uint32_t> lamp_starts_;
  std::vector<std::uint32_t> sky_starts_;
};

}  // namespace gridstride::tracing
