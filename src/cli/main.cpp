#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/completion.hpp"
#include "cli/launch.hpp"
#include "gridstride/error.hpp"
#include "io/words.hpp"

namespace gridstride::cli {
namespace {

/// Whether it shares its work among ranks.
bool spreads(const CLI::App& command) {
  constexpr std::array names{"price", "calibrate", "flow", "render", "sum", "dot", "probe"};
  return std::ranges::count(names, command.get_name()) > 0;
}

void add_common_flags(CLI::App& command, CommonFlags& flags, const std::string& output_help) {
  command
      .add_option("--device", flags.context.device,
                  spreads(command) ? "auto (a usable GPU, else the CPU), cpu, gpu, gpu:N or gpu:0,1"
                                   : "auto (a usable GPU, else the CPU), cpu, gpu or gpu:N")
      ->type_name("DEVICE")
      ->transform([](const std::string& word) { return io::folded(word); });
  command.add_option("--threads", flags.context.threads, "CPU threads (default: one a core)")->type_name("N");
  command
      .add_option("--instruction-set", flags.context.instruction_set,
                  "auto (the widest), sse2, avx2 or avx512")
      ->type_name("SET");
  command
      .add_option("--precision", flags.precision,
                  "f32 or f64 (default: f32 for paths, f64 for a flow, and an array's own)")
      ->type_name("TYPE");
  command.add_flag("--json", flags.json, "Print one JSON document in place of the table");
  command.add_option("-o,--output", flags.output, output_help)->type_name("FILE");
}

void add_job_flags(CLI::App& command, JobFlags& flags, const std::string& paths_help,
                   const std::string& sampler_help) {
  command.add_option("job", flags.job, "The job: a market, a model and trades")
      ->required()
      ->type_name("JOB.toml");
  command.add_option("--paths", flags.paths, paths_help)->type_name("N");
  command.add_option("--seed", flags.seed, "Seed of the random numbers (default: the job's, or 1)")
      ->type_name("S");
  command.add_option("--scheme", flags.scheme, "Rates: predictor-corrector (the default) or euler")
      ->type_name("NAME");
  command.add_option("--sampler", flags.sampler, sampler_help)->type_name("NAME");
}

void add_switch(CLI::App& command, const std::string& name, std::optional<bool>& value, const std::string& on,
                const std::string& off) {
  command.add_flag_callback("--" + name, [&value] { value = true; }, on);
  command.add_flag_callback("--no-" + name, [&value] { value = false; }, off);
}

CLI::App& add_price(CLI::App& app, PriceFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("price", "Price a rates or equity book by Monte Carlo, with every Greek");
  add_job_flags(command, flags, "Paths to simulate, such as 1e6 (default: the job's, or 100000)",
                "philox (the default) or sobol");
  command.add_option("--greeks", flags.greeks, "none, delta or all (the default)")->type_name("WHICH");
  command
      .add_option("--target-error", flags.target_error,
                  "Run until the price's error is below this; --paths is then a limit")
      ->type_name("E");
  add_switch(command, "antithetic", flags.antithetic, "Pair each path with its mirror image",
             "Do not (the default)");
  add_switch(command, "control-variates", flags.control_variates,
             "Equity: correct prices by payoffs of known mean (the default)", "Do not");
  command
      .add_option("--steps-per-year", flags.steps_per_year,
                  "Equity: Heston's steps and an American's exercise dates (default: 50)")
      ->type_name("N");
  command.add_flag("--per-trade", flags.per_trade, "Also find each trade's own Greeks (a pass for each)");
  command.add_flag("--ladder", flags.ladder,
                   "Rates: reprice at curve shifts of 10, 25, 50 and 100 bp each way, for gamma");
  command.add_option("--report", flags.report, "Also write a self-contained HTML page")
      ->type_name("FILE.html");
  command.footer(
      "Flags override the job. Ctrl-C prints the estimate so far.\n\n"
      "Example:\n  gridstride price examples/desk/job.toml --ladder --report risk.html\n"
      "  gridstride price examples/equity/heston.toml --target-error 0.5");
  return command;
}

CLI::App& add_calibrate(CLI::App& app, JobFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("calibrate", "Fit a job's model to swaption quotes, check it, and save it");
  add_job_flags(command, flags, "Paths for the check by simulation, or 0 for none (default: 65536)",
                "sobol (the default) or philox");
  command.footer("Example:\n  gridstride calibrate examples/desk/job.toml -o model.json");
  return command;
}

CLI::App& add_curve(CLI::App& app, CurveFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("curve", "Bootstrap discount factors from Treasury yields or overnight swaps");
  command.add_option("file", flags.file, "The Treasury's daily par yields, or SOFR or ESTR swap quotes")
      ->required()
      ->type_name("FILE.csv");
  command.add_option("--index", flags.index, "SOFR or ESTR, where the file does not say")->type_name("NAME");
  command.add_option("--date", flags.date, "The day to use (default: the newest)")->type_name("YYYY-MM-DD");
  command.footer(
      "The bootstrap always runs on the CPU, in f64.\n\n"
      "Example:\n  gridstride curve examples/rates/treasury.csv --date 2023-10-06");
  return command;
}

CLI::App& add_sum(CLI::App& app, SumFlags& flags) {
  CLI::App& command = *app.add_subcommand("sum", "Sum an array exactly, and round once");
  command.add_option("x", flags.x, "Reals or integers, of any shape")->required()->type_name("X.npy");
  command.footer("Example:\n  gridstride sum flows.npy --json");
  return command;
}

CLI::App& add_dot(CLI::App& app, SumFlags& flags) {
  CLI::App& command = *app.add_subcommand("dot", "Sum the products of two arrays exactly, and round once");
  command.add_option("x", flags.x, "Reals or integers")->required()->type_name("X.npy");
  command.add_option("y", flags.y, "An array of the same shape")->required()->type_name("Y.npy");
  command.footer("Example:\n  gridstride dot flows.npy discounts.npy");
  return command;
}

CLI::App& add_derivative(CLI::App& app, DerivativeFlags& flags) {
  CLI::App& command = *app.add_subcommand("derivative", "Differentiate an array along one axis");
  command.add_option("f", flags.f, "Reals or complex numbers, with any number of axes")
      ->required()
      ->type_name("F.npy");
  command.add_option("--axis", flags.axis, "From 0, or from -1 at the end (default: the last)")
      ->type_name("K");
  auto* spacing = command.add_option("--spacing", flags.spacing, "Of evenly spaced points")->type_name("H");
  command.add_option("--coords", flags.coordinates, "The points' coordinates along the axis")
      ->type_name("X.npy")
      ->excludes(spacing);
  command.add_option("--order", flags.order, "Of the derivative, 1 (the default) to 4")->type_name("N");
  command
      .add_option("--accuracy", flags.accuracy, "The power of the spacing in the error, 2 to 12 (default: 8)")
      ->type_name("N");
  command.add_flag("--periodic", flags.periodic, "The point after the last is the first again");
  command.add_option("--period", flags.period, "Of periodic coordinates that are not evenly spaced")
      ->type_name("L");
  command.add_option("--method", flags.method, "stencil (the default) or spectral, which is periodic")
      ->type_name("NAME");
  command.footer("Example:\n  gridstride derivative f.npy --axis 0 --spacing 0.01 --order 2 -o d.npy");
  return command;
}

CLI::App& add_poisson(CLI::App& app, PoissonFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("poisson", "Solve Laplace's or Poisson's equation on a grid of up to three axes");
  command
      .add_option("--fixed", flags.fixed, "u where it is given, and NaN where it is free (default: all free)")
      ->type_name("FIXED.npy");
  command.add_option("--source", flags.source, "f in laplacian(u) = f (default: zero)")->type_name("F.npy");
  command.add_option("--spacing", flags.spacing, "For each axis, or one for all (default: 1)")
      ->type_name("DY,DX")
      ->delimiter(',');
  command
      .add_option("--sides", flags.sides, "neumann (the default) or periodic, for each axis or one for all")
      ->type_name("Y,X")
      ->delimiter(',');
  command
      .add_option("--tolerance", flags.tolerance,
                  "Of the relative residual (default: 1e-10, or the limit of rounding)")
      ->type_name("R");
  command.add_option("--max-iterations", flags.max_iterations, "Default: 200")->type_name("N");
  command.add_option("--method", flags.method, "auto (transforms on a plain box), multigrid or transforms")
      ->type_name("NAME");
  command.add_flag("--balance", flags.balance, "With no fixed node, subtract the source's mean");
  command.add_option("--plot", flags.plot, "Write a picture with a colour bar")->type_name("FILE.png");
  command.footer(
      "A free node on a side has zero slope there, unless the axis is periodic.\n\n"
      "Example:\n  gridstride poisson --fixed plates.npy --spacing 0.001 -o u.npy --plot u.png");
  return command;
}

CLI::App& add_convolve(CLI::App& app, ConvolveFlags& flags) {
  CLI::App& command = *app.add_subcommand("convolve", "Convolve two signals or two images");
  command.add_option("x", flags.x, "Reals or complex numbers, with one axis or two")
      ->required()
      ->type_name("X.npy");
  command.add_option("kernel", flags.h, "With as many axes")->required()->type_name("H.npy");
  command.add_option("--mode", flags.mode, "full (the default), same or valid, as in SciPy")
      ->type_name("NAME");
  command.add_option("--method", flags.method, "auto (the quickest), direct, overlap or whole")
      ->type_name("NAME");
  command.footer("Example:\n  gridstride convolve signal.npy filter.npy --mode same -o y.npy");
  return command;
}

CLI::App& add_flow(CLI::App& app, FlowFlags& flags) {
  CLI::App& command = *app.add_subcommand("flow", "Simulate two-dimensional turbulence in a periodic box");
  command.add_option("job", flags.job, "The job: a domain, physics, a start and times")
      ->required()
      ->type_name("JOB.toml");
  command.add_option("--end", flags.end, "The time to run to (default: the job's)")->type_name("T");
  command.add_option("--seed", flags.seed, "Of a random start and forcing (default: the job's, or 1)")
      ->type_name("S");
  command.add_option("--members", flags.members, "Of an ensemble (default: the job's, or 1)")->type_name("N");
  command.add_option("--final", flags.final, "Write the vorticity at the end")->type_name("OMEGA.npy");
  command.add_option("--frames", flags.frames, "Draw the vorticity at each output time, in this folder")
      ->type_name("FOLDER");
  command.add_option("--spectrum", flags.spectrum, "Draw the energy spectrum at the end")
      ->type_name("FILE.png");
  command
      .add_option("--checkpoint", flags.checkpoint,
                  "Default: RUN.checkpoint beside -o, or else JOB.toml.checkpoint here")
      ->type_name("FILE");
  auto* resume = command.add_flag("--resume", flags.resume, "Go on from the checkpoint");
  command.add_flag("--overwrite", flags.overwrite, "Replace an existing run")->excludes(resume);
  command.footer(
      "The default precision is f64. Ctrl-C and SIGTERM write a checkpoint and stop.\n\n"
      "Example:\n  gridstride flow examples/flow/merger.toml -o merger.nc --frames merger");
  return command;
}

CLI::App& add_render(CLI::App& app, RenderFlags& flags) {
  CLI::App& command = *app.add_subcommand("render", "Path-trace a scene or a model");
  command.add_option("scene", flags.scene, "A .toml scene, or a .obj, .gltf or .glb model")
      ->required()
      ->type_name("SCENE");
  command.add_option("--size", flags.size, "In pixels (default: the scene's, or 800x600)")->type_name("WxH");
  command.add_option("--samples", flags.samples, "For each pixel (default: the scene's, or 64)")
      ->type_name("N");
  command.add_option("--depth", flags.depth, "The most bounces; 1 is direct light (default: 64)")
      ->type_name("N");
  command.add_option("--seed", flags.seed, "Seed of the random numbers (default: the scene's, or 1)")
      ->type_name("S");
  command.add_option("--camera", flags.camera, "One of a glTF model's, from 0")->type_name("N");
  command.add_option("--sky", flags.sky, "none, a brightness, R,G,B, or an image such as sky.hdr")
      ->type_name("SKY");
  command.add_option("--exposure", flags.exposure, "PNG and PPM: brighten by this many stops")
      ->type_name("STOPS");
  command.add_option("--tone-map", flags.tone_map, "PNG and PPM: none (the default), reinhard or aces")
      ->type_name("NAME");
  command
      .add_option("--passes", flags.passes, "Also write any of normal, albedo and depth, as IMAGE.normal.png")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.footer(
      "Flags override the scene. Ctrl-C writes the picture so far.\n\n"
      "Example:\n  gridstride render examples/render/box.toml -o box.png\n"
      "  gridstride render model.glb --samples 256 --passes normal,depth -o model.exr");
  return command;
}

CLI::App& add_devices(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("devices", "Describe this machine's GPUs and CPU");
  command.footer(
      "With --device gpu it fails unless that GPU can be used.\n\nExample:\n  gridstride devices --json");
  return command;
}

void add_measuring_flags(CLI::App& command, ProbeFlags& flags) {
  command.add_option("--repeats", flags.repeats, "Of each measurement, from 3 (default: 11)")->type_name("N");
  command.add_option("--memory", flags.memory, "The most that arrays take (default: half of what is free)")
      ->type_name("MiB");
  command.add_option("--save", flags.save, "Keep this run as a baseline")->type_name("FILE.json");
  command.add_option("--compare", flags.compare, "Flag what has become slower than in a baseline")
      ->type_name("FILE.json");
  command.add_flag("--fail-if-slower", flags.fail_if_slower, "With --compare, give status 1 if anything has");
  command.add_option("--report", flags.report, "Also write an HTML page, with the solvers on a roofline")
      ->type_name("FILE.html");
}

CLI::App& add_probe(CLI::App& app, ProbeFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("probe", "Check that a device is healthy, and measure what makes code fast on it");
  command.add_option("experiments", flags.names, "Default: all")->type_name("NAME")->delimiter(',');
  command.add_flag("--list", flags.list, "Name the experiments");
  add_measuring_flags(command, flags);
  command.footer(
      "A wrong result or a failed launch gives status 1.\n\n"
      "Example:\n  gridstride probe --report probe.html --save baseline.json\n"
      "  gridstride probe bandwidth stride --compare baseline.json");
  return command;
}

CLI::App& add_bench(CLI::App& app, ProbeFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("bench", "Time each solver, and say how close it comes to the machine's limit");
  command
      .add_option("solvers", flags.names,
                  "Any of price, derivative, poisson, convolve, flow, render and sum (default: all)")
      ->type_name("NAME")
      ->delimiter(',');
  add_measuring_flags(command, flags);
  command.footer("Example:\n  gridstride bench price flow");
  return command;
}

CLI::App& add_completion(CLI::App& app, std::string& shell) {
  CLI::App& command =
      *app.add_subcommand("completion", "Print a script that completes commands and flags in a shell");
  command.add_option("shell", shell, "bash, zsh or fish")->required()->type_name("SHELL");
  command.footer("Example:\n  source <(gridstride completion bash)");
  return command;
}

/// What those scripts call.
ExitStatus complete(const CLI::App& app, const std::vector<std::string>& typed) {
  std::vector<CommandWords> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    CommandWords& words = commands.emplace_back(CommandWords{command->get_name(), {}, {"-o"}});
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames()) {
        words.flags.push_back("--" + name);
        if (option->get_items_expected_max() > 0 && !option->get_type_name().empty())
          words.flags_with_values.push_back("--" + name);
      }
    }
  }
  for (const std::string& word : completions(commands, typed)) std::cout << word << '\n';
  return done;
}

