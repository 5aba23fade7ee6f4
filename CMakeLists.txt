cmake_minimum_required(VERSION 3.20)
project(joinbench VERSION 1.0.0 LANGUAGES C
        DESCRIPTION "MPI benchmark and engine for distributed joins")

option(JOINBENCH_WERROR "Treat warnings as errors" OFF)
option(JOINBENCH_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(BUILD_TESTING "Build the tests, where cmocka is found" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${JOINBENCH_WERROR}>:-Werror>)
if(JOINBENCH_SANITIZE)
  add_compile_definitions(JB_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Dependencies.cmake)
add_subdirectory(src)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
