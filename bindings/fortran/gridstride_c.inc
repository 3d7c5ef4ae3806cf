! gridstride.h, as Fortran declares it. An absent argument is NULL.
interface
  integer(c_size_t) function strlen(text) bind(c)
    import
    type(c_ptr), value :: text
  end function
  type(c_ptr) function gridstride_version() bind(c)
    import
  end function
  type(c_ptr) function gridstride_last_error() bind(c)
    import
  end function
  integer(c_int) function gridstride_context_create(device, threads, context) bind(c)
    import
    character(kind=c_char), intent(in), optional :: device(*)
    integer(c_int), value :: threads
    type(c_ptr), intent(out) :: context
  end function
  subroutine gridstride_context_destroy(context) bind(c)
    import
    type(c_ptr), value :: context
  end subroutine
  type(c_ptr) function gridstride_context_device(context) bind(c)
    import
    type(c_ptr), value :: context
  end function
  integer(c_int) function gridstride_wait(context) bind(c)
    import
    type(c_ptr), value :: context
  end function
  integer(c_int) function gridstride_sum(context, values, sum) bind(c)
    import
    type(c_ptr), value :: context
    type(c_array), intent(in) :: values
    real(c_double), intent(out) :: sum
  end function
  integer(c_int) function gridstride_dot(context, x, y, dot) bind(c)
    import
    type(c_ptr), value :: context
    type(c_array), intent(in) :: x, y
    real(c_double), intent(out) :: dot
  end function
  integer(c_int) function gridstride_fft(context, values, spectrum, axes) bind(c)
    import
    type(c_ptr), value :: context
    type(c_array), intent(in) :: values, spectrum
    integer(c_int), value :: axes
  end function
  integer(c_int) function gridstride_inverse_fft(context, spectrum, values, axes) bind(c)
    import
    type(c_ptr), value :: context
    type(c_array), intent(in) :: spectrum, values
    integer(c_int), value :: axes
  end function
  integer(c_int) function gridstride_convolve(context, x, h, y, mode) bind(c)
    import
    type(c_ptr), value :: context
    type(c_array), intent(in) :: x, h, y
    integer(c_int), value :: mode
  end function
  integer(c_int) function gridstride_derivative(context, f, result, axis, spacing, coordinates, order, accuracy, &
                                                flags) bind(c)
    import
    type(c_ptr), value :: context
    type(c_array), intent(in) :: f, result
    integer(c_int), value :: axis, order, accuracy, flags
    real(c_double), value :: spacing
    real(c_double), intent(in), optional :: coordinates(*)
  end function
  integer(c_int) function gridstride_poisson(context, fixed, source, u, spacing, periodic, tolerance, iterations, &
                                             residual) bind(c)
    import
    type(c_ptr), value :: context
    type(c_array), intent(in) :: fixed, u
    type(c_array), intent(in), optional :: source
    real(c_double), intent(in) :: spacing(*)
    integer(c_int), intent(in) :: periodic(*)
    real(c_double), value :: tolerance
    integer(c_int), intent(inout) :: iterations
    real(c_double), intent(out), optional :: residual
  end function
  subroutine gridstride_result_destroy(result) bind(c)
    import
    type(c_ptr), value :: result
  end subroutine
  type(c_ptr) function gridstride_result_json(result) bind(c)
    import
    type(c_ptr), value :: result
  end function
  type(c_ptr) function gridstride_result_table(result) bind(c)
    import
    type(c_ptr), value :: result
  end function
  type(c_ptr) function gridstride_result_warnings(result) bind(c)
    import
    type(c_ptr), value :: result
  end function
  type(c_ptr) function gridstride_result_model(result) bind(c)
    import
    type(c_ptr), value :: result
  end function
  integer(c_int) function gridstride_result_page(result, page) bind(c)
    import
    type(c_ptr), value :: result
    type(c_ptr), intent(out) :: page
  end function
  integer(c_int) function gridstride_result_text(result, path, text) bind(c)
    import
    type(c_ptr), value :: result
    character(kind=c_char), intent(in) :: path(*)
    type(c_ptr), intent(out) :: text
  end function
  integer(c_int) function gridstride_result_value(result, path, value, error) bind(c)
    import
    type(c_ptr), value :: result
    character(kind=c_char), intent(in) :: path(*)
    real(c_double), intent(out) :: value
    real(c_double), intent(out), optional :: error
  end function
  integer(c_int) function gridstride_result_count(result, path, count) bind(c)
    import
    type(c_ptr), value :: result
    character(kind=c_char), intent(in) :: path(*)
    integer(c_int64_t), intent(inout) :: count
  end function
  integer(c_int) function gridstride_price(context, file, text, result) bind(c)
    import
    type(c_ptr), value :: context
    character(kind=c_char), intent(in), optional :: file(*), text(*)
    type(c_ptr), intent(out) :: result
  end function
  integer(c_int) function gridstride_exposure(context, file, text, result) bind(c)
    import
    type(c_ptr), value :: context
    character(kind=c_char), intent(in), optional :: file(*), text(*)
    type(c_ptr), intent(out) :: result
  end function
  integer(c_int) function gridstride_closed_form(context, file, text, result) bind(c)
    import
    type(c_ptr), value :: context
    character(kind=c_char), intent(in), optional :: file(*), text(*)
    type(c_ptr), intent(out) :: result
  end function
  integer(c_int) function gridstride_calibrate(context, file, text, paths, result) bind(c)
    import
    type(c_ptr), value :: context
    character(kind=c_char), intent(in), optional :: file(*), text(*)
    integer(c_int64_t), value :: paths
    type(c_ptr), intent(out) :: result
  end function
  integer(c_int) function gridstride_curve(context, file, text, result) bind(c)
    import
    type(c_ptr), value :: context
    character(kind=c_char), intent(in), optional :: file(*), text(*)
    type(c_ptr), intent(out) :: result
  end function
  integer(c_int) function gridstride_option_price(flags, forward, strike, expiry, discount, volatility, price) bind(c)
    import
    integer(c_int), value :: flags
    real(c_double), value :: forward, strike, expiry, discount, volatility
    real(c_double), intent(out) :: price
  end function
  integer(c_int) function gridstride_implied_volatility(flags, forward, strike, expiry, discount, price, &
                                                        volatility) bind(c)
    import
    integer(c_int), value :: flags
    real(c_double), value :: forward, strike, expiry, discount, price
    real(c_double), intent(out) :: volatility
  end function
  integer(c_int) function gridstride_flow_create(context, file, text, vorticity, flow) bind(c)
    import
    type(c_ptr), value :: context
    character(kind=c_char), intent(in), optional :: file(*), text(*)
    type(c_array), intent(in), optional :: vorticity
    type(c_ptr), intent(out) :: flow
  end function
  subroutine gridstride_flow_destroy(flow) bind(c)
    import
    type(c_ptr), value :: flow
  end subroutine
  integer(c_int) function gridstride_flow_advance(flow, time) bind(c)
    import
    type(c_ptr), value :: flow
    real(c_double), value :: time
  end function
  integer(c_int) function gridstride_flow_step(flow, steps) bind(c)
    import
    type(c_ptr), value :: flow
    integer(c_int64_t), value :: steps
  end function
  integer(c_int) function gridstride_flow_read(flow, field, into) bind(c)
    import
    type(c_ptr), value :: flow
    integer(c_int), value :: field
    type(c_array), intent(in) :: into
  end function
  integer(c_int) function gridstride_flow_result(flow, result) bind(c)
    import
    type(c_ptr), value :: flow
    type(c_ptr), intent(out) :: result
  end function
end interface
