pkg_check_modules(CMOCKA QUIET IMPORTED_TARGET cmocka)
pkg_check_modules(OPEN_MPI QUIET IMPORTED_TARGET ompi-c)
# The tests use the distribution's Python packages, so its Python is preferred to any other on PATH.
find_program(VRULE_PYTHON python3 HINTS /usr/bin)

set(missing)
if(NOT CMOCKA_FOUND)
  list(APPEND missing CMocka)
endif()
if(NOT OPEN_MPI_FOUND)
  list(APPEND missing "Open MPI")
endif()
if(NOT VRULE_PYTHON)
  list(APPEND missing Python)
endif()
list(JOIN missing ", " missing)
if(missing AND VRULE_TESTS STREQUAL "AUTO")
  message(STATUS "The tests are off, because these were not found: ${missing}")
  return()
elseif(missing)
  message(FATAL_ERROR "VRULE_TESTS is on, but these were not found: ${missing}")
endif()

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC vrule_driver PkgConfig::CMOCKA)
add_library(test_memory OBJECT unit/out_of_memory.c)

# Each unit/test_NAME.c is one CMocka program.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE test_memory test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# CTest starts these first, so that none is left running alone at the end.
set(long_tests "test_(profiler_suites|limits|failures|parallel|pushdown|commands|sharing|trust|legacy|learn|cuts|mutate|diff|formats)")
# These test scripts, packaging or an example suite, and spend their time outside our C, where a sanitizer sees nothing.
set(tests_of_other_code "test_(action|bench|build|ci_examples|editors|install|layers|links|profiler_suites|run_cases|team_jobs)\\.py$")

# Adds a test for each file that the patterns match, named after its path. Python runs `runner` on it.
function(vrule_python_tests label runner)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  if(VRULE_SANITIZE)
    list(FILTER files EXCLUDE REGEX "${tests_of_other_code}")
  endif()
  foreach(file ${files})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
    add_test(NAME ${name} COMMAND ${VRULE_PYTHON} -B ${runner} ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS ${label} ENVIRONMENT
      "VRULE_BIN=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}")
    if(name MATCHES "${long_tests}")
      set_tests_properties(${name} PROPERTIES COST 100)
    endif()
  endforeach()
endfunction()

set(run_cases tests/run_cases.py --bin ${PROJECT_BINARY_DIR})
vrule_python_tests(cases "${run_cases}" cases/*/*.case)
vrule_python_tests(docs "${run_cases}" ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md
  ${PROJECT_SOURCE_DIR}/docs/*/*.md)
vrule_python_tests(python "-m;unittest" python/test_*.py)

# The Python package's tests also run against an installed wheel. Here they import it from the checkout, where it runs
# the programs on PATH.
if(NOT VRULE_SANITIZE)
  file(GLOB package_tests CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/python/tests/test_*.py)
  foreach(name ${package_tests})
    add_test(NAME ${name} COMMAND ${VRULE_PYTHON} -B -m pytest -q -p no:cacheprovider ${name}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS python ENVIRONMENT
      "PATH=${PROJECT_BINARY_DIR}:$ENV{PATH};PYTHONPATH=${PROJECT_SOURCE_DIR}/python;PYTHONDONTWRITEBYTECODE=1")
  endforeach()
endif()

# Real traces belong to others, so they live beside the repository, for those who have them.
if(EXISTS ${PROJECT_SOURCE_DIR}/../shared/traces)
  vrule_python_tests(shared "-m;unittest" shared/test_*.py)
endif()

set(libraries base model pack grammar compiler runtime driver authoring legacy_import legacy_validate)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:vrule_\\0>")
add_test(NAME layers
  COMMAND ${VRULE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/tools/check_layers.py ${PROJECT_SOURCE_DIR} ${libraries})

add_executable(check_json tools/check_json.c)
set_target_properties(check_json PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(check_json PRIVATE test_memory vrule_runtime)

add_subdirectory(fuzz)
# A sanitizer has an allocator of its own, which must not be replaced.
add_library(failing_machine MODULE tools/failing_machine.c)
target_compile_options(failing_machine PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS)
target_link_options(failing_machine PRIVATE -fno-sanitize=all)
if(NOT VRULE_SANITIZE)
  target_compile_definitions(failing_machine PRIVATE FAILS_MEMORY)
endif()

add_subdirectory(stand_in)
