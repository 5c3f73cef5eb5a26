add_library(vrule_cli OBJECT console.c options.c)
target_link_libraries(vrule_cli PUBLIC vrule_driver)
target_compile_definitions(vrule_cli PRIVATE VR_VERSION="${PROJECT_VERSION}")

add_executable(vrulec vrulec.c)
target_link_libraries(vrulec PRIVATE vrule_cli)

file(GLOB_RECURSE subcommands CONFIGURE_DEPENDS vrun/*.c vrun/*.h)
add_executable(vrun ${subcommands})
target_link_libraries(vrun PRIVATE vrule_cli)
