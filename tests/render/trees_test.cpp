#include "render/tables.hpp"
#include "render/traverse.hpp"
#include "support/arrays.hpp"
#include "support/checks.hpp"
#include "support/scenes.hpp"

namespace gridstride::testing {
namespace {

using namespace tracing;

/// Möller and Trumbore's test and the plain quadratic, in f64, on every shape of the scene as given.
double nearest_of_all(const Scene& scene, Exact origin, Exact direction) {
  double nearest = far_away;
  const auto offer = [&](double distance) { nearest = distance > 0 ? std::min(nearest, distance) : nearest; };
  for (const auto& [mesh, material, transform] : scene.instances) {
    for (const auto& corners : scene.meshes[mesh].triangles) {
      const auto corner = [&, map = transform, own = mesh](int k) {
        return linear_part(map)(position(scene.meshes[own], corners[k])) + shift_of(map);
      };
      const Exact first = corner(0);
      const Exact b = corner(1) - first;
      const Exact c = corner(2) - first;
      const double volume = dot(b, cross(direction, c));
      const double u = dot(origin - first, cross(direction, c)) / volume;
      const double v = dot(direction, cross(origin - first, b)) / volume;
      if (u >= 0 && v >= 0 && u + v <= 1) offer(dot(c, cross(origin - first, b)) / volume);
    }
  }
  for (const auto& [center, radius, material] : scene.spheres) {
    const Exact offset = vector_of(center) - origin;
    const double half =
        std::sqrt(std::pow(dot(offset, direction), 2) - dot(offset, offset) + (radius * radius));
    for (const double sign : {-1, 1}) offer(dot(offset, direction) + (sign * half));
  }
  return nearest;
}

TEST(Trees, FindWhatTestingEveryShapeFinds) {
  for (const unsigned count : {1, 2, 5, 17, 90}) {
    const auto numbers = noise<float>(4000, count);
    auto draw_point = [&, k = 0]() mutable {
      k += 3;
      return Vec{numbers[k], numbers[k + 1], numbers[k + 2]};
    };
    Scene scene{.materials = {{}}, .meshes = {{}, globe(2)}, .instances = {{}}};
    for (unsigned k = 0; k < count; ++k) {
      const Vec middle = draw_point();
      for (int corner = 0; corner < 3; ++corner) {
        const auto [x, y, z] = along(middle, draw_point(), 0.6F);
        scene.meshes[0].positions.push_back({x, y, z});
      }
      scene.meshes[0].triangles.push_back({3 * k, (3 * k) + 1, (3 * k) + 2});
      if (k % 9 == 1) scene.spheres.push_back({{middle.y, middle.z, middle.x}, 0.2});
      if (k % 15 == 1)
        scene.instances.push_back(
            {1, 0, {{{0.3, 0.1, 0, middle.z}, {0, -0.2, 0, middle.x}, {0.1, 0, 0.2, middle.y}}}});
    }
    const Tables tables(2, scene, {{}, 1});
    const World world = tables.on_host();
    for (int k = 0; k < 300; ++k) {
      const Vec origin = draw_point();
      const Ray ray{origin, k % 10 == 0 ? Vec{0, -1, 0} : unit(draw_point() - origin)};
      const double expected = nearest_of_all(scene, ray.origin.as<double>(), ray.direction.as<double>());
      ASSERT_NEAR(trace<true>(world, ray).distance, expected, 2e-5) << count << " shapes, ray " << k;
      ASSERT_EQ((trace<true, true>(world, ray, {}, 0.5).shape != nothing), expected < 0.5);
    }
  }
}

TEST(Trees, NoRayPassesBetweenTriangles) {
  const Scene scene{
      .materials = {{}}, .meshes = {globe(36)}, .instances = {{}}};  // enough to be built in parallel
  const Tables tables(2, scene, {{}, 1});
  const World world = tables.on_host();
  const Mesh& mesh = scene.meshes[0];
  for (const Vec origin : {Vec{}, {0.3F, -0.2F, 0.1F}}) {
    for (const auto& [a, b, c] : mesh.triangles) {
      for (const float share : {0.0F, 0.37F}) {
        const Vec target = mixed(vector_of(mesh.positions[a]), vector_of(mesh.positions[c]), share);
        ASSERT_NE(trace<true>(world, {origin, unit(target - origin)}).shape, nothing);
      }
    }
  }
}

TEST(Trees, StayShallowWhateverTheShapes) {
  std::vector<Leaf> leaves;
  for (unsigned k = 0; k < 3000; ++k) {
    const Vec corner =
        grey(std::exp2(-static_cast<float>(std::min(k, 110U)) * 0.7F + 17));  // nested, and then all alike
    leaves.push_back({{corner, corner * 1.1F}, reference(sphere_kind, k)});
  }
  std::vector<Node> nodes(1);
  build_tree(1, leaves, 0, nodes);
  std::vector<int> depths(nodes.size());
  std::vector<int> seen(leaves.size());
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    for (const Reference child : nodes[k].children) {
      if (kind_of(child) == node_kind) depths[child] = depths[k] + 1;
      if (kind_of(child) == sphere_kind) ++seen[index_of(child)];
    }
  }
  EXPECT_LT(std::ranges::max(depths), max_tree_depth);
  EXPECT_THAT(seen, ::testing::Each(1));
}

}  // namespace
}  // namespace gridstride::testing
