# `cpack` in the build folder makes exeat_VERSION_ARCH.deb, for the Debian release that it runs on.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT ${EXEAT_MAINTAINER})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "egress gateway and credential broker for AI-agent sandboxes")
set(CPACK_PACKAGE_DESCRIPTION [[
exeat is a sandbox's only way out. It intercepts TLS, denies what no rule
allows, scans both ways, adds real credentials at the last moment, and keeps
a signed audit log. The agent never holds a key.

The recommended packages boot sandboxes. A gateway for containers or other
machines needs none of them.]])
# Whatever the builder's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(recommended
  bubblewrap e2fsprogs erofs-utils git iproute2 lz4 mmdebstrap nftables qemu-system-x86 uidmap)
list(JOIN recommended ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libnss3-tools, runsc, skopeo, umoci")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/packaging/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/packaging/debian/require_tools.cmake)

include(CPack)
