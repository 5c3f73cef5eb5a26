# The programs are built by calling hipcc, since CMake's own HIP language does not know Debian's layout.
set(VRULE_GPU_ARCH gfx90a CACHE STRING "The AMD GPU that kernels/ is built for")
find_program(VRULE_HIPCC hipcc HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin)
if(NOT VRULE_HIPCC)
  message(STATUS "hipcc was not found, so kernels/ is not built")
  return()
endif()

set(flags -O2 -std=c++17 -Wall -Wextra --offload-arch=${VRULE_GPU_ARCH})
if(VRULE_WERROR)
  list(APPEND flags -Werror)
endif()

# Builds NAME.hip with any further arguments, and tests both its modes. Without a GPU the tests are skipped.
function(vrule_kernel_program name)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.hip)
  add_custom_command(OUTPUT ${name} DEPENDS ${source} gpu.h program.h VERBATIM
    COMMAND ${VRULE_HIPCC} ${flags} ${source} -o ${name} ${ARGN} -ldl)
  add_custom_target(kernel_${name} ALL DEPENDS ${name})
  foreach(mode sound faulty)
    add_test(NAME kernels/${name}-${mode} COMMAND ${CMAKE_CURRENT_BINARY_DIR}/${name} ${mode})
    set_tests_properties(kernels/${name}-${mode} PROPERTIES SKIP_RETURN_CODE 77 LABELS kernels)
  endforeach()
endfunction()

vrule_kernel_program(stencil)
vrule_kernel_program(pipeline)
vrule_kernel_program(transpose)

find_path(VRULE_ROCSHMEM_INCLUDE rocshmem/rocshmem.hpp HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
find_library(VRULE_ROCSHMEM rocshmem HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES lib)
if(VRULE_ROCSHMEM_INCLUDE AND VRULE_ROCSHMEM)
  find_package(MPI COMPONENTS C QUIET)
  get_filename_component(folder ${VRULE_ROCSHMEM} DIRECTORY)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_includes)
  list(TRANSFORM MPI_C_LIBRARIES PREPEND -Wl, OUTPUT_VARIABLE mpi_libraries)
  vrule_kernel_program(rocshmem_demo -fgpu-rdc --hip-link -isystem${VRULE_ROCSHMEM_INCLUDE} ${mpi_includes}
    -L${folder} -lrocshmem -lhsa-runtime64 ${mpi_libraries})
endif()
