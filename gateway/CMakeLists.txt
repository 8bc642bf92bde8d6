exeat_folder(gateway
  USES config audit
  LINKS Boost::headers llhttp PkgConfig::libnghttp2 PkgConfig::libcares PkgConfig::cjose
    PkgConfig::libseccomp)

# bench/audit has the linker replace calls to it, which needs them to come from another object.
set_source_files_properties(exchange/trail.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
