# The C interface is a shared library that shows nothing else, so its users need no C++ and no CUDA toolkit.
add_library(gridstride_c SHARED c/arrays.cpp c/context.cpp c/jobs.cpp)
add_library(gridstride::c ALIAS gridstride_c)
set_target_properties(gridstride_c PROPERTIES EXPORT_NAME c VERSION 1.0.0 SOVERSION 1 UNITY_BUILD ON
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(gridstride_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(gridstride_c PRIVATE gridstride gridstride_internal nlohmann_json::nlohmann_json)
target_link_options(gridstride_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map LINKER:--no-undefined)

include(fortran/module.cmake)

if(GRIDSTRIDE_PYTHON)
  add_subdirectory(python)
endif()
