#include "gridstride/device/for_each.hpp"
#include "gridstride/error.hpp"
#include "gridstride/exact_sum.hpp"
#include "render/film.hpp"

namespace gridstride::tracing {
namespace {

struct Develop {
  const Pixel* sums;
  double samples;
  bool depth;
  bool normal;
  float* picture;

  GRIDSTRIDE_HOST_DEVICE void operator()(std::int64_t pixel) const {
    const Exact sum = sums[pixel].sum;
    if (depth) {
      picture[pixel] = static_cast<float>(sum.x / most(sum.y, 1.0));
      return;
    }
    const double divisor = normal ? most(length(sum), 1e-30) : samples;
    for (int k = 0; k < 3; ++k) picture[(3 * pixel) + k] = static_cast<float>(sum[k] / divisor);
  }
};

/// Computes each pixel's luminance or, if `error` is set, its standard error.
struct Measure {
  const Pixel* sums;
  double samples;
  bool error;
  double* values;

  GRIDSTRIDE_HOST_DEVICE void operator()(std::int64_t pixel) const {
    const double mean = luminance(sums[pixel].sum) / samples;
    values[pixel] = error ? root(((sums[pixel].squares / samples) - (mean * mean)) / (samples - 1)) : mean;
  }
};

/// Interleaves the rows of all ranks into the whole picture, on rank 0.
std::vector<float> woven(runtime::Ranks& ranks, Shot shot, int channels, std::vector<float>& own) {
  const auto row_bytes = static_cast<std::int64_t>(sizeof(float) * channels * shot.width);
  std::vector<float> whole(ranks.leads() ? std::int64_t{channels} * shot.width * shot.height : 0);
  runtime::Blocks sent{own.data(), std::vector<runtime::Block>(ranks.count())};
  runtime::Blocks received{whole.data(), sent.of_rank};
  sent.of_rank[0] = {0, row_bytes, shot.own_rows(), row_bytes};
  for (shot.first_row = 0; shot.first_row < ranks.count() && ranks.leads(); ++shot.first_row)
    received.of_rank[shot.first_row] = {shot.first_row * row_bytes, row_bytes, shot.own_rows(),
                                        shot.row_step * row_bytes};
  ranks.exchange(sent, received);
  return whole;
}

}  // namespace

Film::Film(Context& context, const Shot& shot)
    : context_(context), work_(context), shot_(shot), pixels_(std::int64_t{shot.own_rows()} * shot.width) {
  const View sums = work_.take(Element::u8, {pixels_, sizeof(Pixel)});
  work_.zero(sums);
  sums_ = sums.as<Pixel>();
}

std::int64_t Film::expose(std::int64_t count) {
  const auto first = static_cast<std::uint32_t>(std::exchange(samples_, samples_ + count));
  if (pixels_ == 0) return 0;
  return work_.choose([&](auto& gpu) { return expose_on_gpu(gpu, shot_, sums_, first, count); },
                      [&](auto& cpu) { return expose_on_cpu(cpu.threads, shot_, sums_, first, count); });
}

std::vector<float> Film::picture() const {
  const bool depth = shot_.is_pass && shot_.pass == RenderPass::depth;
  std::vector<float> values(pixels_ * (depth ? 1 : 3));
  runtime::Workspace work(context_);
  const View developed = work.out(values);
  for_each(context_, pixels_,
           Develop{sums_, static_cast<double>(samples_), depth,
                   shot_.is_pass && shot_.pass == RenderPass::normal, developed.as<float>()});
  if (!std::isfinite(sum(context_, developed)))
    throw RunError("a pixel is not finite; the scene's lights or lengths span too wide a range");
  work.finish();
  runtime::Ranks& ranks = *context_.resources().ranks;
  if (ranks.alone()) return values;
  return woven(ranks, shot_, depth ? 1 : 3, values);
}

double Film::noise() const {
  runtime::Workspace work(context_);
  const View values = work.take(Element::f64, {pixels_});
  const auto total = [&](bool error) {
    for_each(context_, pixels_, Measure{sums_, static_cast<double>(samples_), error, values.as<double>()});
    return merged(context_, exact_sum(context_, values)).to_double();
  };
  const double brightness = total(false);
  return brightness > 0 ? total(true) / brightness : 0;
}

}  // namespace gridstride::tracing
