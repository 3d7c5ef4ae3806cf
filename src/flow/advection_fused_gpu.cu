/// The nonlinear terms on a GPU, for powers of two and three times them. A line stays in registers from load
/// to store, so the physical grid is never in memory, and a pass moves under a third of the bytes that it
/// would with cuFFT.
#include <bit>
#include <numeric>

#include "flow/advection.hpp"
#include "flow/interleaved_line.cuh"
#include "runtime/gpu.hpp"

namespace gridstride::flow {
namespace {

constexpr int most_threads = longest_in_a_block / 16;

/// Of a thread's 16 points, only the first six and the last six can be modes that dealiasing keeps.
__device__ constexpr bool may_keep(int j) {
  return j < 6 || j >= 10;
}

/// Lines that one kernel writes and the next reads transposed, as [plane][slot][place / sector][line][place
/// % sector]. The writer fills whole sectors, which the reader's neighbouring blocks share in the cache.
template <class Real>
struct Turned {
  static constexpr unsigned sector = 32 / sizeof(Complex<Real>);
  Complex<Real>* first;
  int slots;
  unsigned lines;
  unsigned places;

  [[nodiscard]] __host__ __device__ std::int64_t slot_size() const {
    return std::int64_t{lines} * round_up(places, +sector);
  }
  [[nodiscard]] __device__ Complex<Real>* at(int slot, unsigned line, unsigned place) const {
    return first + (((std::int64_t{blockIdx.y} * slots) + slot) * slot_size()) +
           (((((place / sector) * lines) + line) * sector) + (place % sector));
  }
};

template <class Real>
struct Job {
  Advection<Real> terms;
  Turned<Real> spread;
  Turned<Real> parts;
  const Complex<Real>* twiddles;
  int field;
};

/// Calls body(z[j], m) for each of a thread's points that is a kept mode.
template <class Transform, class Points, class Body>
__device__ __forceinline__ void each_kept_mode(Points& z, const Body& body) {
  GS_UNROLL
  for (int j = 0; j < 16; ++j) {
    if (const int m = Transform::place(j < 8 ? j : j - 16);
        may_keep(j) && 3 * abs(m) < 16 * Transform::threads)
      body(z[j], m);
  }
}

template <class Real, int ny, int ways>
__global__ void __launch_bounds__(most_threads) spread_kernel(const __grid_constant__ Job<Real> job) {
  using Transform = InterleavedLine<Real, ny, ways>;
  using Mode = Complex<Real>;
  const auto plane = static_cast<int>(blockIdx.y);
  if (job.terms.skips(plane)) return;
  // Spare threads repeat the last line, since they must reach the barriers.
  const int last = (job.terms.modes.columns() * job.spread.slots) - 1;
  const int mx = min(Transform::number(), last) / job.spread.slots;
  const int slot = min(Transform::number(), last) % job.spread.slots;
  const Mode* const column = job.terms.column(plane, slot, mx);
  Transform line(job.twiddles);
  auto& z = line.part.z;
  // All the loads are issued before any is used.
  const auto prepare = [&](const auto& each_mode) {
    each_mode([&](Mode& mode, int my) { mode = load(column + my); });
    each_mode([&](Mode& mode, int my) { mode = job.terms.spread(mode, slot, mx, my); });
    if (job.terms.takes_rest_of_q(slot))
      each_mode([&](Mode& mode, int my) { mode = mode + job.terms.rest_of_q(plane, mx, my); });
  };
  if constexpr (ways > 1) {
    line.from_modes(prepare);
  } else {
    prepare([&](const auto& body) { each_kept_mode<Transform>(z, body); });
    line.part.inverse();
  }
  if (Transform::number() > last) return;
  Mode* const to = job.spread.at(slot, mx, Transform::thread());
  GS_UNROLL
  for (int j = 0; j < 16; ++j) store(to + (j * line.threads * job.spread.lines), z[j]);
}

template <class Real, int nx, int ways>
struct Row : InterleavedLine<Real, nx, ways> {
  using Terms = Advection<Real>;
  using Mode = Complex<Real>;
  using Transform = InterleavedLine<Real, nx, ways>;
  using Transform::Transform, Transform::part, Transform::threads, Transform::place, Transform::number;

