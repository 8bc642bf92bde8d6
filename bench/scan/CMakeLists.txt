add_executable(scan_driver main.cc recall.cc speed.cc)
target_link_libraries(scan_driver PRIVATE exeat_config PkgConfig::re2)
set_target_properties(scan_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The tests run a small part of the benchmark.
add_dependencies(unit_tests scan_driver)
