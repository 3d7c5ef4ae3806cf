/// A mesh that is placed more than once is instanced, with a BVH of its own. Any other, and any that emits or
/// has only a few triangles, is copied into the top-level BVH, which is quicker to trace.
#include <algorithm>

#include "core/require.hpp"
#include "render/tables.hpp"

namespace gridstride::tracing {
namespace {

constexpr std::size_t max_shapes = std::size_t{1} << 27U;

/// Returns the cofactor matrix: the inverse's transpose, times the determinant.
Matrix<double> cofactors(const Matrix<double>& m) {
  return {cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
}

double determinant(const Matrix<double>& m) {
  return dot(m.x, cross(m.y, m.z));
}

Matrix<float> scaled(const Matrix<double>& m, double factor) {
  return {(m.x * factor).as<float>(), (m.y * factor).as<float>(), (m.z * factor).as<float>()};
}

class GeometryBuilder {
 public:
  GeometryBuilder(int threads, const Scene& scene, const Rebase& rebase)
      : threads_(threads), scene_(scene), rebase_(rebase) {}

  Geometry build() && {
    std::vector<int> uses(scene_.meshes.size());
    for (const Instance& instance : scene_.instances) ++uses[instance.mesh];
    const auto is_shared = [&](const Instance& instance) {
      // A nearly singular transform has no usable inverse to take rays into the mesh's space.
      const Matrix<double> map = linear_part(instance.transform);
      const double size = std::max({length(map.x), length(map.y), length(map.z)});
      return uses[instance.mesh] > 1 && scene_.meshes[instance.mesh].triangles.size() > 8 &&
             !emits(instance.material) && std::abs(determinant(map)) > 1e-6 * size * size * size;
    };
    std::size_t shapes = scene_.spheres.size();
    std::vector<bool> counted(uses.size());
    for (const Instance& instance : scene_.instances) {
      shapes +=
          1 +
          (is_shared(instance) && counted[instance.mesh] ? 0 : scene_.meshes[instance.mesh].triangles.size());
      counted[instance.mesh] = counted[instance.mesh] || is_shared(instance);
    }
    require(shapes <= max_shapes, "the scene has {} triangles, spheres and instances, and the limit is {}",
            shapes, max_shapes);
    made_.triangles.reserve(shapes - scene_.spheres.size() - scene_.instances.size());

    made_.nodes.emplace_back();
    for (const Sphere& sphere : scene_.spheres) add_ball(sphere);
    for (const Instance& instance : scene_.instances)
      is_shared(instance) ? add_placement(instance) : add_triangles(instance, rebase_, leaves_);
    build_tree(threads_, std::move(leaves_), 0, made_.nodes);
    return std::move(made_);
  }

 private:
  struct SharedMesh {
    Rebase rebase;
    Bounds<float> box;
    Reference root;
  };

  [[nodiscard]] bool emits(int material) const {
    return std::ranges::max(scene_.materials[material].emission) > 0;
  }

  void add_ball(const Sphere& sphere) {
    const Exact center = (vector_of(sphere.center) - rebase_.origin) * rebase_.scale;
    const double radius = sphere.radius * rebase_.scale;
    Ball ball{center.as<float>(),
              static_cast<float>(radius),
              static_cast<std::uint32_t>(sphere.material),
              0,
              sphere.radius > 128 * rebase_.view_distance,
              0};
    // This correction keeps the rounding of the centre from moving the side that is near the origin.
    ball.rest =
        static_cast<float>((radius - ball.radius) + (length(ball.center.as<double>()) - length(center)));
    if (ball.radius < 1e-15F) return;
    const Reference shape = reference(sphere_kind, made_.balls.size());
    made_.balls.push_back(ball);
    const Vec reach = grey(ball.radius * (1 + 0x1p-20F));
    leaves_.push_back({{ball.center - reach, ball.center + reach}, shape});
    // Light sampling covers only a sphere's near side, so one that can be seen into is left for paths to
    // find.
    const Material& material = scene_.materials[sphere.material];
    const bool is_rough_glass = material.type == MaterialType::glass && material.roughness > 0;
    if (emits(sphere.material) && material.opacity == 1 && !material.opacity_texture && !is_rough_glass)
      made_.lamps.push_back(shape);
  }

  void add_vertices(const Mesh& mesh, const Matrix<double>& map) {
    const Matrix<double> for_normals = cofactors(map);
    for (std::size_t k = 0; k < mesh.positions.size(); ++k) {
      const Exact normal =
          mesh.normals.empty() ? Exact{} : for_normals(vector_of(mesh.normals[k]).as<double>());
      const auto [u, v] = mesh.uvs.empty() ? std::array<float, 2>{} : mesh.uvs[k];
      made_.vertices.push_back({length(normal) > 0 ? unit(normal).as<float>() : Vec{}, u,
                                mesh.colors.empty() ? grey(1) : vector_of(mesh.colors[k]), v});
    }
    require(made_.vertices.size() <= 4 * max_shapes, "the scene has more than the limit of {} vertices",
            4 * max_shapes);
  }

  void add_triangles(const Instance& instance, const Rebase& rebase, std::vector<Leaf>& leaves) {
    const Mesh& mesh = scene_.meshes[instance.mesh];
    const Matrix<double> map = linear_part(instance.transform);
    const Rebase shifted{rebase.origin - shift_of(instance.transform), rebase.scale};
    const auto first = static_cast<std::uint32_t>(made_.vertices.size());
    Given given = mesh.normals.empty() && mesh.colors.empty() ? Given::none : Given::without_uvs;
    if (!mesh.uvs.empty()) given = Given::with_uvs;
    if (given != Given::none) add_vertices(mesh, map);
    for (auto corners : mesh.triangles) {
      if (determinant(map) < 0) std::swap(corners[1], corners[2]);  // so a mirrored face keeps its front
      const auto corner = [&](int k) { return shifted(map(position(mesh, corners[k]))); };
      const Vec a = corner(0);
      const Vec b = corner(1);
      const Vec c = corner(2);
      const Exact normal = cross(b.as<double>() - a.as<double>(), c.as<double>() - a.as<double>());
      if (length(normal) < 1e-25) continue;
      const Reference shape = reference(triangle_kind, made_.triangles.size());
      made_.triangles.push_back({{{{{a.x, b.x, c.x}, static_cast<std::uint32_t>(instance.material)},
                                   {{a.y, b.y, c.y}, static_cast<std::uint32_t>(given)},
                                   {{a.z, b.z, c.z}, 0}}},
                                 unit(normal).as<float>(),
                                 0});
      leaves.push_back({{lower(a, lower(b, c)), upper(a, upper(b, c))}, shape});
      if (emits(instance.material)) made_.lamps.push_back(shape);
      if (given == Given::none) continue;
      made_.corners.resize(made_.triangles.size());
      made_.corners.back() = {first + corners[0], first + corners[1], first + corners[2]};
    }
  }

  SharedMesh share(const Instance& instance) {
    const Bounds<double> box = bounds_of(scene_.meshes[instance.mesh]);
    if (box.empty()) return {};
    SharedMesh shared{Rebase::about(box.middle(), largest(box.high - box.low)),
                      {},
                      reference(node_kind, made_.nodes.size())};
    std::vector<Leaf> leaves;
    add_triangles({instance.mesh, instance.material}, shared.rebase, leaves);
    for (const Leaf& leaf : leaves) shared.box.add(leaf.box);
    made_.nodes.emplace_back();
    build_tree(threads_, std::move(leaves), shared.root, made_.nodes);
    return shared;
  }

  void add_placement(const Instance& instance) {
    if (!shared_.contains(instance.mesh)) shared_[instance.mesh] = share(instance);
    const auto& [own, box, root] = shared_[instance.mesh];
    if (box.empty()) return;
    const Matrix<double> map = linear_part(instance.transform);
    const double scale = rebase_.scale / own.scale;
    if (length(map.x) * scale < 1e-12) return;  // far below the rounding of anything else
    const Matrix<double> columns{
        {map.x.x, map.y.x, map.z.x}, {map.x.y, map.y.y, map.z.y}, {map.x.z, map.y.z, map.z.z}};
    const Placement placement{scaled(cofactors(columns), 1 / determinant(map) / scale),
                              rebase_(map(own.origin) + shift_of(instance.transform)), scaled(map, scale),
                              root, static_cast<std::uint32_t>(instance.material)};
    Bounds<float> placed;
    for (unsigned k = 0; k < 8; ++k) placed.add(placement.forward(box.corner(k)) + placement.shift);
    const Vec padding = grey(0x1p-18F * largest(placed.high - placed.low));
    leaves_.push_back(
        {{placed.low - padding, placed.high + padding}, reference(instance_kind, made_.placements.size())});
    made_.placements.push_back(placement);
  }

  int threads_;
  const Scene& scene_;
  Rebase rebase_;
  Geometry made_;
  std::vector<Leaf> leaves_;
  std::map<int, SharedMesh> shared_;
};

}  // namespace

Geometry build_geometry(int threads, const Scene& scene, const Rebase& rebase) {
  return GeometryBuilder(threads, scene, rebase).build();
}

}  // namespace gridstride::tracing
