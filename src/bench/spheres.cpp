#include <fmt/format.h>

#include <numeric>
#include <random>

#include "bench/problems.hpp"
#include "gridstride/render.hpp"

namespace gridstride::standard {
namespace {

/// Returns a scene of small spheres of three materials strewn on a large one, under a white sky.
Scene strewn_spheres() {
  Scene scene{.materials = {{.color = {0.5F, 0.5F, 0.5F}}},
              .spheres = {{.center = {0, -1000, 0}, .radius = 1000}},
              .camera = Camera{.from = {13, 2, 3}, .fov = 20, .aperture = 0.1},
              .sky = {.bottom = {1, 1, 1}, .top = {1, 1, 1}}};
  std::minstd_rand random(scene.spheres.size());
  const auto draw = [&] { return static_cast<float>(random() % 1024) / 1024; };
  for (int x = -11; x < 11; ++x) {
    for (int z = -11; z < 11; ++z) {
      const float choice = draw();
      const MaterialType shiny = choice < 0.95F ? MaterialType::metal : MaterialType::glass;
      scene.spheres.push_back(
          {{x + (0.6 * draw()), 0.2, z + (0.6 * draw())}, 0.2, static_cast<int>(scene.materials.size())});
      scene.materials.push_back({.type = choice < 0.8F ? MaterialType::diffuse : shiny,
                                 .color = {draw(), draw(), draw()},
                                 .roughness = draw() / 2});
    }
  }
  return scene;
}

}  // namespace

void many_spheres(Trial& trial) {
  const Scene scene = strewn_spheres();
  const int height = trial.experiment.card ? 800 : 200;
  const RenderOptions options{
      .width = 3 * height / 2,
      .height = height,
      .samples = trial.experiment.card ? 256 : 2 * trial.experiment.context.resources().threads};
  trial.description = fmt::format("{} spheres at {} x {}, with {} samples a pixel", scene.spheres.size(),
                                  options.width, options.height, options.samples);
  RenderResult result;
  trial.time([&] { result = render(trial.experiment.context, scene, options); });
  trial.units = result.rays;
  const std::vector<float>& pixels = result.radiance;
  const double mean = std::accumulate(pixels.begin(), pixels.end(), 0.0) / static_cast<double>(pixels.size());
  probing::verify(pixels.front() == 1 && mean > 0.25 && mean < 0.75,
                  "the brightness of the sky and of a grey ground");
}

}  // namespace gridstride::standard
