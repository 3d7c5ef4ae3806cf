/// Fits exercise rules on the GPU. One launch takes every option back a stage, with a block for each bin.
#include "finance/exercise/regression.hpp"
#include "finance/exercise/rule_fitting.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::finance {
namespace {

/// The threads of a block. Their number is fixed, and so is the order of every sum.
struct BlockTeam {
  static constexpr int threads = 256;

  __device__ static int member() { return static_cast<int>(threadIdx.x); }
  __device__ static int size() { return threads; }
  __device__ static void wait() { __syncthreads(); }

  template <class Number, std::size_t count>
  __device__ static void sum(std::array<Number, count>& values) {
    __shared__ std::array<std::array<Number, count>, threads / warp_size> of_warps;
#pragma unroll
    for (std::size_t k = 0; k < count; ++k) {
      for (int distance = warp_size / 2; distance > 0; distance /= 2)
        values[k] += __shfl_xor_sync(~0U, values[k], distance);
    }
    if (member() % warp_size == 0) of_warps[member() / warp_size] = values;
    __syncthreads();
    values = {};
    for (const auto& part : of_warps) {
#pragma unroll
      for (std::size_t k = 0; k < count; ++k) values[k] += part[k];
    }
  }
};

/// Sets the Binning of every stage, with a block for each. A value's rank is found by counting.
template <class Real>
__global__ void __launch_bounds__(BlockTeam::threads) binning_kernel(const TrainingSet<Real> set) {
  __shared__ std::array<Real, binning_paths> values;
  const int stage = static_cast<int>(blockIdx.x);
  Binning& binning = set.fits[stage].binning;
  for (int path = BlockTeam::member(); path < binning_paths; path += BlockTeam::threads)
    values[path] = *set.at(binning_path(path), stage);
  __syncthreads();
  for (int path = BlockTeam::member(); path < binning_paths; path += BlockTeam::threads) {
    const Real own = values[path];
    int rank = 0;
    for (int other = 0; other < binning_paths; ++other)
      rank += values[other] < own || (values[other] == own && other < path) ? 1 : 0;
    for (int bin = 1; bin < bin_count; ++bin) {
      if (rank == edge_rank(bin)) binning.edges[bin] = static_cast<float>(own);
    }
  }
  standardise(BlockTeam{}, set, stage, binning);
}

/// One bin of one stage of an option.
template <class Real>
struct BinFit {
  const TrainingSet<Real>& set;
  int option;
  int stage;
  int bin;

  __device__ Row<Real> row(int path) const {
    return regression_row(set.fits[stage].binning, bin, samples_at(set.at(path, stage)), set.stages[stage],
                          set.values_of(option)[path].hedged_by(set.stages[stage]));
  }

