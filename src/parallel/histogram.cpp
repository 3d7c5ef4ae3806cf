#include "parallel/gpu_blocks.hpp"

#include <cmath>
#include <mutex>

#include "core/require.hpp"
#include "gridstride/parallel.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

template <class T>
void histogram_on_cpu(int threads, const T* values, std::int64_t size, const parallel::Bins& bins,
                      std::int64_t* counts) {
  std::fill_n(counts, bins.count, 0);
  std::mutex merging;
  // Each chunk has private counts, so it must be long enough to repay clearing and merging them.
  const std::int64_t grain = std::max(runtime::light_grain, std::int64_t{4} * bins.count);
  runtime::share_out(threads, size, grain, [&, bins](std::int64_t begin, std::int64_t end) {
    std::vector<std::int64_t> own(bins.count + 1);
    for (std::int64_t k = begin; k < end; ++k) ++own[bins.of(values[k]) + 1];
    const std::scoped_lock lock(merging);
    for (int bin = 0; bin < bins.count; ++bin) counts[bin] += own[bin + 1];
  });
}

}  // namespace

void histogram(Context& context, const ConstView& values, double low, double high, const View& counts) {
  if (values.element != Element::u8) require_number("values", values);
  require_element("counts", counts, {Element::i64});
  require_apart("counts", counts, values);
  require(counts.size() >= 1 && counts.size() <= 1 << 30, "a histogram has 1 to 2^30 bins, not {}",
          counts.size());
  const parallel::Bins bins{low, high, static_cast<int>(counts.size())};
  const bool single = values.element == Element::f32;
  const double reach = std::max(std::abs(low), std::abs(high));
  require(low < high && std::isfinite(high - low) && (!single || std::isfinite(static_cast<float>(reach))),
          "a histogram needs finite bounds with low below high, not {} and {}", low, high);
  require(std::isfinite(bins.per_unit) &&
              bins.width >= (single ? std::max(0x1p-23 * reach, 0x1p-149) : 0x1p-50 * reach),
          "{} bins from {} to {} are too narrow to tell apart in {}", bins.count, low, high,
          single ? "f32" : "f64");
  runtime::Workspace work(context);
  const ConstView in = work.in(values);
  auto* out = work.out(counts).as<std::int64_t>();
  work.run([&](auto& gpu) { histogram_on_gpu(gpu, in, bins, out); },
           [&](auto& cpu) {
             parallel::with_countable(in.element, [&]<class T>() {
               histogram_on_cpu(cpu.threads, in.as<T>(), in.size(), bins, out);
             });
           });
}

}  // namespace gridstride
