! Laplace's equation on a plate with one warm edge, by Jacobi's sweeps. laplace_ported.f90 is its port to gridstride.
program laplace
  implicit none
  integer, parameter :: dp = kind(1d0), nx = 129, ny = 65
  real(dp), parameter :: pi = acos(-1.0_dp)
  real(dp) :: u(nx, ny), next(nx, ny), change
  integer :: i, j, iterations

  u = 0
  u(:, ny) = [(sin(pi*(i - 1)/(nx - 1)), i=1, nx)]

  next = u
  do iterations = 1, 1000000
    do j = 2, ny - 1
      do i = 2, nx - 1
        next(i, j) = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))/4
      end do
    end do
    change = maxval(abs(next - u))
    u = next
    if (change < 1e-12_dp) exit
  end do

  print '(a, f9.7, a, i0, a)', "u at the centre is ", u(65, 33), " after ", iterations, " iterations"
end program