  /// Takes a path's value back through the stage.
  __device__ void go_back(int path, const std::array<float, term_count>& coefficients) const {
    const Samples<Real> sample = samples_at(set.at(path, stage));
    const auto terms = regressors(set.fits[stage].binning, bin, sample, set.stages[stage]);
    set.values_of(option)[path].follow_rule(set.stages[stage], sample[exercise_value], sample[value_deflator],
                                            evaluate(coefficients, terms, sample[value_deflator]));
  }
};

/// Lists the bin's paths among the `training_unit` from `first` on, in a fixed order, and returns how many.
template <class Real>
__device__ int list_members(const BinFit<Real>& fit, int first,
                            std::array<std::uint16_t, training_unit>& members) {
  constexpr int each = training_unit / BlockTeam::threads;
  static_assert(each == 32);
  __shared__ std::array<int, BlockTeam::threads / warp_size> counts;
  const int warp = BlockTeam::member() / warp_size;
  const int lane = BlockTeam::member() % warp_size;
  const auto& edges = fit.set.fits[fit.stage].binning.edges;
  const float low = edges[fit.bin];
  const float high = fit.bin + 1 < bin_count ? edges[fit.bin + 1] : INFINITY;
  const auto own_path = [&](int k) { return (((warp * each) + k) * warp_size) + lane; };
  unsigned inside = 0;
#pragma unroll
  for (int k = 0; k < each; ++k) {
    const Real value = *fit.set.at(first + own_path(k), fit.stage);
    inside |= (value > low && value <= high ? 1U : 0U) << k;
  }
  int count = __popc(inside);
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    count += __shfl_xor_sync(~0U, count, distance);
  __syncthreads();  // the previous list is no longer in use
  if (lane == 0) counts[warp] = count;
  __syncthreads();
  int next = 0;
  int total = 0;
  for (int other = 0; other < BlockTeam::threads / warp_size; ++other) {
    if (other == warp) next = total;
    total += counts[other];
  }
  for (int k = 0; k < each; ++k) {
    const bool member = ((inside >> k) & 1U) != 0;
    const unsigned lanes = __ballot_sync(~0U, member);
    if (member) members[next + __popc(lanes & ((1U << lane) - 1))] = static_cast<std::uint16_t>(own_path(k));
    next += __popc(lanes);
  }
  __syncthreads();
  return total;
}

/// Sums the products of the regressors. Each lane of a warp owns a 4 by 4 square of the normal equations, and
/// the warp's 32 paths pass through shared memory.
template <class Real>
class WarpProducts {
 public:
  static constexpr int side = 4;
  static constexpr int width = term_count + 1;
  static_assert(width % side == 0 && row_start(width / side) <= warp_size);
  struct alignas(16) Part : std::array<Real, side> {};
  /// To fit in 48 kB, the paths pass 16 at a time, or 8 in f64.
  using Rows = std::array<std::array<Part, width / side>, 64 / sizeof(Real)>;

  __device__ explicit WarpProducts(Rows& rows) : rows_(rows), lane_(BlockTeam::member() % warp_size) {
    const int square = lane_ < row_start(width / side) ? lane_ : 0;
    while (row_start(top_ + 1) <= square) ++top_;
    left_ = square - row_start(top_);
  }

  /// Every lane must call this, with zeros if it has no path.
  __device__ void add(const Row<Real>& own) {
    constexpr int held = std::tuple_size_v<Rows>;
    for (int part = 0; part < warp_size / held; ++part) {
      if (lane_ / held == part) {
#pragma unroll
        for (int k = 0; k < width; ++k) rows_[lane_ % held][k / side][k % side] = own[k];
      }
      __syncwarp();
#pragma unroll 4
      for (const auto& row : rows_) {
        const Part down = row[top_];
        const Part across = row[left_];
#pragma unroll
        for (int k = 0; k < side * side; ++k) sums_[k] = mul_add(down[k / side], across[k % side], sums_[k]);
      }
      __syncwarp();
    }
  }

  /// Adds the warps' sums to `total`, one warp after another.
  __device__ void move_to(NormalEquations& total) {
    for (int warp = 0; warp < BlockTeam::threads / warp_size; ++warp) {
      if (BlockTeam::member() / warp_size == warp && lane_ < row_start(width / side)) {
#pragma unroll
        for (int k = 0; k < side * side; ++k) {
          const int row = (side * top_) + (k / side);
          const int column = (side * left_) + (k % side);
          if (column <= row) total[row_start(row) + column] += sums_[k];
        }
      }
      __syncthreads();
    }
    sums_ = {};
  }

