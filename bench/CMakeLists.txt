find_package(benchmark REQUIRED)

add_executable(gridstride_bench blocks_cpu.cpp desk.cpp equity.cpp flow.cpp grid.cpp price.cpp race.cpp render.cpp
                                script.cpp peers/quantlib.cpp peers/quantlib_bermudan.cpp peers/quantlib_options.cpp
                                peers/scalar_loop.cpp)
gridstride_add_sources(gridstride_bench pi.cu)
target_include_directories(gridstride_bench PRIVATE .)
target_link_libraries(gridstride_bench PRIVATE gridstride gridstride_internal Eigen3::Eigen benchmark::benchmark_main
                                               ${QUANTLIB_ARCHIVE})
# The peers get every flag that makes them faster. x86-64-v3 is AVX2, the level that they are compared at.
set_source_files_properties(peers/scalar_loop.cpp PROPERTIES COMPILE_OPTIONS "-march=x86-64-v3;-ffp-contract=fast")
if(GRIDSTRIDE_HAS_CUDA)
  target_sources(gridstride_bench PRIVATE blocks_gpu.cu linalg_gpu.cu peers/curand_pi.cu peers/every_sphere.cu
                                          peers/tape_kernel.cu)
  set_source_files_properties(peers/every_sphere.cu peers/tape_kernel.cu PROPERTIES COMPILE_OPTIONS --use_fast_math)
endif()
