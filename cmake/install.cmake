# Installs the two programs, and a CMake package that finds them from wherever the prefix is moved to.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Projects that enable no language do not search lib64 or a multiarch folder, but all of them search this one.
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/vrule)

install(TARGETS vrun vrulec EXPORT vruleTargets RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(EXPORT vruleTargets NAMESPACE vrule:: DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/vruleConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/vruleConfig.cmake ${PROJECT_BINARY_DIR}/package/vruleConfigVersion.cmake
  DESTINATION ${package_folder})
