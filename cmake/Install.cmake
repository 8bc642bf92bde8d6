# What `cmake --install` puts under the prefix. The program carries all its data inside itself.

include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
# packaging/generate.cmake fills it whenever the program is linked.
set(generated ${PROJECT_BINARY_DIR}/packaging)

install(TARGETS exeat)
install(FILES ${generated}/exeat.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/exeat.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME exeat)
install(FILES ${generated}/exeat.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES ${packaging}/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME exeat.conf)
install(FILES ${packaging}/systemd/exeat.preset
  DESTINATION lib/systemd/system-preset RENAME 90-exeat.preset)

configure_file(${packaging}/install_by_prefix.cmake.in ${generated}/install_by_prefix.cmake @ONLY)
install(SCRIPT ${generated}/install_by_prefix.cmake)

install(FILES ${packaging}/debian/copyright ${generated}/changelog.gz TYPE DOC)
# The pages, and the recipes that they link to. A container's build may leave them out.
install(FILES README.md SECURITY.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC OPTIONAL)
install(DIRECTORY deploy/nftables DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy OPTIONAL
  PATTERN *.sh PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
    WORLD_READ WORLD_EXECUTE)

set(compiled_in libc6 libcli11-dev libfmt-dev libseccomp-dev)
if(NOT libllhttp_FOUND)
  list(APPEND compiled_in node-llhttp)
endif()
foreach(package IN LISTS compiled_in)
  # Only Debian and its kin have these.
  install(FILES /usr/share/doc/${package}/copyright
    DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party RENAME ${package} OPTIONAL)
endforeach()
