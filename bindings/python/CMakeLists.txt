find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
# Python 3.11's stable ABI lacks what nanobind's own library needs, so that comes from the package nanobind-backend.
nanobind_add_module(_native BACKEND_MODULE nanobind_backend NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_native PRIVATE gridstride_commands gridstride gridstride_internal)
# Other modules in the process have a CUDA runtime of their own.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
# A RUNPATH would hide the interpreter's own path, and in conda load an older libstdc++ than later imports need.
target_link_options(_native PRIVATE LINKER:--disable-new-dtags)

install(TARGETS _native DESTINATION gridstride COMPONENT python EXCLUDE_FROM_ALL)
file(GLOB included ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
if(GRIDSTRIDE_MANYLINUX)
  # auditwheel copies only what is linked, and this is loaded on first use.
  find_library(OPENBLAS_LIBRARY openblas REQUIRED)
  file(REAL_PATH ${OPENBLAS_LIBRARY} openblas)
  install(FILES ${openblas} DESTINATION gridstride RENAME libopenblas.so.0 COMPONENT python EXCLUDE_FROM_ALL)
  set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN)
  list(APPEND included ${openblas} ${POCKETFFT_INCLUDE_DIR}/pocketfft.hpp)
endif()
gridstride_install_notices(_native "${included}" ${SKBUILD_METADATA_DIR}/licenses COMPONENT python EXCLUDE_FROM_ALL)
