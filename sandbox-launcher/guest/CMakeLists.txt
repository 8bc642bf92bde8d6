# The guest's init. It runs before any library is mounted, so it is static, has no sanitizers,
# and compiles its own copy of the few files that it shares with the host.

file(GLOB sources CONFIGURE_DEPENDS *.cc *.h ../channel/*.cc)
set(shared ascii.cc byte_queue.cc clock.cc file.cc secret.cc text.cc)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/base/)
find_library(static_seccomp libseccomp.a REQUIRED)

add_executable(exeat-agent ${sources} ${shared})
exeat_join_sources(exeat-agent)
set_target_properties(exeat-agent PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_include_directories(exeat-agent PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(exeat-agent PRIVATE exeat_warnings fmt::fmt-header-only ${static_seccomp})
target_link_options(exeat-agent PRIVATE -static -s LINKER:--gc-sections)
