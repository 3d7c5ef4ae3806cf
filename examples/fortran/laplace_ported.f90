! laplace.f90 with its sweeps handed to gridstride, on a GPU if there is one.
program laplace
  use, intrinsic :: ieee_arithmetic
  use gridstride
  implicit none
  integer, parameter :: dp = kind(1d0), nx = 129, ny = 65
  real(dp), parameter :: pi = acos(-1.0_dp)
  real(dp) :: u(nx, ny), fixed(nx, ny)
  type(gs_context) :: context
  integer :: i, iterations

  u = 0
  u(:, ny) = [(sin(pi*(i - 1)/(nx - 1)), i=1, nx)]

  fixed = u
  fixed(2:nx - 1, 2:ny - 1) = ieee_value(pi, ieee_quiet_nan)  ! the nodes to solve for
  call gs_create(context)
  call gs_poisson(context, fixed, u, iterations=iterations)
  call gs_destroy(context)

  print '(a, f9.7, a, i0, a)', "u at the centre is ", u(65, 33), " after ", iterations, " iterations"
end program
