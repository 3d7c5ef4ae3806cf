/// The path tracer. GRIDSTRIDE_SCENES names a folder with cornell/CornellBox-Original.obj, from McGuire's
/// archive, and hammer/hammer.obj, from Stein's meshes. Without it the work on those is left out.
#include <embree3/rtcore.h>
#include <fmt/format.h>

#include <cstdlib>
#include <numeric>
#include <random>

#include "gridstride/error.hpp"
#include "io/files/file.hpp"
#include "io/scene/render_job.hpp"
#include "peers/every_sphere.hpp"
#include "race.hpp"
#include "render/scatter.hpp"
#include "render/tables.hpp"
#include "render/traverse.hpp"
#include "runtime/library.hpp"

#define GS_EMBREE(function) GS_LOADED("libembree3.so.3", function)

namespace gridstride::benchmarks {
namespace {

using namespace tracing;

/// The hammer hangs across the room, above the short block.
Scene hammer_in_box() {
  const char* const folder =
      std::getenv("GRIDSTRIDE_SCENES");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  if (folder == nullptr) throw RunError("GRIDSTRIDE_SCENES is not set");
  io::Assets assets;
  assets.scene.instances =
      assets.model(std::filesystem::path(folder) / "cornell/CornellBox-Original.obj").parts;
  Instance hammer = assets.model(std::filesystem::path(folder) / "hammer/hammer.obj").parts[0];
  hammer.transform = {{{0, 0, 0.2, 0}, {0.2, 0, 0, 1.1}, {0, 0.2, 0, 0.45}}};
  assets.scene.instances.push_back(hammer);
  assets.scene.camera = Camera{.from = {0, 1, 3.7}, .at = {0, 1, 0}};
  return assets.scene;
}

double race_render(Race& race, const Scene& scene, const RenderOptions& options) {
  RenderResult result;
  race.time("gridstride", [&] { result = render(race.context, scene, options); });
  race.figures["rays: gridstride"] = static_cast<double>(result.rays);
  return std::accumulate(result.radiance.begin(), result.radiance.end(), 0.0) /
         static_cast<double>(result.radiance.size());
}

void race_example(Race& race, const std::string& name, std::int64_t samples) {
  io::RenderJob job = io::read_render_job({"examples/render/" + name + ".toml"});
  job.options.samples = samples;
  [[maybe_unused]] const double mean = race_render(race, job.assets.scene, job.options);
#if GRIDSTRIDE_CUDA
  if (name != "spheres" || race.context.stream() == nullptr) return;
  std::int64_t rays = 0;
  race.time("Every sphere", [&] {
    Race::agree(mean, trace_every_sphere(race.context, job.assets.scene, job.options, rays), 0.03);
  });
  race.figures["rays: Every sphere"] = static_cast<double>(rays);
#endif
}

/// The rays of diffuse paths that start from all round the scene.
std::vector<Ray> bouncing_rays(const World& world, std::size_t count) {
  Bounds<float> box;
  for (int k = 0; k < 4; ++k) {
    const auto& planes = world.nodes[0].planes;
    box.add({{planes[0][k], planes[2][k], planes[4][k]}, {planes[1][k], planes[3][k], planes[5][k]}});
  }
  std::mt19937 bits(1);  // NOLINT(*-random-generator-seed,cert-*): the same rays each time
  const auto draw = [&] { return uniform(bits()); };
  std::vector<Ray> rays;
  while (rays.size() < count) {
    const Vec from =
        along(box.middle(), unit(Vec{draw(), draw(), draw()} - grey(0.5F)), length(box.high - box.low));
    Ray ray{from, unit(box.low + ((box.high - box.low) * Vec{draw(), draw(), draw()}) - from)};
    for (int bounce = 0; bounce < 5; ++bounce) {
      rays.push_back({ray.origin, ray.direction});
      const Hit hit = trace<false>(world, ray);
      if (hit.shape == nothing) break;
      const Surface<false> surface(world, ray, hit);
      const Vec side = surface.normal * std::copysign(1.0F, -dot(surface.normal, ray.direction));
      ray = {along(surface.point, side, 1e-4F * length(box.high - box.low)),
             frame_about(side).transposed(Lobes({}, {}).sample(1, draw(), draw()))};
    }
  }
  return rays;
}

void race_traversal(Race& race, const Scene& scene) {
  const Tables tables(1, scene, {{}, 1});
  const World world = tables.on_host();
  const std::vector<Ray> rays = bouncing_rays(world, 1 << 20);
  double own = 0;
  race.time("gridstride", [&] {
    own = 0;
    for (const Ray& ray : rays) {
      if (const Hit hit = trace<true>(world, ray); hit.shape != nothing) own += hit.distance;
    }
  });

  const std::size_t count = build_geometry(1, scene, {{}, 1}).triangles.size();
  RTCDevice device = GS_EMBREE(rtcNewDevice)("threads=1");
  RTCScene peer = GS_EMBREE(rtcNewScene)(device);
  RTCGeometry mesh = GS_EMBREE(rtcNewGeometry)(device, RTC_GEOMETRY_TYPE_TRIANGLE);
  const auto buffer = GS_EMBREE(rtcSetNewGeometryBuffer);
  auto* const corners =
      static_cast<Vec*>(buffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, 12, 3 * count));
  auto* const indices =
      static_cast<unsigned*>(buffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, 12, count));
  for (unsigned k = 0; k < 3 * count; ++k) {
    corners[k] = world.triangles[k / 3].corner(static_cast<int>(k % 3));
    indices[k] = k;
  }
  GS_EMBREE(rtcCommitGeometry)(mesh);
  GS_EMBREE(rtcAttachGeometry)(peer, mesh);
  GS_EMBREE(rtcReleaseGeometry)(mesh);
  GS_EMBREE(rtcCommitScene)(peer);
  race.time("Embree", [&, intersect = GS_EMBREE(rtcIntersect1)] {
    RTCIntersectContext context{};
    rtcInitIntersectContext(&context);
    double total = 0;
    for (const Ray& ray : rays) {
      const auto [x, y, z] = ray.origin;
      RTCRayHit query{
          .ray = {x, y, z, 0, ray.direction.x, ray.direction.y, ray.direction.z, 0, far_away, ~0U, 0, 0},
          .hit = {}};
      intersect(peer, &context, &query);
      if (query.ray.tfar < far_away) total += query.ray.tfar;
    }
    Race::agree(own, total, 1e-4);
  });
  GS_EMBREE(rtcReleaseScene)(peer);
  GS_EMBREE(rtcReleaseDevice)(device);
  race.figures["rays: gridstride"] = race.figures["rays: Embree"] = static_cast<double>(rays.size());
}

