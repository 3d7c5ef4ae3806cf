#include "parallel/sum_backends.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::parallel {
namespace {

using detail::LongSegments;
using detail::Segments;
using detail::SegmentSums;
using detail::SumKernels;
constexpr int sum_threads = detail::sum_block_threads;

template <class Real>
struct Values {
  const Real* x;

  [[nodiscard]] __device__ Values of(std::int64_t /*segment*/, std::int64_t offset) const {
    return {x + offset};
  }
  __device__ Real operator()(std::int64_t index) const { return __ldg(x + index); }
};

template <class Real>
struct Products {
  const Real* x;
  const Real* y;

  [[nodiscard]] __device__ Products of(std::int64_t /*segment*/, std::int64_t /*offset*/) const {
    return *this;
  }
  __device__ auto operator()(std::int64_t index) const {
    if constexpr (std::is_same_v<Real, float>) {
      return static_cast<double>(__ldg(x + index)) * __ldg(y + index);
    } else {
      return detail::Product{__ldg(x + index), __ldg(y + index)};
    }
  }
};

__global__ void round_kernel(const LongSegments list, const SegmentSums sums) {
  const auto k = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (k < list.counts[0]) sums.set(list.entries[k].segment, list.entries[k].sum);
}

__global__ void survey_kernel(const Segments segments, OffsetSurvey* survey) {
  const std::int64_t first = (std::int64_t{blockIdx.x} * sum_threads) + threadIdx.x;
  if (first == 0) {
    survey->first = segments.offsets[0];
    survey->last = segments.offsets[segments.count];
  }
  for (std::int64_t k = first; k < segments.count; k += std::int64_t{gridDim.x} * sum_threads) {
    if (segments.offsets[k + 1] < segments.offsets[k])
      atomicMin(reinterpret_cast<long long*>(&survey->falling), k);
  }
}

ExactSum sum_whole(runtime::Gpu& gpu, const SumKernels& kernels, std::int64_t count) {
  runtime::Scratch scratch(gpu);
  auto* total = scratch.zeros<ExactSum>(1);
  std::array<void*, 3> arguments{kernels.terms, &count, static_cast<void*>(&total)};
  const unsigned blocks = std::min<unsigned>(runtime::blocks_for(count, 4 * sum_threads),
                                             gpu.resident_blocks(kernels.whole, sum_threads));
  gpu.launch("summing", kernels.whole, {blocks, sum_threads}, arguments.data());
  return gpu.download(total);
}

void sum_segments(runtime::Gpu& gpu, const SumKernels& kernels, Segments segments, std::int64_t total,
                  SegmentSums sums) {
  runtime::Scratch scratch(gpu);
  // This gives enough pieces to balance any card, and few enough that their accumulators stay under 40 MB.
  const auto piece_length = round_up<std::int64_t>(std::max<std::int64_t>(total / 32768, 16384), 4096);
  const bool any_long = (segments.offsets != nullptr ? total : segments.length) > piece_length;
  const std::int64_t most_long = any_long ? std::min(segments.count, total / piece_length) : 0;
  LongSegments list{piece_length, scratch.take<LongSegments::Entry>(most_long),
                    scratch.take<LongSegments::Piece>(most_long + (total / piece_length)),
                    scratch.zeros<int>(2)};

  const int resident = gpu.resident_blocks(kernels.segments, sum_threads);
  auto group =
      static_cast<int>(std::clamp<std::int64_t>(segments.count / (resident * sum_threads / 8), 1, 32));
  std::array<void*, 5> arguments{kernels.terms, &segments, &group, &sums, &list};
  gpu.launch("summing segments", kernels.segments,
             {runtime::blocks_for(segments.count, group * sum_threads / 32), sum_threads}, arguments.data());
  if (!any_long) return;
  arguments[2] = &list;
  gpu.launch("summing long segments", kernels.pieces,
             {gpu.resident_blocks(kernels.pieces, sum_threads), sum_threads}, arguments.data());
  gpu.launch("rounding long segments", round_kernel, {runtime::blocks_for(most_long, 32), 32}, list, sums);
}

}  // namespace

ExactSum sum_on_gpu(runtime::Gpu& gpu, const Terms& terms, std::int64_t count) {
  if (terms.fill != nullptr) return sum_whole(gpu, terms.kernels, count);
  return with_real(terms.element, [&]<class Real>() {
    Values<Real> values{static_cast<const Real*>(terms.x)};
    Products<Real> products{values.x, static_cast<const Real*>(terms.y)};
    return sum_whole(
        gpu, terms.y != nullptr ? detail::whole_kernels(products) : detail::whole_kernels(values), count);
  });
}

void sum_segments_on_gpu(runtime::Gpu& gpu, const Terms& terms, const Segments& segments, std::int64_t total,
                         const SegmentSums& sums) {
  Values<float> singles{static_cast<const float*>(terms.x)};
  Values<double> doubles{static_cast<const double*>(terms.x)};
  const SumKernels of_array =
      terms.element == Element::f32 ? detail::segment_kernels(singles) : detail::segment_kernels(doubles);
  sum_segments(gpu, terms.fill != nullptr ? terms.kernels : of_array, segments, total, sums);
}

OffsetSurvey survey_on_gpu(runtime::Gpu& gpu, const Segments& segments) {
  runtime::Scratch scratch(gpu);
  const OffsetSurvey start{.falling = segments.count};
  OffsetSurvey* survey = scratch.upload(std::span<const OffsetSurvey>(&start, 1));
  gpu.launch("checking offsets", survey_kernel,
             {runtime::blocks_for(segments.count, 4 * sum_threads), sum_threads}, segments, survey);
  return gpu.download(survey);
}

}  // namespace gridstride::parallel
