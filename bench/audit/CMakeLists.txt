# The gateway with its two records for each request left out, to measure what they cost. The linker
# does that, so no setting of the real program can.
add_executable(exeat_unaudited EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/cli/main.cc unaudited.cc)
target_link_libraries(exeat_unaudited PRIVATE exeat_cli)
target_link_options(exeat_unaudited PRIVATE
  LINKER:--wrap=_ZNK5exeat7gateway5Trail14record_allowedERNS0_8RecorderERKNS0_7SandboxE
  LINKER:--wrap=_ZNK5exeat7gateway5Trail13record_resultERNS0_8RecorderERKNS0_7SandboxENS0_6EndingEPKNS0_6DenialE)

add_executable(audit_driver EXCLUDE_FROM_ALL driver.cc)
target_link_libraries(audit_driver PRIVATE exeat_audit)
set_target_properties(exeat_unaudited audit_driver PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
