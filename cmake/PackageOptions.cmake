# Read by CPack for each package. Only the source package has no CMake project to install.
if(NOT CPACK_INSTALL_CMAKE_PROJECTS)
  set(CPACK_INSTALLED_DIRECTORIES "")
  set(CPACK_INSTALL_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/ExportSource.cmake)
endif()
