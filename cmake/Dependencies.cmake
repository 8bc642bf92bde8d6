# Every library comes from the distribution. `./dev build` installs them.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL 3.0 REQUIRED)

foreach(module
    cjose libargon2 libbrotlidec libcares libidn2 libnghttp2 libpq libpsl libseccomp libzstd
    pugixml re2 sqlite3 yaml-cpp zlib)
  pkg_check_modules(${module} REQUIRED IMPORTED_TARGET ${module})
endforeach()

# Vectorscan. Without it RE2 does all the scanning, several times slower.
pkg_check_modules(libhs IMPORTED_TARGET libhs)

pkg_check_modules(libllhttp QUIET IMPORTED_TARGET libllhttp>=9.2.1)
if(libllhttp_FOUND)
  add_library(llhttp ALIAS PkgConfig::libllhttp)
else()
  # Debian 12 ships only the sources of llhttp 8, in node-llhttp.
  find_path(LLHTTP_SOURCES llhttp.c PATHS /usr/share/llhttp REQUIRED)
  find_path(LLHTTP_HEADERS llhttp.h PATHS /usr/share/include/llhttp REQUIRED)
  add_library(llhttp STATIC
    ${LLHTTP_SOURCES}/api.c ${LLHTTP_SOURCES}/http.c ${LLHTTP_SOURCES}/llhttp.c)
  target_include_directories(llhttp SYSTEM PUBLIC ${LLHTTP_HEADERS})
  target_compile_definitions(llhttp PUBLIC LLHTTP_STRICT_MODE=1)
  target_link_libraries(llhttp PRIVATE exeat_sanitizers)
endif()
