/// The nonlinear terms on a GPU, for powers of two. A line stays in registers from load to store, so the
/// physical grid is never in memory, and a pass moves under a third of the bytes that it would with cuFFT.
#include <bit>

#include "fft/registers.cuh"
#include "flow/advection.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::flow {
namespace {

using fourier::Line;

constexpr int shortest_line = 64;
constexpr int longest_line = 8192;
constexpr int most_threads = longest_line / 16;

/// Of a thread's 16 points, only the first six and the last six can be modes that dealiasing keeps.
__device__ constexpr bool may_keep(int j) {
  return j < 6 || j >= 10;
}

/// Lines that one kernel writes and the next reads transposed, as [member][slot][place / sector][line][place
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

__device__ int line_of_thread() {
  return static_cast<int>((blockIdx.x * blockDim.y) + threadIdx.y);
}

template <class Real, int ny>
__global__ void __launch_bounds__(most_threads) spread_kernel(const __grid_constant__ Job<Real> job) {
  const auto member = static_cast<int>(blockIdx.y);
  if (job.terms.skips(member)) return;
  // Spare threads repeat the last line, since they must reach the barriers.
  const int last = (job.terms.modes.columns() * job.spread.slots) - 1;
  const int mx = min(line_of_thread(), last) / job.spread.slots;
  const int slot = min(line_of_thread(), last) % job.spread.slots;
  const Complex<Real>* const column = job.terms.column(member, slot, mx);
  Line<Real, ny> line{{}, job.twiddles};
  GS_UNROLL
  for (int j = 0; j < 16; ++j) {
    if (const int my = line.place(j < 8 ? j : j - 16); may_keep(j) && 3 * abs(my) < ny)
      line.z[j] = load(column + my);
  }
  GS_UNROLL
  for (int j = 0; j < 16; ++j) {
    if (may_keep(j)) line.z[j] = job.terms.spread(line.z[j], slot, mx, line.place(j < 8 ? j : j - 16));
  }
  line.inverse();
  if (line_of_thread() > last) return;
  Complex<Real>* const to = job.spread.at(slot, mx, threadIdx.x);
  GS_UNROLL
  for (int j = 0; j < 16; ++j) store(to + (j * line.threads * job.spread.lines), line.z[j]);
}

template <class Real, int nx>
struct Row : Line<Real, nx> {
  using Terms = Advection<Real>;
  using Line<Real, nx>::z, Line<Real, nx>::threads, Line<Real, nx>::place, Line<Real, nx>::shared,
      Line<Real, nx>::barrier;

  /// Transforms a row to physical space; for the velocity, slots 0 and 1 are joined as u + iv. The modes at
  /// −m_x go through shared memory, so that each mode is read from global memory once.
  template <bool velocity>
  __device__ __forceinline__ void to_grid(const Turned<Real>& spread, int slot) {
    const Complex<Real>* const from = spread.at(slot, threadIdx.x, line_of_thread());
    z = {};
    GS_UNROLL
    for (int j = 0; j < 6; ++j) {
      if (3 * place(j) >= nx) continue;
      z[j] = load_constant(from + (j * threads * spread.sector));
      if (velocity) z[15 - j] = load_constant(from + spread.slot_size() + (j * threads * spread.sector));
    }
    barrier();
    GS_UNROLL
    for (int j = 0; j < 6; ++j) {
      store(shared() + place(j), Terms::joined_mirror(z[j], z[15 - j]));
      z[j] = Terms::joined(z[j], z[15 - j], j > 0 ? 1 : place(0));
    }
    barrier();
    GS_UNROLL
    for (int j = 10; j < 16; ++j)
      z[j] = 3 * (nx - place(j)) < nx ? load(shared() + nx - place(j)) : Complex<Real>{};
    this->inverse();
  }

