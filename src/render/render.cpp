#include "gridstride/render.hpp"

#include <algorithm>
#include <numeric>

#include "core/require.hpp"
#include "render/film.hpp"
#include "render/tables.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace tracing {
namespace {

constexpr int max_side = 16'384;
constexpr int max_depth = 65'536;
constexpr std::int64_t pass_samples = 64;

void check_options(const RenderOptions& options) {
  require(std::min(options.width, options.height) >= 1 && std::max(options.width, options.height) <= max_side,
          "the size must be from 1 to {} each way, not {}x{}", max_side, options.width, options.height);
  require(options.samples >= 1 && options.samples <= INT32_MAX, "samples must be from 1 to {}, not {}",
          INT32_MAX, options.samples);
  require(options.depth >= 0 && options.depth <= max_depth, "depth must be from 0 to {}, not {}", max_depth,
          options.depth);
}

/// Centres the world on the camera's target, or on the nearest point to it in the scene's bounding box.
Rebase rebase_for(const Scene& scene, const Camera& camera) {
  Bounds<double> box = box_about(outline(scene));
  const Exact origin =
      box.empty() ? vector_of(camera.at) : lower(upper(vector_of(camera.at), box.low), box.high);
  box.add(vector_of(camera.from));
  for (const Light& light : scene.lights) {
    if (!is_distant(light)) box.add(vector_of(light.position));
  }
  Rebase rebase = Rebase::about(
      origin, std::max({largest(box.high - box.low), camera.aperture, camera.height.value_or(0)}));
  rebase.view_distance = length(vector_of(camera.from) - origin);
  return rebase;
}

Lens lens_of(const Camera& camera, const Rebase& rebase, int rows) {
  const Exact view = vector_of(camera.at) - vector_of(camera.from);
  const Exact right = unit(cross(unit(view), unit(vector_of(camera.up))));
  // Only the ratio of aperture to focus matters, so the focus may be as near or far as f32 needs.
  const double focus = std::clamp(camera.focus.value_or(length(view)) * rebase.scale, 1e-6, 1e12);
  const double pixel = (camera.height ? *camera.height * rebase.scale
                                      : 2 * focus * std::tan(camera.fov * std::numbers::pi / 360)) /
                       rows;
  return {rebase(vector_of(camera.from)),
          (unit(view) * focus).as<float>(),
          (right * pixel).as<float>(),
          (cross(unit(view), right) * pixel).as<float>(),
          static_cast<float>(camera.aperture / 2 * rebase.scale / pixel),
          camera.height.has_value()};
}

void render_radiance(Context& context, const Shot& shot, const RenderOptions& options, RenderResult& result) {
  runtime::Ranks& ranks = *context.resources().ranks;
  const ProgressCallback progress = ranks.agreed(options.progress);
  Film film(context, shot);
  // Every pixel has the same samples after each round, and rounds grow until one takes a tenth of a second.
  for (std::int64_t round = 1; film.samples() < options.samples;) {
    const runtime::Stopwatch stopwatch;
    result.rays += film.expose(std::min(round, options.samples - film.samples()));
    round =
        std::max<std::int64_t>(1, std::llround(static_cast<double>(round) *
                                               std::min(0.1 / ranks.greatest(stopwatch.seconds()), 256.0)));
    if (progress && !progress(film.samples(), options.samples)) break;
  }
  const std::vector rays = ranks.gathered(result.rays);
  result.rays = std::reduce(rays.begin(), rays.end());
  result.samples = film.samples();
  result.radiance = film.picture();
  if (result.samples > 1) result.noise = film.noise();
}

RenderResult render_on_rank(Context& context, const Scene& scene, const RenderOptions& options) {
  const runtime::TraceRange range("render");
  const runtime::Stopwatch stopwatch;
  check_options(options);
  check_scene(scene);
  RenderResult result;
  result.camera =
      scene.camera ? *scene.camera : framing(scene, static_cast<double>(options.width) / options.height);
  check_camera(result.camera);
  const Rebase rebase = rebase_for(scene, result.camera);
  const Tables tables(context.resources().threads, scene, rebase);
  runtime::Workspace work(context);
  Shot shot{context.stream() == nullptr ? tables.on_host()
                                        : tables.view([&](const auto& table) { return work.keep(table); }),
            lens_of(result.camera, rebase, options.height),
            random::PhiloxKey(options.seed),
            options.width,
            options.height,
            options.depth,
            false,
            {},
            context.rank(),
            context.ranks()};
  result.build_seconds = stopwatch.seconds();
  render_radiance(context, shot, options, result);
  shot.is_pass = true;
  const auto picture_of = [&](RenderPass pass) {
    shot.pass = pass;
    Film film(context, shot);
    film.expose(std::min(result.samples, pass_samples));
    return film.picture();
  };
  for (const RenderPass pass : options.passes) result.passes[pass] = picture_of(pass);
  // A black surface sends on no ray either, so the depths must confirm it.
  if (result.rays == result.samples * options.width * options.height)
    result.sees_nothing =
        std::ranges::all_of(picture_of(RenderPass::depth), [](float depth) { return depth == 0; });
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace
}  // namespace tracing

RenderResult render(Context& context, const Scene& scene, const RenderOptions& options) {
  return runtime::on_all_ranks(context,
                               [&](Context& own) { return tracing::render_on_rank(own, scene, options); });
}

}  // namespace gridstride
