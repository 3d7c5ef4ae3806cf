#include "cli/arrays.hpp"
#include "cli/command_set.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
#include "io/arrays/grid_names.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {
namespace {

struct ConvolveFlags {
  std::string x;
  std::string h;
  std::string mode = "full";
  std::string method = "auto";
  std::string edge = "zero";
  std::optional<std::string> axis;
};

ExitStatus run_convolve(const CommonFlags& common, const ConvolveFlags& flags) {
  ConvolveOptions options{io::choose<ConvolveMode>("--mode", flags.mode),
                          io::choose<ConvolveMethod>("--method", flags.method),
                          io::choose<ConvolveEdge>("--edge", flags.edge)};
  // The direct method's time goes as the product of the sizes, so only a tiny input is surely short.
  const double seconds_a_gigabyte = options.method == ConvolveMethod::direct ? 5000 : 6;
  ArrayJob job(common, {flags.x, flags.h}, seconds_a_gigabyte);
  if (flags.axis) options.axis = job.axis_named("--axis", *flags.axis);
  const bool complex = !is_real(job.files[0].values.element) || !is_real(job.files[1].values.element);
  const bool whole = job.files[0].whole_numbers && job.files[1].whole_numbers;
  const io::HostArray x = whole ? job.files[0].integers() : job.working(0, complex);
  const io::HostArray h = whole ? job.files[1].integers() : job.working(1, complex);
  const io::HostArray y(whole ? job.precision : x.element, located(job.names(), [&] {
                          return convolved_shape(x.shape, h.shape, options.mode, options.axis);
                        }));
  const runtime::Stopwatch stopwatch;
  const ConvolveMethod method = convolve(job.context, x, h, y, options);
  const double seconds = stopwatch.seconds();
  job.deliver(y,
              {{"mode", io::name_of(options.mode)},
               {"edge", io::name_of(options.edge)},
               {"method", io::name_of(method)}},
              seconds);
  return done;
}

}  // namespace

void declare_convolve(CommandSet& commands) {
  auto [command, flags] = commands.add<ConvolveFlags>(
      "convolve", "Convolve signals, images or volumes, or filter one axis of an array", Spreads::no,
      run_convolve);
  add_argument(command, "x", "X.npy", flags.x,
               "Reals or complex numbers, with up to three axes, or any number with --axis");
  add_argument(command, "kernel", "H.npy", flags.h, "With as many axes, or one with --axis");
  add_value(command, "--axis", "K", flags.axis,
            "Filter along this axis alone: from 0, from -1 at the end, or a NetCDF dimension");
  add_value(command, "--edge", "NAME", flags.edge,
            "Beyond the ends of X: zero (the default), reflect, nearest, wrap or mirror");
  add_value(command, "--mode", "NAME", flags.mode, "full (the default), same or valid, as in SciPy");
  add_value(command, "--method", "NAME", flags.method, "auto (the quickest), direct, overlap or whole");
  command.footer(
      std::string(array_files_help) +
      "\nExample:\n  gridstride convolve examples/arrays/wave.npy examples/arrays/filter.npy --mode same -o "
      "y.npy");
  commands.offer("--method", io::names_of<ConvolveMethod>);
  commands.offer("--edge", io::names_of<ConvolveEdge>);
  commands.offer("--mode", io::names_of<ConvolveMode>);
  commands.add_common_flags(array_precision_help, "Write the result, as .npy")->required();
}

}  // namespace gridstride::cli
