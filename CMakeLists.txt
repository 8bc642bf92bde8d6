cmake_minimum_required(VERSION 3.25)
project(exeat VERSION 0.1.0 LANGUAGES C CXX)

set(EXEAT_SANITIZE "" CACHE STRING "What to give -fsanitize=, such as address,undefined")
option(EXEAT_TESTS "Build the unit tests" ON)
set(EXEAT_MAINTAINER "exeat project <exeat@example.org>" CACHE STRING "Who answers for the .deb")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Folder.cmake)
include(cmake/Embed.cmake)

# Lowest first. A folder may include only those before it.
foreach(folder base store audit vault tls inspect policy config gateway sandbox-launcher admin cli)
  add_subdirectory(${folder})
endforeach()

include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(EXEAT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench/audit)
  add_subdirectory(bench/scan)
  add_subdirectory(tests/fuzz)
endif()
