# Run by CPack on the staged tree: lets Debian's Python import the package from where it lies.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(folder ${CPACK_TEMPORARY_DIRECTORY}/usr/lib/python3/dist-packages)
file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK ../../../share/joinbench/joinbench ${folder}/joinbench SYMBOLIC)