  __device__ __forceinline__ void from_grid(const Turned<Real>& parts) {
    this->forward();
    barrier();
    GS_UNROLL
    for (int j = 10; j < 16; ++j) store(shared() + nx - place(j), z[j]);
    barrier();
    Complex<Real>* const to = parts.at(0, line_of_thread(), threadIdx.x);
    GS_UNROLL
    for (int j = 0; j < 6; ++j) {
      if (place(j) >= round_up<int>((nx + 2) / 3, parts.sector)) continue;
      const Complex<Real> mirror = place(j) == 0 ? z[0] : load(shared() + place(j));
      store(to + (j * threads * parts.lines), Terms::parted(0, z[j], mirror));
      store(to + parts.slot_size() + (j * threads * parts.lines), Terms::parted(1, z[j], mirror));
    }
  }
};

template <class Real, int nx, bool squares>
__global__ void __launch_bounds__(most_threads) rows_kernel(const __grid_constant__ Job<Real> job) {
  if (job.terms.skips(static_cast<int>(blockIdx.y))) return;
  Row<Real, nx> row{{{}, job.twiddles}};
  std::array<Real, 16> carried;
  if constexpr (!squares) {
    row.template to_grid<false>(job.spread, job.terms.slot_of(job.field));
    GS_UNROLL
    for (int j = 0; j < 16; ++j) carried[j] = row.z[j].re;
  }
  row.template to_grid<true>(job.spread, 0);
  if (job.terms.notes_speed) {
    const typename Advection<Real>::Speed speed(job.terms.modes);
    Real most = 0;
    for (const Complex<Real>& w : row.z) most = std::fmax(most, speed(w));
    note_speed(job.terms.clocks[blockIdx.y], most);
  }
  GS_UNROLL
  for (int j = 0; j < 16; ++j) row.z[j] = squares ? row.z[j] * row.z[j] : row.z[j] * carried[j];
  row.from_grid(job.parts);
}

/// The terms of the product's first part are parked in the output array, which stays in the cache, because
/// the registers cannot hold them as well.
template <class Real, int ny>
__global__ void __launch_bounds__(most_threads) gather_kernel(const __grid_constant__ Job<Real> job) {
  const auto member = static_cast<int>(blockIdx.y);
  if (job.terms.skips(member)) return;
  const int mx = min(line_of_thread(), job.terms.modes.reach_x());
  Line<Real, ny> line{{}, job.twiddles};
  GS_NO_UNROLL
  for (int part = 0; part < 2; ++part) {
    const Complex<Real>* const from = job.parts.at(part, threadIdx.x, mx);
    GS_UNROLL
    for (int j = 0; j < 16; ++j) line.z[j] = load_constant(from + (j * line.threads * job.parts.sector));
    line.forward();
    const auto column = job.terms.gather(member, job.field, mx);
    const auto each_mode = [&](const auto& body) {
      GS_UNROLL
      for (int j = 0; j < 16; ++j) {
        if (const int my = line.place(j < 8 ? j : j - 16); may_keep(j) && 3 * abs(my) < ny)
          body(line.z[j], my);
      }
    };
    if (mx != line_of_thread()) continue;
    each_mode([&](Complex<Real>& z, int my) { z = column.term(part, z, my); });
    if (part == 1) each_mode([&](Complex<Real>& z, int my) { z = z + load(column.to + my); });
    if (part == 0 && job.field == scalar)
      each_mode([&](Complex<Real>& z, int my) { z = z + column.source(my); });
    each_mode([&](Complex<Real>& z, int my) { store(column.to + my, z); });
  }
}

template <class Real>
struct Kernels {
  void (*spread)(Job<Real>);
  std::array<void (*)(Job<Real>), 2> rows;
  void (*gather)(Job<Real>);

