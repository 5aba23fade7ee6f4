# `cpack` makes a .deb, and the target package_source a source archive.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The joinbench authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Runs broadcast and shuffle joins on HDF5 tables across MPI ranks, plans them\n\
by Apache Spark's rules or by cost, and measures where one overtakes the other.")

# dpkg-shlibdeps adds the libraries; it cannot see the launcher or the Python tools' imports.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(launcher_package openmpi-bin)
if(mpi_family STREQUAL mpich)
  set(launcher_package mpich)
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "${launcher_package}, python3 (>= 3.10), python3-numpy, python3-h5py, python3-matplotlib")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-pandas, python3-tables")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/LinkPython.cmake)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION})
set(CPACK_JOINBENCH_SOURCE ${PROJECT_SOURCE_DIR})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageOptions.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
