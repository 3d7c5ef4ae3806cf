  ! The procedures of gridstride_base that price, and that read the texts of their results.

  integer(c_int) function run_job(command, context, result, file, text)
    procedure(gridstride_price) :: command
    type(gs_context), intent(in) :: context
    type(gs_result), intent(out) :: result
    character(*), intent(in), optional :: file, text
    character(kind=c_char), allocatable :: c_file(:), c_text(:)
    call to_c(file, c_file)
    call to_c(text, c_text)
    run_job = command(context%handle, c_file, c_text, result%handle)
  end function

  subroutine gs_price(context, result, file, text, stat, errmsg)
    type(gs_context), intent(in) :: context
    type(gs_result), intent(out) :: result
    character(*), intent(in), optional :: file, text
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(run_job(gridstride_price, context, result, file, text), stat, errmsg)
  end subroutine

  subroutine gs_closed_form(context, result, file, text, stat, errmsg)
    type(gs_context), intent(in) :: context
    type(gs_result), intent(out) :: result
    character(*), intent(in), optional :: file, text
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(run_job(gridstride_closed_form, context, result, file, text), stat, errmsg)
  end subroutine

  subroutine gs_exposure(context, result, file, text, stat, errmsg)
    type(gs_context), intent(in) :: context
    type(gs_result), intent(out) :: result
    character(*), intent(in), optional :: file, text
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(run_job(gridstride_exposure, context, result, file, text), stat, errmsg)
  end subroutine

  subroutine gs_curve(context, result, file, text, stat, errmsg)
    type(gs_context), intent(in) :: context
    type(gs_result), intent(out) :: result
    character(*), intent(in), optional :: file, text
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(run_job(gridstride_curve, context, result, file, text), stat, errmsg)
  end subroutine

  subroutine gs_calibrate(context, result, file, text, paths, stat, errmsg)
    type(gs_context), intent(in) :: context
    type(gs_result), intent(out) :: result
    character(*), intent(in), optional :: file, text
    integer, intent(in), optional :: paths
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char), allocatable :: c_file(:), c_text(:)
    call to_c(file, c_file)
    call to_c(text, c_text)
    call conclude(gridstride_calibrate(context%handle, c_file, c_text, int(or_else(paths, -1), c_int64_t), &
                                       result%handle), stat, errmsg)
  end subroutine

  ! `flags` is gs_call or gs_put, plus gs_normal for Bachelier's formula in place of Black's.
  subroutine gs_option_price(flags, forward, strike, expiry, discount, volatility, price, stat, errmsg)
    integer, intent(in) :: flags
    real(c_double), intent(in) :: forward, strike, expiry, discount, volatility
    real(c_double), intent(out) :: price
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(gridstride_option_price(flags, forward, strike, expiry, discount, volatility, price), stat, errmsg)
  end subroutine

  subroutine gs_implied_volatility(flags, forward, strike, expiry, discount, price, volatility, stat, errmsg)
    integer, intent(in) :: flags
    real(c_double), intent(in) :: forward, strike, expiry, discount, price
    real(c_double), intent(out) :: volatility
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(gridstride_implied_volatility(flags, forward, strike, expiry, discount, price, volatility), &
                  stat, errmsg)
  end subroutine

  ! It gives the text at a `path` such as "trades/0/id".
  subroutine gs_text(result, path, text, stat, errmsg)
    type(gs_result), intent(in) :: result
    character(*), intent(in) :: path
    character(:), allocatable, intent(out) :: text
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: address
    integer(c_int) :: status
    status = gridstride_result_text(result%handle, trim(path)//c_null_char, address)
    if (status == 0) text = from_c(address)
    call conclude(status, stat, errmsg)
  end subroutine

  subroutine gs_page(result, page, stat, errmsg)
    type(gs_result), intent(in) :: result
    character(:), allocatable, intent(out) :: page
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: address
    integer(c_int) :: status
    status = gridstride_result_page(result%handle, address)
    if (status == 0) page = from_c(address)
    call conclude(status, stat, errmsg)
  end subroutine

  function gs_model(result) result(text)
    type(gs_result), intent(in) :: result
    character(:), allocatable :: text
    text = from_c(gridstride_result_model(result%handle))
  end function
