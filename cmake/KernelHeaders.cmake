# A kernel that is compiled at run time includes the same headers as those that are built. This writes their text into
# a source file, which defines kernel_headers().
function(gridstride_add_kernel_headers target)
  set(waiting finance/script/kernel/warps.cuh finance/script/kernel/standard_library.cuh)
  set(done)
  set(entries)
  while(waiting)
    list(POP_FRONT waiting name)
    if(name IN_LIST done)
      continue()
    endif()
    list(APPEND done ${name})
    if(name MATCHES "^gridstride/")
      set(file ${PROJECT_SOURCE_DIR}/include/${name})
    else()
      set(file ${PROJECT_SOURCE_DIR}/src/${name})
    endif()
    if(name MATCHES "/")
      file(READ ${file} text)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
      string(REGEX MATCHALL "#include [<\"][^>\"]+" included "${text}")
      list(TRANSFORM included REPLACE "#include ." "")
      list(APPEND waiting ${included})
    else()
      set(text "#include \"finance/script/kernel/standard_library.cuh\"\n")
    endif()
    string(APPEND entries "{\"${name}\", R\"header(${text})header\"},\n")
  endwhile()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/kernel_headers.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[#include "finance/script/graph/cuda_source.hpp"
std::span<const gridstride::runtime::SourceFile> gridstride::finance::script::kernel_headers() {
  static constexpr runtime::SourceFile files[] = {@entries@};
  return files;
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
