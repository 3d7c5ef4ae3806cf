add_library(
  gridstride STATIC
  runtime/context.cpp
  runtime/instruction_set.cpp
  parallel/batch_sums.cpp
  random/draw_tables.cpp
  random/sobol.cpp
  finance/correlation.cpp
  finance/curve.cpp
  finance/lmm_cpu.cpp
  finance/lmm_model.cpp
  finance/lmm_plan.cpp
  finance/lmm_results.cpp
  finance/price.cpp
  io/book.cpp
  io/csv.cpp
  io/dates.cpp
  io/file.cpp
  io/npy.cpp
  io/numbers.cpp
  io/price_job.cpp
  io/reports.cpp
  io/section.cpp
  io/text_table.cpp
  io/treasury.cpp
  io/words.cpp)
add_library(gridstride::gridstride ALIAS gridstride)
gridstride_add_simd_source(gridstride finance/lmm_simd.cpp)
if(GRIDSTRIDE_HAS_CUDA)
  target_sources(gridstride PRIVATE runtime/gpu.cu parallel/gather_tiles.cu finance/lmm_gpu_f32.cu
                                    finance/lmm_gpu_f64.cu)
  target_compile_options(gridstride PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>) # as -ffp-contract=off
endif()
target_include_directories(gridstride PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(gridstride PRIVATE EIGEN_DONT_PARALLELIZE)
set_source_files_properties(runtime/context.cpp PROPERTIES COMPILE_DEFINITIONS
                                                           GRIDSTRIDE_VERSION="${PROJECT_VERSION}")
target_link_libraries(gridstride PRIVATE gridstride_internal Boost::headers Eigen3::Eigen OpenMP::OpenMP_CXX
                                         nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus ${CSV_LIBRARY})

add_executable(gridstride_cli cli/curve.cpp cli/main.cpp cli/output.cpp cli/price.cpp cli/progress.cpp)
set_target_properties(gridstride_cli PROPERTIES OUTPUT_NAME gridstride)
target_link_libraries(gridstride_cli PRIVATE gridstride gridstride_internal CLI11::CLI11)
