#include <cmath>
#include <span>

#include "cli/arrays.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
#include "io/grid_words.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {

ExitStatus run_convolve(const CommonFlags& common, const ConvolveFlags& flags) {
  const ConvolveOptions options{io::choose<ConvolveMode>("--mode", flags.mode),
                                io::choose<ConvolveMethod>("--method", flags.method)};
  ArrayJob job(common, {flags.x, flags.h});
  const bool complex = !is_real(job.files[0].values.element) || !is_real(job.files[1].values.element);
  const io::HostArray x = job.working(0, complex);
  const io::HostArray h = job.working(1, complex);
  const io::HostArray y(
      x.element, located(job.names(), [&] { return convolved_shape(x.shape, h.shape, options.mode); }));
  const runtime::Stopwatch stopwatch;
  const ConvolveMethod method = convolve(job.context, x, h, y, options);
  const double seconds = stopwatch.seconds();
  if (job.files[0].whole_numbers && job.files[1].whole_numbers) {  // transforms leave them a little off
    with_real(y.element, [&]<class Real>() {
      for (Real& value : std::span(y.as<Real>(), y.size())) value = std::round(value) + 0;
    });
  }
  job.deliver(y, {{"mode", io::name_of(options.mode)}, {"method", io::name_of(method)}}, seconds);
  return done;
}

}  // namespace gridstride::cli