/// A rippled sheet.
void race_loading(Race& race, int side) {
  std::string text;
  for (int k = 0; k < side * side; ++k) {
    const int row = k / side;
    text += fmt::format("v {:.6f} {:.6f} {:.6f}\n", 0.01 * (k % side),
                        std::sin(0.1 * row) * std::cos(0.07 * (k % side)), 0.01 * row);
  }
  for (int k = 1; k < side * (side - 1); ++k) {
    if (k % side != 0)
      text += fmt::format("f {0} {1} {2}\nf {1} {3} {2}\n", k, k + 1, k + side, k + side + 1);
  }
  const auto file =
      std::filesystem::temp_directory_path() / fmt::format("gridstride-{:08x}.obj", std::random_device()());
  io::write_whole(file, text);
  Context two = Context::cpu(2);
  race.time("gridstride", [&] {
    render(two, io::read_render_job({file}).assets.scene, {.width = 1, .height = 1, .samples = 1});
  });
  std::filesystem::remove(file);
}

const bool added = [] {
  for (const auto& [device, samples] : {std::pair{"gpu", 100}, {"cpu", 1}}) {
    for (const std::string name : {"spheres", "box", "vases"})
      add_race(device, fmt::format("Render {}, {} samples", name, samples),
               [=, count = samples](Race& race) { race_example(race, name, count); });
    add_race(device, fmt::format("Render the hammer in the box, 1024^2, {} samples", samples),
             [count = samples](Race& race) {
               race_render(race, hammer_in_box(), {.width = 1024, .height = 1024, .samples = count});
             });
  }
  add_race("cpu", "Render traversal, the hammer in the box",
           [](Race& race) { race_traversal(race, hammer_in_box()); });
  add_race("cpu", "Render traversal, the hammer alone", [](Race& race) {
    Scene scene = hammer_in_box();
    scene.instances = {scene.instances.back()};
    race_traversal(race, scene);
  });
  add_race("cpu", "Render loading and building, a million triangles on 2 cores",
           [](Race& race) { race_loading(race, 709); });
  return true;
}();

}  // namespace
}  // namespace gridstride::benchmarks
