/// The nonlinear terms on a CPU. A thread does all its work on a column, or a few rows, while that is in the
/// cache. All lines use the same plan, so the bits do not depend on the threads, the ranks or the batch.
#include <algorithm>
#include <atomic>

#include "fft/transform.hpp"
#include "flow/advection.hpp"
#include "parallel/distributed/transposer.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::flow {
namespace {

template <class Real>
class CpuEngine {
  using Terms = Advection<Real>;
  using Mode = Complex<Real>;
  /// The number of rows processed together, which take two cache lines of each column.
  static constexpr int band = 128 / sizeof(Mode);

 public:
  CpuEngine(const runtime::Resources& cpu, const Modes& modes)
      : threads_(cpu.threads),
        ranks_(*cpu.ranks),
        modes_(modes),
        own_rows_(static_cast<int>(ranks_.split(modes.ny)[ranks_.rank()].count)),
        slots_(std::max(Terms::slots(modes), 2 * modes.fields)),
        column_pitch_(padded(modes.ny)),
        row_pitch_(padded(modes.nx + 1)),
        half_pitch_(padded(modes.columns())),
        by_columns_(columns_of(modes.own_columns, column_pitch_)),
        by_rows_(ranks_.alone() ? by_columns_ : columns_of(modes.columns(), padded(own_rows_))),
        transposer_(ranks_, nullptr,
                    {ranks_.split(modes.columns()), ranks_.split(modes.ny), sizeof(Mode), modes.planes(),
                     column_pitch_, padded(own_rows_)}),
        along_y_(plans(modes.ny)),
        along_x_(plans(modes.nx)) {}

  void operator()(const Pass& pass) const {
    const Terms terms{pass};
    each(terms, modes_.own_columns, 2 * column_pitch_,
         [&](int plane, int column, Mode* work) { spread(terms, plane, column, work); });
    for (int slot = 0; slot < Terms::slots(modes_) && !ranks_.alone(); ++slot)
      transposer_.to_columns(by_columns_.at(0, slot, 0), by_rows_.at(0, slot, 0));
    each(terms, divide_up(own_rows_, band), (4 * row_pitch_) + (slots_ * band * half_pitch_),
         [&](int plane, int k, Mode* work) { rows(terms, plane, k * band, work); });
    for (int slot = 0; slot < 2 * modes_.fields && !ranks_.alone(); ++slot)
      transposer_.to_rows(by_rows_.at(0, slot, 0), by_columns_.at(0, slot, 0));
    each(terms, modes_.own_columns, 2 * column_pitch_,
         [&](int plane, int column, Mode* work) { gather(terms, plane, column, work); });
  }

 private:
  struct Plans {
    fourier::Plan forward;
    fourier::Plan inverse;
  };

  /// Columns of values along y. The two parts of each product overwrite the slots of its inputs.
  struct Columns {
    std::shared_ptr<void> memory;
    std::int64_t slot_stride;
    std::int64_t plane_stride;
    std::int64_t stride;

    [[nodiscard]] Mode* at(int plane, int slot, int column) const {
      return static_cast<Mode*>(memory.get()) + (slot * slot_stride) + (plane * plane_stride) +
             (column * stride);
    }
  };

  /// Pads to an odd number of bands, so that neighbouring lines fall in different sets of the cache.
  static std::int64_t padded(int length) { return std::int64_t{divide_up(length, band) | 1} * band; }

  static Plans plans(int length) {
    std::vector<Mode> from(length);
    std::vector<Mode> to(length);
    const auto plan = [&](fourier::Direction direction) {
      return fourier::plan_on_cpu(1, {direction, complex_of(element_of<Real>), {length}, 1, false, true},
                                  from.data(), to.data());
    };
    return {plan(fourier::Direction::forward), plan(fourier::Direction::inverse)};
  }

  /// Calls body(plane, k, work), with work memory that starts as zeros.
  template <class Body>
  void each(const Terms& terms, int count, std::int64_t work_size, const Body& body) const {
    const auto grain = divide_up<std::int64_t>(runtime::light_grain / 2, work_size);
    runtime::share_out(threads_, std::int64_t{count} * modes_.planes(), grain,
                       [&](std::int64_t k, std::int64_t end) {
                         const auto work = runtime::allocate_on_host(work_size * sizeof(Mode));
                         for (; k < end; ++k) {
                           if (const auto plane = static_cast<int>(k / count); !terms.skips(plane))
                             body(plane, static_cast<int>(k % count), static_cast<Mode*>(work.get()));
                         }
                       });
  }

  /// The transposer needs a column's planes adjacent. On one rank a plane's columns are, for the cache.
  [[nodiscard]] Columns columns_of(int count, std::int64_t pitch) const {
    const std::int64_t slot_size = pitch * count * modes_.planes();
    return {runtime::allocate_on_host(sizeof(Mode) * slot_size * slots_), slot_size,
            ranks_.alone() ? count * pitch : pitch, ranks_.alone() ? pitch : modes_.planes() * pitch};
  }

  template <class Body>
  GS_INLINE void each_mode(const Body& body) const {
    const int reach = modes_.reach_y();
    const int ny = modes_.ny;
#pragma omp simd
    for (int my = 0; my <= reach; ++my) body(my, my);
#pragma omp simd
    for (int my = -reach; my < 0; ++my) body(my, ny + my);
  }

  void spread(const Terms terms, int plane, int own, Mode* line) const {
    const int mx = modes_.first_column + own;
    for (int slot = 0; slot < Terms::slots(modes_); ++slot) {
      const Mode* column = terms.column(plane, slot, mx);
      each_mode([&](int my, int place) { line[place] = terms.spread(column[my], slot, mx, my); });
      if (terms.takes_rest_of_q(slot))
        each_mode([&](int my, int place) { line[place] = line[place] + terms.rest_of_q(plane, mx, my); });
      along_y_.inverse(line, by_columns_.at(plane, slot, own));
    }
  }