/// Returns whether this process has a part in the command.
bool take_part(const CLI::App& command, CommonFlags& common) {
  std::string line = std::string(version()) + command.get_name();
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_name() == "--device" || option->get_name() == "--threads") continue;
    for (const std::string& word : option->results()) line += option->get_name() + '=' + word + '\0';
  }
  common.ranks->require_same(std::hash<std::string>()(line),
                             "have different commands; to run each by itself, set GRIDSTRIDE_MPI=off");
  if (!spreads(command)) return run_alone(common, command.get_name());
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional() && option->get_required()) require_shared(common, option->results()[0]);
  }
  return true;
}

ExitStatus run(int argc, char** argv, CommonFlags& common) {
  CLI::App app("Monte Carlo pricing with adjoint Greeks, and solvers on grids, on a GPU or a CPU.",
               "gridstride");
  app.set_version_flag("--version", "gridstride " + std::string(version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  PriceFlags price_flags;
  JobFlags calibrate_flags;
  CurveFlags curve_flags;
  DerivativeFlags derivative_flags;
  PoissonFlags poisson_flags;
  ConvolveFlags convolve_flags;
  FlowFlags flow_flags;
  RenderFlags render_flags;
  SumFlags sum_flags;
  ProbeFlags probe_flags;
  CLI::App& price = add_price(app, price_flags);
  CLI::App& curve = add_curve(app, curve_flags);
  CLI::App& calibrate = add_calibrate(app, calibrate_flags);
  CLI::App& derivative = add_derivative(app, derivative_flags);
  CLI::App& poisson = add_poisson(app, poisson_flags);
  CLI::App& convolve = add_convolve(app, convolve_flags);
  CLI::App& flow = add_flow(app, flow_flags);
  CLI::App& render = add_render(app, render_flags);
  CLI::App& sum = add_sum(app, sum_flags);
  CLI::App& dot = add_dot(app, sum_flags);
  CLI::App& devices = add_devices(app);
  CLI::App& probe = add_probe(app, probe_flags);
  CLI::App& bench = add_bench(app, probe_flags);
  for (CLI::App* command : {&price, &curve, &sum, &dot, &devices, &probe, &bench})
    add_common_flags(*command, common, "Also write the result as CSV, or as JSON if FILE ends in .json");
  add_common_flags(calibrate, common, "Save the model, for [model] file = \"FILE\"");
  add_common_flags(flow, common, "Write fields and diagnostics at each output time, as NetCDF");
  add_common_flags(render, common, "The picture: .png or .ppm in sRGB, or .exr or .npy in radiance");
  render.get_option("--output")->required();
  for (CLI::App* command : {&derivative, &poisson, &convolve}) {
    add_common_flags(*command, common, "Write the result, as .npy");
    command->get_option("--output")->required(command != &poisson);
  }
  std::string shell;
  CLI::App& completion = add_completion(app, shell);
  if (argc > 1 && std::string_view(argv[1]) == "__complete") return complete(app, {argv + 2, argv + argc});
  app.footer(
      "Under mpirun or srun, price, calibrate, flow, render, sum and dot spread over the ranks.\n\n"
      "Example:\n  gridstride price examples/rates/job.toml");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return done;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see --help");
  }
  if (!app.get_subcommands().empty() && !take_part(*app.get_subcommands()[0], common)) return done;
  if (price.parsed()) return run_price(common, price_flags);
  if (calibrate.parsed()) return run_calibrate(common, calibrate_flags);
  if (curve.parsed()) return run_curve(common, curve_flags);
  if (derivative.parsed()) return run_derivative(common, derivative_flags);
  if (poisson.parsed()) return run_poisson(common, poisson_flags);
  if (convolve.parsed()) return run_convolve(common, convolve_flags);
  if (flow.parsed()) return run_flow(common, flow_flags);
  if (render.parsed()) return run_render(common, render_flags);
  if (sum.parsed()) return run_sum(common, sum_flags);
  if (dot.parsed()) return run_dot(common, sum_flags);
  if (devices.parsed()) return run_devices(common);
  if (probe.parsed()) return run_probe(common, probe_flags);
  if (bench.parsed()) return run_bench(common, probe_flags);
  if (completion.parsed()) return std::cout << completion_script(shell) << std::flush ? done : run_failed;
  std::cerr << app.help();
  return bad_input;
}

}  // namespace
}  // namespace gridstride::cli

int main(int argc, char** argv) {
  using namespace gridstride::cli;
  return launch([&](CommonFlags& common) { return run(argc, argv, common); });
}
