add_subdirectory(guest)

exeat_folder(launcher USES gateway EXCEPT "^(guest|shims)/")

# Each is loaded into another program, with whichever C library that has.
foreach(shim memory_file no_automount)
  add_library(${shim} MODULE shims/${shim}.cc)
  target_link_libraries(${shim} PRIVATE exeat_warnings)
  target_compile_options(${shim} PRIVATE -fno-stack-protector -fno-exceptions)
  target_link_options(${shim} PRIVATE -nostdlib -s)
endforeach()

set(embedded
  GUEST_AGENT=${CMAKE_CURRENT_BINARY_DIR}/guest/exeat-agent
  IMAGE_RECIPE=${CMAKE_CURRENT_SOURCE_DIR}/images/make_image.sh
  MEMORY_SHIM=${CMAKE_CURRENT_BINARY_DIR}/libmemory_file.so
  AUTOMOUNT_SHIM=${CMAKE_CURRENT_BINARY_DIR}/libno_automount.so)
list(TRANSFORM embedded REPLACE "^([A-Z_]+)=(.*)" "EXEAT_\\1=\"\\2\"" OUTPUT_VARIABLE definitions)
list(TRANSFORM embedded REPLACE "^[A-Z_]+=" "" OUTPUT_VARIABLE files)
set_source_files_properties(host/embedded.cc PROPERTIES
  COMPILE_DEFINITIONS "${definitions}" OBJECT_DEPENDS "${files}")
