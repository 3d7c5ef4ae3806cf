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
  std::vector<std::string> spacing;
  std::vector<std::string> sides{"neumann"};
  std::optional<std::string> tolerance;
  int max_iterations = PoissonOptions().max_iterations;
  std::string method = "auto";
  bool balance = false;
  std::optional<std::string> plot;
  std::optional<std::string> coefficient;
  std::optional<std::string> helmholtz;
  bool axisymmetric = false;
  std::optional<std::string> inner_radius;
  std::vector<std::string> slopes;
  bool charges = false;
  bool capacitance = false;
  std::optional<std::string> electrodes;
};

PoissonOptions options_of(const PoissonFlags& flags) {
  PoissonOptions options{.spacing = {},
                         .sides = {},
                         .max_iterations = flags.max_iterations,
                         .method = io::choose<PoissonMethod>("--method", flags.method),
                         .balance = flags.balance,
                         .axisymmetric = flags.axisymmetric};
  if (flags.inner_radius) options.inner_radius = io::parse_number("--inner-radius", *flags.inner_radius);
  if (flags.charges || flags.electrodes) options.report = ElectrodeReport::charges;
  if (flags.capacitance) options.report = ElectrodeReport::capacitance;
  for (const std::string& text : flags.spacing)
    options.spacing.push_back(io::parse_number("--spacing", text));
  for (const std::string& text : flags.sides) options.sides.push_back(io::choose<Sides>("--sides", text));
  if (flags.tolerance) options.tolerance = io::parse_number("--tolerance", *flags.tolerance);
  require(options.tolerance.value_or(1) > 0, "--tolerance must be above 0, not {}",
          flags.tolerance.value_or(""));
  return options;
}

/// A value is an array if it names a file, or looks as if it was meant to.
bool names_an_array(const std::string& text) {
  const io::ArrayName name(text);
  std::error_code absent;
  return name.is_npz() || name.is_netcdf() || io::normalized(text).ends_with(".npy") ||
         std::filesystem::exists(text, absent);
}

/// Reads a number, or an array that `job` then keeps.
NodeValues node_values(ArrayJob& job, const std::string& flag, const std::string& text) {
  if (!names_an_array(text)) return io::parse_number(flag, text);
  const io::HostArray& values = job.files[job.add_input(text)].values;
  require(is_real(values.element), "{}: it holds complex numbers, and must hold real ones", text);
  return values;
}

SideSlope slope_of(ArrayJob& job, const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::size_t colon = text.substr(0, equals).rfind(':');
  require(equals != std::string::npos && colon != std::string::npos,
          "--slope must be AXIS:start=G or AXIS:end=G, such as 0:end=1.5, not '{}'", io::excerpt(text));
  return {job.axis_named("--slope", text.substr(0, colon)),
          io::choose<io::AxisEnd>("--slope's side", text.substr(colon + 1, equals - colon - 1)) ==
              io::AxisEnd::end,
          node_values(job, "--slope", text.substr(equals + 1))};
}

/// Returns the radius at which any NetCDF coordinates start.
double inner_radius_of(const ArrayJob& job) {
  const io::Dimension* const radii = job.coordinates_along(-1);
  if (radii == nullptr) return 0;
  require(radii->coordinates.back() >= radii->coordinates[0], "{}: the radius must rise along the last axis",
          job.names());
  return radii->coordinates[0];
}

/// Takes the spacing from any NetCDF coordinates.
void follow_coordinates(const ArrayJob& job, PoissonOptions& options) {
  const Shape& shape = job.files[0].shape;
  std::vector<int> bare;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const io::Dimension* const own = shape[axis] > 1 ? job.coordinates_along(axis) : nullptr;
    if (own == nullptr && shape[axis] > 1) bare.push_back(axis);
    const auto step = own != nullptr ? even_spacing(own->coordinates) : 1;
    require(step.has_value(), "{}: the coordinates of '{}' are not evenly spaced, as poisson needs",
            job.names(), io::excerpt(own != nullptr ? own->name : ""));
    options.spacing.push_back(std::abs(step.value_or(1)));
  }
  require(
      bare.empty() || std::ssize(bare) == std::ranges::count_if(shape, [](std::int64_t n) { return n > 1; }),
      "{}: only some axes have coordinates, so give --spacing", job.names());
  if (shape.empty()) options.spacing = {1};
}

io::HostArray all_free(Element element, const Shape& shape) {
  io::HostArray fixed(element, shape);
  with_real(element, [&]<class Real>() { std::fill_n(fixed.as<Real>(), fixed.size(), NAN); });
  return fixed;
}