  template <int length = shortest_line>
  static Kernels of(int wanted) {
    if constexpr (length < longest_line) {
      if (wanted > length) return of<2 * length>(wanted);
    }
    return {spread_kernel<Real, length>,
            {rows_kernel<Real, length, Advection<Real>::basdevant>, rows_kernel<Real, length, false>},
            gather_kernel<Real, length>};
  }
};

template <class Real>
class FusedEngine {
 public:
  FusedEngine(runtime::Gpu& gpu, const Modes& modes)
      : gpu_(gpu),
        spread_(turned(modes, Advection<Real>::slot_of(modes.fields), modes.columns(), modes.ny)),
        parts_(turned(modes, 2, modes.ny, modes.columns())),
        twiddles_x_(twiddles(modes.nx)),
        twiddles_y_(twiddles(modes.ny)) {}

  void operator()(const Pass& pass) const {
    const Modes& modes = pass.modes;
    const auto job = [&](const Complex<Real>* twiddles, int field) {
      return Job<Real>{{pass}, spread_, parts_, twiddles, field};
    };
    const auto along_y = Kernels<Real>::of(modes.ny);
    gpu_.launch("spreading columns", along_y.spread, shape(modes, modes.ny, modes.columns() * spread_.slots),
                job(twiddles_y_, 0));
    for (int field = modes.fields - 1; field >= 0; --field) {
      gpu_.launch("multiplying rows", Kernels<Real>::of(modes.nx).rows[field],
                  shape(modes, modes.nx, modes.ny), job(twiddles_x_, field));
      gpu_.launch("gathering columns", along_y.gather, shape(modes, modes.ny, modes.columns()),
                  job(twiddles_y_, field));
    }
  }

  static std::size_t shared_bytes(int points) { return sizeof(Complex<Real>) * points / 16 * 17; }

 private:
  /// Uses small blocks on a small grid, to keep as many multiprocessors busy as it can. The number of lines
  /// in a block is a power of two, and so divides the number of rows.
  [[nodiscard]] runtime::LaunchShape shape(const Modes& modes, int length, int lines) const {
    const int threads = length / 16;
    const std::int64_t plenty =
        std::int64_t{lines} * modes.members * threads / (4 * gpu_.limits().multiprocessors);
    const auto block =
        static_cast<int>(std::bit_floor<unsigned>(std::clamp<std::int64_t>(plenty, warp_size, 128)));
    const int together = std::max(block / threads, 1);
    return {{runtime::blocks_for(lines, together), static_cast<unsigned>(modes.members)},
            dim3(threads, together),
            shared_bytes(length * together)};
  }

  Complex<Real>* allocate(std::int64_t count) {
    return static_cast<Complex<Real>*>(memory_->emplace_back(count * sizeof(Complex<Real>)).data());
  }

  Turned<Real> turned(const Modes& modes, int slots, unsigned lines, unsigned places) {
    Turned<Real> array{nullptr, slots, lines, places};
    array.first = allocate(array.slot_size() * slots * modes.members);
    return array;
  }

  const Complex<Real>* twiddles(int length) {
    Complex<Real>* table = allocate(length);
    gpu_.copy(table, fourier::line_twiddles<Real>(length).data(), length * sizeof(Complex<Real>));
    return table;
  }

  runtime::Gpu& gpu_;
  std::shared_ptr<std::vector<runtime::Buffer>> memory_ = std::make_shared<std::vector<runtime::Buffer>>();
  Turned<Real> spread_;
  Turned<Real> parts_;
  const Complex<Real>* twiddles_x_;
  const Complex<Real>* twiddles_y_;
};

}  // namespace

Engine fused_engine_on_gpu(runtime::Gpu& gpu, const Modes& modes, Element real) {
  return with_real(real, [&]<class Real>() -> Engine {
    for (const int length : {modes.nx, modes.ny}) {
      if (!std::has_single_bit<unsigned>(length) || length < shortest_line || length > longest_line ||
          FusedEngine<Real>::shared_bytes(std::max(length, 2048)) > gpu.limits().shared_bytes_per_block)
        return {};
    }
    return FusedEngine<Real>(gpu, modes);
  });
}

}  // namespace gridstride::flow
