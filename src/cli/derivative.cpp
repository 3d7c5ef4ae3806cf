#include <algorithm>

#include "cli/arrays.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
#include "io/grid_words.hpp"
#include "io/text/numbers.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {

ExitStatus run_derivative(const CommonFlags& common, const DerivativeFlags& flags) {
  require(flags.spacing || flags.coordinates, "give --spacing H, or --coords X.npy");
  const DerivativeOptions options{flags.order, flags.accuracy,
                                  io::choose<DerivativeMethod>("--method", flags.method)};
  GridAxis grid{.periodic = flags.periodic};
  if (flags.spacing) grid.spacing = io::parse_number("--spacing", *flags.spacing);
  if (flags.period) grid.period = io::parse_number("--period", *flags.period);
  ArrayJob job(common, {flags.f});
  if (flags.coordinates) {
    const io::HostArray x = job.as(job.add_input(*flags.coordinates), Element::f64);
    require(
        x.size() > 0 && std::ranges::count_if(x.shape, [](std::int64_t extent) { return extent > 1; }) <= 1,
        "{}: coordinates must be one list, but the shape is {}", *flags.coordinates, shape_text(x.shape));
    grid.coordinates.assign(x.as<double>(), x.as<double>() + x.size());
    // Such as timestamps in nanoseconds, whose differences f64 does hold.
    if (const auto& lost = job.files.back().remainders) {
      for (std::int64_t k = 0; k < x.size(); ++k)
        grid.coordinates[k] = grid.coordinates[k] - *x.as<double>() + lost->as<double>()[k];
    }
  }

  const io::HostArray f = job.working(0, !is_real(job.files[0].values.element));
  const io::HostArray result(f.element, f.shape);
  const runtime::Stopwatch stopwatch;
  located(job.names(), [&] { derivative(job.context, f, result, flags.axis, grid, options); });
  const double seconds = stopwatch.seconds();
  io::Facts facts{{"method", io::name_of(options.method)},
                  {"axis", (flags.axis + f.rank()) % f.rank()},
                  {"order", options.order}};
  if (options.method == DerivativeMethod::stencil)
    facts.emplace_back("accuracy", options.accuracy + (options.accuracy % 2));
  job.deliver(result, facts, seconds);
  return done;
}

}  // namespace gridstride::cli
