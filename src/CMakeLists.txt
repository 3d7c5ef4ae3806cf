file(GLOB sources CONFIGURE_DEPENDS core/*.cpp runtime/*.cpp parallel/*.cpp random/*.cpp fft/*.cpp linalg/*.cpp
     finance/*.cpp finance/equity/*.cpp flow/*.cpp grid/*.cpp integration/*.cpp render/*.cpp probe/*.cpp
     bench/*.cpp io/*.cpp io/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "_simd\\.cpp$")
add_library(gridstride STATIC ${sources})
add_library(gridstride::gridstride ALIAS gridstride)
gridstride_add_simd_source(gridstride finance/lmm_simd.cpp)
gridstride_add_simd_source(gridstride finance/equity/equity_simd.cpp)
gridstride_add_simd_source(gridstride grid/convolve_simd.cpp)
gridstride_add_simd_source(gridstride grid/stencil_simd.cpp)
gridstride_add_simd_source(gridstride integration/integrand_simd.cpp)
gridstride_add_simd_source(gridstride parallel/sum_simd.cpp)
gridstride_add_simd_source(gridstride probe/iteration_simd.cpp)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
if(NOT GRIDSTRIDE_HAS_CUDA)
  list(FILTER kernels INCLUDE REGEX "_portable\\.cu$")
endif()
gridstride_join_kernels(kernels)
foreach(source ${kernels})
  gridstride_add_portable_source(gridstride ${source})
endforeach()
if(GRIDSTRIDE_HAS_CUDA)
  target_compile_options(gridstride PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>) # as -ffp-contract=off
  target_link_options(gridstride INTERFACE "LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR}") # for what is loaded on first use
endif()
target_include_directories(gridstride PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(gridstride PUBLIC cxx_std_20)
# What <gridstride/device/...> needs of a user's build.
target_compile_options(gridstride PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda>")
target_compile_definitions(gridstride PRIVATE EIGEN_DONT_PARALLELIZE)
set_source_files_properties(runtime/context.cpp PROPERTIES COMPILE_DEFINITIONS
                                                           GRIDSTRIDE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(io/flow_netcdf.cpp PROPERTIES COMPILE_DEFINITIONS GRIDSTRIDE_NETCDF="${NETCDF_SONAME}")
if(MPI_SONAME)
  set_source_files_properties(runtime/mpi.cpp PROPERTIES COMPILE_DEFINITIONS GRIDSTRIDE_MPI="${MPI_SONAME}")
  target_include_directories(gridstride SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
endif()
foreach(headers gridstride_internal Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json)
  target_link_libraries(gridstride PRIVATE $<BUILD_INTERFACE:${headers}>)
endforeach()
target_link_libraries(gridstride PRIVATE fmt::fmt OpenMP::OpenMP_CXX tomlplusplus::tomlplusplus ZLIB::ZLIB ${CSV_LIBRARY}
                                         ${ASSET_LIBRARIES} ${CMAKE_DL_LIBS} $<$<BOOL:${GRIDSTRIDE_HAS_CUDA}>:CUDA::cudart_static>)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_executable(gridstride_cli ${commands})
set_target_properties(gridstride_cli PROPERTIES OUTPUT_NAME gridstride)
target_link_libraries(gridstride_cli PRIVATE gridstride gridstride_internal CLI11::CLI11)

# Parsing headers is most of the time that a small file takes.
foreach(target gridstride gridstride_cli)
  gridstride_group_by_folder(${target})
  foreach(header fmt/format.h algorithm chrono cmath filesystem functional map optional span variant)
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endforeach()

if(GRIDSTRIDE_SANITIZE) # optimising the rest under the sanitizers takes far longer than they ever run
  set_source_files_properties(finance/correlation.cpp finance/regression.cpp finance/risk.cpp finance/swaption_fit.cpp
                              parallel/batch_sums.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
endif()
