#include "cli/command_set.hpp"
#include "cli/launch.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "core/require.hpp"
#include "io/scene/render_job.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::cli {
namespace {

struct RenderFlags {
  std::string scene;
  std::optional<std::string> size;
  std::optional<std::string> samples;
  std::optional<std::string> depth;
  std::optional<std::string> seed;
  std::optional<std::string> camera;
  std::optional<std::string> sky;
  std::optional<std::string> lamp_sides;
  std::optional<std::string> exposure;
  std::optional<std::string> tone_map;
  std::vector<std::string> passes;
};

io::RenderJob job_of(const RenderFlags& flags) {
  io::SceneOverrides overrides{.sky = flags.sky, .lamp_sides = flags.lamp_sides};
  if (flags.camera) overrides.camera = io::parse_count<std::size_t>("--camera", *flags.camera);
  io::RenderJob job = io::read_render_job({flags.scene}, overrides);
  RenderOptions& options = job.options;
  if (flags.size) io::read_size(*flags.size, options);
  if (flags.samples) options.samples = io::parse_count<std::int64_t>("--samples", *flags.samples);
  if (flags.depth) options.depth = io::parse_count<int>("--depth", *flags.depth);
  if (flags.seed) options.seed = io::parse_count<std::uint64_t>("--seed", *flags.seed);
  if (flags.exposure) job.display.exposure = io::parse_number("--exposure", *flags.exposure);
  if (flags.tone_map) job.display.tone_map = io::choose<io::ToneMap>("--tone-map", *flags.tone_map);
  for (const std::string& word : flags.passes) options.passes.push_back(io::choose<RenderPass>("pass", word));
  require(std::abs(job.display.exposure) <= 100, "exposure must be within 100 stops, not {}",
          job.display.exposure);
  return job;
}

/// Such as picture.normal.png.
std::string pass_file(const std::filesystem::path& picture, RenderPass pass) {
  return std::filesystem::path(picture)
      .replace_extension(fmt::format(".{}{}", io::name_of(pass), picture.extension().string()))
      .string();
}

ExitStatus run_render(const CommonFlags& common, const RenderFlags& flags) {
  const std::string output = common.output.value_or("");
  if (io::image_format(output) >= io::ImageFormat::exr && (flags.exposure || flags.tone_map))
    common.warnings.warn(
        "--exposure and --tone-map are for .png and .ppm; this file holds the radiance as it is");
  if (common.precision && io::choose<Precision>("--precision", *common.precision) == Precision::f64)
    common.warnings.warn("rays are always traced in f32, and summed in f64");
  io::RenderJob job = job_of(flags);
  const Scene& scene = job.assets.scene;
  require_same_files(common, job.assets.sources);
  if (common.leads()) {
    check_output(output, job.assets.sources);
    for (const RenderPass pass : job.options.passes)
      check_output(pass_file(output, pass), job.assets.sources);
  }
  common.warnings.warn(job.assets.warnings);

  Context context(common.context);
  const RenderResult result = located(flags.scene, [&] {
    Progress progress;
    RenderOptions watched = job.options;
    watched.progress = progress.callback();
    return render(context, scene, watched);
  });
  if (common.leads()) common.warnings.warn_later(io::picture_warnings(scene, result));
  const bool partial = result.samples < job.options.samples;
  if (partial) {
    common.warnings.warn_later(fmt::format("interrupted; the picture has {} of its {} samples",
                                           result.samples, job.options.samples));
  }
  const Report report = [&](io::Format format) {
    return io::render_report(
        format, scene, job.options, result,
        io::ArrayRun::on(context, Precision::f32, result.seconds, common.warnings.all()));
  };
  print(common, report, [&] {
    io::write_image(output, result, {}, job.options.width, job.display);
    for (const RenderPass pass : job.options.passes)
      io::write_image(pass_file(output, pass), result, pass, job.options.width, {});
  });
  return partial ? interrupted : done;
}

}  // namespace

void declare_render(CommandSet& commands) {
  auto [command, flags] =
      commands.add<RenderFlags>("render", "Path-trace a scene or a model", Spreads::yes, run_render);
  add_argument(command, "scene", "SCENE", flags.scene,
               "A .toml scene, or a .obj, .ply, .stl, .gltf or .glb model");
  add_value(command, "--size", "WxH", flags.size, "In pixels (default: the scene's, or 800x600)");
  add_value(command, "--samples", "N", flags.samples, "For each pixel (default: the scene's, or 64)")
      ->check(from(1));
  add_value(command, "--depth", "N", flags.depth, "The most bounces; 1 is direct light (default: 64)");
  add_value(command, "--seed", "S", flags.seed, "Seed of the random numbers (default: the scene's, or 1)");
  add_value(command, "--camera", "N", flags.camera, "One of a glTF model's, from 0");
  add_value(command, "--sky", "SKY", flags.sky, "none, a brightness, R,G,B, or an image such as sky.hdr");
  add_value(command, "--lamp-sides", "N", flags.lamp_sides,
            "1 makes lamps shine from their fronts alone (default: 2)");
  add_value(command, "--exposure", "STOPS", flags.exposure, "PNG and PPM: brighten by this many stops");
  add_value(command, "--tone-map", "NAME", flags.tone_map,
            "PNG and PPM: none (the default), reinhard or aces");
  add_list(command, "--passes", "A,B", flags.passes,
           "Also write any of normal, albedo and depth, as IMAGE.normal.png");
  command.footer(
      "Flags override the scene. Ctrl-C writes the picture so far.\n\n"
      "Example:\n  gridstride render examples/render/box.toml -o box.png\n"
      "  gridstride render examples/render/vase.obj --passes normal,depth -o vase.exr");
  commands.offer("--tone-map", io::names_of<io::ToneMap>);
  commands.offer("--passes", io::names_of<RenderPass>);
  commands
      .add_common_flags(unused_precision_help,
                        "The picture: .png or .ppm in sRGB, or .exr or .npy in radiance")
      ->required();
}

}  // namespace gridstride::cli
