# Fills the source package with the last commit, so that no build tree or result can slip in.
if(NOT EXISTS ${CPACK_JOINBENCH_SOURCE}/.git)
  message(FATAL_ERROR "A source package is made from a git checkout.")
endif()
execute_process(COMMAND git -C ${CPACK_JOINBENCH_SOURCE} archive HEAD
                COMMAND tar -x -C ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
