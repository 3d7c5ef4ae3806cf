! gridstride for Fortran 2018, over its C interface. A program needs only `use gridstride`.
!
! Arrays are column-major, as declared: dimension 1 is the fastest. Every procedure takes `stat` and `errmsg` as
! `allocate` does, and without `stat` a failure stops the program with its message.

! What does not depend on the kind of an array.
module gridstride_base
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none

  integer(c_int), parameter :: gs_run_error = 1, gs_input_error = 2
  integer, parameter :: gs_full = 0, gs_same = 1, gs_valid = 2
  integer, parameter :: gs_call = 0, gs_put = 1, gs_normal = 2
  integer, parameter :: gs_vorticity = 0, gs_u = 1, gs_v = 2, gs_scalar = 3

  ! Copies of one of these share it, so destroy just one.
  type :: gs_context
    type(c_ptr) :: handle = c_null_ptr
  end type
  type :: gs_result
    type(c_ptr) :: handle = c_null_ptr
  end type
  type :: gs_flow
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(c) :: c_array
    type(c_ptr) :: data = c_null_ptr
    integer(c_int32_t) :: element = 0, rank = 0
    integer(c_int64_t) :: shape(15) = 0, on_gpu = 0
  end type

  interface gs_create
    module procedure create_context, create_flow
  end interface
  interface gs_destroy
    module procedure destroy_context, destroy_result, destroy_flow
  end interface

  include "gridstride_c.inc"

