exeat_folder(config
  USES policy inspect tls vault
  LINKS PkgConfig::yaml-cpp PkgConfig::libpsl PkgConfig::libidn2)

exeat_embed(config preset_files presets/*.yaml)
exeat_embed(config detector_files detectors/*.yaml)
exeat_embed(config schema_files schema.json)
