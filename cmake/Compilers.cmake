# Language levels, flags, and whether this build has CUDA (GRIDSTRIDE_HAS_CUDA).

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  message(FATAL_ERROR "gridstride needs an x86-64 processor, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()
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

set(GRIDSTRIDE_HAS_CUDA OFF)
if(GRIDSTRIDE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(GRIDSTRIDE_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Build for the cards that are here, or else for Hopper; later cards compile its PTX when they load it.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE cards RESULT_VARIABLE no_cards ERROR_QUIET)
    string(REPLACE "." "" cards "${cards}")
    string(REGEX MATCHALL "[0-9]+" cards "${cards}")
    list(REMOVE_DUPLICATES cards)
    if(no_cards OR NOT cards)
      set(cards 90)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${cards} CACHE STRING "GPU architectures to build for")
  endif()
  enable_language(CUDA)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    set(GRIDSTRIDE_HAS_CUDA ON)
  endif()
endif()

if(GRIDSTRIDE_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  if(CMAKE_VERSION VERSION_LESS 3.25.2) # Debian 12's CMake does not know that nvcc 12 has C++20
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  set(CMAKE_CUDA_STANDARD 20)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")
  message(NOTICE "gridstride: building for the CPU and for GPU architectures ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(NOTICE "gridstride: building for the CPU alone (a GPU build needs nvcc 12 or later on the PATH)")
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
