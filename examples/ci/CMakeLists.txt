cmake_minimum_required(VERSION 3.18)
project(solver LANGUAGES C)

add_executable(solver solver.c)

enable_testing()
find_package(vrule 0.2 REQUIRED)

vrule_add_test(NAME root_of_two PACK solver.vrule DEFINES max_error=1e-12 COMMAND solver 2)
vrule_add_test(NAME all_roots SUITE suite.vrule DEFINES solver=$<TARGET_FILE:solver> PROPERTIES LABELS nightly)