ExitStatus run_poisson(const CommonFlags& common, const PoissonFlags& flags) {
  require(flags.fixed || flags.source, "give --fixed FIXED.npy, --source F.npy or both");
  PoissonOptions options = options_of(flags);
  require(common.output || flags.plot || options.report != ElectrodeReport::none,
          "give -o U.npy, --plot U.png or --charges");
  std::vector<std::string> inputs;
  for (const auto& file : {flags.fixed, flags.source}) {
    if (file) inputs.push_back(*file);
  }
  check_ending("--plot", flags.plot, ".png");
  check_apart({{"-o", common.output}, {"--plot", flags.plot}});
  constexpr double seconds_a_gigabyte = 100;
  ArrayJob job(common, inputs, seconds_a_gigabyte);
  if (flags.coefficient) options.coefficient = node_values(job, "--coefficient", *flags.coefficient);
  if (flags.helmholtz) options.helmholtz = node_values(job, "--helmholtz", *flags.helmholtz);
  if (flags.electrodes) options.electrodes = job.files[job.add_input(*flags.electrodes)].values;
  for (const std::string& text : flags.slopes) options.slopes.push_back(slope_of(job, text));
  if (flags.spacing.empty()) follow_coordinates(job, options);
  if (flags.axisymmetric && !flags.inner_radius) options.inner_radius = inner_radius_of(job);
  job.require_same_coordinates();
  check_output(flags.plot, job.paths);
  const io::HostArray source = flags.source ? job.working(inputs.size() - 1, false) : io::HostArray();
  const io::HostArray fixed = flags.fixed ? job.working(0, false) : all_free(source.element, source.shape);
  const io::HostArray u(fixed.element, fixed.shape);
  require(!flags.source || source.shape == fixed.shape, "{}: the shapes {} and {} must be the same",
          job.names(), shape_text(fixed.shape), shape_text(source.shape));

  const runtime::Stopwatch stopwatch;
  const PoissonResult result =
      located(job.names(), [&] { return poisson(job.context, fixed, source, u, options); });
  const double seconds = stopwatch.seconds();
  job.deliver(
      u, [&](io::Format format) { return io::poisson_report(format, u.shape, result, job.run(seconds)); },
      [&] {
        if (flags.plot) io::write_whole(*flags.plot, io::field_plot(u, options.spacing));
      });
  return done;
}

}  // namespace

void declare_poisson(CommandSet& commands) {
  auto [command, flags] = commands.add<PoissonFlags>(
      "poisson", "Solve Poisson's equation, div(c grad u) + lambda u = f, on a grid", Spreads::no,
      run_poisson);
  add_value(command, "--fixed", "FIXED.npy", flags.fixed,
            "u where it is given, and NaN where it is free (default: all free)");
  add_value(command, "--source", "F.npy", flags.source, "f (default: zero)");
  add_value(command, "--coefficient", "C.npy", flags.coefficient,
            "c at each node, or one number (default: 1)");
  add_value(command, "--helmholtz", "LAMBDA", flags.helmholtz,
            "A number or an array: k^2 for waves, -1/length^2 for screening (default: 0)");
  auto* axisymmetric =
      command.add_flag("--axisymmetric", flags.axisymmetric, "The grid is [z, r] of a body of revolution");
  add_value(command, "--inner-radius", "R", flags.inner_radius,
            "r at the first column (default: from NetCDF coordinates, or 0)")
      ->needs(axisymmetric);
  add_value(command, "--slope", "AXIS:SIDE=G", flags.slopes,
            "The outward slope at an axis's start or end, as a number or an array; repeat it for each side")
      ->allow_extra_args(false);
  command.add_flag("--charges", flags.charges, "Report each electrode's charge");
  command.add_flag("--capacitance", flags.capacitance, "Report the charges and the capacitance matrix");
  add_value(command, "--electrodes", "N.npy", flags.electrodes,
            "Each fixed node's electrode, or 0 (default: nodes that touch and have one value)");
  add_value(command, "--spacing", "DY,DX", flags.spacing,
            "For each axis, or one for all (default: from NetCDF coordinates, or 1)")
      ->delimiter(',');
  add_value(command, "--sides", "Y,X", flags.sides,
            "neumann (the default) or periodic, for each axis or one for all")
      ->delimiter(',');
  add_value(command, "--tolerance", "R", flags.tolerance,
            "Of the relative residual (default: 1e-10, or the limit of rounding)");
  add_whole(command, "--max-iterations", flags.max_iterations,
            "Of multigrid, before it gives up (default: 1000)");
  add_value(command, "--method", "NAME", flags.method,
            "auto (transforms on a plain box), multigrid or transforms");
  command.add_flag("--balance", flags.balance, "With no fixed node, subtract the source's mean");
  add_value(command, "--plot", "FILE.png", flags.plot, "Write a picture with a colour bar");
  command.footer(
      std::string(array_files_help) +
      "It needs --fixed or --source, and -o, --plot or --charges.\n"
      "A free node on a side has zero slope there, unless it has a --slope or the axis is periodic.\n\n"
      "Example:\n  gridstride poisson --fixed examples/arrays/plates.npy --spacing 0.001 -o u.npy --plot "
      "u.png");
  commands.offer("--method", io::names_of<PoissonMethod>);
  commands.offer("--sides", io::names_of<Sides>);
  commands.add_common_flags(array_precision_help, "Write the result, as .npy");
}

}  // namespace gridstride::cli
