#include "core/complex.hpp"
#include "fft/transform.hpp"
#include "gridstride/device/for_each.hpp"

namespace gridstride::fourier {
namespace {

template <class Real>
struct Prepare {
  const Complex<Real>* from;
  Complex<Real>* to;
  Real scale;
  std::int64_t planes;
  std::int64_t rows;
  std::int64_t columns;
  /// The length of the last axis of real values, or 0 for a complex transform.
  std::int64_t length;

  GRIDSTRIDE_HOST_DEVICE void operator()(std::int64_t line, std::int64_t column) const {
    Complex<Real> value = from[(line * columns) + column];
    if (length > 0 && (column == 0 || 2 * column == length)) {
      const std::int64_t row = line % rows;
      const std::int64_t plane = line / rows % planes;
      const std::int64_t mirror =
          line + ((((planes - plane) % planes) - plane) * rows) + ((rows - row) % rows) - row;
      value = (value * Real{0.5}) + (conjugate(from[(mirror * columns) + column]) * Real{0.5});
    }
    to[(line * columns) + column] = value * scale;
  }
};

}  // namespace

void prepare_inverse(Context& context, const ConstView& from, const View& to, const Shape& lengths,
                     bool real) {
  const std::int64_t columns = real ? from.shape.back() : from.size();
  with_real(real_of(from.element), [&]<class Real>() {
    for_each(context, from.size() / columns, columns,
             Prepare<Real>{from.as<Complex<Real>>(), to.as<Complex<Real>>(),
                           static_cast<Real>(1 / static_cast<double>(count_of(lengths))),
                           lengths.size() > 2 ? lengths[0] : 1, lengths.size() > 1 ? lengths.end()[-2] : 1,
                           columns, real ? lengths.back() : 0});
  });
}

}  // namespace gridstride::fourier
