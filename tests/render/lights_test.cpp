/// Punctual lights, one-sided lamps and rough glass, against closed forms.
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/scenes.hpp"

namespace gridstride::testing {
namespace {

constexpr double degree = std::numbers::pi / 180;
/// With this intensity or irradiance, a white floor's radiance is the geometric factor alone.
constexpr Rgb pi_units{std::numbers::pi_v<float>, std::numbers::pi_v<float>, std::numbers::pi_v<float>};
constexpr Material black_paint{.color = {0, 0, 0}};

/// A white floor, of which the camera sees only the origin.
Scene floor_under(std::vector<Light> lights) {
  return {.materials = {{.color = {1, 1, 1}}},
          .meshes = {square(8)},
          .instances = {{}},
          .camera = Camera{.from = {2, 0.6, 0}, .fov = 0.001},
          .lights = std::move(lights)};
}

/// Adds a level square at a height above the origin.
void add_pane(Scene& scene, const Material& material, float side, float height) {
  scene.instances.push_back(
      {static_cast<int>(scene.meshes.size()), static_cast<int>(scene.materials.size())});
  scene.meshes.push_back(square(side, height));
  scene.materials.push_back(material);
}

class Lights : public OnBackend {
 protected:
  double brightness(const Scene& scene, std::int64_t samples = 1, int depth = 64) {
    return mean_of(
        render(context(), scene, {.width = 8, .height = 8, .samples = samples, .depth = depth}).radiance);
  }
};

TEST_P(Lights, APointFollowsTheInverseSquareLawAtAnyScale) {
  for (const double scale : {1.0, 1e-12, 1e12}) {
    const auto intensity = static_cast<float>(std::numbers::pi * scale * scale);
    Scene scene = floor_under(
        {{.intensity = {intensity, intensity, intensity}, .position = {0, 4 * scale, 3 * scale}}});
    scene.instances[0].transform = placed(scale, {});
    scene.camera = moved(scene.camera.value_or(Camera{}), placed(scale, {}));
    EXPECT_NEAR(brightness(scene), 0.8 / 25, 1e-6) << scale;
    scene.lights[0].range = 10 * scale;
    EXPECT_NEAR(brightness(scene), 0.8 / 25 * 15 / 16, 1e-6) << scale;
    scene.lights[0].range = 4.9 * scale;
    EXPECT_EQ(brightness(scene), 0) << scale;
  }
}

TEST_P(Lights, OnlyWhatLiesBeforeALightShadowsIt) {
  Scene scene = floor_under({{.intensity = pi_units, .position = {0, 2, 0}}});
  add_pane(scene, black_paint, 1, 2.01F);
  EXPECT_NEAR(brightness(scene), 0.25, 1e-5);
  add_pane(scene, black_paint, 1, 1.99F);
  EXPECT_EQ(brightness(scene), 0);
}

TEST_P(Lights, ASpotFadesBetweenItsAngles) {
  const double share =
      (std::cos(30 * degree) - std::cos(40 * degree)) / (std::cos(20 * degree) - std::cos(40 * degree));
  for (const auto& [angle, expected] : {std::pair{19, 1.0}, {30, share * share}, {41, 0}, {180, 0}}) {
    const Light spot{LightType::spot,
                     pi_units,
                     {0, 1, 0},
                     {0, -2 * std::cos(angle * degree), 2 * std::sin(angle * degree)},
                     20,
                     40};
    EXPECT_NEAR(brightness(floor_under({spot})), expected, 1e-4) << angle;
  }
}

TEST_P(Lights, ManyLightsAddUp) {
  Scene scene =
      floor_under({{.type = LightType::directional, .intensity = pi_units, .direction = {3, -4, 0}}});
  double expected = 0.8;
  for (int k = 1; k <= 100; ++k) {
    scene.lights.push_back({.intensity = {static_cast<float>(k), 0, 1}, .position = {0, 1.0 * k, 0}});
    expected += (k + 1) / (3 * std::numbers::pi * k * k);
  }
  EXPECT_NEAR(brightness(scene, 512) / expected, 1, 0.01);
  scene.sky = white_sky;
  EXPECT_NEAR(brightness(scene, 512) / (expected + 1), 1, 0.01);
}

TEST_P(Lights, ASunGivesItsIrradianceWhateverItsSize) {
  for (const double diameter : {0.0, 0.02, 0.53, 100.0}) {
    const Light sun{
        .type = LightType::sun, .intensity = pi_units, .direction = {3, -4, 0}, .diameter = diameter};
    EXPECT_NEAR(brightness(floor_under({sun}), 512), 0.8, 0.005) << diameter;
  }
}

TEST_P(Lights, ASunHasADiscAndAPenumbra) {
  Scene scene = floor_under({{.type = LightType::sun, .intensity = pi_units}});
  // The roof's edge is straight above the origin, and so hides half of the disc.
  add_pane(scene, black_paint, 2, 1);
  scene.instances[1].transform = placed(1, {0, 0, 1});
  EXPECT_NEAR(brightness(scene, 512), 0.5, 0.01);
  const double radiance = std::pow(std::sin(0.265 * degree), -2);
  for (const auto& [angle, expected] : {std::pair{0.26, 1.0}, {0.27, 0}}) {
    scene.camera =
        Camera{.from = {0, 2, 0}, .at = {std::tan(angle * degree), 3, 0}, .up = {0, 0, 1}, .fov = 0.001};
    EXPECT_NEAR(brightness(scene) / radiance, expected, 1e-4) << angle;
  }
}

TEST_P(Lights, AWindowPassesWhatItDoesNotReflect) {
  // Each face reflects 4% head on, so a sheet passes 0.96 / 1.04 of the light.
  const Material window{.type = MaterialType::glass, .color = {0.5, 0.5, 0.5}, .thin = true};
  const double passed = 0.5 * 0.96 / 1.04;
  Scene scene = floor_under({{.intensity = pi_units, .position = {0, 2, 0}}});
  for (const float height : {1.0F, 1.5F, 2.5F}) add_pane(scene, window, 2, height);
  EXPECT_NEAR(brightness(scene, 1, 1), 0.25 * passed * passed, 1e-5);
  // Paths find a wide sun through the glass too, and it must not count twice. The floor is dark, so that
  // hardly any light comes back down from the glass.
  scene.materials[0].color = {0.01F, 0.01F, 0.01F};
  scene.instances.resize(2);
  scene.lights = {{.type = LightType::sun, .intensity = pi_units, .diameter = 60}};
  EXPECT_NEAR(brightness(scene, 512) / (0.01 * passed), 1, 0.01);
}

TEST_P(Lights, AOneSidedLampIsDarkBehindButStillScatters) {
  const double slant = 0.5 / std::hypot(0.5, 1);
  Scene scene = floor_under({});
  add_pane(scene, {.color = {0, 0, 0}, .emission = {1, 1, 1}, .lamp_sides = 1}, 1, 1);
  EXPECT_EQ(brightness(scene, 16), 0);
  scene.instances[1].transform = {{{1, 0, 0, 0}, {0, -1, 0, 2}, {0, 0, 1, 0}}};
  EXPECT_NEAR(brightness(scene, 512), 4 / std::numbers::pi * slant * std::atan(slant), 0.001);
  scene.materials[1].color = {0.5, 0.5, 0.5};
  scene.sky = white_sky;
  scene.camera = Camera{.from = {1, 3, 0}, .at = {0, 1, 0}, .fov = 1};
  EXPECT_NEAR(brightness(scene, 16), 0.5, 1e-5);
}

TEST_P(Lights, RoughGlassHasWaltersPeaks) {
  // Head on, the BSDF is F D / 4 in reflection, and (1 − F) D / (η − 1)² in transmission, with D = 1 / (π
  // α²).
  Scene scene = floor_under({{.type = LightType::directional, .intensity = pi_units}});
  scene.materials = {{.type = MaterialType::glass, .color = {1, 1, 1}, .roughness = 0.2F}};
  scene.camera = Camera{.from = {0, 1, 0}, .up = {0, 0, 1}, .fov = 0.001};
  const double alpha = 0.04;
  EXPECT_NEAR(brightness(scene) * alpha * alpha, 0.04 / 4, 1e-4);
  scene.lights[0].direction = {0, 1, 0};
  EXPECT_NEAR(brightness(scene) * alpha * alpha, 0.96 / 0.25, 0.01);
}

TEST_P(Lights, RoughGlassVanishesAmongLampsToo) {
  // Light sampling and the glass's own samples must share the light without loss, on both of its sides.
  const Scene room{.materials = {lamp, {.type = MaterialType::glass, .color = {1, 1, 1}, .roughness = 0.6F}},
                   .spheres = {{{}, 4, 0}, {{}, 1, 1}},
                   .camera = Camera{.from = {0, 0, 3}, .fov = 30}};
  EXPECT_NEAR(brightness(room, 512), 1, 0.01);
}

TEST_P(Lights, BadOnesAreRefused) {
  for (const Light& light : {Light{.intensity = {-1, 0, 0}},
                             {.position = {NAN, 0, 0}},
                             {.type = LightType::spot, .direction = {}},
                             {.type = LightType::spot, .inner_angle = 50},
                             {.type = LightType::sun, .diameter = 200},
                             {.range = 0}})
    EXPECT_THROW(brightness(floor_under({light})), InputError);
}

ON_BOTH_DEVICES(Lights);

}  // namespace
}  // namespace gridstride::testing
