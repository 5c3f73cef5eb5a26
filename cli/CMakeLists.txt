add_library(vrule_cli OBJECT console.c options.c)
target_link_libraries(vrule_cli PUBLIC vrule_driver)
target_compile_definitions(vrule_cli PRIVATE VR_VERSION="${PROJECT_VERSION}")

foreach(program vrulec vrun)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE vrule_cli)
endforeach()
