# Installs the programs, the manual, the editors' files, and a CMake package. The prefix can be moved afterwards.
include(CMakePackageConfigHelpers)

# Projects that enable no language do not search lib64 or a multiarch folder, but all of them search this one.
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/vrule)

install(TARGETS vrun vrulec EXPORT vruleTargets RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
if(TARGET vrun-mpi)
  install(TARGETS vrun-mpi RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT mpi OPTIONAL)
endif()
install(EXPORT vruleTargets NAMESPACE vrule:: DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/vruleConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/vruleConfig.cmake ${PROJECT_BINARY_DIR}/package/vruleConfigVersion.cmake
  DESTINATION ${package_folder})

install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR}
  PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE PATTERN ".*" EXCLUDE)

# Vim reads this folder by itself when the prefix is its own.
install(DIRECTORY editors/vim/ DESTINATION ${CMAKE_INSTALL_DATADIR}/vim/vimfiles)
install(DIRECTORY editors DESTINATION ${CMAKE_INSTALL_DATADIR}/vrule)
