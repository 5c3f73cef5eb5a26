# The man pages and the completion scripts, which a program of the build makes from templates and cli/tables.c.
# A program under ThreadSanitizer cannot start on every kernel.
if((CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR) OR VRULE_SANITIZE MATCHES thread)
  message(STATUS "This build cannot run its own programs, so it has no man pages and no completion")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS fill/*.c fill/*.h)
add_executable(fill_template ${sources})
set_target_properties(fill_template PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fill_template PRIVATE vrule_cli)
target_compile_definitions(fill_template PRIVATE VR_VERSION="${PROJECT_VERSION}")

find_program(VRULE_LOWDOWN lowdown)

# Makes the file `name` from a template, and installs it in `folder`. Further arguments are pages of docs/, which
# lowdown converts for the template's @MANUAL@.
function(vrule_fill template program folder name)
  set(template ${CMAKE_CURRENT_SOURCE_DIR}/${template})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set(manual)
  if(ARGN AND NOT VRULE_LOWDOWN)
    message(STATUS "lowdown was not found, so the man page ${name} is not built")
    return()
  elseif(ARGN)
    set(manual ${output}.body)
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/docs/ OUTPUT_VARIABLE pages)
    set(filter ${CMAKE_CURRENT_SOURCE_DIR}/man/manual.awk)
    add_custom_command(OUTPUT ${manual} DEPENDS ${pages} ${filter} VERBATIM
      COMMAND awk -f ${filter} ${pages} | ${VRULE_LOWDOWN} -Tman -o ${manual}
        --nroff-nolinks --out-no-smarty --parse-no-metadata --parse-no-super)
  endif()
  add_custom_command(OUTPUT ${output} COMMAND fill_template ${template} ${output} ${program} ${manual}
    DEPENDS fill_template ${template} ${manual} VERBATIM)
  set(filled ${filled} ${output} PARENT_SCOPE)
  set(component vrule)
  if(program STREQUAL "vrun-mpi")
    set(component mpi)
  endif()
  install(FILES ${output} DESTINATION ${folder} COMPONENT ${component})
endfunction()

set(filled)
foreach(program vrun vrulec)
  vrule_fill(man/${program}.1.in ${program} ${CMAKE_INSTALL_MANDIR}/man1 ${program}.1)
  vrule_fill(completion/bash.in ${program} ${CMAKE_INSTALL_DATADIR}/bash-completion/completions ${program})
  vrule_fill(completion/zsh.in ${program} ${CMAKE_INSTALL_DATADIR}/zsh/site-functions _${program})
  vrule_fill(completion/fish.in ${program} ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d ${program}.fish)
endforeach()
vrule_fill(man/vrule.7.in vrule ${CMAKE_INSTALL_MANDIR}/man7 vrule.7 language.md tables.md call-tree.md
  collectives.md code.md logs.md json.md measures.md workloads.md testing-rules.md formats/rocm.md)
vrule_fill(man/vrule.json.5.in vrule ${CMAKE_INSTALL_MANDIR}/man5 vrule.json.5 sharing.md)
if(TARGET vrun-mpi)
  vrule_fill(man/vrun-mpi.1.in vrun-mpi ${CMAKE_INSTALL_MANDIR}/man1 vrun-mpi.1 parallel.md)
endif()
add_custom_target(manuals ALL DEPENDS ${filled})
