# exeat_embed(FOLDER FUNCTION GLOB...)
#
# Adds FUNCTION(), which gives these text files by name, to the library of the calling folder.
function(exeat_embed folder function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(READ ${file} text)
    string(LENGTH "${text}" size)
    string(APPEND entries
      "      EmbeddedFile{\"${name}\", {R\"embedded(${text})embedded\", ${size}}},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded_files.cc.in ${source} @ONLY)
  set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(exeat_${folder} PRIVATE ${source})
endfunction()
