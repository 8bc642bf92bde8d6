# exeat_join_sources(TARGET)
#
# Compiles the files of each directory as one unit, so that their common templates are made once.
# A name in an unnamed namespace must therefore be unique in its directory.
function(exeat_join_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()

# exeat_folder(NAME [USES folder...] [LINKS library...] [EXCEPT regex])
#
# Makes the library exeat_NAME of every .cc file in and below the calling folder.
function(exeat_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCEPT" "USES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc *.h)
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCEPT})
  endif()
  list(TRANSFORM arg_USES PREPEND exeat_)

  add_library(exeat_${name} STATIC ${sources})
  set_target_properties(exeat_${name} PROPERTIES LINKER_LANGUAGE CXX OPTIMIZE_DEPENDENCIES ON)
  target_include_directories(exeat_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(exeat_${name} PUBLIC exeat_warnings exeat_sanitizers ${arg_USES})
  target_link_libraries(exeat_${name} PRIVATE ${arg_LINKS})
  exeat_join_sources(exeat_${name})
  set(own_header OFF)
  # No request passes through these, so a quicker build is worth more.
  if(name MATCHES "^(cli|admin|launcher)$")
    target_compile_options(exeat_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
    # Later GCCs refuse a header that was precompiled with -O2.
    if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
      set(own_header ON)
    endif()
  endif()
  if(name STREQUAL "base" OR own_header)
    target_precompile_headers(exeat_${name} PRIVATE ${common_headers})
  else()
    target_precompile_headers(exeat_${name} REUSE_FROM exeat_base)
  endif()
endfunction()
