! The procedures on arrays, for the kind `wp`. A section with gaps is copied in and out by the compiler.
private
public :: gs_sum, gs_dot, gs_fft, gs_inverse_fft, gs_convolve, gs_derivative, gs_poisson, gs_create, gs_read

interface array_of
  module procedure real_array, complex_array
end interface
interface gs_sum
  module procedure sum_reals
end interface
interface gs_dot
  module procedure dot_reals
end interface
interface gs_fft
  module procedure transform_reals, transform_complex
end interface
interface gs_inverse_fft
  module procedure invert_to_reals, invert_to_complex
end interface
interface gs_convolve
  module procedure convolve_reals, convolve_complex
end interface
interface gs_derivative
  module procedure differentiate_reals, differentiate_complex
end interface
interface gs_poisson
  module procedure poisson_on_reals
end interface
interface gs_create
  module procedure flow_from_reals
end interface
interface gs_read
  module procedure read_reals
end interface

contains

type(c_array) function real_array(x)
  real(wp), target, intent(in) :: x(..)
  real_array = described(c_null_ptr, real_element, shape(x, c_int64_t))
  if (size(x, kind=c_int64_t) > 0) real_array%data = c_loc(x)
end function

type(c_array) function complex_array(x)
  complex(wp), target, intent(in) :: x(..)
  complex_array = described(c_null_ptr, complex_element, shape(x, c_int64_t))
  if (size(x, kind=c_int64_t) > 0) complex_array%data = c_loc(x)
end function

subroutine sum_reals(context, values, total, stat, errmsg)
  type(gs_context), intent(in) :: context
  real(wp), contiguous, target, intent(in) :: values(..)
  real(wp), intent(out) :: total
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  real(c_double) :: wide
  call finish(context, gridstride_sum(context%handle, array_of(values), wide), stat, errmsg)
  total = real(wide, wp)
end subroutine

subroutine dot_reals(context, x, y, total, stat, errmsg)
  type(gs_context), intent(in) :: context
  real(wp), contiguous, target, intent(in) :: x(..), y(..)
  real(wp), intent(out) :: total
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  real(c_double) :: wide
  call finish(context, gridstride_dot(context%handle, array_of(x), array_of(y), wide), stat, errmsg)
  total = real(wide, wp)
end subroutine

subroutine transform_reals(context, values, spectrum, dims, stat, errmsg)
  type(gs_context), intent(in) :: context
  real(wp), contiguous, target, intent(in) :: values(..)
  complex(wp), contiguous, target, intent(inout) :: spectrum(..)
  integer, intent(in), optional :: dims
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call finish(context, gridstride_fft(context%handle, array_of(values), array_of(spectrum), or_else(dims, 1)), &
              stat, errmsg)
end subroutine

subroutine invert_to_reals(context, spectrum, values, dims, stat, errmsg)
  type(gs_context), intent(in) :: context
  complex(wp), contiguous, target, intent(in) :: spectrum(..)
  real(wp), contiguous, target, intent(inout) :: values(..)
  integer, intent(in), optional :: dims
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call finish(context, gridstride_inverse_fft(context%handle, array_of(spectrum), array_of(values), or_else(dims, 1)), &
              stat, errmsg)
end subroutine

subroutine convolve_reals(context, x, h, y, mode, stat, errmsg)
  type(gs_context), intent(in) :: context
  real(wp), contiguous, target, intent(in) :: x(..), h(..)
  real(wp), contiguous, target, intent(inout) :: y(..)
  integer, intent(in), optional :: mode
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call finish(context, gridstride_convolve(context%handle, array_of(x), array_of(h), array_of(y), or_else(mode, gs_full)), &
              stat, errmsg)
end subroutine

subroutine differentiate_reals(context, f, result, dim, spacing, coordinates, period, order, accuracy, &
                               periodic, spectral, stat, errmsg)
  type(gs_context), intent(in) :: context
  real(wp), contiguous, target, intent(in) :: f(..)
  real(wp), contiguous, target, intent(inout) :: result(..)
  integer, intent(in), optional :: dim, order, accuracy
  real(wp), intent(in), optional :: spacing, coordinates(:), period
  logical, intent(in), optional :: periodic, spectral
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  real(c_double), allocatable :: step, points(:), length
  if (present(spacing)) step = spacing
  if (present(coordinates)) allocate (points, source=real(coordinates, c_double))
  if (present(period)) length = period
  call differentiate(context, array_of(f), array_of(result), dim, step, points, length, order, accuracy, periodic, &
                     spectral, stat, errmsg)
