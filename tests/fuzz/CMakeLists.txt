# Other builds only compile the targets, which lets clang-tidy see them.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(fuzz_targets PUBLIC exeat_launcher Boost::json)
exeat_join_sources(fuzz_targets)

if(EXEAT_SANITIZE MATCHES fuzzer)
  # The targets' own branches are of no interest.
  target_compile_options(fuzz_targets PRIVATE -O0 -fno-sanitize-coverage=trace-cmp)
  add_executable(fuzz)
  set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
