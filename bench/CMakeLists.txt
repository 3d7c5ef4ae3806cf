find_package(benchmark REQUIRED)
find_library(QUANTLIB_LIBRARY QuantLib)

add_executable(bench_price price.cpp peers/scalar_loop.cpp)
target_include_directories(bench_price PRIVATE .)
target_link_libraries(bench_price PRIVATE gridstride gridstride_internal benchmark::benchmark_main)
# The peers get every flag that makes them faster. x86-64-v3 is AVX2, the level that they are compared at.
set_source_files_properties(peers/scalar_loop.cpp PROPERTIES COMPILE_OPTIONS "-march=x86-64-v3;-ffp-contract=fast")
if(GRIDSTRIDE_HAS_CUDA)
  target_sources(bench_price PRIVATE peers/tape_kernel.cu)
  set_source_files_properties(peers/tape_kernel.cu PROPERTIES COMPILE_OPTIONS --use_fast_math)
endif()

# Apart, so that bench_price runs on machines without QuantLib.
if(QUANTLIB_LIBRARY)
  add_executable(bench_quantlib peers/quantlib.cpp)
  target_include_directories(bench_quantlib PRIVATE .)
  target_link_libraries(bench_quantlib PRIVATE ${QUANTLIB_LIBRARY} benchmark::benchmark_main)
endif()
