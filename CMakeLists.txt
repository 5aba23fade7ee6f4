cmake_minimum_required(VERSION 3.20)

set(version_file ${CMAKE_CURRENT_SOURCE_DIR}/scripts/joinbench/__init__.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_file})
file(STRINGS ${version_file} version_line REGEX "^__version__")
string(REGEX MATCH "[0-9][0-9.]*" version "${version_line}")
project(joinbench VERSION ${version} LANGUAGES C
        DESCRIPTION "MPI benchmark and engine for distributed joins")

option(JOINBENCH_WERROR "Treat warnings as errors" OFF)
option(JOINBENCH_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(JOINBENCH_FUZZ "Build the fuzzers, with sanitizers; needs Clang" OFF)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# The simulator links the same objects as a shared library. Nothing in it is ever interposed.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${JOINBENCH_WERROR}>:-Werror>)
if(JOINBENCH_FUZZ)
  set(JOINBENCH_SANITIZE ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(JOINBENCH_SANITIZE)
  add_compile_definitions(JB_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g -O1)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Dependencies.cmake)
add_subdirectory(src)
include(cmake/Simulator.cmake)

set(python_tools joinbench-report joinbench-import joinbench-export joinbench-simulate)
foreach(tool IN LISTS python_tools)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/${tool} ${PROJECT_BINARY_DIR}/${tool} SYMBOLIC)
endforeach()

add_custom_target(programs)
add_dependencies(programs joinbench)
if(TARGET joinbench-smpi)
  add_dependencies(programs joinbench-smpi)
endif()

include(cmake/Install.cmake)
include(cmake/Packages.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
