# `cpack` in the build folder makes a .deb of whatever is installed. Its libraries are in /usr/lib, which the dynamic
# linker searches with no configuration.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)  # Whatever the umask.
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER blastoff)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Preloaded under a program, blastoff offloads the calls that it predicts to be
faster on the GPU. The rest go to the BLAS that the program already uses.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0)  # Opened at run time, so dpkg-shlibdeps cannot see it.
# Recommending a driver would have apt choose one, whatever the GPU.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opencl-icd, libopenblas-dev")
include(CPack)
