# Another project, that knows gridstride only as it is installed.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX Fortran)
find_package(gridstride 0.1 REQUIRED)
set(CMAKE_C_FLAGS "-std=c99 -Wall -Wextra -Wpedantic -Werror")
set(CMAKE_Fortran_FLAGS "-std=f2018 -O2 -fcheck=bounds")

function(add_program name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

add_program(price_in_c gridstride::c ${EXAMPLES}/c/price_book.c)
add_program(price_in_cxx gridstride::gridstride price_book.cpp)
add_program(laplace "" ${EXAMPLES}/fortran/laplace.f90)
add_program(laplace_ported gridstride::fortran ${EXAMPLES}/fortran/laplace_ported.f90)
add_program(arrays_in_fortran gridstride::fortran arrays_test.f90)

# The programs and snippets of the manual. Those in C++ are compiled as CUDA if gridstride was.
add_program(manual_in_c gridstride::c ${MANUAL}/manual.c)
add_program(manual_in_fortran gridstride::fortran ${MANUAL}/manual.f90)
if(gridstride_CUDA)
  set(CMAKE_CUDA_ARCHITECTURES 90)
  enable_language(CUDA)
  set_source_files_properties(${MANUAL}/manual.cpp PROPERTIES LANGUAGE CUDA)
endif()
add_program(manual_in_cxx gridstride::gridstride ${MANUAL}/manual.cpp)
