exeat_folder(cli USES admin launcher LINKS CLI11::CLI11 EXCEPT "^(main|version_report).cc$")

# Apart, so that the headers and flags of every library reach only this file.
add_library(exeat_version_report STATIC version_report.cc)
target_link_libraries(exeat_version_report PRIVATE exeat_base llhttp OpenSSL::Crypto
  PkgConfig::cjose PkgConfig::libbrotlidec PkgConfig::libcares PkgConfig::libidn2
  PkgConfig::libnghttp2 PkgConfig::libpq PkgConfig::libpsl PkgConfig::libzstd PkgConfig::sqlite3
  PkgConfig::zlib)
target_compile_definitions(exeat_version_report PRIVATE
  EXEAT_ARGON2_VERSION="${libargon2_VERSION}"
  EXEAT_BOOST_VERSION="${Boost_VERSION}"
  EXEAT_CLI11_VERSION="${CLI11_VERSION}"
  EXEAT_FMT_VERSION="${fmt_VERSION}"
  EXEAT_PUGIXML_VERSION="${pugixml_VERSION}"
  EXEAT_RE2_VERSION="${re2_VERSION}"
  EXEAT_SECCOMP_VERSION="${libseccomp_VERSION}"
  EXEAT_YAML_VERSION="${yaml-cpp_VERSION}")
if(TARGET PkgConfig::libhs)
  target_link_libraries(exeat_version_report PRIVATE PkgConfig::libhs)
  target_compile_definitions(exeat_version_report PRIVATE EXEAT_HAVE_VECTORSCAN)
endif()
target_link_libraries(exeat_cli PRIVATE exeat_version_report)

add_executable(exeat main.cc)
target_link_libraries(exeat PRIVATE exeat_cli)
set_target_properties(exeat PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# A step of the link, so that whoever builds the program has the pages that match it.
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set_property(TARGET exeat PROPERTY LINK_DEPENDS
  ${packaging}/generate.cmake ${packaging}/exeat.1.in ${packaging}/debian/changelog.in)
add_custom_command(TARGET exeat POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -D PROGRAM=$<TARGET_FILE:exeat> -D VERSION=${PROJECT_VERSION}
    -D MAINTAINER=${EXEAT_MAINTAINER} -D FOLDER=${PROJECT_BINARY_DIR}/packaging
    -P ${packaging}/generate.cmake)
