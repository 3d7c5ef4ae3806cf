#include <fmt/format.h>

#include <algorithm>

#include "io/reports/reports.hpp"
#include "io/reports/run_json.hpp"
#include "io/scene/render_job.hpp"

namespace gridstride::io {

std::vector<std::string> picture_warnings(const Scene& scene, const RenderResult& result) {
  if (result.sees_nothing && !(scene.instances.empty() && scene.spheres.empty()))
    return {
        "no ray from the camera meets anything; check where it points, and that the materials are not "
        "transparent"};
  if (std::ranges::max(result.radiance) == 0)
    return {"the picture is black; it needs a sky, or a lamp that the camera's paths can reach"};
  return {};
}

std::string render_report(Format format, const Scene& scene, const RenderOptions& options,
                          const RenderResult& result, const ArrayRun& run) {
  std::size_t triangles = 0;
  for (const Instance& instance : scene.instances) triangles += scene.meshes[instance.mesh].triangles.size();
  const bool partial = result.samples < options.samples;
  const Camera& camera = result.camera;
  if (format != Format::json) {
    return fmt::format(
        "{}x{} at {} samples a pixel, of {} triangles and {} spheres\nnoise   {}\ncamera  from = [{:.6g}], "
        "at = [{:.6g}]\n"
        "rays    {:.3g} million\n\n{}{}",
        options.width, options.height, result.samples, triangles, scene.spheres.size(),
        result.noise ? fmt::format("{:.3g}% of the mean luminance", 100 * *result.noise)
                     : "unknown from one sample",
        fmt::join(camera.from, ", "), fmt::join(camera.at, ", "), static_cast<double>(result.rays) / 1e6,
        partial ? "PARTIAL: the run was interrupted. " : "", run_line(run));
  }
  Json json{{"width", options.width},
            {"height", options.height},
            {"samples", result.samples},
            {"depth", options.depth},
            {"noise", or_null(result.noise)},
            {"triangles", triangles},
            {"spheres", scene.spheres.size()},
            {"lights", scene.lights.size()},
            {"rays", result.rays},
            {"camera",
             {{"from", camera.from},
              {"at", camera.at},
              {"up", camera.up},
              {camera.height ? "height" : "fov", camera.height.value_or(camera.fov)}}},
            {"run", run_json(run)}};
  json["run"].update({{"seed", options.seed}, {"build_seconds", result.build_seconds}, {"partial", partial}});
  return result_json(json, run.warnings);
}

}  // namespace gridstride::io
