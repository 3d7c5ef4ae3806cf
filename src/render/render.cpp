#include "gridstride/render.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "render/expose.hpp"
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

/// About what the camera looks at, or the nearest to that among the shapes.
Rebase rebase_for(const Scene& scene, const Camera& camera) {
  Bounds<double> box;
  for (const Exact& point : outline(scene)) box.add(point);
  const Exact origin =
      box.empty() ? vector_of(camera.at) : lower(upper(vector_of(camera.at), box.low), box.high);
  box.add(vector_of(camera.from));
  return Rebase::about(origin,
                       std::max({largest(box.high - box.low), camera.aperture, camera.height.value_or(0)}));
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

/// The sums of one picture, on the device.
class Film {
 public:
  Film(Context& context, const Shot& shot)
      : context_(context),
        work_(context),
        shot_(shot),
        sums_(work_.take(Element::f64, {std::int64_t{shot.height} * shot.width, 4})) {
    work_.zero(sums_);
  }

  /// Returns the rays.
  std::int64_t expose(std::int64_t count) {
    const auto first = static_cast<std::uint32_t>(std::exchange(samples_, samples_ + count));
    return work_.choose(
        [&](auto& gpu) { return expose_on_gpu(gpu, shot_, sums_.as<Pixel>(), first, count); },
        [&](auto& cpu) { return expose_on_cpu(cpu.threads, shot_, sums_.as<Pixel>(), first, count); });
  }

  [[nodiscard]] std::int64_t samples() const { return samples_; }

  /// Calls visit(pixel) for each in turn.
  template <class Visit>
  void read(const Visit& visit) const {
    std::vector<Pixel> some(std::min<std::int64_t>(sums_.shape[0], 1 << 16));
    for (std::int64_t done = 0; done < sums_.shape[0]; done += std::ssize(some)) {
      some.resize(std::min(std::ssize(some), sums_.shape[0] - done));
      copy(context_, sums_.part(4 * done, 4 * std::ssize(some)),
           {some.data(), Element::f64, {4 * std::ssize(some)}});
      for (const Pixel& pixel : some) visit(pixel);
    }
  }

 private:
  Context& context_;
  runtime::Workspace work_;
  const Shot& shot_;
  View sums_;
  std::int64_t samples_ = 0;
};

void append(std::vector<float>& image, Exact color) {
  const Vec rounded = color.as<float>();
  if (!std::isfinite(rounded.x + rounded.y + rounded.z))
    throw RunError(fmt::format("pixel {} is not finite; the scene's lights or lengths span too wide a range",
                               image.size() / 3));
  image.push_back(rounded.x);
  image.push_back(rounded.y);
  image.push_back(rounded.z);
}

std::vector<float> render_pass(Context& context, Shot shot, RenderPass pass, std::int64_t samples,
                               double scale) {
  shot.is_pass = true;
  shot.pass = pass;
  Film film(context, shot);
  film.expose(samples);
  std::vector<float> image;
  film.read([&](const Pixel& pixel) {
    const Exact sum = pixel.sum;
    if (pass == RenderPass::depth) image.push_back(static_cast<float>(sum.x / std::max(sum.y, 1.0) / scale));
    if (pass == RenderPass::albedo) append(image, sum * (1 / static_cast<double>(samples)));
    if (pass == RenderPass::normal) append(image, length(sum) > 0 ? unit(sum) : sum);
  });
  return image;
}

void render_radiance(Context& context, const Shot& shot, const RenderOptions& options, RenderResult& result) {
  Film film(context, shot);
  // Every pixel has the same samples after each round, and rounds grow until one takes a tenth of a second.
  for (std::int64_t round = 1; film.samples() < options.samples;) {
    const runtime::Stopwatch stopwatch;
    result.rays += film.expose(std::min(round, options.samples - film.samples()));
    round = std::max<std::int64_t>(
        1, std::llround(static_cast<double>(round) * std::min(0.1 / stopwatch.seconds(), 64.0)));
    if (options.progress && !options.progress(film.samples(), options.samples)) break;
  }
  result.samples = film.samples();
  const auto count = static_cast<double>(result.samples);
  double errors = 0;
  double means = 0;
  result.radiance.reserve(std::size_t{3} * options.width * options.height);
  film.read([&](const Pixel& pixel) {
    append(result.radiance, pixel.sum * (1 / count));
    const double mean = luminance(pixel.sum) / count;
    means += mean;
    errors += root(((pixel.squares / count) - (mean * mean)) / std::max(count - 1, 1.0));
  });
  if (count > 1) result.noise = means > 0 ? errors / means : 0;
}

}  // namespace
}  // namespace tracing

RenderResult render(Context& context, const Scene& scene, const RenderOptions& options) {
  using namespace tracing;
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
  const Shot shot{context.stream() == nullptr ? tables.on_host() : tables.view([&](const auto& table) {
                    return work.keep(table);
                  }),
                  lens_of(result.camera, rebase, options.height),
                  random::PhiloxKey(options.seed),
                  options.width,
                  options.height,
                  options.depth,
                  false,
                  {}};
  result.build_seconds = stopwatch.seconds();
  render_radiance(context, shot, options, result);
  for (const RenderPass pass : options.passes)
    result.passes[pass] =
        render_pass(context, shot, pass, std::min(result.samples, pass_samples), rebase.scale);
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace gridstride
