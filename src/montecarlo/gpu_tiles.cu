#include "montecarlo/gpu_tiles.hpp"

#include <algorithm>
#include <array>

#include "montecarlo/rounds.hpp"

namespace gridstride::montecarlo {
namespace {

/// Tables laid out as a SumTable is, from a range's first batch on. `closed` is null in the first chunk.
struct DeviceSums {
  double* open;
  double* closed;
  std::int64_t stride;
};

/// Adds `rows` to their batches as BatchSums::add() does, with a thread for each output of each batch.
template <class Real>
__global__ void __launch_bounds__(warp_size, 1)
    gather_kernel(TileRange tiles, int outputs, const Real* __restrict__ rows, DeviceSums sums) {
  const std::int64_t column = (std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (column >= std::int64_t{tiles.batches} * outputs) return;
  const auto batch = static_cast<int>(column / outputs);
  const std::int64_t output = column % outputs;
  const auto count = static_cast<int>(tiles.count);
  const std::int64_t step = std::int64_t{tiles.batches} * outputs;
  const auto load = [&](int first) {
    std::array<Real, chunk_tiles> values;
    std::int64_t index = (std::int64_t{first} * outputs) + output;
#pragma unroll
    for (int k = 0; k < chunk_tiles; ++k, index += step) {
      const bool present = static_cast<unsigned>(first + (k * tiles.batches)) < static_cast<unsigned>(count);
      values[k] = present ? rows[index] : Real(0);
    }
    return values;
  };
  const std::int64_t place = (batch * sums.stride) + output;
  double open = sums.open[place];
  double closed = sums.closed != nullptr ? sums.closed[place] : 0;
  // Each iteration takes one chunk. If an earlier launch began the first, its position here is negative.
  int first = tiles.offset_of(tiles.first_batch + batch);
  first -= static_cast<int>((tiles.first + first) / tiles.batches % chunk_tiles) * tiles.batches;
  // The additions must be sequential, so only loading far ahead hides the memory latency. Each load is used
  // in the next iteration, because otherwise the compiler would move it down to its addition.
  for (auto values = load(first); first < count;) {
    if (sums.closed != nullptr && first >= 0) {
      closed += open;
      open = 0;
    }
    first += chunk_tiles * tiles.batches;
    const auto next = load(first);
#pragma unroll
    for (int k = 0; k < chunk_tiles; ++k) open += values[k];
    values = next;
  }
  sums.open[place] = open;
  if (sums.closed != nullptr) sums.closed[place] = closed;
}

/// Adds each `length` tiles in order to one of `pieces`, with a thread for each output of each piece. `rows`
/// has the sums of only some of those tiles.
template <class Real>
__global__ void pieces_kernel(Slab tiles, int length, int outputs, const Real* __restrict__ rows,
                              double* pieces, std::int64_t size) {
  const std::int64_t place = (std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (place >= size) return;
  const std::int64_t first = (place / outputs * length) - tiles.first;
  const std::int64_t output = place % outputs;
  double total = pieces[place];
  for (std::int64_t row = first; row < first + length; ++row) {
    if (row >= 0 && row < tiles.count) total += rows[(row * outputs) + output];
  }
  pieces[place] = total;
}

/// Returns the tiles per launch: as many as memory and a prompt Ctrl-C allow, as each ends with idle warps.
std::int64_t choose_round(const runtime::GpuLimits& limits, std::int64_t warps, double tile_cost,
                          std::size_t row_bytes) {
  constexpr double cost_per_multiprocessor = 2e10;  // about a tenth of a second
  constexpr std::size_t usual_bytes = std::size_t{128} << 20U;
  const auto rows_in = [&](std::size_t bytes) { return static_cast<std::int64_t>(bytes / row_bytes); };
  const auto by_time =
      static_cast<std::int64_t>(cost_per_multiprocessor * limits.multiprocessors / tile_cost);
  const std::int64_t waves =
      std::max<std::int64_t>(std::min(by_time, std::max(rows_in(usual_bytes), 8 * warps)) / warps, 1);
  return std::clamp<std::int64_t>(rows_in(limits.scratch_bytes / 2), 1, waves * warps);
}

/// The card keeps the sums of this rank's batches from one round to the next.
template <class Real>
class GpuDevice final : public TileDevice {
 public:
  GpuDevice(runtime::Gpu& gpu, const Workload& work, std::int64_t warps, BatchSums& sums,
            const std::function<void(const Round<Real>&)>& launch)
      : gpu_(gpu),
        scratch_(gpu),
        work_(work),
        sums_(sums),
        launch_(launch),
        own_(own_batches(sums)),
        blank_(sums.paths() == 0) {
    workers = warps;
    tiles_per_round = std::min(
        tile_count(work.paths, sums.tile_size()),
        choose_round(gpu.limits(), warps, work.cost * sums.tile_size(), sums.outputs() * sizeof(Real)));
    const std::size_t tile_values = static_cast<std::size_t>(work.recorded) * sums.tile_size();
    if (tile_values > 0) {
      const std::int64_t fitting = affordable(gpu.limits(), 2 * tile_values * sizeof(Real));
      tiles_per_round = std::clamp<std::int64_t>(fitting, 1, std::min(tiles_per_round, 4 * warps));
    }
    round_ = {.tiles = {},
              .paths = work.paths,
              .taken = scratch_.take<unsigned>(1),
              .rows = scratch_.take<Real>(tiles_per_round * sums.outputs()),
              .recorded = scratch_.take<Real>(tiles_per_round * tile_values)};
    sums.prepare_for(work.paths);
    if (!sums.kept_to()) open_ = scratch_.take<double>(sums.open().rows(own_).size());
    if (!sums.closed().empty()) closed_ = scratch_.take<double>(sums.closed().rows(own_).size());
  }

  void add(TileRange tiles) override {
    if (open_ != nullptr && !on_card_) {
      load(open_, sums_.open());
      load(closed_, sums_.closed());
    }
    run(tiles);
    if (open_ != nullptr) {
      gather(tiles);
      // The first write to a page is slow, so the host makes it now, while the kernels run.
      if (blank_) std::ranges::fill(sums_.open().rows(own_), 0);
      blank_ = false;
      on_card_ = true;
    }
    if (work_.progress) gpu_.wait();
  }

  void settle() override {
    if (on_card_) gpu_.download(open_, sums_.open().rows(own_));
    if (on_card_ && closed_ != nullptr) gpu_.download(closed_, sums_.closed().rows(own_));
    blank_ = on_card_ = false;
  }

  void add_to_pieces(TileRange tiles, int length, std::span<double> pieces) override {
    runtime::Scratch scratch(gpu_);
    auto* const totals = scratch.zeros<double>(pieces.size());
    for (std::int64_t done = 0; done < tiles.count; done += tiles_per_round) {
      TileRange part = tiles;
      part.first += done;
      part.count = std::min(tiles_per_round, tiles.count - done);
      run(part);
      constexpr int threads = 128;
      gpu_.launch("summing pieces of a batch", pieces_kernel<Real>,
                  {runtime::blocks_for(std::ssize(pieces), threads), dim3(threads)}, Slab{done, part.count},
                  length, sums_.outputs(), round_.rows, totals, std::ssize(pieces));
    }
    gpu_.download(totals, pieces);
  }

 private:
  void load(double* device, const SumTable& table) {
    if (device == nullptr) return;
    const std::span<const double> host = table.rows(own_);
    if (blank_) {
      gpu_.zero(device, host.size());
    } else {
      gpu_.copy(device, host.data(), host.size_bytes());
    }
  }

  void run(TileRange tiles) {
    round_.tiles = tiles;
    gpu_.zero(round_.taken, 1);
    gpu_.zero(round_.rows, tiles.count * sums_.outputs());
    launch_(round_);
  }

  /// No round has tiles of both the first chunks and later ones.
  void gather(TileRange tiles) {
    const auto stride = static_cast<std::int64_t>(sums_.open().stride());
    const std::int64_t start = (tiles.first_batch - own_.first) * stride;
    const bool in_chunks = tiles.first / tiles.batches >= first_chunk_tiles;
    constexpr int threads = warp_size;
    gpu_.launch("gathering tile sums", gather_kernel<Real>,
                {runtime::blocks_for(std::int64_t{tiles.batches} * sums_.outputs(), threads), dim3(threads)},
                tiles, sums_.outputs(), round_.rows,
                DeviceSums{open_ + start, in_chunks ? closed_ + start : nullptr, stride});
  }

  runtime::Gpu& gpu_;
  runtime::Scratch scratch_;
  const Workload& work_;
  BatchSums& sums_;
  const std::function<void(const Round<Real>&)>& launch_;
  Slab own_;
  Round<Real> round_{};
  /// These are null if nothing is summed, or no chunk will be closed.
  double* open_ = nullptr;
  double* closed_ = nullptr;
  /// Whether all sums are still zero.
  bool blank_;
  /// Whether the card's sums are newer than the host's.
  bool on_card_ = false;
};

}  // namespace

template <class Real>
void run_tiles_on_gpu(runtime::Gpu& gpu, const Workload& work, std::int64_t warps, BatchSums& sums,
                      const std::function<void(const Round<Real>&)>& launch) {
  GpuDevice<Real> device(gpu, work, warps, sums, launch);
  run_rounds(work, sums, device);
  gpu.wait();
}

template void run_tiles_on_gpu(runtime::Gpu&, const Workload&, std::int64_t, BatchSums&,
                               const std::function<void(const Round<float>&)>&);
template void run_tiles_on_gpu(runtime::Gpu&, const Workload&, std::int64_t, BatchSums&,
                               const std::function<void(const Round<double>&)>&);

}  // namespace gridstride::montecarlo
