/// Any grid on a GPU: cuFFT on contiguous lines, between kernels that turn columns into rows and back.
#include "fft/transform.hpp"
#include "flow/advection.hpp"
#include "runtime/gpu.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::flow {
namespace {

/// Blocks are square, so that what a warp reads across memory its neighbours find in the cache.
constexpr unsigned tile = 16;

/// Along memory as it is written, then across it, then the member.
struct Place {
  int along = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  int across = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y);
  int member = static_cast<int>(blockIdx.z);
};

template <class Real>
struct Columns {
  Complex<Real>* first;
  int slots;

  [[nodiscard]] __device__ Complex<Real>& at(const Modes& modes, int member, int slot, int mx, int y) const {
    return first[(((((std::int64_t{member} * slots) + slot) * modes.columns()) + mx) * modes.ny) + y];
  }
};

__device__ std::int64_t row_start(const Modes& modes, int member, int y) {
  return ((std::int64_t{member} * modes.ny) + y) * modes.nx;
}

template <class Real>
__global__ void pad_kernel(const Advection<Real> terms, const Columns<Real> columns) {
  const auto [place, mx, member] = Place{};
  if (place >= terms.modes.ny || mx >= terms.modes.columns()) return;
  const int my = terms.modes.my_at(place);
  for (int slot = 0; slot < columns.slots; ++slot)
    columns.at(terms.modes, member, slot, mx, place) =
        terms.modes.keeps_y(my) ? terms.spread(terms.column(member, slot, mx)[my], slot, mx, my)
                                : Complex<Real>{};
}

/// Slot 0 is joined with slot 1, and any other stands alone.
template <class Real>
__global__ void join_kernel(const Modes modes, const Columns<Real> columns, int slot, Complex<Real>* rows) {
  const auto [x, y, member] = Place{};
  if (x >= modes.nx || y >= modes.ny) return;
  Complex<Real> z{};
  if (const int mx = min(x, modes.nx - x); mx <= modes.reach_x()) {
    const Complex<Real> a = columns.at(modes, member, slot, mx, y);
    const Complex<Real> b = slot == 0 ? columns.at(modes, member, 1, mx, y) : Complex<Real>{};
    z = mx == x ? Advection<Real>::joined(a, b, mx) : Advection<Real>::joined_mirror(a, b);
  }
  rows[row_start(modes, member, y) + x] = z;
}

/// `product` holds the carried field, or is `w` itself.
template <class Real>
__global__ void product_kernel(const Advection<Real> terms, const Complex<Real>* w, Complex<Real>* product) {
  const auto [x, y, member] = Place{};
  Complex<Real> velocity{};
  if (x < terms.modes.nx && y < terms.modes.ny) {
    const std::int64_t at = row_start(terms.modes, member, y) + x;
    velocity = w[at];
    product[at] = product == w ? velocity * velocity : velocity * product[at].re;
  }
  if (terms.notes_speed && !terms.skips(member))
    note_speed(terms.clocks[member], typename Advection<Real>::Speed(terms.modes)(velocity));
}

template <class Real>
__global__ void part_kernel(const Modes modes, const Complex<Real>* rows, const Columns<Real> parts) {
  const auto [y, mx, member] = Place{};
  if (y >= modes.ny || mx >= modes.columns()) return;
  const Complex<Real>* row = rows + row_start(modes, member, y);
  const Complex<Real> own = row[mx];
  const Complex<Real> mirror = row[mx == 0 ? 0 : modes.nx - mx];
  for (int part = 0; part < 2; ++part)
    parts.at(modes, member, part, mx, y) = Advection<Real>::parted(part, own, mirror);
}

template <class Real>
__global__ void differentiate_kernel(const Advection<Real> terms, const Columns<Real> parts, int field) {
  const auto [place, mx, member] = Place{};
  const int my = terms.modes.my_at(place);
  if (place >= terms.modes.ny || mx >= terms.modes.columns() || !terms.modes.keeps_y(my) ||
      terms.skips(member))
    return;
  const auto column = terms.gather(member, field, mx);
  column.to[my] = column.source(my) + column.term(0, parts.at(terms.modes, member, 0, mx, place), my) +
                  column.term(1, parts.at(terms.modes, member, 1, mx, place), my);
}

template <class Real>
void advect(Context& context, runtime::Gpu& gpu, const Advection<Real>& terms) {
  using Mode = Complex<Real>;
  using fourier::Direction;
  const Modes& modes = terms.modes;
  const auto over = [&](int along, int across, unsigned width) {
    const unsigned height = tile * tile / width;
    return runtime::LaunchShape{{runtime::blocks_for(along, width), runtime::blocks_for(across, height),
                                 static_cast<unsigned>(modes.members)},
                                {width, height}};
  };
  const auto transform = [&](Direction direction, const View& lines) {
    fourier::transform(context, direction, lines, lines, 1);
  };
  runtime::Workspace work(context);
  const Element element = complex_of(element_of<Real>);
  const int slots = terms.slot_of(modes.fields);
  const View spread = work.take(element, {modes.members, slots, modes.columns(), modes.ny});
  const View parted = work.take(element, {modes.members, 2, modes.columns(), modes.ny});
  const View w = work.take(element, {modes.members, modes.ny, modes.nx});
  const View carried = slots > 2 ? work.take(element, w.shape) : w;
  const Columns<Real> columns{spread.as<Mode>(), slots};
  const Columns<Real> parts{parted.as<Mode>(), 2};
  const auto to_grid = [&](int slot, const View& rows) {
    gpu.launch("joining rows", join_kernel<Real>, over(modes.nx, modes.ny, tile), modes, columns, slot,
               rows.as<Mode>());
    transform(Direction::inverse, rows);
  };

  gpu.launch("padding columns", pad_kernel<Real>, over(modes.ny, modes.columns(), 64), terms, columns);
  transform(Direction::inverse, spread);
  to_grid(0, w);
  for (int field = modes.fields - 1; field >= 0; --field) {
    const View& product = terms.squares(field) ? w : carried;
    if (!terms.squares(field)) to_grid(terms.slot_of(field), carried);
    gpu.launch("multiplying", product_kernel<Real>, over(modes.nx, modes.ny, 64), terms, w.as<Mode>(),
               product.as<Mode>());
    transform(Direction::forward, product);
    gpu.launch("parting rows", part_kernel<Real>, over(modes.ny, modes.columns(), tile), modes,
               product.as<Mode>(), parts);
    transform(Direction::forward, parted);
    gpu.launch("differentiating", differentiate_kernel<Real>, over(modes.ny, modes.columns(), 64), terms,
               parts, field);
  }
}

}  // namespace

Engine engine_on_gpu(Context& context, runtime::Gpu& gpu, Element real) {
  return with_real(real, [&]<class Real>() -> Engine {
    return [&context, &gpu](const Pass& pass) { advect(context, gpu, Advection<Real>{pass}); };
  });
}

}  // namespace gridstride::flow
