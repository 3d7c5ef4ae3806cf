/// The nonlinear terms on a GPU, for any grid: cuFFT on contiguous lines, between kernels that transpose.
/// With several ranks, columns are transformed a few at a time while others are in transit.
#include "fft/transform.hpp"
#include "flow/advection.hpp"
#include "parallel/distributed/transposer.hpp"
#include "runtime/gpu.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::flow {
namespace {

/// Blocks are square, so that the strided reads of one warp bring its neighbours' data into the cache.
constexpr unsigned tile = 16;

/// A thread's indices: along the output's contiguous axis, across it, and the plane.
struct Place {
  int along = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  int across = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y);
  int plane = static_cast<int>(blockIdx.z);
};

/// An array [column][plane][slot][y] of `count` columns from `first_column`, each with `height` rows.
template <class Real>
struct Columns {
  Complex<Real>* first;
  int first_column;
  int count;
  int planes;
  int slots;
  int height;

  [[nodiscard]] __device__ Complex<Real>& at(int plane, int slot, int column, int y) const {
    return first[(((((std::int64_t{column} * planes) + plane) * slots) + slot) * height) + y];
  }
  [[nodiscard]] __device__ std::int64_t row_start(const Modes& modes, int plane, int y) const {
    return ((std::int64_t{plane} * height) + y) * modes.nx;
  }

  [[nodiscard]] Columns part(Slab slab) const {
    return {first + (slab.first * planes * slots * height),
            first_column + static_cast<int>(slab.first),
            static_cast<int>(slab.count),
            planes,
            slots,
            height};
  }
  [[nodiscard]] View view() const {
    return {first, complex_of(element_of<Real>), {count, planes, slots, height}};
  }
};

template <class Real>
__global__ void pad_kernel(const Advection<Real> terms, const Columns<Real> columns) {
  const auto [place, column, plane] = Place{};
  if (place >= terms.modes.ny || column >= columns.count) return;
  const int mx = columns.first_column + column;
  const int my = terms.modes.my_at(place);
  for (int slot = 0; slot < columns.slots; ++slot) {
    Complex<Real> mode{};
    if (terms.modes.keeps_y(my)) {
      mode = terms.spread(terms.column(plane, slot, mx)[my], slot, mx, my);
      if (terms.takes_rest_of_q(slot)) mode = mode + terms.rest_of_q(plane, mx, my);
    }
    columns.at(plane, slot, column, place) = mode;
  }
}

/// Builds complex rows from columns. Slot 0 is joined with slot 1 as u + iv; any other stands alone.
template <class Real>
__global__ void join_kernel(const Modes modes, const Columns<Real> columns, int slot, Complex<Real>* rows) {
  const auto [x, y, plane] = Place{};
  if (x >= modes.nx || y >= columns.height) return;
  Complex<Real> z{};
  if (const int mx = min(x, modes.nx - x); mx <= modes.reach_x()) {
    const Complex<Real> a = columns.at(plane, slot, mx, y);
    const Complex<Real> b = slot == 0 ? columns.at(plane, 1, mx, y) : Complex<Real>{};
    z = mx == x ? Advection<Real>::joined(a, b, mx) : Advection<Real>::joined_mirror(a, b);
  }
  rows[columns.row_start(modes, plane, y) + x] = z;
}

/// Multiplies in place. On entry `product` holds the advected field, or is `w` itself, which is squared.
template <class Real>
__global__ void product_kernel(const Advection<Real> terms, const Columns<Real> columns,
                               const Complex<Real>* w, Complex<Real>* product) {
  const auto [x, y, plane] = Place{};
  Complex<Real> velocity{};
  if (x < terms.modes.nx && y < columns.height) {
    const std::int64_t at = columns.row_start(terms.modes, plane, y) + x;
    velocity = w[at];
    product[at] = product == w ? velocity * velocity : velocity * product[at].re;
  }
  if (terms.notes_speed && !terms.skips(plane))
    note_speed(terms.clock(plane), typename Advection<Real>::Speed(terms.modes)(velocity));
}

template <class Real>
__global__ void part_kernel(const Modes modes, const Complex<Real>* rows, const Columns<Real> parts) {
  const auto [y, mx, plane] = Place{};
  if (y >= parts.height || mx >= modes.columns()) return;
  const Complex<Real>* row = rows + parts.row_start(modes, plane, y);
  const Complex<Real> own = row[mx];
  const Complex<Real> mirror = row[mx == 0 ? 0 : modes.nx - mx];
  for (int part = 0; part < 2; ++part)
    parts.at(plane, part, mx, y) = Advection<Real>::parted(part, own, mirror);
}

