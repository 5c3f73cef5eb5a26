# What `cpack` makes: a tarball from a portable build, and a Debian package from any other.
if(CMAKE_VERSION VERSION_LESS 3.19)
  return()
endif()

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_VENDOR "The vrule project")
set(CPACK_PACKAGE_CONTACT "The vrule project")
set(CPACK_PACKAGE_DESCRIPTION
  "vrun checks GPU traces, logs and benchmark output against packs of rules, and
vrulec compiles the packs. One rule reads ROCm, PyTorch and Nsight Systems
traces alike. A check that looked at nothing fails the run and says why.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
# This leaves out vrun-mpi, which must be built against the MPI of the cluster where it runs.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};vrule;vrule;/")

if(VRULE_PORTABLE)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME vrule-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
else()
  set(CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only `vrulec get` runs it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_layout.cmake)
include(CPack)
