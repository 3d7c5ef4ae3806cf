# Vector kernels are compiled once for each instruction set; src/runtime/instruction_set.cpp picks at run time.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(GRIDSTRIDE_BASELINE sse2)
  set(GRIDSTRIDE_SETS avx512 avx2 sse2)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(GRIDSTRIDE_BASELINE neon)
  set(GRIDSTRIDE_SETS neon)
  # GCC would note each argument that it has passed in another way since version 10.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-psabi>)
else()
  message(FATAL_ERROR "gridstride needs an x86-64 or 64-bit Arm processor, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()
set(GRIDSTRIDE_FLAGS_avx2 -mavx2 -mfma)
set(GRIDSTRIDE_FLAGS_avx512 ${GRIDSTRIDE_FLAGS_avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU) # GCC 12 warns about its own AVX-512 intrinsics
  list(APPEND GRIDSTRIDE_FLAGS_avx512 -Wno-maybe-uninitialized -Wno-uninitialized)
  # Unoptimised, they are macros, and xsimd's calls of them do not compile.
  list(APPEND GRIDSTRIDE_FLAGS_avx512 $<$<CONFIG:Debug>:-Og>)
endif()

# Checking every register-sized temporary of an unrolled kernel takes the compiler many minutes. Its tables and
# work arrays are on the heap, and stay checked. The sets share their source, so one is enough.
if(GRIDSTRIDE_SANITIZE)
  set(GRIDSTRIDE_SETS ${GRIDSTRIDE_BASELINE})
  set(GRIDSTRIDE_FLAGS_kernels -O1 --param=asan-stack=0 -fno-sanitize-address-use-after-scope)
endif()
if(GRIDSTRIDE_SETS STREQUAL GRIDSTRIDE_BASELINE)
  add_compile_definitions(GRIDSTRIDE_BASELINE_ONLY)
endif()

# Adds `source` to `target` for each set, with GRIDSTRIDE_INSTRUCTION_SET defined as the set's name.
#
# The objects would share inline functions as weak symbols, and the linker could keep the AVX-512 copy for all.
# So every symbol in them is made local, but for those with "simd_entry" in their name.
function(gridstride_add_simd_source target source)
  get_filename_component(stem ${source} NAME_WE)
  foreach(set ${GRIDSTRIDE_SETS})
    set(objects ${stem}_${set})
    add_library(${objects} OBJECT ${source})
    target_link_libraries(${objects} PRIVATE gridstride_internal)
    target_compile_definitions(${objects} PRIVATE GRIDSTRIDE_INSTRUCTION_SET=${set})
    target_compile_options(${objects} PRIVATE ${GRIDSTRIDE_FLAGS_${set}} ${GRIDSTRIDE_FLAGS_kernels})
    # GCC gives inline variables a "unique" binding, which objcopy cannot make local.
    target_compile_options(${objects} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
    set(sealed ${CMAKE_CURRENT_BINARY_DIR}/${objects}.o)
    add_custom_command(
      OUTPUT ${sealed}
      COMMAND ${CMAKE_LINKER} -r --force-group-allocation $<TARGET_OBJECTS:${objects}> -o ${sealed}
      COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=*simd_entry* ${sealed}
      DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
      VERBATIM)
    target_sources(${target} PRIVATE ${sealed})
  endforeach()
endfunction()
