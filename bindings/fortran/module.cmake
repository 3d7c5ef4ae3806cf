# A .mod file serves only the compiler that made it, so a project that has Fortran compiles the module itself.
get_property(gridstride_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(Fortran IN_LIST gridstride_languages AND NOT TARGET gridstride::fortran)
  add_library(gridstride_fortran STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/gridstride.f90)
  add_library(gridstride::fortran ALIAS gridstride_fortran)
  set_target_properties(gridstride_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/gridstride_modules
                                                      POSITION_INDEPENDENT_CODE ON)
  target_include_directories(gridstride_fortran PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/gridstride_modules)
  target_link_libraries(gridstride_fortran PUBLIC gridstride::c)
endif()
