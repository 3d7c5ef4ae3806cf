#pragma once

#include "flow/modes.hpp"
#include "gridstride/device/for_each.hpp"

namespace gridstride::flow {

/// Adds make(plane, mx, my) to each mode of a field.
template <class Real, class Make>
struct AddModes {
  Modes modes;
  Complex<Real>* array;
  int field;
  Make make;

  GRIDSTRIDE_HOST_DEVICE void operator()(int plane, int mx, int my) const {
    if (field == vorticity && mx == 0 && my == 0) return;
    Complex<Real>& mode = array[modes.index(plane, field, mx) + my];
    mode = cast<Real>(cast<double>(mode) + make(plane, mx, my));
  }
};

template <class Real, class Make>
void add_modes(Context& context, const Modes& modes, void* array, int field, const Make& make) {
  for_each(context, modes.planes(), {modes.first_column, modes.end_column()},
           {-modes.reach_y(), modes.reach_y() + 1},
           AddModes<Real, Make>{modes, static_cast<Complex<Real>*>(array), field, make});
}

}  // namespace gridstride::flow