  /// Transforms a row to physical space; for the velocity, slots 0 and 1 are joined as u + iv.
  template <bool velocity>
  __device__ __forceinline__ void to_grid(const Turned<Real>& spread, int slot) {
    if constexpr (ways == 1) {
      to_grid_in_one_part<velocity>(spread, slot);
    } else {
      const Mode* const first = spread.at(slot, 0, number());
      this->from_pairs([&](int mx) {
        const Mode* const from = first + (abs(mx) * spread.sector);
        const Mode a = load_constant(from);
        const Mode b = velocity ? load_constant(from + spread.slot_size()) : Mode{};
        const Mode positive = Terms::joined(a, b, mx);
        const Mode negative = Terms::joined_mirror(a, b);
        return mx < 0 ? std::array{negative, positive} : std::array{positive, negative};
      });
    }
  }

  __device__ __forceinline__ void from_grid(const Turned<Real>& parts) {
    auto& z = part.z;
    if constexpr (ways == 1) {
      part.forward();
      part.barrier();
      GS_UNROLL
      for (int j = 10; j < 16; ++j) store(part.shared() + nx - place(j), z[j]);
      part.barrier();
    } else {
      this->to_modes();
    }
    Mode* const to = parts.at(0, number(), Transform::thread());
    GS_UNROLL
    for (int j = 0; j < 6; ++j) {
      if (place(j) >= round_up<int>((nx + 2) / 3, parts.sector)) continue;
      const Mode own = ways > 1 ? this->mode(place(j)) : z[j];
      Mode mirror = own;
      if (place(j) > 0) mirror = ways > 1 ? this->mode(-place(j)) : load(part.shared() + place(j));
      store(to + (j * threads * parts.lines), Terms::parted(0, own, mirror));
      store(to + parts.slot_size() + (j * threads * parts.lines), Terms::parted(1, own, mirror));
    }
    if constexpr (Transform::blocks > 1) Transform::barrier();
  }

