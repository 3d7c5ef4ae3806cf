/// Whole pictures against radiances that are known exactly.
#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/scenes.hpp"

namespace gridstride::testing {
namespace {

constexpr Rgb white{1, 1, 1};
constexpr Material half_grey{.color = {0.5, 0.5, 0.5}};
/// At the origin, from the side.
constexpr Camera spot_meter{.from = {2, 0.6, 0}, .fov = 0.01};
constexpr Camera overhead{.from = {0, 5, 0}, .up = {0, 0, -1}, .height = 1};

class Pictures : public OnBackend {
 protected:
  double brightness(const Scene& scene, std::int64_t samples = 1024, int depth = 200) {
    return mean_of(
        render(context(), scene, {.width = 8, .height = 8, .samples = samples, .depth = depth}).radiance);
  }
  /// Of 2 by 2 pixels.
  std::vector<float> pass(const Scene& scene, RenderPass which) {
    return render(context(), scene, {.width = 2, .height = 2, .passes = {which}}).passes.at(which);
  }
};

TEST_P(Pictures, WhatAbsorbsNothingVanishesInAFurnace) {
  for (const Material& material :
       {Material{.color = white},
        {.type = MaterialType::metal, .color = white},
        {.type = MaterialType::metal, .color = white, .roughness = 0.3F},
        {.type = MaterialType::metal, .color = white, .roughness = 1},
        {.type = MaterialType::pbr, .color = white},
        {.type = MaterialType::pbr, .color = white, .roughness = 0.6F},
        {.type = MaterialType::glass, .color = white, .ior = 2.4F},
        {.type = MaterialType::glass, .color = white, .roughness = 0.3F},
        {.type = MaterialType::glass, .color = white, .roughness = 1, .ior = 1.33F},
        {.type = MaterialType::glass, .color = white, .roughness = 0.7F, .thin = true},
        {.type = MaterialType::glass, .color = white, .thin = true}}) {
    const Camera close{.from = {0, 0, 3}, .fov = 30};
    const auto kind = std::pair{static_cast<int>(material.type), material.roughness};
    EXPECT_NEAR(brightness({.materials = {material}, .spheres = {{}}, .camera = close, .sky = white_sky}), 1,
                0.01)
        << ::testing::PrintToString(kind);
    // Its shading normals are far from its faces'.
    EXPECT_NEAR(brightness({.materials = {material},
                            .meshes = {globe(3, true)},
                            .instances = {{}},
                            .camera = close,
                            .sky = white_sky}),
                1, 0.01)
        << ::testing::PrintToString(kind);
  }
}

TEST_P(Pictures, AGlowingRoomSumsItsBounces) {
  Scene room{.materials = {{.color = {0.5, 0.5, 0.5}, .emission = white}},
             .spheres = {{}},
             .camera = Camera{.from = {0.2, 0, 0.5}}};
  EXPECT_EQ(brightness(room, 4, 0), 1);
  EXPECT_NEAR(brightness(room, 256, 2), 1.75, 1e-3);
  EXPECT_NEAR(brightness(room), 2, 0.012);
  room.spheres.clear();
  room.meshes = {globe(5)};
  room.instances = {{}};
  EXPECT_NEAR(brightness(room), 2, 0.012);
}

TEST_P(Pictures, FormFactorsHoldAtAnyScaleAndPlace) {
  const double slant = 0.5 / std::hypot(0.5, 1);
  const double under_square = 0.5 * 4 / std::numbers::pi * slant * std::atan(slant);
  for (const auto& [scale, shift] : {std::pair{1.0, 0.0}, {1e-18, 0}, {1e18, 0}, {1, 1e9}}) {
    const Transform place = placed(scale, {shift, -2 * shift, shift});
    Scene scene{.materials = {half_grey, lamp},
                .meshes = {square(8), square(1, 1)},
                .instances = {{0, 0, place}, {1, 1, place}},
                .camera = moved(spot_meter, place)};
    EXPECT_NEAR(brightness(scene) / under_square, 1, 0.003) << scale << " at " << shift;
    scene.instances.pop_back();
    scene.spheres = {{{shift, (2 * scale) - (2 * shift), shift}, 0.5 * scale, 1}};
    EXPECT_NEAR(brightness(scene) / (0.5 / 16), 1, 0.003) << scale << " at " << shift;
  }
}

TEST_P(Pictures, NoSurfaceShadowsItself) {
  const Transform tilted{{{0.8, -0.6, 0, 0}, {0.6, 0.8, 0, 0}, {0, 0, 1, 0}}};
  for (const double size : {1.0, 1e4}) {
    Scene scene{.materials = {half_grey},
                .meshes = {square(static_cast<float>(10 * size))},
                .instances = {{0, 0, tilted}},
                .camera = moved(Camera{.from = {0, 1, 0.5}}, tilted),
                .sky = white_sky};
    EXPECT_NEAR(brightness(scene), 0.5, 1e-6);
    scene.instances = {};
    scene.spheres = {{{6 * size, -8 * size, 0}, 10 * size}};
    EXPECT_NEAR(brightness(scene), 0.5, 1e-6);
  }
}

TEST_P(Pictures, ASmallShadowSurvivesOnAVastGround) {
  for (const double size : {1e2, 1e4, 1e6}) {
    // A ball hides a quarter of the sky from the point beneath it.
    Scene scene{.materials = {{.color = white}, {.color = {0, 0, 0}}},
                .meshes = {square(static_cast<float>(size))},
                .instances = {{}},
                .spheres = {{{0, 0.2, 0}, 0.1, 1}},
                .camera = Camera{.from = {2, 0.6, 0}, .at = {0.1, 0.03, 0}, .fov = 0.01},
                .sky = white_sky};
    EXPECT_NEAR(brightness(scene), 0.75, 0.007) << size;
    Scene level = scene;
    level.camera = spot_meter;  // which puts the ground at just 0
    EXPECT_NEAR(brightness(level), 0.75, 0.007) << size;
    scene.instances = {};
    scene.spheres.push_back({{0, -size, 0}, size});
    EXPECT_NEAR(brightness(scene), 0.75, 0.007) << size;
  }
}

TEST_P(Pictures, NoLightLeaksIntoAClosedMesh) {
  Scene scene{.materials = {{.color = white}},
              .meshes = {globe(4)},
              .instances = {{0, 0, placed(1.37, {0.1, 0.2, 0.3})}},
              .camera = Camera{.from = {0, 0, 0.1}},
              .sky = white_sky};
  EXPECT_EQ(brightness(scene, 16), 0);
  scene.instances.push_back({0, 0, placed(1, {9, 0, 0})});  // which makes both placements
  EXPECT_EQ(brightness(scene, 16), 0);
}

TEST_P(Pictures, GlassFollowsFresnelAndSnell) {
  // At Brewster's angle, under a lamp that only the reflection meets.
  Scene scene{.materials = {{.type = MaterialType::glass, .color = white}, lamp},
              .meshes = {square(1), square(20, 2)},
              .instances = {{0, 0}, {1, 1}},
              .camera = Camera{.from = {1.5, 1, 0}, .fov = 0.01}};
  const double reflectance = std::pow(1.25 / 3.25, 2) / 2;
  EXPECT_NEAR(brightness(scene, 4096), reflectance, 0.002);
  // A small lamp on the refracted ray alone. Radiance falls by the square of the index on its way out.
  scene.meshes[1] = square(0.1F);
  scene.instances[1].transform = placed(1, {-1, -1.5, 0});
  EXPECT_NEAR(brightness(scene, 4096), (1 - reflectance) / 2.25, 0.001);
}

TEST_P(Pictures, ASunInTheSkyMapLightsAFloorByItsCosine) {
  Image map{64, 32, {}, std::vector<float>(4 * 64 * 32)};
  std::fill_n(&map.floats[4 * ((8 * 64) + 48)], 3, 1000);  // towards +x, at 48 degrees from the zenith
  const double down = std::numbers::pi * 8.5 / 32;
  const double expected =
      0.5 / std::numbers::pi * 1000 * std::pow(std::numbers::pi / 32, 2) * std::sin(down) * std::cos(down);
  Scene scene{.images = {map},
              .materials = {half_grey},
              .meshes = {square(8)},
              .instances = {{}},
              .camera = spot_meter,
              .sky = {white, white, 0}};
  EXPECT_NEAR(brightness(scene) / expected, 1, 0.02);
  scene.materials.push_back({.color = {0, 0, 0}});
  scene.spheres = {{{3, 3, 0}, 1.5, 1}};
  EXPECT_EQ(brightness(scene, 16), 0);
  scene.sky.rotation = 90;  // to −z
  EXPECT_NEAR(brightness(scene) / expected, 1, 0.02);
  scene.spheres[0].center = {0, 3, -3};
  EXPECT_EQ(brightness(scene, 16), 0);
}

TEST_P(Pictures, HolesLetTheirShareOfLightThrough) {
  const Image stripes{2, 1, {0, 0, 0, 255, 0, 0, 0, 51}};
  Scene scene{.images = {stripes},
              .materials = {{.color = {0, 0, 0}, .opacity_texture = Texture{.nearest = true}}},
              .meshes = {square(1)},
              .instances = {{}},
              .camera = overhead,
              .sky = white_sky};
  EXPECT_NEAR(brightness(scene), 0.4, 0.005);
  scene.materials[0].cutoff = 0.5;
  EXPECT_EQ(brightness(scene, 16), 0.5);

  const Scene bubble{.materials = {{.color = {0, 0, 0}, .opacity = 0.5}},
                     .spheres = {{}},
                     .camera = overhead,
                     .sky = white_sky};
  EXPECT_NEAR(brightness(bubble), 0.25, 0.007);

  // Two veils between a lamp and a floor.
  Scene veiled{.materials = {half_grey, lamp, {.color = {0, 0, 0}, .opacity = 0.5}},
               .meshes = {square(8), square(1, 0.8F)},
               .instances = {{0, 0}, {1, 2}, {1, 2, placed(1, {0, 0.1, 0})}},
               .spheres = {{{0, 2, 0}, 0.5, 1}},
               .camera = spot_meter};
  EXPECT_NEAR(brightness(veiled) / (0.5 / 16), 0.25, 0.006);
}

TEST_P(Pictures, AOneSidedSurfaceKeepsItsFrontInAMirror) {
  Material panel = lamp;
  panel.two_sided = false;
  Scene scene{.materials = {panel},
              .meshes = {square(2)},
              .instances = {{}},
              .camera = overhead,
              .sky = {{0.25, 0.25, 0.25}, {0.25, 0.25, 0.25}}};
  EXPECT_EQ(brightness(scene, 1), 1);
  scene.instances[0].transform[0][0] = -1;
  EXPECT_EQ(brightness(scene, 1), 1);
  scene.instances[0].transform[1][1] = -1;
  EXPECT_EQ(brightness(scene, 1), 0.25);
}

TEST_P(Pictures, PassesShowTexturesNormalsAndDistance) {
  const Image colours{2, 2, {255, 0, 0, 255, 0, 255, 0, 255, 0, 0, 255, 255, 188, 188, 188, 255}};
  const Image leaning{1, 1, {}, {0.74F, 0.8F, 0.82F, 1}};  // (0.48, 0.6, 0.64)
  const Scene scene{.images = {colours, leaning},
                    .materials = {{.color = white,
                                   .color_texture = Texture{.nearest = true},
                                   .normal_texture = Texture{1}}},
                    .meshes = {square(1)},
                    .instances = {{}},
                    .camera = overhead};
  EXPECT_LT(largest_difference(pass(scene, RenderPass::albedo),
                               std::vector<float>{1, 0, 0, 0, 1, 0, 0, 0, 1, 0.5029F, 0.5029F, 0.5029F}),
            1e-4);
  EXPECT_THAT(pass(scene, RenderPass::depth), ::testing::Each(::testing::FloatNear(5, 1e-5)));
  const auto normals = pass(scene, RenderPass::normal);
  EXPECT_LT(
      largest_difference(std::vector(normals.begin(), normals.begin() + 3), std::vector{0.48, 0.64, -0.6}),
      1e-5);
}

TEST_P(Pictures, ALensSpreadsAPointOverItsCircleOfConfusion) {
  // Twice as far as the focus, the blur is as wide as the aperture.
  const Scene scene{
      .materials = {lamp},
      .spheres = {{{0, 0, -20}, 0.25}},
      .camera = Camera{.from = {0, 0, 0}, .at = {0, 0, -1}, .fov = 0.001, .aperture = 1, .focus = 10}};
  EXPECT_NEAR(brightness(scene), 0.25, 0.006);
}

/// Every kind of thing at once.
Scene medley() {
  const Transform sheared{{{0.5, 0.2, 0, 1}, {0, -0.4, 0.1, 0.5}, {0.1, 0, 0.6, 0}}};
  Mesh ball = globe(6, true);
  ball.colors.assign(ball.positions.size(), {1, 0.5, 0.5});
  return {.images = {{2, 2, noise<std::uint8_t>(16)}},
          .materials =
              {{.type = MaterialType::pbr, .roughness = 0.4F, .metallic = 0.3F, .color_texture = Texture{}},
               {.type = MaterialType::glass},
               lamp},
          .meshes = {square(6), ball, ball},
          .instances = {{0, 0}, {1, 1, placed(0.5, {-1, 0.6, 0})}, {1, 0, sheared}},
          .spheres = {{{0, 2, 0}, 0.5, 2}},
          .sky = {white, white, 0}};
}

TEST_P(Pictures, APixelIsTheMeanOverItsArea) {
  const Scene scene{.materials = {lamp}, .meshes = {square(0.5F)}, .instances = {{}}, .camera = overhead};
  const auto picture = render(context(), scene, {.width = 3, .height = 3, .samples = 16'384}).radiance;
  // The lamp fills the middle pixel, a quarter of those beside it, and a sixteenth of the corners.
  EXPECT_EQ(picture[3 * 4], 1);
  EXPECT_NEAR(picture[3 * 1], 0.25, 0.015);
  EXPECT_NEAR(picture[3 * 8], 0.0625, 0.008);
}

TEST_P(Pictures, TheBitsDoNotDependOnHowTheWorkIsSplit) {
  RenderOptions options{.width = 37, .height = 23, .samples = 70};
  const RenderResult whole = render(context(), medley(), options);
  for (const int ways : {1, 7}) {
    Context other = split(ways);
    const RenderResult again = render(other, medley(), options);
    EXPECT_TRUE(same_bits(again.radiance, whole.radiance));
    EXPECT_EQ(again.rays, whole.rays);
  }
  options.progress = [](std::int64_t, std::int64_t) { return false; };
  const RenderResult stopped = render(context(), medley(), options);
  EXPECT_LT(stopped.samples, 70);
  EXPECT_TRUE(same_bits(
      stopped.radiance,
      render(context(), medley(), {.width = 37, .height = 23, .samples = stopped.samples}).radiance));
}

TEST_P(Pictures, PlacementsAndTheCpuGiveThePictureOfCopies) {
  Scene copies = medley();
  copies.instances[2].mesh = 2;
  Context cpu = Context::cpu();
  const RenderOptions options{.width = 24, .height = 16};
  const auto expected = render(cpu, copies, options).radiance;
  const auto found = render(context(), medley(), options).radiance;
  // Rounding sends a few paths another way.
  int apart = 0;
  for (std::size_t k = 0; k < found.size(); ++k) apart += std::abs(found[k] - expected[k]) > 1e-3 ? 1 : 0;
  EXPECT_LT(apart, 20);
}

TEST_P(Pictures, TheNoiseIsTheErrorThatAnotherSeedShows) {
  const Scene scene{.materials = {half_grey},
                    .spheres = {{}},
                    .camera = Camera{.from = {0, 0, 3}, .fov = 20},
                    .sky = {{0, 0, 0}, white}};
  const RenderResult first = render(context(), scene, {.width = 48, .height = 48});
  auto gaps = render(context(), scene, {.width = 48, .height = 48, .seed = 2}).radiance;
  for (std::size_t k = 0; k < gaps.size(); ++k) gaps[k] = std::abs(gaps[k] - first.radiance[k]);
  EXPECT_NEAR(mean_of(gaps) / mean_of(first.radiance) / first.noise.value_or(0),
              2 / std::sqrt(std::numbers::pi), 0.06);
}

TEST_P(Pictures, TheAutomaticCameraShowsAllOfAModelAndLittleElse) {
  for (const auto& [width, height] : {std::pair{60, 20}, {20, 60}}) {
    const Scene scene{
        .materials = {lamp}, .meshes = {globe(4)}, .instances = {{0, 0, placed(1e-3, {5, 6, 7})}}};
    const auto picture = render(context(), scene, {.width = width, .height = height, .samples = 4}).radiance;
    EXPECT_GT(mean_of(picture), 0.05);
    for (int k = 0; k < width * height; ++k) {
      const bool rim = k < width || k % width == 0 || k % width == width - 1 || k >= width * (height - 1);
      ASSERT_TRUE(!rim || picture[3 * k] == 0);
    }
  }
}

TEST_P(Pictures, BadScenesAreRefused) {
  const auto changed = [&](const auto& change) {
    Scene scene = medley();
    change(scene);
    return [=, this] { render(context(), scene, {.width = 1, .height = 1}); };
  };
  EXPECT_THAT(changed([](Scene& scene) { scene.meshes[0].triangles[1][2] = 4; }), Refuses("vertex 4"));
  EXPECT_THAT(changed([](Scene& scene) { scene.meshes[0].positions[1][2] = NAN; }), Refuses("not finite"));
  EXPECT_THAT(changed([](Scene& scene) { scene.spheres[0].material = 3; }), Refuses("no material 3"));
  EXPECT_THAT(changed([](Scene& scene) { scene.materials[0].color[0] = 2; }), Refuses("color"));
  EXPECT_THAT(changed([](Scene& scene) { scene.images[0].width = 3; }), Refuses("four bytes"));
  EXPECT_THAT(changed([](Scene& scene) { scene.camera = Camera{.from = {0, 3, 0}}; }),
              Refuses("along its up"));
}

ON_BOTH_DEVICES(Pictures);

}  // namespace
}  // namespace gridstride::testing
