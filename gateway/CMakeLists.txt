exeat_folder(gateway
  USES config audit
  LINKS Boost::headers llhttp PkgConfig::libnghttp2 PkgConfig::libcares PkgConfig::cjose)
