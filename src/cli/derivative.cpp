#include <algorithm>

#include "cli/arrays.hpp"
#include "cli/command_set.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
#include "grid/stencil.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "io/arrays/grid_names.hpp"
#include "io/text/numbers.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {
namespace {

struct DerivativeFlags {
  std::string f;
  std::string axis = "-1";
  std::optional<std::string> spacing;
  std::optional<std::string> coordinates;
  std::optional<std::string> period;
  int order = 1;
  int accuracy = 0;
  bool periodic = false;
  std::string method = "stencil";
};

ExitStatus run_derivative(const CommonFlags& common, const DerivativeFlags& flags) {
  const DerivativeOptions options{flags.order, flags.accuracy,
                                  io::choose<DerivativeMethod>("--method", flags.method)};
  GridAxis grid{.periodic = flags.periodic};
  if (flags.spacing) grid.spacing = io::parse_number("--spacing", *flags.spacing);
  if (flags.period) grid.period = io::parse_number("--period", *flags.period);
  const double seconds_a_gigabyte = options.method == DerivativeMethod::stencil ? 1 : 10;
  ArrayJob job(common, {flags.f}, seconds_a_gigabyte);
  const int axis = job.axis_named("--axis", flags.axis);
  if (!flags.spacing && !flags.coordinates) {
    const io::Dimension* const own = job.coordinates_along(axis);
    require(own != nullptr, "give --spacing H, or --coords X.npy");
    grid.coordinates = own->coordinates;
  }
  if (flags.coordinates) {
    const io::StoredArray& x = job.files[job.add_input(*flags.coordinates)];
    require(x.values.size() > 0 &&
                std::ranges::count_if(x.shape, [](std::int64_t extent) { return extent > 1; }) <= 1,
            "{}: coordinates must be one list, but the shape is {}", *flags.coordinates, shape_text(x.shape));
    grid.coordinates = located(*flags.coordinates, [&] { return x.as_coordinates().coordinates; });
  }

  const io::HostArray f = job.working(0, !is_real(job.files[0].values.element));
  const io::HostArray result(f.element, f.shape);
  const runtime::Stopwatch stopwatch;
  located(job.names(), [&] { derivative(job.context, f, result, axis, grid, options); });
  const double seconds = stopwatch.seconds();
  io::Facts facts{{"method", io::name_of(options.method)},
                  {"axis", (axis + f.rank()) % f.rank()},
                  {"order", options.order}};
  if (options.method == DerivativeMethod::stencil)
    facts.emplace_back(
        "accuracy", options.accuracy == 0 ? gridstride::grid::usual_accuracy : round_up(options.accuracy, 2));
  job.deliver(result, facts, seconds);
  return done;
}

}  // namespace

void declare_derivative(CommandSet& commands) {
  auto [command, flags] = commands.add<DerivativeFlags>("derivative", "Differentiate an array along one axis",
                                                        Spreads::no, run_derivative);
  add_argument(command, "f", "F.npy", flags.f, "Reals or complex numbers, with any number of axes");
  add_value(command, "--axis", "K", flags.axis,
            "From 0, from -1 at the end, or a NetCDF dimension (default: the last)");
  auto* spacing = add_value(command, "--spacing", "H", flags.spacing, "Of evenly spaced points");
  add_value(command, "--coords", "X.npy", flags.coordinates, "The points' coordinates along the axis")
      ->excludes(spacing);
  add_whole(command, "--order", flags.order, "Of the derivative, 1 (the default) to 4")->check(from(1, 4));
  add_whole(command, "--accuracy", flags.accuracy,
            "The power of the spacing in a stencil's error, 2 to 12 (default: 8, or less at the ends of "
            "noisy data)")
      ->check(from(2, 12));
  command.add_flag("--periodic", flags.periodic, "The point after the last is the first again");
  add_value(command, "--period", "L", flags.period, "Of periodic coordinates that are not evenly spaced");
  add_value(command, "--method", "NAME", flags.method,
            "stencil (the default) or spectral, which is periodic");
  command.footer(
      std::string(array_files_help) +
      "It needs --spacing or --coords, unless a NetCDF file has the coordinates.\n\n"
      "Example:\n  gridstride derivative examples/arrays/wave.npy --spacing 0.01 --order 2 -o d.npy");
  commands.offer("--method", io::names_of<DerivativeMethod>);
  commands.add_common_flags(array_precision_help, "Write the result, as .npy")->required();
}

}  // namespace gridstride::cli