end subroutine

subroutine transform_complex(context, values, spectrum, dims, stat, errmsg)
  type(gs_context), intent(in) :: context
  complex(wp), contiguous, target, intent(in) :: values(..)
  complex(wp), contiguous, target, intent(inout) :: spectrum(..)
  integer, intent(in), optional :: dims
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call finish(context, gridstride_fft(context%handle, array_of(values), array_of(spectrum), or_else(dims, 1)), &
              stat, errmsg)
end subroutine

subroutine invert_to_complex(context, spectrum, values, dims, stat, errmsg)
  type(gs_context), intent(in) :: context
  complex(wp), contiguous, target, intent(in) :: spectrum(..)
  complex(wp), contiguous, target, intent(inout) :: values(..)
  integer, intent(in), optional :: dims
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call finish(context, gridstride_inverse_fft(context%handle, array_of(spectrum), array_of(values), or_else(dims, 1)), &
              stat, errmsg)
end subroutine

subroutine convolve_complex(context, x, h, y, mode, stat, errmsg)
  type(gs_context), intent(in) :: context
  complex(wp), contiguous, target, intent(in) :: x(..), h(..)
  complex(wp), contiguous, target, intent(inout) :: y(..)
  integer, intent(in), optional :: mode
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call finish(context, gridstride_convolve(context%handle, array_of(x), array_of(h), array_of(y), or_else(mode, gs_full)), &
              stat, errmsg)
end subroutine

subroutine differentiate_complex(context, f, result, dim, spacing, coordinates, period, order, accuracy, &
                                 periodic, spectral, stat, errmsg)
  type(gs_context), intent(in) :: context
  complex(wp), contiguous, target, intent(in) :: f(..)
  complex(wp), contiguous, target, intent(inout) :: result(..)
  integer, intent(in), optional :: dim, order, accuracy
  real(wp), intent(in), optional :: spacing, coordinates(:), period
  logical, intent(in), optional :: periodic, spectral
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  real(c_double), allocatable :: step, points(:), length
  if (present(spacing)) step = spacing
  if (present(coordinates)) allocate (points, source=real(coordinates, c_double))
  if (present(period)) length = period
  call differentiate(context, array_of(f), array_of(result), dim, step, points, length, order, accuracy, periodic, &
                     spectral, stat, errmsg)
end subroutine

subroutine poisson_on_reals(context, fixed, u, source, spacing, periodic, tolerance, iterations, residual, stat, errmsg)
  type(gs_context), intent(in) :: context
  real(wp), contiguous, target, intent(in) :: fixed(..)
  real(wp), contiguous, target, intent(inout) :: u(..)
  real(wp), contiguous, target, intent(in), optional :: source(..)
  real(wp), intent(in), optional :: spacing(:), tolerance
  logical, intent(in), optional :: periodic(:)
  integer, intent(out), optional :: iterations
  real(wp), intent(out), optional :: residual
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(c_array), allocatable :: right_side
  real(c_double), allocatable :: steps(:), bound
  real(c_double) :: reached
  if (present(source)) right_side = array_of(source)
  if (present(spacing)) allocate (steps, source=real(spacing, c_double))
  if (present(tolerance)) bound = tolerance
  call solve_poisson(context, array_of(fixed), array_of(u), right_side, steps, periodic, bound, iterations, reached, &
                     stat, errmsg)
  if (present(residual)) residual = real(reached, wp)
end subroutine

subroutine flow_from_reals(flow, context, vorticity, file, text, stat, errmsg)
  type(gs_flow), intent(out) :: flow
  type(gs_context), intent(in) :: context
  real(wp), contiguous, target, intent(in) :: vorticity(..)
  character(*), intent(in), optional :: file, text
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call start_flow(flow, context, array_of(vorticity), file, text, stat, errmsg)
end subroutine

subroutine read_reals(flow, field, into, stat, errmsg)
  type(gs_flow), intent(in) :: flow
  integer, intent(in) :: field
  real(wp), contiguous, target, intent(inout) :: into(..)
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  call conclude(gridstride_flow_read(flow%handle, int(field, c_int), array_of(into)), stat, errmsg)
end subroutine
