# Defines the target vrule_binaries, the libraries that read compiled kernels. Most runs read none, so static ones are
# preferred: each shared library slows every start.
add_library(vrule_binaries INTERFACE IMPORTED)
find_path(VRULE_DEMANGLE_INCLUDE libiberty/demangle.h REQUIRED)
target_include_directories(vrule_binaries INTERFACE ${VRULE_DEMANGLE_INCLUDE})

function(vrule_link_for_binaries name package)
  find_library(VRULE_LIB_${name} NAMES lib${name}.a ${name} ${ARGN} REQUIRED)
  target_link_libraries(vrule_binaries INTERFACE ${VRULE_LIB_${name}})
  # The Debian package then holds a copy, so it needs the notice. A portable build installs its own.
  if(NOT VRULE_PORTABLE)
    install(FILES /usr/share/doc/${package}/copyright
      DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party RENAME lib${name}.txt OPTIONAL)
  endif()
endfunction()

# libelf is under the LGPL, so it stays a shared library, which users can replace.
find_library(VRULE_LIBELF elf REQUIRED)
target_link_libraries(vrule_binaries INTERFACE ${VRULE_LIBELF})
vrule_link_for_binaries(msgpackc libmsgpack-dev libmsgpack-c.a msgpack-c)
vrule_link_for_binaries(lz4 liblz4-dev)
vrule_link_for_binaries(iberty libiberty-dev)
target_link_libraries(vrule_binaries INTERFACE ${ZSTD_LINK_LIBRARIES} ${ZLIB_LINK_LIBRARIES})
