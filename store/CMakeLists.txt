exeat_folder(store USES base LINKS PkgConfig::sqlite3 PkgConfig::libpq)
