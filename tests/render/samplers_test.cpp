/// Pearson's chi-square of each sampler's directions against the density that it states.
#include <functional>
#include <random>

#include "render/punctual.hpp"
#include "render/rough_glass.hpp"
#include "render/tables.hpp"
#include "support/checks.hpp"
#include "support/scenes.hpp"

namespace gridstride::testing {
namespace {

using namespace tracing;
using Words = std::array<std::uint32_t, 4>;

/// A sampler returns zero where it gives no direction.
void expect_fit(const std::function<Vec(const Words&)>& sample, const std::function<float(Vec)>& density) {
  constexpr int cells = 8;
  constexpr int fine = 40;
  constexpr int count = 20'000;
  std::array<double, (cells * cells) + 1> expected{};
  std::array<double, (cells * cells) + 1> found{};
  const auto cell_of = [](Vec direction) {
    if (dot(direction, direction) == 0) return cells * cells;
    const auto along_axis = [](double share) {
      return std::clamp(static_cast<int>(share * cells), 0, cells - 1);
    };
    return (along_axis((direction.z + 1) / 2) * cells) +
           along_axis((std::atan2(direction.y, direction.x) / (2 * pi)) + 0.5);
  };
  expected.back() = count;
  for (int k = 0; k < cells * fine * cells * fine; ++k) {
    const int row = k / (cells * fine);
    const float z = ((static_cast<float>(row) + 0.5F) * 2 / (cells * fine)) - 1;
    const Vec direction =
        on_circle((static_cast<float>(k % (cells * fine)) + 0.5F) / (cells * fine), root(1 - (z * z)), z);
    const double share = density(direction) * 4 * pi * count / std::pow(cells * fine, 2);
    expected[cell_of(direction)] += share;
    expected.back() -= share;
  }
  std::mt19937 bits(7);  // NOLINT(*-random-generator-seed)
  const auto word = [&] { return static_cast<std::uint32_t>(bits()); };
  for (int k = 0; k < count; ++k) ++found[cell_of(sample({word(), word(), word(), word()}))];
  if (found.back() == 0) {
    EXPECT_NEAR(std::exchange(expected.back(), 0), 0, 0.005 * count);
  }
  double chi_square = 0;
  int terms = 0;
  for (std::size_t cell = 0; cell < found.size(); ++cell) {
    chi_square += std::pow(found[cell] - expected[cell], 2) / std::max(expected[cell], 5.0);
    terms += expected[cell] > 1 ? 1 : 0;
  }
  EXPECT_GT(terms, 3);
  EXPECT_LT(chi_square, terms + (4.5 * std::sqrt(2 * terms)));
}

TEST(Samplers, LobesFitTheirDensities) {
  const Vec out = unit(Vec{0.8F, 0.1F, 0.5F});
  struct Case {
    float roughness;
    float metallic;
    Vec normal;
  };
  for (const auto& [roughness, metallic, normal] :
       {Case{-1, 0, {0, 0, 1}}, {0.5, 1, {0, 0, 1}}, {1, 1, {0, 0, 1}}, {0.6F, 0.3F, {0, 0.6F, 0.8F}}}) {
    Scatterer scatterer(out, {0, 0, 1}, normal, {0.8F, 0.5F, 0.3F});
    if (roughness >= 0) scatterer.lobes.add_mirror(albedo_table().data(), roughness, metallic, 1.5);
    expect_fit(
        [&](const Words& words) {
          Vec in{};
          return scatterer.sample(uniform(words[0]), uniform(words[1]), uniform(words[2]), in) ? in : Vec{};
        },
        [&](Vec in) { return scatterer.toward(in).density; });
  }
}

TEST(Samplers, RoughGlassFitsItsDensity) {
  struct Case {
    float ratio;
    bool thin;
    Vec normal;
  };
  for (const auto& [ratio, thin, normal] :
       {Case{1.5, false, {0, 0, 1}}, {1 / 1.5F, false, {0, 0.6F, 0.8F}}, {1.5, true, {0, 0, 1}}}) {
    const Matrix<float> frame = frame_about(normal);
    // With the same words for every try, a sample fails as often as the first try does.
    const RoughGlass glass{frame, {0, 0, 1}, {frame(unit(Vec{0.6F, 0.1F, 0.7F})), Facets(0.8F), ratio, thin}};
    expect_fit(
        [&](const Words& words) {
          Vec in{};
          return glass.sample([&](int) { return words; }, in) ? in : Vec{};
        },
        [&](Vec in) { return glass.toward(in).density; });
  }
}

TEST(Samplers, TheAlbedosOfGlassAreTheIntegralsOfItsLobes) {
  constexpr int steps = 200;
  const Vec out{0.6F, 0, 0.8F};
  GlassAlbedos tables;
  tables.add(2, 0.3F, 0.3F);
  const std::uint32_t first = tables.add(1.5, 0.8F, 0.8F);
  const Albedo albedo = albedo_of(&tables.entries()[first], 0.8F, out.z);
  for (const auto& [ratio, expected] : {std::pair{1.5F, albedo[0]}, {1 / 1.5F, albedo[1]}}) {
    double integral = 0;
    for (int row = 0; row < steps; ++row) {
      const float z = ((static_cast<float>(row) + 0.5F) * 2 / steps) - 1;
      for (int column = 0; column < steps; ++column) {
        const Vec in = on_circle((static_cast<float>(column) + 0.5F) / steps, root(1 - (z * z)), z);
        integral += GlassLobes{out, Facets(0.8F), ratio}.density(in) * 4 * pi / (steps * steps);
      }
    }
    EXPECT_NEAR(integral, expected, 0.005) << ratio;
  }
}

TEST(Samplers, RoughGlassIsReciprocal) {
  // Swapping the two directions scales a refraction's BSDF by the square of the ratio of the indices.
  const Vec out = unit(Vec{0.6F, 0.1F, 0.7F});
  const Vec in = unit(Vec{-0.3F, 0.2F, -0.9F});
  const auto turned_over = [](Vec a) { return Vec{a.x, a.y, -a.z}; };
  const float entering = GlassLobes{out, Facets(0.6F), 1.5}.density(in) / -in.z;
  const float leaving = GlassLobes{turned_over(in), Facets(0.6F), 1 / 1.5F}.density(turned_over(out)) / out.z;
  EXPECT_NEAR(entering / leaving, 2.25, 1e-4);
}

TEST(Samplers, LightsFitTheirDensities) {
  Material brighter = lamp;
  brighter.emission = {3, 1, 0};
  const Image map{4, 2, {}, {1, 1, 1, 1, 9, 9, 9, 1, 0, 0, 0, 1, 2, 0, 0, 1,
                             0, 0, 0, 1, 1, 1, 1, 1, 0, 5, 0, 1, 0, 0, 0, 1}};
  const Transform turned{{{0.8, -0.6, 0, 0}, {0.6, 0.8, 0, 0}, {0, 0, 1, 0.3}}};
  for (const Scene& scene : {Scene{.materials = {lamp, brighter},
                                   .meshes = {square(2, 1)},
                                   .instances = {{0, 1, turned}},
                                   .spheres = {{{1, -1, 0.5}, 1}}},
                             {.materials = {lamp}, .spheres = {{{0.3, 0.2, 0.1}, 1}}},
                             {.images = {map},
                              .materials = {lamp},
                              .spheres = {{{1, -1, 0.5}, 1}},
                              .sky = {{1, 1, 1}, {1, 1, 1}, 0, 40}}}) {
    const Tables tables(1, scene, {{}, 1});
    const World world = tables.on_host();
    const auto density = [&](Vec direction) {
      float sum = 0;
      sky_radiance<true>(world, direction, sum);
      const Ray ray{{}, direction};
      for (const Reference shape : std::span(world.lamps, world.lamp_lottery.count)) {
        Hit hit{.shape = shape};
        if (kind_of(shape) == sphere_kind ? Probe::meets(ray, world.balls[index_of(shape)], hit)
                                          : Probe({}, direction).meets(world.triangles[index_of(shape)], hit))
          sum += lamp_density(world, ray, hit, Surface<false>(world, ray, hit).normal);
      }
      return sum;
    };
    expect_fit([&](const Words& words) { return sample_light<true>(world, {}, words).direction; }, density);
  }
}

}  // namespace
}  // namespace gridstride::testing
