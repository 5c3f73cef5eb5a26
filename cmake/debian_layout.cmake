# CPack runs this on the tree that it is about to pack. It brings a Debian package in line with Debian's policy.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")

file(GLOB pages "${share}/man/man*/*")
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
configure_file("${share}/doc/vrule/LICENSE" "${share}/doc/vrule/copyright" COPYONLY)
# Debian's zsh looks in site-functions only under /usr/local.
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
