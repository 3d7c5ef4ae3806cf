# These folders spend no time worth optimising for, and compile twice as fast so.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT GRIDSTRIDE_SANITIZE)
  foreach(folder bench cli probe finance/script/language io/books io/files io/jobs io/machine io/markets io/pages
                 io/reports io/turbulence)
    set(GRIDSTRIDE_FLAGS_${folder} -O1)
  endforeach()
endif()
# Under the sanitizers only these, which use Eigen, step grids or add up batches, run for longer than they take to optimise.
if(GRIDSTRIDE_SANITIZE)
  foreach(folder finance/marks finance/rates finance/rates/fit finance/assets/fit finance/assets/grid finance/exercise
                 finance/equity/grid finance/exposure finance/script linalg montecarlo)
    set(GRIDSTRIDE_FLAGS_${folder} -O1)
  endforeach()
  # Its unrolled stencils take five times as long to instrument if their calls are forced inline.
  set(GRIDSTRIDE_FLAGS_grid/poisson -Dalways_inline=)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
list(FILTER sources EXCLUDE REGEX "/cli/[^/]*$")
add_library(gridstride STATIC)
add_library(gridstride::gridstride ALIAS gridstride)
foreach(source ${sources})
  if(source MATCHES "_simd\\.cpp$")
    gridstride_add_simd_source(gridstride ${source})
  elseif(GRIDSTRIDE_HAS_CUDA OR source MATCHES "(\\.cpp|_portable\\.cu)$")
    list(APPEND plain_sources ${source})
  endif()
endforeach()
gridstride_add_sources(gridstride ${plain_sources})
if(GRIDSTRIDE_HAS_CUDA)
  gridstride_add_kernel_headers(gridstride)
  target_compile_options(gridstride PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>) # as -ffp-contract=off
  target_link_options(gridstride INTERFACE "LINKER:-rpath,${CUDAToolkit_LIBRARY_DIR}") # for what is loaded on first use
endif()
target_include_directories(gridstride PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(gridstride PUBLIC cxx_std_20)
# What <gridstride/device/...> needs of a user's build.
target_compile_options(gridstride PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda>")
target_compile_definitions(gridstride PRIVATE EIGEN_DONT_PARALLELIZE GRIDSTRIDE_VERSION="${PROJECT_VERSION}"
                                              GRIDSTRIDE_NETCDF="${NETCDF_SONAME}")
if(GRIDSTRIDE_MANYLINUX)
  find_path(POCKETFFT_INCLUDE_DIR pocketfft.hpp REQUIRED)
  target_compile_options(gridstride PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-DGRIDSTRIDE_POCKETFFT;-isystem${POCKETFFT_INCLUDE_DIR}>")
endif()
if(MPI_SONAME)
  target_compile_definitions(gridstride PRIVATE GRIDSTRIDE_MPI="${MPI_SONAME}")
  target_include_directories(gridstride SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
endif()
foreach(headers gridstride_internal Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json taocpp::pegtl)
  target_link_libraries(gridstride PRIVATE $<BUILD_INTERFACE:${headers}>)
endforeach()
target_link_libraries(gridstride PRIVATE fmt::fmt OpenMP::OpenMP_CXX pugixml::pugixml tomlplusplus::tomlplusplus ZLIB::ZLIB
                                         ${CSV_LIBRARY} ${MINIZIP_LIBRARY} ${ASSET_LIBRARIES} ${CMAKE_DL_LIBS}
                                         $<$<BOOL:${GRIDSTRIDE_HAS_CUDA}>:CUDA::cudart_static>)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER commands EXCLUDE REGEX "/main\\.cpp$")
add_library(gridstride_commands OBJECT) # the Python module has these too
gridstride_add_sources(gridstride_commands ${commands})
target_link_libraries(gridstride_commands PRIVATE gridstride_internal CLI11::CLI11)
add_executable(gridstride_cli cli/main.cpp)
set_target_properties(gridstride_cli PROPERTIES OUTPUT_NAME gridstride)
target_link_libraries(gridstride_cli PRIVATE gridstride_commands gridstride gridstride_internal)

foreach(header fmt/format.h algorithm chrono cmath filesystem functional map optional span variant)
  target_precompile_headers(gridstride PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
endforeach()
