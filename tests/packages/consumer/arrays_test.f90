! No array is square and no two spacings are alike, so a mistake in the order of dimensions shows.
program arrays_test
  use, intrinsic :: ieee_arithmetic
  use gridstride
  implicit none
  integer, parameter :: dp = kind(1d0), nx = 24, ny = 12
  real(dp), parameter :: pi = acos(-1.0_dp)
  type(gs_context) :: context
  real(dp) :: x(nx, ny), y(nx, ny)
  integer :: i

  x = spread([(0.5_dp*i, i=0, nx - 1)], 2, ny)
  y = spread([(0.25_dp*i, i=0, ny - 1)], 1, nx)
  call gs_create(context)
  call derivatives
  call poisson
  call signals
  call flow
  call formulas
  call prices_and_errors
  print '(2a)', "passed on ", gs_device(context)
  call gs_destroy(context)

contains

  subroutine expect(right, what)
    logical, intent(in) :: right
    character(*), intent(in) :: what
    if (.not. right) error stop what
  end subroutine

  subroutine derivatives
    real(dp) :: d(nx, ny)
    real :: single(nx, ny)
    complex(dp) :: turned(nx, ny)
    call gs_derivative(context, x**2*y, d, spacing=0.5_dp)
    call expect(all(abs(d - 2*x*y) < 1e-9), "along the first dimension")
    call gs_derivative(context, real(x*y**2), single, dim=2, coordinates=real(y(1, :)), order=2, accuracy=2)
    call expect(all(abs(single - 2*x) < 0.01), "along the second, in single precision")
    call gs_derivative(context, exp(cmplx(0, x*pi/6, dp)), turned, spacing=0.5_dp, spectral=.true.)
    call expect(all(abs(turned - cmplx(0, pi/6, dp)*exp(cmplx(0, x*pi/6, dp))) < 1e-12), "of complex numbers")
    d = -1
    call gs_derivative(context, x(::2, 3:), d(2::2, :ny - 2), accuracy=2)
    call expect(all(abs(d(2::2, :ny - 2) - 1) < 1e-12) .and. all(d(1::2, :) < 0), "of sections with gaps")
  end subroutine

  subroutine poisson
    real(dp) :: fixed(nx, ny), u(nx, ny), residual
    fixed = x**2 + 3*y**2
    fixed(2:nx - 1, 2:ny - 1) = ieee_value(pi, ieee_quiet_nan)
    call gs_poisson(context, fixed, u, 0*x + 8, spacing=[0.5_dp, 0.25_dp], residual=residual)
    call expect(all(abs(u - x**2 - 3*y**2) < 1e-8) .and. residual < 1e-10, "a parabola")
    fixed = ieee_value(pi, ieee_quiet_nan)
    call gs_poisson(context, fixed, u, sin(x*pi/6), periodic=[.true., .false.])
    call expect(all(abs(u*(2*cos(pi/12) - 2) - sin(x*pi/6)) < 1e-9), "a wave along the first dimension")
  end subroutine

  subroutine signals
    real(dp) :: f(nx, ny), shifted(nx + 2, ny + 1), total
    complex(dp) :: spectrum(nx/2 + 1, ny)
    real :: single
    call gs_fft(context, cos(x*pi/3 + y*2*pi/3), spectrum, dims=2)
    call expect(all(maxloc(abs(spectrum)) == [3, 2]) .and. abs(spectrum(3, 2) - nx*ny/2) < 1e-9, "a mode")
    call gs_inverse_fft(context, spectrum, f, dims=2)
    call expect(all(abs(f - cos(x*pi/3 + y*2*pi/3)) < 1e-12), "the inverse")
    call gs_convolve(context, f, reshape([0.0_dp, 0.0_dp, 1.0_dp], [3, 2], pad=[0.0_dp]), shifted)
    call expect(all(abs(shifted(3:, :ny) - f) < 1e-12), "a shift")
    call gs_sum(context, [1e30, 1.0, -1e30], single)
    call gs_dot(context, x(3, :), y(1, :), total)
    call expect(abs(single - 1) + abs(total - 16.5) <= 0, "exact sums")
    call gs_sum(context, x(:0, 1), total)
    call expect(abs(total) <= 0, "an empty sum")
  end subroutine

  subroutine flow
    type(gs_flow) :: run
    type(gs_result) :: result
    real(dp) :: v(nx, ny), time
    call gs_create(run, context, sin(x*pi/6), text="physics.viscosity = 0.5"//new_line("a")//"time.step = 0.125")
    call gs_step(run, 4)
    call gs_advance(run, 1.0_dp)
    call gs_read(run, gs_v, v)
    call expect(all(abs(v + exp(-0.5_dp)*cos(x*pi/6)) < 1e-12), "a shear flow that decays")
    call gs_diagnose(run, result)
    call gs_value(result, "time", time)
    call expect(abs(time - 1) <= 0, "its time")
    call gs_destroy(result)
    call gs_destroy(run)
  end subroutine

  subroutine formulas
    type(gs_result) :: result
    character(:), allocatable :: text
    real(dp) :: price, exact, volatility
    integer :: stat
    call gs_closed_form(context, result, &
                        text="model = {type = 'black-scholes', spot = 100, rate = 0, volatility = 0.2}"//new_line("") &
                        //"trade = [{type = 'european', side = 'put', expiry = 1, strike = 100}]")
    call gs_value(result, "price", exact)
    call gs_option_price(gs_put, 100.0_dp, 100.0_dp, 1.0_dp, 1.0_dp, 0.2_dp, price)
    call expect(max(abs(exact - 100*erf(0.1_dp/sqrt(2.0_dp))), abs(price - exact)) < 1e-12, "a put at the money")
    call gs_implied_volatility(gs_call + gs_normal, 100.0_dp, 100.0_dp, 1.0_dp, 1.0_dp, price, volatility)
    call expect(abs(volatility - price*sqrt(2*pi)) < 1e-9, "its normal volatility")
    call gs_text(result, "trades/0/method", text)
    call expect(text == "exact" .and. gs_model(result) == "", "its method")
    call gs_page(result, text)
    call expect(index(text, "</html>") > 0, "its page")
    call gs_destroy(result)
    call gs_calibrate(context, result, "absent.toml", paths=0, stat=stat)
    call expect(stat == gs_input_error, "a missing job to calibrate")
  end subroutine

  subroutine prices_and_errors
    type(gs_result) :: result
    real(dp), allocatable :: prices(:), errors(:)
    real(dp) :: book, d(ny, nx)
    character(200) :: message, file
    integer :: stat
    call get_command_argument(1, file)
    call gs_price(context, result, file, "simulation.paths = 500")
    call gs_value(result, "price", book)
    call gs_values(result, "trades", prices, errors, member="price")
    call expect(abs(sum(prices)/book - 1) < 1e-6 .and. errors(1) > 0, "the trades add up")
    call expect(index(gs_json(result), '"paths": 500') > 0 .and. gs_warnings(result) == "", "the texts")
    call gs_destroy(result)
    call gs_curve(context, result, file)
    call gs_values(result, "pillars", prices, member="discount")
    call expect(all(prices(2:) < prices(:size(prices) - 1)), "the discount factors fall")
    call gs_destroy(result)
    call gs_price(context, result, "absent.toml", stat=stat, errmsg=message)
    call expect(stat == gs_input_error .and. index(message, "absent.toml") > 0, "a missing file")
    call gs_derivative(context, x, d, stat=stat)
    call expect(stat == gs_input_error, "a wrong shape")
    call gs_derivative(context, x, y, dim=3, stat=stat)
    call expect(stat == gs_input_error, "a wrong dimension")
  end subroutine
end program
