#include "cli/flags.hpp"

#include "core/require.hpp"
#include "io/text/numbers.hpp"
#include "io/text/words.hpp"

namespace gridstride::cli {
namespace {

/// CLI11 by itself would read 010 as octal, and refuse 1e3.
CLI::Option* add_whole(CLI::App& command, const std::string& name, int& value, const std::string& help) {
  const auto read = [name, &value](const std::string& text) {
    const bool negative = text.starts_with('-');
    value = (negative ? -1 : 1) * io::parse_count<int>(name, text.substr(negative ? 1 : 0));
  };
  return command.add_option_function<std::string>(name, read, help)->type_name("N");
}

/// So that a refusal names the flag, and not the file that the flag overrides.
CLI::Validator from(std::uint64_t least, std::uint64_t most = UINT64_MAX) {
  const auto check = [=](const std::string& text) -> std::string {
    try {
      const auto count = io::parse_count<std::uint64_t>("it", text);
      if (count >= least && count <= most) return "";
    } catch (const InputError&) {
      return "";  // the command has the message for that
    }
    return most == UINT64_MAX ? fmt::format("it must be at least {}", least)
                              : fmt::format("it must be from {} to {}", least, most);
  };
  return {check, ""};
}

/// Returns -o.
CLI::Option* add_common_flags(CLI::App& command, CommonFlags& flags, const std::string& precision_help,
                              const std::string& output_help) {
  const auto folded = [](const std::string& word) { return io::folded(word); };
  command
      .add_option("--device", flags.context.device,
                  spreads(command) ? "auto (a usable GPU, else the CPU), cpu, gpu, gpu:N or gpu:0,1"
                                   : "auto (a usable GPU, else the CPU), cpu, gpu or gpu:N")
      ->type_name("DEVICE")
      ->transform(folded);
  add_whole(command, "--threads", flags.context.threads, "CPU threads (default: one a core)");
  command
      .add_option("--instruction-set", flags.context.instruction_set,
                  "auto (the widest), sse2, avx2 or avx512")
      ->type_name("SET")
      ->transform(folded);
  command.add_option("--precision", flags.precision, precision_help)->type_name("TYPE");
  command.add_flag("--json", flags.json, "Print one JSON document in place of the table");
  return command.add_option("-o,--output", flags.output, output_help)->type_name("FILE");
}

void add_job_flags(CLI::App& command, JobFlags& flags, const std::string& paths_help,
                   const std::string& sampler_help) {
  command
      .add_option("job", flags.job,
                  command.get_name() == "price" ? "The job: a market, a model and trades"
                                                : "The job: a market and a model")
      ->required()
      ->type_name("JOB.toml");
  command.add_option("--paths", flags.paths, paths_help)->type_name("N");
  command.add_option("--seed", flags.seed, "Seed of the random numbers (default: the job's, or 1)")
      ->type_name("S");
  command.add_option("--scheme", flags.scheme, "Rates: predictor-corrector (the default) or euler")
      ->type_name("NAME");
  command.add_option("--sampler", flags.sampler, sampler_help)->type_name("NAME");
}

/// The last one typed counts.
void add_switch(CLI::App& command, const std::string& name, std::optional<bool>& value, const std::string& on,
                const std::string& off) {
  command.add_flag_callback("--" + name, [&value] { value = true; }, on)->trigger_on_parse();
  command.add_flag_callback("--no-" + name, [&value] { value = false; }, off)->trigger_on_parse();
}

CLI::App& add_price(CLI::App& app, PriceFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("price", "Price a rates or equity book by Monte Carlo, with every Greek");
  add_job_flags(command, flags, "Paths to simulate, such as 1e6 (default: the job's, or 100000)",
                "philox (the default) or sobol");
  command.get_option("--paths")->check(from(1));
  command.add_option("--greeks", flags.greeks, "none, delta or all (the default)")->type_name("WHICH");
  command
      .add_option("--target-error", flags.target_error,
                  "Run until the price's error is below this; --paths is then a limit")
      ->type_name("E");
  add_switch(command, "antithetic", flags.antithetic, "Pair each path with its mirror image",
             "Keep paths unpaired (the default)");
  add_switch(command, "control-variates", flags.control_variates,
             "Equity: correct prices by payoffs of known mean (the default)",
             "Equity: leave prices uncorrected");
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
      *app.add_subcommand("curve", "Bootstrap discount factors from Treasury yields or overnight quotes");
  command
      .add_option("file", flags.file,
                  "The Treasury's daily par yields, or SOFR or ESTR swaps, deposits and futures")
      ->required()
      ->type_name("FILE.csv");
  command.add_option("--index", flags.index, "SOFR or ESTR, where the file does not say")->type_name("NAME");
  command.add_option("--date", flags.date, "The day to use (default: the newest)")->type_name("YYYY-MM-DD");
  command.add_option("--fixings", flags.fixings, "The index's past rates, for futures that have begun")
      ->type_name("FILE.csv");
  command
      .add_option("--futures-volatility", flags.futures_volatility,
                  "For the futures' convexity, such as 100bp (default: none)")
      ->type_name("VOL");
  command.add_option("--column", flags.column, "The heading of the rates, where several could be meant")
      ->type_name("NAME");
  command.add_option("--ignore", flags.layout.ignore, "The headings of columns to leave out")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--unit", flags.layout.unit, "Of rates that have none: %, bp or decimal")
      ->type_name("UNIT");
  command
      .add_option("--dates", flags.layout.dates, "day-first or month-first, where the file could be either")
      ->type_name("ORDER");
  command.footer(
      "The bootstrap always runs on the CPU, in f64.\n\n"
      "Example:\n  gridstride curve examples/rates/treasury.csv --date 2023-10-06");
  return command;
}

CLI::App& add_sum(CLI::App& app, SumFlags& flags) {
  CLI::App& command = *app.add_subcommand("sum", "Sum an array exactly, and round once");
  command.add_option("x", flags.x, "Reals or integers, of any shape")->required()->type_name("X.npy");
  command.footer("Example:\n  gridstride sum examples/arrays/wave.npy --json");
  return command;
}

CLI::App& add_dot(CLI::App& app, SumFlags& flags) {
  CLI::App& command = *app.add_subcommand("dot", "Sum the products of two arrays exactly, and round once");
  command.add_option("x", flags.x, "Reals or integers")->required()->type_name("X.npy");
  command.add_option("y", flags.y, "An array of the same shape")->required()->type_name("Y.npy");
  command.footer("Example:\n  gridstride dot examples/arrays/wave.npy examples/arrays/wave.npy");
  return command;
}

CLI::App& add_derivative(CLI::App& app, DerivativeFlags& flags) {
  CLI::App& command = *app.add_subcommand("derivative", "Differentiate an array along one axis");
  command.add_option("f", flags.f, "Reals or complex numbers, with any number of axes")
      ->required()
      ->type_name("F.npy");
  add_whole(command, "--axis", flags.axis, "From 0, or from -1 at the end (default: the last)")
      ->type_name("K");
  auto* spacing = command.add_option("--spacing", flags.spacing, "Of evenly spaced points")->type_name("H");
  command.add_option("--coords", flags.coordinates, "The points' coordinates along the axis")
      ->type_name("X.npy")
      ->excludes(spacing);
  add_whole(command, "--order", flags.order, "Of the derivative, 1 (the default) to 4")->check(from(1, 4));
  add_whole(command, "--accuracy", flags.accuracy,
            "The power of the spacing in a stencil's error, 2 to 12 (default: 8)");
  command.add_flag("--periodic", flags.periodic, "The point after the last is the first again");
  command.add_option("--period", flags.period, "Of periodic coordinates that are not evenly spaced")
      ->type_name("L");
  command.add_option("--method", flags.method, "stencil (the default) or spectral, which is periodic")
      ->type_name("NAME");
  command.footer(
      "It needs --spacing or --coords.\n\n"
      "Example:\n  gridstride derivative examples/arrays/wave.npy --spacing 0.01 --order 2 -o d.npy");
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
  add_whole(command, "--max-iterations", flags.max_iterations,
            "Of multigrid, before it gives up (default: 200)");
  command.add_option("--method", flags.method, "auto (transforms on a plain box), multigrid or transforms")
      ->type_name("NAME");
  command.add_flag("--balance", flags.balance, "With no fixed node, subtract the source's mean");
  command.add_option("--plot", flags.plot, "Write a picture with a colour bar")->type_name("FILE.png");
  command.footer(
      "It needs --fixed or --source, and -o or --plot.\n"
      "A free node on a side has zero slope there, unless the axis is periodic.\n\n"
      "Example:\n  gridstride poisson --fixed examples/arrays/plates.npy --spacing 0.001 -o u.npy --plot "
      "u.png");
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
  command.footer(
      "Example:\n  gridstride convolve examples/arrays/wave.npy examples/arrays/filter.npy --mode same -o "
      "y.npy");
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
  command.add_option("--members", flags.members, "Of an ensemble (default: the job's, or 1)")
      ->type_name("N")
      ->check(from(1));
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
      "Flags override the job. Ctrl-C and SIGTERM write a checkpoint and stop.\n\n"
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
      ->type_name("N")
      ->check(from(1));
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
      "  gridstride render examples/render/vase.obj --passes normal,depth -o vase.exr");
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

}  // namespace

bool spreads(const CLI::App& command) {
  constexpr std::array names{"price", "calibrate", "flow", "render", "sum", "dot", "probe"};
  return std::ranges::count(names, command.get_name()) > 0;
}

void add_commands(CLI::App& app, CommonFlags& common, AllFlags& flags) {
  const std::string report = "Also write the result as CSV, or as JSON if FILE ends in .json";
  const std::string paths = "Of the paths: f32 (the default) or f64";
  const std::string arrays = "f32 or f64 (default: that of the input)";
  const std::string unused = "f32 or f64, which has no effect here";
  const auto add = [&](CLI::App& command, const std::string& precision, const std::string& output) {
    return add_common_flags(command, common, precision, output);
  };
  add(add_price(app, flags.price), paths, report);
  add(add_curve(app, flags.curve), unused, report);
  add(add_calibrate(app, flags.calibrate), paths, "Save the model, for [model] file = \"FILE\"");
  add(add_derivative(app, flags.derivative), arrays, "Write the result, as .npy")->required();
  add(add_poisson(app, flags.poisson), arrays, "Write the result, as .npy");
  add(add_convolve(app, flags.convolve), arrays, "Write the result, as .npy")->required();
  add(add_flow(app, flags.flow), "f32 or f64 (default: the job's, or f64)",
      "Write fields and diagnostics at each output time, as NetCDF");
  add(add_render(app, flags.render), unused, "The picture: .png or .ppm in sRGB, or .exr or .npy in radiance")
      ->required();
  add(add_sum(app, flags.sum), arrays, "Also write the result as CSV, or by FILE's ending as .json or .npy");
  add(add_dot(app, flags.sum), arrays, "Also write the result as CSV, or by FILE's ending as .json or .npy");
  add(add_devices(app), unused, report);
  add(add_probe(app, flags.probe), unused, report);
  add(add_bench(app, flags.probe), unused, report);
  add_completion(app, flags.shell);
  app.footer(
      "Under mpirun or srun, price, calibrate, flow, render, sum and dot spread over the ranks.\n\n"
      "Example:\n  gridstride price examples/rates/job.toml");
}

}  // namespace gridstride::cli