 private:
  /// The modes at −m_x go through shared memory, so that each mode is read from global memory once.
  template <bool velocity>
  __device__ __forceinline__ void to_grid_in_one_part(const Turned<Real>& spread, int slot) {
    const Mode* const from = spread.at(slot, threadIdx.x, number());
    auto& z = part.z;
    z = {};
    GS_UNROLL
    for (int j = 0; j < 6; ++j) {
      if (3 * place(j) >= nx) continue;
      z[j] = load_constant(from + (j * threads * spread.sector));
      if (velocity) z[15 - j] = load_constant(from + spread.slot_size() + (j * threads * spread.sector));
    }
    part.barrier();
    GS_UNROLL
    for (int j = 0; j < 6; ++j) {
      store(part.shared() + place(j), Terms::joined_mirror(z[j], z[15 - j]));
      z[j] = Terms::joined(z[j], z[15 - j], j > 0 ? 1 : place(0));
    }
    part.barrier();
    GS_UNROLL
    for (int j = 10; j < 16; ++j)
      z[j] = 3 * (nx - place(j)) < nx ? load(part.shared() + nx - place(j)) : Mode{};
    part.inverse();
  }
};

template <class Real, int nx, int ways, bool squares>
__global__ void __launch_bounds__(most_threads) rows_kernel(const __grid_constant__ Job<Real> job) {
  const auto plane = static_cast<int>(blockIdx.y);
  if (job.terms.skips(plane)) return;
  Row<Real, nx, ways> row(job.twiddles);
  auto& z = row.part.z;
  std::array<Real, 16> carried;
  if constexpr (!squares) {
    row.template to_grid<false>(job.spread, job.terms.slot_of(job.field));
    GS_UNROLL
    for (int j = 0; j < 16; ++j) carried[j] = z[j].re;
  }
  row.template to_grid<true>(job.spread, 0);
  if (job.terms.notes_speed) {
    const typename Advection<Real>::Speed speed(job.terms.modes);
    Real most = 0;
    for (const Complex<Real>& w : z) most = std::fmax(most, speed(w));
    note_speed(job.terms.clock(plane), most);
  }
  GS_UNROLL
  for (int j = 0; j < 16; ++j) z[j] = squares ? z[j] * z[j] : z[j] * carried[j];
  row.from_grid(job.parts);
}

/// The terms of the product's first part are parked in the output array, which stays in the cache, because
/// the registers cannot hold them as well.
template <class Real, int ny, int ways>
__global__ void __launch_bounds__(most_threads) gather_kernel(const __grid_constant__ Job<Real> job) {
  using Transform = InterleavedLine<Real, ny, ways>;
  using Mode = Complex<Real>;
  const auto plane = static_cast<int>(blockIdx.y);
  if (job.terms.skips(plane)) return;
  const int mx = min(Transform::number(), job.terms.modes.reach_x());
  Transform line(job.twiddles);
  const auto each_mode = [&](const auto& body) { each_kept_mode<Transform>(line.part.z, body); };
  GS_NO_UNROLL
  for (int part = 0; part < 2; ++part) {
    const Mode* const from = job.parts.at(part, Transform::thread(), mx);
    GS_UNROLL
    for (int j = 0; j < 16; ++j) line.part.z[j] = load_constant(from + (j * line.threads * job.parts.sector));
    if constexpr (ways > 1) {
      line.to_modes();
      each_mode([&](Mode& z, int my) { z = line.mode(my); });
      Transform::barrier();
    } else {
      line.part.forward();
    }
    const auto column = job.terms.gather(plane, job.field, mx);
    if (mx != Transform::number()) continue;
    each_mode([&](Mode& z, int my) { z = column.term(part, z, my); });
    if (part == 1) each_mode([&](Mode& z, int my) { z = z + load(column.to + my); });
    if (part == 0 && job.field == scalar) each_mode([&](Mode& z, int my) { z = z + column.source(my); });
    each_mode([&](Mode& z, int my) { store(column.to + my, z); });
  }
}

/// The kernels for lines of one length.
template <class Real>
struct Kernels {
  using Kernel = void (*)(Job<Real>);
  int length;
  /// The blocks that share a line, as a cluster.
  int blocks;
  Kernel spread;
  /// For a carried field, and for Basdevant's square.
  std::array<Kernel, 2> rows;
  Kernel gather;
  std::vector<Complex<Real>> (*twiddles)();

  template <int length, int ways = 1>
  static constexpr Kernels of() {
    using Transform = InterleavedLine<Real, length, ways>;
    return {length,
            Transform::blocks,
            spread_kernel<Real, length, ways>,
            {rows_kernel<Real, length, ways, false>, rows_kernel<Real, length, ways, sizeof(Real) == 8>},
            gather_kernel<Real, length, ways>,
            Transform::twiddles};
  }

  /// Returns null unless this card can run the kernels of that length.
  static const Kernels* find(runtime::Gpu& gpu, int length) {
    static const std::array all{of<64>(),      of<128>(),     of<256>(),      of<512>(),     of<768, 3>(),
                                of<1024>(),    of<1536, 3>(), of<2048>(),     of<3072, 3>(), of<4096>(),
                                of<6144, 3>(), of<8192>(),    of<12288, 3>(), of<16384, 2>()};
    const auto found = std::ranges::find(all, length, &Kernels::length);
    if (found == all.end() || found->shared_bytes(found->most_lines()) > gpu.limits().shared_bytes_per_block)
      return nullptr;
    return found->blocks == 1 || runtime::has_clusters(reinterpret_cast<const void*>(found->spread))
               ? &*found
               : nullptr;
  }

