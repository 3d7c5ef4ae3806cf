#include "gridstride/exact_sum.hpp"

#include "core/require.hpp"
#include "core/views.hpp"
#include "gridstride/device/sum.hpp"
#include "parallel/gpu_blocks.hpp"
#include "parallel/sum_backends.hpp"
#include "runtime/ranks.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {

using parallel::Terms;
using runtime::Workspace;

void ExactSum::add(double term) {
  detail::deposit(*this, term);
}

void ExactSum::add_product(double a, double b) {
  detail::deposit(*this, detail::Product{a, b});
}

ExactSum& ExactSum::operator+=(const ExactSum& other) {
  detail::merge(*this, ExactSum(other), 0, 1);  // copied first, since `other` may be *this
  return *this;
}

bool ExactSum::is_finite() const {
  return (seen & detail::not_a_number) == 0;
}

double ExactSum::to_double() const {
  return detail::rounded<double>(*this);
}

float ExactSum::to_float() const {
  return detail::rounded<float>(*this);
}

double ExactSum::rounded(Element precision) const {
  require(is_real(precision), "a sum rounds to f32 or f64, not {}", name(precision));
  return precision == Element::f32 ? to_float() : to_double();
}

namespace {

ExactSum sum_terms(const Workspace& work, const Terms& terms, std::int64_t count) {
  if (count == 0) return {};
  return work.choose([&](auto& gpu) { return sum_on_gpu(gpu, terms, count); },
                     [&](auto& cpu) { return sum_on_cpu(cpu, terms, {.end = count}); });
}

ExactSum sum_on_one_device(Context& context, const ConstView& x, const ConstView* y) {
  const Workspace probe(context);
  const std::int64_t count = x.size();
  const std::int64_t piece = probe.holds(x) && (y == nullptr || probe.holds(*y)) ? count : 1 << 24;
  ExactSum total;
  for (std::int64_t first = 0; first < count; first += piece) {
    Workspace work(context);
    const std::int64_t size = std::min(piece, count - first);
    total += sum_terms(work,
                       {.element = x.element,
                        .x = work.in(x.part(first, size)).data,
                        .y = y != nullptr ? work.in(y->part(first, size)).data : nullptr},
                       size);
  }
  return total;
}

/// A list of devices divides the arrays among its ranks, unless they are already on the first GPU.
ExactSum sum_arrays(Context& context, const ConstView& x, const ConstView* y) {
  if (context.resources().thread_ranks.empty() ||
      (context.stream() != nullptr && Workspace(context).holds(x)))
    return sum_on_one_device(context, x, y);
  return runtime::on_all_ranks(context, [&](Context& own) {
    const Slab slab = slab_of(own, x.size());
    const ConstView other = y != nullptr ? y->part(slab.first, slab.count) : ConstView();
    return merged(own,
                  sum_on_one_device(own, x.part(slab.first, slab.count), y != nullptr ? &other : nullptr));
  });
}

/// Checks that the offsets never decrease or exceed `limit`, and returns the total number of terms.
std::int64_t check_offsets(const Workspace& work, const detail::Segments& segments, std::int64_t limit) {
  const auto [first, last, falling] =
      work.choose([&](auto& gpu) { return parallel::survey_on_gpu(gpu, segments); },
                  [&](auto&) {
                    const std::int64_t* offsets = segments.offsets;
                    return parallel::OffsetSurvey{
                        offsets[0], offsets[segments.count],
                        std::is_sorted_until(offsets, offsets + segments.count + 1) - offsets - 1};
                  });
  require(falling == segments.count, "offsets must never fall, but offset {} is below offset {}", falling + 1,
          falling);
  require(first >= 0 && last <= limit, "offsets run from {} to {}, and must stay within 0 and {}", first,
          last, limit);
  return last - first;
}

/// `values` is null if the terms come from a caller's function.
void sum_segments(Context& context, Terms terms, const ConstView* values, const ConstView* offsets,
                  std::int64_t length, const View& sums) {
  require_real("sums", sums);
  Workspace work(context);
  detail::Segments segments{.count = sums.size(), .length = length};
  std::int64_t total = count_of({segments.count, length});
  if (offsets != nullptr) {
    require_list("offsets", *offsets, Element::i64, segments.count + 1);
    require_apart("sums", sums, *offsets);
    segments.offsets = work.in(*offsets).as<std::int64_t>();
    total = check_offsets(work, segments, values != nullptr ? values->size() : std::int64_t{1} << 56U);
  }
  if (values != nullptr) {
    require_real("values", *values);
    require_apart("sums", sums, *values);
    terms = {.element = values->element, .x = work.in(*values).data};
  }
  if (segments.count == 0) return;
  const detail::SegmentSums out{work.out(sums).data, sums.element == Element::f32};
  work.run([&](auto& gpu) { sum_segments_on_gpu(gpu, terms, segments, total, out); },
           [&](auto& cpu) { sum_segments_on_cpu(cpu, terms, segments, out); });
}

}  // namespace

ExactSum exact_sum(Context& context, const ConstView& values) {
  require_real("values", values);
  return sum_arrays(context, values, nullptr);
}

ExactSum exact_dot(Context& context, const ConstView& x, const ConstView& y) {
  require_real("x", x);
  require_list("y", y, x.element, x.size());
  return sum_arrays(context, x, &y);
}

ExactSum merged(Context& context, const ExactSum& own) {
  runtime::Ranks& ranks = *context.resources().ranks;
  ExactSum total;
  ranks.together([&] {
    for (const ExactSum& part : ranks.gathered(own)) total += part;
  });
  return total;
}

double sum(Context& context, const ConstView& values) {
  return exact_sum(context, values).rounded(values.element);
}

double dot(Context& context, const ConstView& x, const ConstView& y) {
  return exact_dot(context, x, y).rounded(x.element);
}

void segmented_sum(Context& context, const ConstView& values, const ConstView& offsets, const View& sums) {
  sum_segments(context, {}, &values, &offsets, 0, sums);
}

void segmented_sum(Context& context, const ConstView& values, const View& sums) {
  const std::int64_t length = values.size() / std::max<std::int64_t>(sums.size(), 1);
  require(length * sums.size() == values.size(), "{} values do not make {} equal segments", values.size(),
          sums.size());
  sum_segments(context, {}, &values, nullptr, length, sums);
}

ExactSum detail::sum_series(Context& context, std::int64_t count, const FillTerms& fill,
                            const SumKernels& kernels) {
  require(count >= 0 && count <= std::int64_t{1} << 56U, "a series has 0 to 2^56 terms, not {}", count);
  parallel::require_kernel(context, kernels.whole);
  return sum_terms(Workspace(context), {.fill = &fill, .kernels = kernels}, count);
}

void detail::sum_series(Context& context, const ConstView* offsets, std::int64_t length, const View& sums,
                        const FillTerms& fill, const SumKernels& kernels) {
  require(length >= 0, "a segment cannot have {} terms", length);
  parallel::require_kernel(context, kernels.segments);
  sum_segments(context, {.fill = &fill, .kernels = kernels}, nullptr, offsets, length, sums);
}

}  // namespace gridstride
