# Installs NOTICES.txt, with the licences of what `target` links or has compiled in, and of the `others`, which are
# files. Further arguments go to install().
function(gridstride_install_notices target others destination)
  foreach(header boost/version.hpp CLI/CLI.hpp eigen3/Eigen/Core nlohmann/json.hpp tao/pegtl.hpp xsimd/xsimd.hpp)
    find_file(file_of_${header} ${header} NO_CACHE)
    if(file_of_${header})
      list(APPEND others ${file_of_${header}})
    endif()
  endforeach()
  if(GRIDSTRIDE_HAS_CUDA) # the runtime, CUB and NVTX are compiled in
    set(root ${CUDAToolkit_BIN_DIR}/..)
    file(GLOB licences ${root}/EULA.txt ${root}/LICENSE ${root}/*/nvidia_cuda_runtime-*/licenses/*
                       ${root}/*/nvidia_cuda_cccl-*/licenses/* ${root}/*/nvidia_nvtx-*/licenses/*)
    if(NOT licences) # the distribution's own toolkit has a copyright file
      set(licences ${CUDA_cudart_static_LIBRARY})
    endif()
    list(APPEND others ${licences})
  endif()
  list(JOIN others "\" \"" others)
  set(notices ${CMAKE_CURRENT_BINARY_DIR}/NOTICES.txt)
  install(CODE "execute_process(COMMAND \"${PROJECT_SOURCE_DIR}/scripts/gather-notices\" \"$<TARGET_FILE:${target}>\" \"${others}\"
                                OUTPUT_FILE \"${notices}\" COMMAND_ERROR_IS_FATAL ANY)" ${ARGN})
  install(FILES ${notices} DESTINATION ${destination} ${ARGN})
endfunction()
