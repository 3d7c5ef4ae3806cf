find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(_native PRIVATE gridstride gridstride_internal)
# Other modules in the process have a CUDA runtime of their own.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
# A RUNPATH would hide the interpreter's own path, and in conda load an older libstdc++ than later imports need.
target_link_options(_native PRIVATE LINKER:--disable-new-dtags)

install(TARGETS _native DESTINATION gridstride COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS gridstride_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python EXCLUDE_FROM_ALL)
