# Language levels, flags, and how source files are grouped for the compiler.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Only an explicit fma fuses, so a formula has the same bits wherever it is inlined.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-semantic-interposition;-Wall;-Wextra;-Wpedantic>")
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>) # GCC 12 sees overlaps in std::string that are not there
# fmt 9 turns on optimisation by a pragma, after which GCC takes intrinsics that do not compile without it.
add_compile_options("$<$<AND:$<CONFIG:Debug>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-DFMT_GCC_PRAGMA(text)=>")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${GRIDSTRIDE_WERROR})

if(GRIDSTRIDE_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all>")
  # Checking every use of a pointer makes the build half as long again, and the address sanitizer finds most such faults.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=null,alignment,object-size,pointer-overflow,vptr>")
  add_link_options(-fsanitize=address,undefined)
endif()

# Adds source files to a target. Parsing headers is most of the time that a small file takes, so the files of one
# folder and language compile as one, and file-local names must differ within a folder. A .cu file in a build without
# CUDA is compiled as C++.
#
# The flags in GRIDSTRIDE_FLAGS_<folder>, if that is set, are added for the folder's C++.
function(gridstride_add_sources target)
  foreach(source ${ARGN})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE relative)
    cmake_path(GET relative PARENT_PATH folder)
    cmake_path(GET relative EXTENSION LAST_ONLY ending)
    if(NOT GRIDSTRIDE_HAS_CUDA)
      set(ending .cpp)
    endif()
    # A file in a kernel folder takes long enough by itself, and the top folder's may be of several targets.
    if(GRIDSTRIDE_UNITY AND folder AND NOT folder MATCHES "/kernel$")
      set(unit ${folder}/all${ending})
    else()
      set(unit ${relative}${ending})
    endif()
    list(APPEND units ${unit})
    string(APPEND includes_${unit} "#include \"${source}\"\n")
    set(folder_${unit} ${folder})
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit ${units})
    set(file ${CMAKE_CURRENT_BINARY_DIR}/${unit})
    file(CONFIGURE OUTPUT ${file} CONTENT "${includes_${unit}}")
    target_sources(${target} PRIVATE ${file})
    if(unit MATCHES "\\.cpp$" AND DEFINED GRIDSTRIDE_FLAGS_${folder_${unit}})
      set_source_files_properties(${file} PROPERTIES COMPILE_OPTIONS "${GRIDSTRIDE_FLAGS_${folder_${unit}}}"
                                                     SKIP_PRECOMPILE_HEADERS ${GRIDSTRIDE_SANITIZE})
    endif()
  endforeach()
endfunction()