template <class Real>
__global__ void differentiate_kernel(const Advection<Real> terms, const Columns<Real> parts, int field) {
  const auto [place, own, plane] = Place{};
  const int my = terms.modes.my_at(place);
  if (place >= terms.modes.ny || own >= parts.count || !terms.modes.keeps_y(my) || terms.skips(plane)) return;
  const auto column = terms.gather(plane, field, parts.first_column + own);
  column.to[my] = column.source(my) + column.term(0, parts.at(plane, 0, own, place), my) +
                  column.term(1, parts.at(plane, 1, own, place), my);
}

/// Some slots of every column, distributed both by columns and by rows. On one rank the two coincide.
template <class Real>
struct Slabs {
  Slabs(Context& context, runtime::Workspace& work, const Modes& modes, int slots)
      : ranks(*context.resources().ranks),
        transposer(ranks, context.resources().gpu.get(),
                   {ranks.split(modes.columns()), ranks.split(modes.ny), sizeof(Complex<Real>),
                    std::int64_t{modes.planes()} * slots}),
        own_columns{nullptr, modes.first_column, modes.own_columns, modes.planes(), slots, modes.ny},
        own_rows{nullptr,        0,     modes.columns(),
                 modes.planes(), slots, static_cast<int>(slab_of(context, modes.ny).count)} {
    const auto take = [&](const View& like) {
      return work.take(like.element, like.shape).as<Complex<Real>>();
    };
    own_columns.first = take(own_columns.view());
    own_rows.first = ranks.alone() ? own_columns.first : take(own_rows.view());
  }

  void send(const std::function<void(const Columns<Real>&)>& make) const {
    if (ranks.alone()) return make(own_columns);
    transposer.to_columns(own_columns.first, own_rows.first,
                          [&](Slab some) { make(own_columns.part(some)); });
  }
  void fetch(const std::function<void(const Columns<Real>&)>& use) const {
    if (ranks.alone()) return use(own_columns);
    transposer.to_rows(own_rows.first, own_columns.first, [&](Slab some) { use(own_columns.part(some)); });
  }

  runtime::Ranks& ranks;
  parallel::Transposer transposer;
  Columns<Real> own_columns;
  Columns<Real> own_rows;
};

template <class Real>
void advect(Context& context, runtime::Gpu& gpu, const Advection<Real>& terms) {
  using Mode = Complex<Real>;
  using fourier::Direction;
  const Modes& modes = terms.modes;
  const auto over = [&](int along, int across, unsigned width) {
    const unsigned height = tile * tile / width;
    return runtime::LaunchShape{{runtime::blocks_for(along, width), runtime::blocks_for(across, height),
                                 static_cast<unsigned>(modes.planes())},
                                {width, height}};
  };
  const auto transform = [&](Direction direction, const View& lines) {
    fourier::transform(context, direction, lines, lines, 1);
  };
  runtime::Workspace work(context);
  const int slots = terms.slots(modes);
  const Slabs<Real> spread(context, work, modes, slots);
  const Slabs<Real> parts(context, work, modes, 2);
  const int rows = spread.own_rows.height;
  const View w = work.take(complex_of(element_of<Real>), {modes.planes(), rows, modes.nx});
  const View carried = slots > 2 ? work.take(w.element, w.shape) : w;
  const auto to_grid = [&](int slot, const View& lines) {
    gpu.launch("joining rows", join_kernel<Real>, over(modes.nx, rows, tile), modes, spread.own_rows, slot,
               lines.as<Mode>());
    transform(Direction::inverse, lines);
  };

  spread.send([&](const Columns<Real>& some) {
    gpu.launch("padding columns", pad_kernel<Real>, over(modes.ny, some.count, 64), terms, some);
    transform(Direction::inverse, some.view());
  });
  to_grid(0, w);
  for (int field = modes.fields - 1; field >= 0; --field) {
    const View& product = terms.squares(field) ? w : carried;
    if (!terms.squares(field)) to_grid(terms.slot_of(field), carried);
    gpu.launch("multiplying", product_kernel<Real>, over(modes.nx, rows, 64), terms, spread.own_rows,
               w.as<Mode>(), product.as<Mode>());
    transform(Direction::forward, product);
    gpu.launch("parting rows", part_kernel<Real>, over(rows, modes.columns(), tile), modes,
               product.as<Mode>(), parts.own_rows);
    parts.fetch([&](const Columns<Real>& some) {
      transform(Direction::forward, some.view());
      gpu.launch("differentiating", differentiate_kernel<Real>, over(modes.ny, some.count, 64), terms, some,
                 field);
    });
  }
}

}  // namespace

Engine engine_on_gpu(Context& context, runtime::Gpu& gpu, Element real) {
  return with_real(real, [&]<class Real>() -> Engine {
    return [&context, &gpu](const Pass& pass) { advect(context, gpu, Advection<Real>{pass}); };
  });
}

}  // namespace gridstride::flow
