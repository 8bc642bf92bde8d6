# Language level, warnings, hardening and sanitizers.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include(CheckPIESupported)
check_pie_supported()

# No NDEBUG: a broken invariant must stop the gateway in production too.
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
# Line tables are enough for a sanitizer's report, and build much faster than full debug data.
set(CMAKE_CXX_FLAGS_DEBUG "-g1")

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let two checkouts share the cache.
  # Without that sloppiness it caches nothing that uses a precompiled header.
  set(launcher env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
    CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${launcher})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${launcher})
endif()

# Precompiling these saves a third of a build.
set(common_headers algorithm array atomic chrono deque filesystem functional list map memory mutex
  optional set span string string_view thread unordered_map variant vector fmt/format.h)
list(TRANSFORM common_headers REPLACE "(.+)" "<\\1>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-fpch-preprocess)
else()
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# Some libraries add -pthread, and a precompiled header needs the same flags everywhere.
add_compile_options(-pthread -fstack-protector-strong -fstack-clash-protection)
# All of it ends in one program. Without the first, -fPIC keeps a function from being inlined.
add_compile_options(-fno-semantic-interposition -fno-plt)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-fcf-protection)
endif()
add_compile_definitions(_GLIBCXX_ASSERTIONS $<$<CONFIG:Release>:_FORTIFY_SOURCE=3>)
# Keeps the checkout's path out of the program, and so lets two checkouts share the cache.
add_compile_options($<$<CONFIG:Release>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>)
add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack,--as-needed)

# For our own code only. Designated initialisers may leave out members that have a default.
add_library(exeat_warnings INTERFACE)
target_compile_options(exeat_warnings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wimplicit-fallthrough
  -Wnon-virtual-dtor -Woverloaded-virtual -Wold-style-cast -Werror
  -Wno-missing-field-initializers -Wno-sign-conversion
  # GCC 12 reports overlaps in std::string that cannot happen (GCC bug 105329).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  # It takes each of the sources that are joined into one unit for a header.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
  # Clang reports a deprecated call inside libstdc++ 12's own std::stable_sort.
  $<$<CXX_COMPILER_ID:Clang>:-Wno-error=deprecated-declarations>)

# A target of its own, because the guest's static init cannot link the sanitizers.
add_library(exeat_sanitizers INTERFACE)
if(EXEAT_SANITIZE)
  # The vptr check opens a pipe, and so reports a false fault in a test that leaves no descriptor.
  target_compile_options(exeat_sanitizers INTERFACE
    -fsanitize=${EXEAT_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_definitions(exeat_sanitizers INTERFACE EXEAT_SANITIZED)
  target_link_options(exeat_sanitizers INTERFACE -fsanitize=${EXEAT_SANITIZE})
  # Relocating the sanitizers' tables would take most of each start, and tests make thousands.
  # Among the libraries, it comes after CMake's -pie.
  target_link_libraries(exeat_sanitizers INTERFACE -no-pie)
endif()
