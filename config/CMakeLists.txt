exeat_folder(config
  USES policy inspect tls vault
  LINKS PkgConfig::yaml-cpp PkgConfig::libpsl PkgConfig::libidn2)

# Each presets/NAME.yaml and detectors/NAME.yaml becomes a string in the program.
foreach(kind preset detector)
  file(GLOB files CONFIGURE_DEPENDS ${kind}s/*.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND entries "      EmbeddedFile{\"${name}\", R\"yaml(${text})yaml\"},\n")
  endforeach()
  configure_file(embedded_files.cc.in ${kind}_files.cc @ONLY)
  target_sources(exeat_config PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${kind}_files.cc)
endforeach()