 private:
  Rows& rows_;
  int lane_;
  int top_ = 0;
  int left_;
  std::array<Real, side * side> sums_{};
};

/// For each quarter of the paths, the sums of the continuation's terms times the residual.
template <class Real>
using QuarterMoments = std::array<Real, std::size_t{quarter_count} * continuation_terms>;

template <class Real>
__device__ void add_residual(const Row<Real>& row, const std::array<float, term_count>& coefficients,
                             int quarter, QuarterMoments<Real>& moments) {
  const Real residual = residual_of(row, coefficients);
#pragma unroll
  for (int k = 0; k < static_cast<int>(moments.size()); ++k)
    moments[k] =
        mul_add(k / continuation_terms == quarter ? residual : 0, row[k % continuation_terms], moments[k]);
}

/// Fits the stage that is `back` from the end of each option.
template <class Real>
__global__ void __launch_bounds__(BlockTeam::threads)
    regression_kernel(const TrainingSet<Real> set, int back) {
  __shared__ std::array<std::uint16_t, training_unit> members;
  __shared__ std::array<typename WarpProducts<Real>::Rows, BlockTeam::threads / warp_size> rows;
  __shared__ NormalEquations sums;
  __shared__ std::array<float, term_count> coefficients;
  const int option = static_cast<int>(blockIdx.x);
  const BinFit<Real> fit{set, option, set.starts[option + 1] - back, static_cast<int>(blockIdx.y)};
  if (fit.stage < set.starts[option]) return;
  const int member = BlockTeam::member();

  for (std::size_t k = member; k < sums.size(); k += BlockTeam::threads) sums[k] = 0;
  WarpProducts<Real> products(rows[member / warp_size]);
  int count = 0;
  for (int first = 0; first < set.paths; first += training_unit) {
    count = list_members(fit, first, members);
    for (int k = member; k < round_up(count, warp_size); k += BlockTeam::threads)
      products.add(k < count ? fit.row(first + members[k]) : Row<Real>{});
    products.move_to(sums);
  }
  eliminate(BlockTeam{}, sums);
  if (member == 0) set.fits[fit.stage].coefficients[fit.bin] = coefficients = back_substitute(sums);
  __syncthreads();
  const bool decides = set.stages[fit.stage].decides();
  QuarterMoments<Real> moments{};
  // The list of the last unit of paths is still at hand.
  for (int first = set.paths - training_unit; first >= 0; first -= training_unit) {
    if (first + training_unit < set.paths) count = list_members(fit, first, members);
    for (int k = member; k < count; k += BlockTeam::threads) {
      const int path = first + members[k];
      if (decides) add_residual(fit.row(path), coefficients, quarter_of(path), moments);
      fit.go_back(path, coefficients);
    }
  }
  if (!decides) return;
  BlockTeam::sum(moments);
  if (member >= quarter_count) return;
  std::array<double, continuation_terms> own{};
#pragma unroll
  for (int k = 0; k < static_cast<int>(moments.size()); ++k) {
    if (k / continuation_terms == member) own[k % continuation_terms] = moments[k];
  }
  set.fits[fit.stage].changes[fit.bin][member] = quarter_change(sums, own);
}

}  // namespace

template <class Real>
void fit_on_gpu(runtime::Gpu& gpu, const Stages& stages, int paths, const Real* samples,
                std::span<StageFit> fits, const TrainingWatch& watch) {
  const auto options = static_cast<std::size_t>(stages.options());
  runtime::Scratch scratch(gpu);
  const TrainingSet<Real> set{.samples = samples,
                              .paths = paths,
                              .stage_count = static_cast<int>(fits.size()),
                              .stages = scratch.upload(stages.all),
                              .starts = scratch.upload(stages.starts),
                              .values = scratch.zeros<PathValue<Real>>(options * paths),
                              .fits = scratch.zeros<StageFit>(fits.size())};
  const dim3 threads(BlockTeam::threads);
  gpu.launch("binning the training paths", binning_kernel<Real>, {dim3(fits.size()), threads}, set);
  const int longest = longest_option(stages);
  const int between_reports = std::max((1 << 23) / paths, 1);  // about a tenth of a second
  for (int back = 1; back <= longest; ++back) {
    gpu.launch("fitting exercise rules", regression_kernel<Real>, {dim3(options, bin_count), threads}, set,
               back);
    if (back % between_reports != 0 && back < longest) continue;
    gpu.wait();
    watch(static_cast<double>(back) / longest);
  }
  gpu.download(set.fits, fits);
}

template void fit_on_gpu(runtime::Gpu&, const Stages&, int, const float*, std::span<StageFit>,
                         const TrainingWatch&);
template void fit_on_gpu(runtime::Gpu&, const Stages&, int, const double*, std::span<StageFit>,
                         const TrainingWatch&);

}  // namespace gridstride::finance