contains

  ! The same elements, seen by C with their dimensions in reverse.
  type(c_array) function described(data, element, extents)
    type(c_ptr), intent(in) :: data
    integer, intent(in) :: element
    integer(c_int64_t), intent(in) :: extents(:)
    described = c_array(data, element, size(extents))
    described%shape(:size(extents)) = extents(size(extents):1:-1)
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    if (size(letters) > 0) text = transfer(letters, text)
  end function

  ! It stays unallocated for absent text, and is then an absent argument in turn.
  subroutine to_c(text, letters)
    character(*), intent(in), optional :: text
    character(kind=c_char), allocatable, intent(out) :: letters(:)
    if (present(text)) letters = transfer(trim(text)//c_null_char, [c_null_char])
  end subroutine

  subroutine conclude(status, stat, errmsg, own_message)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(*), intent(in), optional :: own_message
    character(:), allocatable :: message
    if (present(stat)) stat = status
    if (status == 0) return
    message = from_c(gridstride_last_error())
    if (present(own_message)) message = own_message
    if (present(errmsg)) errmsg = message
    if (present(stat)) return
    write (error_unit, '(2a)') "gridstride: error: ", message
    flush (error_unit)
    error stop status, quiet = .true.
  end subroutine

  ! An array may be a temporary copy that ends with the call, so its work must end too.
  subroutine finish(context, status, stat, errmsg)
    type(gs_context), intent(in) :: context
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: outcome
    outcome = status
    if (status == 0) outcome = gridstride_wait(context%handle)
    call conclude(outcome, stat, errmsg)
  end subroutine

  integer(c_int) function or_else(value, default)
    integer, intent(in), optional :: value
    integer, intent(in) :: default
    or_else = default
    if (present(value)) or_else = value
  end function

  logical function is_set(flag)
    logical, intent(in), optional :: flag
    is_set = .false.
    if (present(flag)) is_set = flag
  end function

  function gs_version() result(text)
    character(:), allocatable :: text
    text = from_c(gridstride_version())
  end function

  subroutine create_context(context, device, threads, stat, errmsg)
    type(gs_context), intent(out) :: context
    character(*), intent(in), optional :: device
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char), allocatable :: name(:)
    call to_c(device, name)
    call conclude(gridstride_context_create(name, or_else(threads, 0), context%handle), stat, errmsg)
  end subroutine

  function gs_device(context) result(text)
    type(gs_context), intent(in) :: context
    character(:), allocatable :: text
    text = from_c(gridstride_context_device(context%handle))
  end function

  subroutine destroy_context(context)
    type(gs_context), intent(inout) :: context
    call gridstride_context_destroy(context%handle)
    context = gs_context()
  end subroutine

  include "gridstride_pricing.inc"

  ! `path` leads into the result's JSON, such as "price" or "greeks/spot".
  subroutine gs_value(result, path, value, error, stat, errmsg)
    type(gs_result), intent(in) :: result
    character(*), intent(in) :: path
    real(c_double), intent(out) :: value
    real(c_double), intent(out), optional :: error
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(gridstride_result_value(result%handle, trim(path)//c_null_char, value, error), stat, errmsg)
  end subroutine

  ! All of a list such as "greeks/forwards", or the `member` of each entry, such as the "price" of "trades".
  subroutine gs_values(result, path, values, errors, member, stat, errmsg)
    type(gs_result), intent(in) :: result
    character(*), intent(in) :: path
    real(c_double), allocatable, intent(out) :: values(:)
    real(c_double), allocatable, intent(out), optional :: errors(:)
    character(*), intent(in), optional :: member
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), allocatable :: own_errors(:)
    character(:), allocatable :: ending
    character(20) :: number
    integer(c_int64_t) :: count, k
    integer(c_int) :: status
    count = 0
    status = gridstride_result_count(result%handle, trim(path)//c_null_char, count)
    allocate (values(count), own_errors(count))
    ending = c_null_char
    if (present(member)) ending = "/"//trim(member)//c_null_char
    do k = 1, count
      write (number, '(i0)') k - 1
      status = gridstride_result_value(result%handle, trim(path)//"/"//trim(number)//ending, values(k), own_errors(k))
      if (status /= 0) exit
    end do
    if (present(errors)) errors = own_errors
    call conclude(status, stat, errmsg)
  end subroutine

  function gs_json(result) result(text)
    type(gs_result), intent(in) :: result
    character(:), allocatable :: text
    text = from_c(gridstride_result_json(result%handle))
  end function

  function gs_table(result) result(text)
    type(gs_result), intent(in) :: result
    character(:), allocatable :: text
    text = from_c(gridstride_result_table(result%handle))
  end function

  function gs_warnings(result) result(text)
    type(gs_result), intent(in) :: result
    character(:), allocatable :: text
    text = from_c(gridstride_result_warnings(result%handle))
  end function

  subroutine destroy_result(result)
    type(gs_result), intent(inout) :: result
    call gridstride_result_destroy(result%handle)
    result = gs_result()
  end subroutine

  subroutine start_flow(flow, context, vorticity, file, text, stat, errmsg)
    type(gs_flow), intent(out) :: flow
    type(gs_context), intent(in) :: context
    type(c_array), intent(in), optional :: vorticity
    character(*), intent(in), optional :: file, text
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char), allocatable :: c_file(:), c_text(:)
    call to_c(file, c_file)
    call to_c(text, c_text)
    call finish(context, gridstride_flow_create(context%handle, c_file, c_text, vorticity, flow%handle), stat, errmsg)
  end subroutine

  subroutine create_flow(flow, context, file, text, stat, errmsg)
    type(gs_flow), intent(out) :: flow
    type(gs_context), intent(in) :: context
    character(*), intent(in), optional :: file, text
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call start_flow(flow, context, file=file, text=text, stat=stat, errmsg=errmsg)
  end subroutine

  subroutine gs_advance(flow, time, stat, errmsg)
    type(gs_flow), intent(in) :: flow
    real(c_double), intent(in) :: time
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(gridstride_flow_advance(flow%handle, time), stat, errmsg)
  end subroutine

  subroutine gs_step(flow, steps, stat, errmsg)
    type(gs_flow), intent(in) :: flow
    integer, intent(in) :: steps
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(gridstride_flow_step(flow%handle, int(steps, c_int64_t)), stat, errmsg)
  end subroutine

  subroutine gs_diagnose(flow, result, stat, errmsg)
    type(gs_flow), intent(in) :: flow
    type(gs_result), intent(out) :: result
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(gridstride_flow_result(flow%handle, result%handle), stat, errmsg)
  end subroutine

  subroutine destroy_flow(flow)
    type(gs_flow), intent(inout) :: flow
    call gridstride_flow_destroy(flow%handle)
    flow = gs_flow()
  end subroutine

  ! C gets only the addresses of these lists and counts its axes otherwise, so their lengths and `dim` are checked here.
  subroutine differentiate(context, f, result, dim, spacing, coordinates, period, order, accuracy, periodic, spectral, &
                           stat, errmsg)
    type(gs_context), intent(in) :: context
    type(c_array), intent(in) :: f, result
    integer, intent(in), optional :: dim, order, accuracy
    real(c_double), intent(in), optional :: spacing, coordinates(:), period
    logical, intent(in), optional :: periodic, spectral
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), allocatable :: points(:)
    real(c_double) :: length
    integer(c_int) :: axis, flags
    axis = f%rank - or_else(dim, 1)
    if (axis < 0 .or. axis >= f%rank) then
      call conclude(gs_input_error, stat, errmsg, "dim must be from 1 to the rank of f")
      return
    end if
    if (merge(present(spacing), present(period), present(coordinates))) then
      call conclude(gs_input_error, stat, errmsg, "give a spacing, or else coordinates and any period")
      return
    end if
    length = 1
    if (present(spacing)) length = spacing
    if (present(coordinates)) then
      if (size(coordinates) /= f%shape(axis + 1)) then
        call conclude(gs_input_error, stat, errmsg, "coordinates must have one value for each point along dim")
        return
      end if
      allocate (points, source=coordinates)
      length = 0
      if (present(period)) length = period
    end if
    flags = merge(1, 0, is_set(periodic)) + merge(2, 0, is_set(spectral))
    call finish(context, gridstride_derivative(context%handle, f, result, axis, length, points, or_else(order, 1), &
                                               or_else(accuracy, 0), flags), stat, errmsg)
  end subroutine

  subroutine solve_poisson(context, fixed, u, source, spacing, periodic, tolerance, iterations, residual, stat, errmsg)
    type(gs_context), intent(in) :: context
    type(c_array), intent(in) :: fixed, u
    type(c_array), intent(in), optional :: source
    real(c_double), intent(in), optional :: spacing(:), tolerance
    logical, intent(in), optional :: periodic(:)
    integer, intent(out), optional :: iterations, stat
    real(c_double), intent(out), optional :: residual
    character(*), intent(inout), optional :: errmsg
    real(c_double), allocatable :: steps(:)
    integer(c_int), allocatable :: wraps(:)
    real(c_double) :: bound
    integer(c_int) :: count
    allocate (steps(fixed%rank), source=1.0_c_double)
    allocate (wraps(fixed%rank), source=0_c_int)
    if (present(spacing)) steps = spacing(size(spacing):1:-1)
    if (present(periodic)) wraps = merge(1, 0, periodic(size(periodic):1:-1))
    if (size(steps) /= fixed%rank .or. size(wraps) /= fixed%rank) then
      call conclude(gs_input_error, stat, errmsg, "spacing and periodic must have one value for each dimension")
      return
    end if
    bound = 0
    count = 0
    if (present(tolerance)) bound = tolerance
    call finish(context, gridstride_poisson(context%handle, fixed, source, u, steps, wraps, bound, count, residual), &
                stat, errmsg)
    if (present(iterations)) iterations = count
  end subroutine
end module

module gridstride_single
  use gridstride_base
  implicit none
  integer, parameter :: wp = c_float, real_element = 1, complex_element = 3
  include "gridstride_arrays.inc"
end module

module gridstride_double
  use gridstride_base
  implicit none
  integer, parameter :: wp = c_double, real_element = 2, complex_element = 4
  include "gridstride_arrays.inc"
end module

module gridstride
  use gridstride_base, only: gs_context, gs_result, gs_flow, gs_create, gs_destroy, gs_version, gs_device, gs_price, &
                             gs_exposure, gs_value, gs_values, gs_json, gs_table, gs_warnings, gs_advance, gs_step, &
                             gs_diagnose, gs_run_error, gs_input_error, gs_full, gs_same, gs_valid, gs_vorticity, &
                             gs_u, gs_v, gs_scalar, gs_closed_form, gs_calibrate, gs_curve, gs_option_price, &
                             gs_implied_volatility, gs_text, gs_page, gs_model, gs_call, gs_put, gs_normal
  use gridstride_single
  use gridstride_double
  implicit none
end module
