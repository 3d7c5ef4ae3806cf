#include <algorithm>
#include <bit>

#include "core/require.hpp"
#include "core/views.hpp"
#include "fft/transform.hpp"
#include "runtime/lru_cache.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

using fourier::Direction;

using PlanCache = runtime::LruCache<fourier::Problem, fourier::Plan, 32>;

bool aligned_to(const ConstView& view, std::size_t bytes) {
  return std::bit_cast<std::uintptr_t>(view.data) % bytes == 0;
}

/// Validates the arguments, and returns whether there is anything to transform.
bool check(const ConstView& values, const ConstView& spectrum, int axes) {
  require_real_or_complex("values", values);
  require(axes >= 1 && axes <= std::min(values.rank(), 3),
          "a transform has 1 to 3 axes, and the shape {} cannot give it {}", shape_text(values.shape), axes);
  require(std::count(values.shape.end() - axes, values.shape.end(), 0) == 0,
          "the shape {} has no points to transform", shape_text(values.shape));
  require_array("the spectrum", spectrum, complex_of(values.element), fourier::spectrum_shape(values));
  (is_real(values.element) ? require_apart : require_apart_or_same)("the spectrum", spectrum, values);
  return values.size() > 0;
}

/// Returns whether a view needs no staging. cuFFT needs even real data aligned as complex numbers are.
bool usable(const runtime::Workspace& work, const ConstView& view) {
  return work.holds(view) && aligned_to(view, size_of(complex_of(view.element)));
}

}  // namespace

void fourier::transform(Context& context, Direction direction, const ConstView& from, const View& to,
                        int axes) {
  const ConstView values = direction == Direction::forward ? from : ConstView(to);
  if (values.size() == 0) return;
  const Shape lengths(values.shape.end() - axes, values.shape.end());
  const Problem problem{direction,
                        values.element,
                        lengths,
                        values.size() / count_of(lengths),
                        from.data == to.data,
                        aligned_to(from, 16) && aligned_to(to, 16)};
  void* const source = const_cast<void*>(from.data);  // NOLINT(*-const-cast): the libraries have no const
  const runtime::Workspace work(context);
  const auto make_plan = [&] {
    return work.choose([&](auto& gpu) { return plan_on_gpu(gpu, problem); },
                       [&](auto& cpu) { return plan_on_cpu(cpu.threads, problem, source, to.data); });
  };
  context.resources().attached.get<PlanCache>().get(problem, make_plan)(source, to.data);
}

Shape fourier::spectrum_shape(const ConstView& values) {
  Shape shape = values.shape;
  if (is_real(values.element)) shape.back() = (shape.back() / 2) + 1;
  return shape;
}

std::int64_t fourier::batch_bytes(Context& context) {
  return context.stream() != nullptr ? 256 << 20 : std::int64_t{256 << 10} * context.resources().threads;
}

void fft(Context& context, const ConstView& values, const View& spectrum, int axes) {
  if (!check(values, spectrum, axes)) return;
  runtime::Workspace work(context);
  ConstView from = values;
  if (!usable(work, values)) {
    const View staged = work.take(values.element, values.shape);
    copy(context, values, staged);
    from = staged;
  }
  const View to = usable(work, spectrum) ? spectrum : work.take(spectrum.element, spectrum.shape);
  fourier::transform(context, Direction::forward, from, to, axes);
  copy(context, to, spectrum);
}

void inverse_fft(Context& context, const ConstView& spectrum, const View& values, int axes) {
  if (!check(values, spectrum, axes)) return;
  runtime::Workspace work(context);
  const bool real = is_real(values.element);
  const View to = usable(work, values) ? values : work.take(values.element, values.shape);
  const View scaled = real ? work.take(spectrum.element, spectrum.shape) : to;
  fourier::prepare_inverse(context, work.in(spectrum), scaled,
                           {values.shape.end() - axes, values.shape.end()}, real);
  fourier::transform(context, Direction::inverse, scaled, to, axes);
  copy(context, to, values);
  work.finish();
}

std::int64_t fast_length(std::int64_t least) {
  require(least <= std::int64_t{1} << 56U, "no array has a length of {}", least);
  std::int64_t best = INT64_MAX;
  for (std::int64_t fives = 2; fives < best && fives / 5 <= std::max<std::int64_t>(least, 0); fives *= 5) {
    for (std::int64_t threes = fives; threes < best; threes *= 3) {
      std::int64_t length = threes;
      while (length < least) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

}  // namespace gridstride
