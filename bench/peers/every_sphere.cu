#include <curand_kernel.h>

#include "gridstride/exact_sum.hpp"
#include "peers/every_sphere.hpp"
#include "render/vector.hpp"
#include "runtime/gpu.hpp"
#include "runtime/resources.hpp"

namespace gridstride::benchmarks {
namespace {

using namespace tracing;

struct Paint {
  Vec color;
  MaterialType type;
  float fuzz;
  float ior;
};

struct Field {
  const float4* spheres;
  const Paint* paints;
  int count;
  Vec from;
  Matrix<float> axes;  // across a pixel each way, and to the sharp plane
  float lens;
  Vec bottom;
  Vec top;
  int width;
  int height;
  int samples;
  int depth;
};

__device__ Vec bounce(const Paint& paint, Vec direction, Vec normal, float4 draws) {
  const float z = 1 - (2 * draws.x);
  const Vec random = on_circle(draws.y, root(1 - (z * z)), z);
  const float cosine = -dot(direction, normal);
  const Vec mirrored = along(direction, normal, 2 * cosine);
  if (paint.type == MaterialType::diffuse) return unit_or(normal + random, normal);
  if (paint.type == MaterialType::metal) return unit(along(mirrored, random, paint.fuzz));
  const float ratio = cosine > 0 ? 1 / paint.ior : paint.ior;
  const float beyond = 1 - (ratio * ratio * (1 - (cosine * cosine)));
  if (beyond < 0 || draws.z < 0.04F + (0.96F * powf(1 - std::abs(cosine), 5))) return mirrored;
  return unit(along(direction * ratio, normal, (ratio * cosine) - std::copysign(root(beyond), cosine)));
}

__device__ int nearest(const Field& field, Vec origin, Vec direction, float& distance) {
  int found = -1;
  for (int k = 0; k < field.count; ++k) {
    const float4 sphere = field.spheres[k];
    const Vec offset = Vec{sphere.x, sphere.y, sphere.z} - origin;
    const float middle = dot(offset, direction);
    const float squared = (middle * middle) - dot(offset, offset) + (sphere.w * sphere.w);
    if (squared <= 0) continue;
    const float t = middle - root(squared) > 1e-3F ? middle - root(squared) : middle + root(squared);
    if (t > 1e-3F && t < distance) {
      distance = t;
      found = k;
    }
  }
  return found;
}

__global__ void pixel_kernel(const __grid_constant__ Field field, float* picture,
                             unsigned long long* all_rays) {
  const auto x = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  const auto y = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y);
  if (x >= field.width || y >= field.height) return;
  curandStatePhilox4_32_10_t state;
  curand_init(1, (y * field.width) + x, 0, &state);
  Vec sum{};
  unsigned rays = 0;
  for (int sample = 0; sample < field.samples; ++sample) {
    const float4 draws = curand_uniform4(&state);
    const Vec shift = field.axes.transposed(on_circle(draws.z, field.lens * root(draws.w), 0));
    const auto centred = [](int place, int size) { return static_cast<float>((2 * place) - size) / 2; };
    Vec origin = field.from + shift;
    Vec direction = unit(
        field.axes.transposed({centred(x, field.width) + draws.x, centred(y, field.height) + draws.y, 1}) -
        shift);
    Vec weight = grey(1);
    for (int depth = 0; depth < field.depth; ++depth) {
      ++rays;
      float distance = 1e30F;
      const int hit = nearest(field, origin, direction, distance);
      if (hit < 0) {
        sum = sum + (weight * mixed(field.bottom, field.top, (direction.y + 1) / 2));
        break;
      }
      const float4 sphere = field.spheres[hit];
      origin = along(origin, direction, distance);
      const Vec normal = unit(origin - Vec{sphere.x, sphere.y, sphere.z});
      direction = bounce(field.paints[hit], direction, normal, curand_uniform4(&state));
      if (field.paints[hit].type != MaterialType::glass && dot(direction, normal) <= 0) break;
      weight = weight * field.paints[hit].color;
    }
  }
  picture[(y * field.width) + x] = dot(sum, grey(1)) / static_cast<float>(3 * field.samples);
  atomicAdd(all_rays, rays);
}

}  // namespace

double trace_every_sphere(Context& context, const Scene& scene, const RenderOptions& options,
                          std::int64_t& rays) {
  std::vector<float4> spheres;
  std::vector<Paint> paints;
  for (const auto& [center, radius, index] : scene.spheres) {
    const Vec at = vector_of(center).as<float>();
    const Material& material = scene.materials[index];
    spheres.push_back({at.x, at.y, at.z, static_cast<float>(radius)});
    paints.push_back({vector_of(material.color), material.type, material.roughness, material.ior});
  }
  const Camera camera = scene.camera.value_or(Camera{});
  const Exact view = unit(vector_of(camera.at) - vector_of(camera.from)) * camera.focus.value_or(1);
  const double pixel = 2 * length(view) * std::tan(camera.fov * pi / 360) / options.height;
  const Exact right = unit(cross(view, vector_of(camera.up))) * pixel;
  runtime::Gpu& gpu = *context.resources().gpu;
  runtime::Scratch scratch(gpu);
  const Field field{scratch.upload(spheres),
                    scratch.upload(paints),
                    static_cast<int>(spheres.size()),
                    vector_of(camera.from).as<float>(),
                    {right.as<float>(), cross(unit(view), right).as<float>(), view.as<float>()},
                    static_cast<float>(camera.aperture / 2 / pixel),
                    vector_of(scene.sky.bottom),
                    vector_of(scene.sky.top),
                    options.width,
                    options.height,
                    static_cast<int>(options.samples),
                    options.depth};
  const std::int64_t pixels = std::int64_t{options.width} * options.height;
  auto* picture = scratch.take<float>(pixels);
  auto* count = scratch.zeros<unsigned long long>(1);
  gpu.launch("tracing every sphere", pixel_kernel,
             {{runtime::blocks_for(options.width, 8), runtime::blocks_for(options.height, 8)}, {8, 8}}, field,
             picture, count);
  rays = static_cast<std::int64_t>(gpu.download(count));
  return sum(context, {picture, {pixels}}) / static_cast<double>(pixels);
}

}  // namespace gridstride::benchmarks
