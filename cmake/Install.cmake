# `cmake --install`, the CMake package, and a .deb by `cpack`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gridstride)
set(fortran_folder ${CMAKE_INSTALL_DATADIR}/gridstride/fortran)

set_target_properties(gridstride_cli PROPERTIES EXPORT_NAME command)
install(TARGETS gridstride_cli gridstride_c EXPORT gridstride-c INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS gridstride EXPORT gridstride-cxx INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT gridstride-c NAMESPACE gridstride:: DESTINATION ${package_folder})
install(EXPORT gridstride-cxx NAMESPACE gridstride:: DESTINATION ${package_folder})
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY bindings/fortran/ DESTINATION ${fortran_folder})
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/gridstride)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
gridstride_install_notices(gridstride_cli "" ${CMAKE_INSTALL_DOCDIR})

configure_package_config_file(cmake/gridstride-config.cmake.in gridstride-config.cmake
                              INSTALL_DESTINATION ${package_folder} PATH_VARS fortran_folder NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(gridstride-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/gridstride-config.cmake ${PROJECT_BINARY_DIR}/gridstride-config-version.cmake
        DESTINATION ${package_folder})

# Debian's zsh looks in the first of its two under /usr, and in the second under /usr/local.
foreach(place bash-completion/completions/gridstride zsh/vendor-completions/_gridstride zsh/site-functions/_gridstride
              fish/vendor_completions.d/gridstride.fish)
  string(REGEX MATCH "^[a-z]+" shell ${place})
  cmake_path(GET place PARENT_PATH folder)
  cmake_path(GET place FILENAME name)
  set(script ${PROJECT_BINARY_DIR}/completion.${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:gridstride_cli>\" completion ${shell} OUTPUT_FILE \"${script}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# What is loaded on first use, which dpkg cannot see; and what linking the C++ library needs.
string(REPLACE ".so." "" netcdf_package ${NETCDF_SONAME})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfftw3-double3, libfftw3-single3, libopenblas0, ${netcdf_package} | ${netcdf_package}t64")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mpi-default-bin, libcsv-dev, libdraco-dev, libfmt-dev, libmeshoptimizer-dev, \
libminizip-dev, libpugixml-dev, libstb-dev, libtinyexr-dev, libtinygltf-dev, libtinyobjloader-dev, \
libtomlplusplus-dev, zlib1g-dev")
set(CPACK_PACKAGE_CONTACT "The gridstride project" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "The command, the C and C++ libraries and the Fortran module.")
include(CPack)