  [[nodiscard]] int threads() const { return length / 16 / blocks; }
  /// A block has a power of two of lines, which divides the number of rows, and whole warps.
  [[nodiscard]] int least_lines() const { return warp_size / std::gcd(threads(), warp_size); }
  [[nodiscard]] int most_lines() const {
    return std::max<int>(std::bit_floor<unsigned>(128 / threads()), least_lines());
  }
  [[nodiscard]] std::size_t shared_bytes(int lines) const {
    return sizeof(Complex<Real>) * threads() * lines * 17;
  }
};

template <class Real>
class FusedEngine {
 public:
  FusedEngine(runtime::Gpu& gpu, const Modes& modes, const Kernels<Real>& along_y,
              const Kernels<Real>& along_x)
      : gpu_(gpu),
        along_y_(along_y),
        along_x_(along_x),
        spread_(turned(modes, Advection<Real>::slots(modes), modes.columns(), modes.ny)),
        parts_(turned(modes, 2, modes.ny, modes.columns())),
        twiddles_x_(upload(along_x.twiddles())),
        twiddles_y_(upload(along_y.twiddles())) {}

  void operator()(const Pass& pass) const {
    const Modes& modes = pass.modes;
    const Advection<Real> terms{pass};
    const auto job = [&](const Complex<Real>* twiddles, int field) {
      return Job<Real>{terms, spread_, parts_, twiddles, field};
    };
    gpu_.launch("spreading columns", along_y_.spread, shape(modes, along_y_, modes.columns() * spread_.slots),
                job(twiddles_y_, 0));
    for (int field = modes.fields - 1; field >= 0; --field) {
      gpu_.launch("multiplying rows", along_x_.rows[terms.squares(field) ? 1 : 0],
                  shape(modes, along_x_, modes.ny), job(twiddles_x_, field));
      gpu_.launch("gathering columns", along_y_.gather, shape(modes, along_y_, modes.columns()),
                  job(twiddles_y_, field));
    }
  }

 private:
  /// Uses small blocks on a small grid, to keep as many multiprocessors busy as it can.
  [[nodiscard]] runtime::LaunchShape shape(const Modes& modes, const Kernels<Real>& kernels,
                                           int lines) const {
    const std::int64_t plenty = std::int64_t{lines} * modes.planes() / (4 * gpu_.limits().multiprocessors);
    const auto together = static_cast<int>(std::bit_floor<unsigned>(
        std::clamp<std::int64_t>(plenty, kernels.least_lines(), kernels.most_lines())));
    return {{runtime::blocks_for(lines, together) * kernels.blocks, static_cast<unsigned>(modes.planes())},
            dim3(kernels.threads(), together),
            kernels.shared_bytes(together),
            static_cast<unsigned>(kernels.blocks)};
  }

  Complex<Real>* allocate(std::int64_t count) {
    return static_cast<Complex<Real>*>(memory_->emplace_back(count * sizeof(Complex<Real>)).data());
  }

  Turned<Real> turned(const Modes& modes, int slots, unsigned lines, unsigned places) {
    Turned<Real> array{nullptr, slots, lines, places};
    array.first = allocate(array.slot_size() * slots * modes.planes());
    return array;
  }

  const Complex<Real>* upload(const std::vector<Complex<Real>>& host) {
    Complex<Real>* table = allocate(std::ssize(host));
    gpu_.copy(table, host.data(), host.size() * sizeof(Complex<Real>));
    return table;
  }

  runtime::Gpu& gpu_;
  const Kernels<Real>& along_y_;
  const Kernels<Real>& along_x_;
  std::shared_ptr<std::vector<runtime::Buffer>> memory_ = std::make_shared<std::vector<runtime::Buffer>>();
  Turned<Real> spread_;
  Turned<Real> parts_;
  const Complex<Real>* twiddles_x_;
  const Complex<Real>* twiddles_y_;
};

}  // namespace

Engine fused_engine_on_gpu(runtime::Gpu& gpu, const Modes& modes, Element real) {
  return with_real(real, [&]<class Real>() -> Engine {
    const auto* const along_y = Kernels<Real>::find(gpu, modes.ny);
    const auto* const along_x = Kernels<Real>::find(gpu, modes.nx);
    if (along_y == nullptr || along_x == nullptr) return {};
    return FusedEngine<Real>(gpu, modes, *along_y, *along_x);
  });
}

}  // namespace gridstride::flow
