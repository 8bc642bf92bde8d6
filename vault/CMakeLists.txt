exeat_folder(vault USES store LINKS OpenSSL::Crypto PkgConfig::libargon2 PkgConfig::pugixml)
