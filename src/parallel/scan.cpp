/// Scan and compaction. On the CPU, both sum fixed chunks, scan those sums, and then revisit each chunk.
#include <algorithm>
#include <numeric>

#include "core/views.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "gridstride/parallel.hpp"
#include "parallel/gpu_blocks.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

/// `total(begin, end)` sums a chunk, and `finish(begin, end, before)` gets the sum of those before it.
/// Returns the sum of all.
template <class Sum, class Total, class Finish>
Sum in_two_passes(int threads, std::int64_t count, const Total& total, const Finish& finish) {
  constexpr std::int64_t chunk = runtime::light_grain;
  const std::int64_t chunks = divide_up(count, chunk);
  std::vector<Sum> before(chunks + 1);
  const auto for_chunks = [&](const auto& body) {
    runtime::share_each(threads, chunks,
                        [&](std::int64_t k) { body(k, k * chunk, std::min((k + 1) * chunk, count)); });
  };
  for_chunks(
      [&](std::int64_t k, std::int64_t begin, std::int64_t end) { before[k + 1] = total(begin, end); });
  std::partial_sum(before.begin(), before.end(), before.begin());
  for_chunks([&](std::int64_t k, std::int64_t begin, std::int64_t end) { finish(begin, end, before[k]); });
  return before.back();
}

template <class T>
void scan_on_cpu(int threads, const T* values, T* sums, std::int64_t count, bool inclusive) {
  using Sum = std::conditional_t<std::is_integral_v<T>, T, double>;
  in_two_passes<Sum>(
      threads, count,
      [=](std::int64_t begin, std::int64_t end) {
        return std::accumulate(values + begin, values + end, Sum{});
      },
      [=](std::int64_t begin, std::int64_t end, Sum before) {
        // Add in the first pass's order, so that sums of positive values never decrease where chunks meet.
        Sum within{};
        for (std::int64_t k = begin; k < end; ++k) {
          const Sum next = within + values[k];
          sums[k] = static_cast<T>(before + (inclusive ? next : within));
          within = next;
        }
      });
}

template <class Bits>
std::int64_t compact_on_cpu(int threads, const Bits* values, const std::uint8_t* keep, Bits* kept,
                            std::int64_t count) {
  return in_two_passes<std::int64_t>(
      threads, count,
      [=](std::int64_t begin, std::int64_t end) {
        return end - begin - std::count(keep + begin, keep + end, 0);
      },
      [=](std::int64_t begin, std::int64_t end, std::int64_t place) {
        // The loop needs no branch: up to the last kept element, a later store overwrites an unwanted one.
        while (end > begin && keep[end - 1] == 0) --end;
        for (std::int64_t k = begin; k < end; ++k) {
          kept[place] = values[k];
          place += keep[k] != 0 ? 1 : 0;
        }
      });
}

void scan(Context& context, const ConstView& values, const View& sums, bool inclusive) {
  require_number("values", values);
  require_list("sums", sums, values.element, values.size());
  require_apart_or_same("sums", sums, values);
  if (values.size() == 0) return;
  runtime::Workspace work(context);
  const ConstView in = work.in(values);
  const View out = work.out(sums);
  work.run(
      [&](auto& gpu) {
        (is_real(in.element) ? parallel::scan_reals_on_gpu : parallel::scan_integers_on_gpu)(gpu, in, out,
                                                                                             inclusive);
      },
      [&](auto& cpu) {
        with_addend(in.element, [&]<class T>() {
          scan_on_cpu(cpu.threads, in.as<T>(), out.as<T>(), in.size(), inclusive);
        });
      });
}

}  // namespace

void inclusive_scan(Context& context, const ConstView& values, const View& sums) {
  scan(context, values, sums, true);
}

void exclusive_scan(Context& context, const ConstView& values, const View& sums) {
  scan(context, values, sums, false);
}

std::int64_t compact(Context& context, const ConstView& values, const ConstView& keep, const View& kept) {
  require_number("values", values);
  require_list("keep", keep, Element::u8, values.size());
  require_list("kept", kept, values.element, values.size());
  require_apart("kept", kept, values);
  require_apart("kept", kept, keep);
  if (values.size() == 0) return 0;
  runtime::Workspace work(context);
  const ConstView in = work.in(values);
  const ConstView flags = work.in(keep);
  const View out = work.in_out(kept);
  const std::int64_t count =
      work.choose([&](auto& gpu) { return parallel::compact_on_gpu(gpu, in, flags, out); },
                  [&](auto& cpu) {
                    return with_bits(in.element, [&]<class Bits>() {
                      return compact_on_cpu(cpu.threads, in.as<Bits>(), flags.as<std::uint8_t>(),
                                            out.as<Bits>(), in.size());
                    });
                  });
  work.finish();
  return count;
}

}  // namespace gridstride