  void gather(const Terms terms, int plane, int own, Mode* lines) const {
    const int mx = modes_.first_column + own;
    for (int field = modes_.fields - 1; field >= 0; --field) {
      for (int part = 0; part < 2; ++part)
        along_y_.forward(by_columns_.at(plane, (2 * field) + part, own), lines + (part * column_pitch_));
      const auto column = terms.gather(plane, field, mx);
      const Mode* const second = lines + column_pitch_;
      each_mode([&](int my, int place) {
        column.to[my] = column.term(0, lines[place], my) + column.term(1, second[place], my);
      });
      if (field == scalar) each_mode([&](int my, int) { column.to[my] = column.to[my] + column.source(my); });
    }
  }

  /// Transposes a band of one slot, by calling move(element of a column, element of a half row).
  template <class Move>
  void turn(Mode* first_column, Mode* halves, const Move& move) const {
    const std::int64_t stride = by_rows_.stride;
    for (int mx = 0; mx < modes_.columns(); ++mx) {
      Mode* column = first_column + (mx * stride);
      if (constexpr int ahead = 8; mx + ahead < modes_.columns()) {  // the hardware prefetcher misses these
        __builtin_prefetch(column + (ahead * stride));
        __builtin_prefetch(column + (ahead * stride) + (band / 2));
      }
      for (int row = 0; row < band; ++row) move(column[row], halves[(row * half_pitch_) + mx]);
    }
  }

  void rows(const Terms& terms, int plane, int first, Mode* work) const {
    Mode* const halves = work + (4 * row_pitch_);
    const std::int64_t slot_size = band * half_pitch_;
    for (int slot = 0; slot < Terms::slots(modes_); ++slot)
      turn(by_rows_.at(plane, slot, 0) + first, halves + (slot * slot_size),
           [](Mode& from, Mode& to) { to = from; });
    double speed = 0;
    for (int k = 0; k < std::min(band, own_rows_ - first); ++k)
      speed = std::max<double>(speed, row(terms, halves + (k * half_pitch_), slot_size, work));
    for (int slot = 0; slot < 2 * modes_.fields; ++slot)
      turn(by_rows_.at(plane, slot, 0) + first, halves + (slot * slot_size),
           [](Mode& to, Mode& from) { to = from; });
    const std::atomic_ref most(terms.clock(plane).speed);
    for (double seen = most; speed > seen && !most.compare_exchange_weak(seen, speed);) {
    }
  }

  /// Computes one row's products. Returns its largest speed if `notes_speed` is set, and otherwise 0.
  Real row(const Terms& terms, Mode* halves, std::int64_t slot_size, Mode* work) const {
    const int nx = modes_.nx;
    const int reach = modes_.reach_x();
    Mode* const padded_line = work;  // its middle third stays zero
    Mode* const w = work + row_pitch_;
    Mode* const product = w + row_pitch_;
    Mode* const spectrum = product + row_pitch_;
    const auto to_grid = [&](const Mode* a, const auto& b, Mode* to) {
      padded_line[0] = Terms::joined(a[0], b(0), 0);
#pragma omp simd
      for (int mx = 1; mx <= reach; ++mx) {
        padded_line[mx] = Terms::joined(a[mx], b(mx), 1);
        padded_line[nx - mx] = Terms::joined_mirror(a[mx], b(mx));
      }
      along_x_.inverse(padded_line, to);
    };
    to_grid(halves, [&](int mx) { return halves[slot_size + mx]; }, w);
    for (int field = 0; field < modes_.fields; ++field) {
      if (terms.squares(field)) {
#pragma omp simd
        for (int x = 0; x < nx; ++x) product[x] = w[x] * w[x];
      } else {
        to_grid(halves + (terms.slot_of(field) * slot_size), [](int) { return Mode{}; }, product);
#pragma omp simd
        for (int x = 0; x < nx; ++x) product[x] = w[x] * product[x].re;
      }
      along_x_.forward(product, spectrum);
      Mode* const parts = halves + (2 * field * slot_size);
      spectrum[nx] = spectrum[0];
#pragma omp simd
      for (int mx = 0; mx <= reach; ++mx) {
        parts[mx] = Terms::parted(0, spectrum[mx], spectrum[nx - mx]);
        parts[slot_size + mx] = Terms::parted(1, spectrum[mx], spectrum[nx - mx]);
      }
    }
    Real most = 0;
    const typename Terms::Speed speed(modes_);
    const int measured = terms.notes_speed ? nx : 0;
#pragma omp simd reduction(max : most)
    for (int x = 0; x < measured; ++x) most = std::max(most, speed(w[x]));
    return most;
  }

  int threads_;
  runtime::Ranks& ranks_;
  Modes modes_;
  int own_rows_;
  int slots_;
  std::int64_t column_pitch_;
  std::int64_t row_pitch_;
  std::int64_t half_pitch_;
  /// This rank's columns in full, and its rows of all the columns. On one rank they are the same array.
  Columns by_columns_;
  Columns by_rows_;
  parallel::Transposer transposer_;
  Plans along_y_;
  Plans along_x_;
};

}  // namespace

Engine engine_on_cpu(runtime::Resources& cpu, const Modes& modes, Element real) {
  return with_real(real, [&]<class Real>() -> Engine { return CpuEngine<Real>(cpu, modes); });
}

}  // namespace gridstride::flow
