exeat_folder(gateway
  USES config audit
  LINKS Boost::headers llhttp PkgConfig::libnghttp2 PkgConfig::libcares PkgConfig::cjose
    PkgConfig::libseccomp)

# bench/audit has the linker replace calls to it, which needs them to come from another object.
set_source_files_properties(exchange/trail.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# ThreadSanitizer ignores Asio's fences, and says so. The lock on its queue gives the same order.
if(EXEAT_SANITIZE STREQUAL "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(exeat_gateway PRIVATE -Wno-error=tsan)
endif()
