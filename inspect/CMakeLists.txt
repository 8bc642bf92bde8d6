exeat_folder(inspect USES base
  LINKS PkgConfig::re2 PkgConfig::zlib PkgConfig::libbrotlidec PkgConfig::libzstd)
target_compile_definitions(exeat_inspect PRIVATE ZLIB_CONST)

if(TARGET PkgConfig::libhs)
  target_link_libraries(exeat_inspect PRIVATE PkgConfig::libhs)
  set_source_files_properties(vectorscan.cc PROPERTIES COMPILE_DEFINITIONS EXEAT_HAVE_VECTORSCAN)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(vector/avx2.cc PROPERTIES
    COMPILE_OPTIONS -mavx2 SKIP_PRECOMPILE_HEADERS ON)
  set_source_files_properties(vector/avx512.cc PROPERTIES
    COMPILE_OPTIONS -mavx512bw SKIP_PRECOMPILE_HEADERS ON)
endif()
