cmake_minimum_required(VERSION 3.25)
project(gridstride VERSION 0.1.0 DESCRIPTION "Monte Carlo pricing with adjoint Greeks, and solvers on grids, on a GPU or a CPU"
        LANGUAGES CXX)

option(GRIDSTRIDE_CUDA "Build the GPU back end if nvcc is found" ON)
option(GRIDSTRIDE_MPI "Run on several ranks, if MPI is found" ON)
option(GRIDSTRIDE_PYTHON "Build the Python module; pip sets this" OFF)
option(GRIDSTRIDE_TESTS "Build the tests" OFF)
option(GRIDSTRIDE_BENCH "Build the benchmarks and their peers" OFF)
option(GRIDSTRIDE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(GRIDSTRIDE_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Compilers.cmake)
include(cmake/InstructionSets.cmake)
include(cmake/Mpi.cmake)

find_package(CLI11 QUIET)
if(NOT CLI11_FOUND)
  message(FATAL_ERROR "Libraries are missing. On Debian or Ubuntu, run the source's `scripts/install-packages build`.")
endif()
find_package(Boost REQUIRED CONFIG)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
foreach(name stb tinyexr tinygltf tinyobjloader_double)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  list(APPEND ASSET_LIBRARIES ${${name}_LIBRARY})
endforeach()
find_library(CSV_LIBRARY csv REQUIRED)
find_library(QUANTLIB_ARCHIVE libQuantLib.a REQUIRED) # its calendars add 0.3 MB; loading it whole adds 8 ms
find_library(QUANTLIB_SHARED QuantLib REQUIRED) # the archive is not position-independent
find_library(NETCDF_LIBRARY netcdf REQUIRED) # loaded on first use, since it brings 60 MB of others with it
file(REAL_PATH ${NETCDF_LIBRARY} NETCDF_SONAME)
string(REGEX MATCH "libnetcdf\\.so\\.[0-9]+" NETCDF_SONAME ${NETCDF_SONAME})
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp REQUIRED) # Debian's CMake package links a library that does not exist

# What any file that includes headers from src/ needs.
add_library(gridstride_internal INTERFACE)
target_include_directories(gridstride_internal INTERFACE include src)
target_include_directories(gridstride_internal SYSTEM INTERFACE ${XSIMD_INCLUDE_DIR})
target_compile_definitions(gridstride_internal INTERFACE GRIDSTRIDE_CUDA=$<BOOL:${GRIDSTRIDE_HAS_CUDA}>)
target_link_libraries(gridstride_internal INTERFACE fmt::fmt $<$<BOOL:${GRIDSTRIDE_HAS_CUDA}>:CUDA::cudart_static>)

add_subdirectory(src)
add_subdirectory(bindings)
add_subdirectory(examples)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
if(GRIDSTRIDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(GRIDSTRIDE_BENCH)
  add_subdirectory(bench)
endif()
