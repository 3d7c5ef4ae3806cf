#include <algorithm>
#include <cmath>

#include "cli/arrays.hpp"
#include "cli/output.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
#include "io/field_plot.hpp"
#include "io/file.hpp"
#include "io/grid_words.hpp"
#include "io/text/numbers.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {
namespace {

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

}  // namespace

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
  ArrayJob job(common, inputs);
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

}  // namespace gridstride::cli
