#include <mutex>
#include <optional>

#include "parallel/sum_backends.hpp"
#include "runtime/threads.hpp"

namespace gridstride::parallel {
namespace {

/// Up to this length, adding terms one by one is quicker than clearing and rounding an ExactSum.
constexpr int short_segment = 64;

void add_range(const runtime::Resources& cpu, const Terms& terms, const TermRange& range, ExactSum& sum) {
  runtime::dispatch(cpu.instruction_set,
                    [&]<runtime::InstructionSet set>() { simd_entry_sum<set>(terms, range, sum); });
}

/// Returns the sum if two f64 hold it exactly. For an f32 result one must, to avoid double rounding.
std::optional<double> sum_short(const Terms& terms, const TermRange& range, bool single) {
  const auto count = static_cast<int>(range.end);
  std::array<double, short_segment> values;
  if (terms.fill != nullptr) {
    (*terms.fill)(range.segment, 0, count, values.data());
  } else if (terms.element == Element::f32) {
    std::copy_n(static_cast<const float*>(terms.x) + range.offset, count, values.begin());
  } else {
    std::copy_n(static_cast<const double*>(terms.x) + range.offset, count, values.begin());
  }
  double high = count > 0 ? -0.0 : 0.0;
  double low = 0;
  for (int k = 0; k < count; ++k) {
    if (detail::add_keeping_error(low, detail::add_keeping_error(high, values[k])) != 0) return {};
  }
  if (low == 0) return high;
  return single ? std::nullopt : std::optional(high + low);
}

}  // namespace

ExactSum sum_on_cpu(const runtime::Resources& cpu, const Terms& terms, const TermRange& range) {
  ExactSum total;
  std::mutex merging;
  runtime::share_out(cpu.threads, range.end, runtime::light_grain, [&](std::int64_t begin, std::int64_t end) {
    ExactSum own;
    add_range(cpu, terms, {range.segment, range.offset, begin, end}, own);
    const std::scoped_lock lock(merging);
    total += own;
  });
  return total;
}

void sum_segments_on_cpu(const runtime::Resources& cpu, const Terms& terms, const detail::Segments& segments,
                         const detail::SegmentSums& sums) {
  const auto range_of = [&](std::int64_t segment) {
    return TermRange{segment, segments.offset(segment), 0, segments.size(segment)};
  };
  // A segment long enough to unbalance the threads is deferred, and then summed by all of them together.
  const std::int64_t longest =
      std::max((segments.offset(segments.count) - segments.offset(0)) / (16 * cpu.threads),
               runtime::light_grain * cpu.threads);
  std::vector<std::int64_t> waiting;
  std::mutex listing;
  runtime::share_out(cpu.threads, segments.count, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t segment = begin; segment < end; ++segment) {
      const TermRange range = range_of(segment);
      if (range.end > longest) {
        const std::scoped_lock lock(listing);
        waiting.push_back(segment);
      } else if (const auto value =
                     range.end <= short_segment ? sum_short(terms, range, sums.single) : std::nullopt) {
        sums.set(segment, *value);
      } else {
        ExactSum sum;
        add_range(cpu, terms, range, sum);
        sums.set(segment, sum);
      }
    }
  });
  for (const std::int64_t segment : waiting) sums.set(segment, sum_on_cpu(cpu, terms, range_of(segment)));
}

}  // namespace gridstride::parallel
