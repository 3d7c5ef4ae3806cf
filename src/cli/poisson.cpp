#include <algorithm>
#include <cmath>

#include "cli/arrays.hpp"
#include "cli/command_set.hpp"
#include "cli/output.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
#include "io/arrays/grid_names.hpp"
#include "io/files/file.hpp"
#include "io/pages/picture.hpp"
#include "io/text/numbers.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {
namespace {

struct PoissonFlags {
  std::optional<std::string> fixed;
  std::optional<std::string> source;
  std::vector<std::string> spacing{"1"};
  std::vector<std::string> sides{"neumann"};
  std::optional<std::string> tolerance;
  int max_iterations = PoissonOptions().max_iterations;
  std::string method = "auto";
  bool balance = false;
  std::optional<std::string> plot;
};

PoissonOptions options_of(const PoissonFlags& flags) {
  PoissonOptions options{.spacing = {},
                         .sides = {},
                         .max_iterations = flags.max_iterations,
                         .method = io::choose<PoissonMethod>("--method", flags.method),
                         .balance = flags.balance};
  for (const std::string& text : flags.spacing)
    options.spacing.push_back(io::parse_number("--spacing", text));
  for (const std::string& text : flags.sides) options.sides.push_back(io::choose<Sides>("--sides", text));
  if (flags.tolerance) options.tolerance = io::parse_number("--tolerance", *flags.tolerance);
  require(options.tolerance.value_or(1) > 0, "--tolerance must be above 0, not {}",
          flags.tolerance.value_or(""));
  return options;
}

io::HostArray all_free(const ConstView& like) {
  io::HostArray fixed(like.element, like.shape);
  with_real(like.element, [&]<class Real>() { std::fill_n(fixed.as<Real>(), fixed.size(), NAN); });
  return fixed;
}

ExitStatus run_poisson(const CommonFlags& common, const PoissonFlags& flags) {
  require(flags.fixed || flags.source, "give --fixed FIXED.npy, --source F.npy or both");
  require(common.output || flags.plot, "give -o U.npy, --plot U.png or both");
  const PoissonOptions options = options_of(flags);
  std::vector<std::filesystem::path> inputs;
  for (const auto& file : {flags.fixed, flags.source}) {
    if (file) inputs.emplace_back(*file);
  }
  check_ending("--plot", flags.plot, ".png");
  check_output(flags.plot, inputs);
  check_apart({{"-o", common.output}, {"--plot", flags.plot}});
  constexpr double seconds_a_gigabyte = 100;
  ArrayJob job(common, inputs, seconds_a_gigabyte);
  const io::HostArray source = flags.source ? job.working(inputs.size() - 1, false) : io::HostArray();
  const io::HostArray fixed = flags.fixed ? job.working(0, false) : all_free(source);
  const io::HostArray u(fixed.element, fixed.shape);
  require(!flags.source || source.shape == fixed.shape, "{}: the shapes {} and {} must be the same",
          job.names(), shape_text(fixed.shape), shape_text(source.shape));

  const runtime::Stopwatch stopwatch;
  const PoissonResult result =
      located(job.names(), [&] { return poisson(job.context, fixed, source, u, options); });
  const double seconds = stopwatch.seconds();
  job.deliver(u,
              {{"method", io::name_of(result.method)},
               {"iterations", result.iterations},
               {"residual", result.residual},
               {"singular", result.singular}},
              seconds, [&] {
                if (flags.plot) io::write_whole(*flags.plot, io::field_plot(u, options.spacing));
              });
  return done;
}

}  // namespace

void declare_poisson(CommandSet& commands) {
  auto [command, flags] = commands.add<PoissonFlags>(
      "poisson", "Solve Laplace's or Poisson's equation on a grid of up to three axes", Spreads::no,
      run_poisson);
  add_value(command, "--fixed", "FIXED.npy", flags.fixed,
            "u where it is given, and NaN where it is free (default: all free)");
  add_value(command, "--source", "F.npy", flags.source, "f in laplacian(u) = f (default: zero)");
  add_value(command, "--spacing", "DY,DX", flags.spacing, "For each axis, or one for all (default: 1)")
      ->delimiter(',');
  add_value(command, "--sides", "Y,X", flags.sides,
            "neumann (the default) or periodic, for each axis or one for all")
      ->delimiter(',');
  add_value(command, "--tolerance", "R", flags.tolerance,
            "Of the relative residual (default: 1e-10, or the limit of rounding)");
  add_whole(command, "--max-iterations", flags.max_iterations,
            "Of multigrid, before it gives up (default: 200)");
  add_value(command, "--method", "NAME", flags.method,
            "auto (transforms on a plain box), multigrid or transforms");
  command.add_flag("--balance", flags.balance, "With no fixed node, subtract the source's mean");
  add_value(command, "--plot", "FILE.png", flags.plot, "Write a picture with a colour bar");
  command.footer(
      "It needs --fixed or --source, and -o or --plot.\n"
      "A free node on a side has zero slope there, unless the axis is periodic.\n\n"
      "Example:\n  gridstride poisson --fixed examples/arrays/plates.npy --spacing 0.001 -o u.npy --plot "
      "u.png");
  commands.offer("--method", io::names_of<PoissonMethod>);
  commands.offer("--sides", io::names_of<Sides>);
  commands.add_common_flags(array_precision_help, "Write the result, as .npy");
}

}  // namespace gridstride::cli
