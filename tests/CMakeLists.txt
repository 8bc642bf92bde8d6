find_package(doctest REQUIRED)

add_library(exeat_test_main OBJECT main.cc)
target_link_libraries(exeat_test_main PUBLIC doctest::doctest exeat_base)
target_compile_definitions(exeat_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Optimising the tests themselves would double the time they take to build.
target_compile_options(exeat_test_main PUBLIC -O0 -U_FORTIFY_SOURCE)
# As the programs that reuse its header are compiled.
target_compile_options(exeat_test_main PRIVATE -fPIE)
target_precompile_headers(exeat_test_main PRIVATE ${common_headers})

add_custom_target(unit_tests)

# exeat_unit_tests(FOLDER LIBRARY...) makes the program FOLDER_tests of tests/FOLDER.
function(exeat_unit_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE exeat_test_main ${ARGN})
  exeat_join_sources(${folder}_tests)
  target_precompile_headers(${folder}_tests REUSE_FROM exeat_test_main)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
  add_dependencies(unit_tests ${folder}_tests)
endfunction()

pkg_check_modules(libbrotlienc REQUIRED IMPORTED_TARGET libbrotlienc)

exeat_unit_tests(base exeat_base)
exeat_unit_tests(store exeat_store PkgConfig::sqlite3)
exeat_unit_tests(audit exeat_audit)
exeat_unit_tests(vault exeat_vault PkgConfig::sqlite3)
target_compile_definitions(vault_tests PRIVATE
  SIGV4_EXAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/vault/sigv4_examples.json")
exeat_unit_tests(tls exeat_tls OpenSSL::SSL)
# The built-in detectors are data that config/ reads.
exeat_unit_tests(inspect exeat_config PkgConfig::zlib PkgConfig::libbrotlienc PkgConfig::libzstd)
target_compile_definitions(inspect_tests PRIVATE ZLIB_CONST)
exeat_unit_tests(policy exeat_policy)
exeat_unit_tests(config exeat_config)
exeat_unit_tests(gateway exeat_gateway PkgConfig::libnghttp2)
exeat_unit_tests(sandbox-launcher exeat_launcher)
