# Each fuzz_NAME.c is a libFuzzer program that starts from the inputs in seeds/NAME.
set(JOINBENCH_FUZZ_SECONDS 5 CACHE STRING "How long CTest runs each fuzzer")

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS sources)
  get_filename_component(program ${source} NAME_WE)
  string(REGEX REPLACE "^fuzz_" "" name ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE jb_cli jb_hdf5)
  target_link_options(${program} PRIVATE -fsanitize=fuzzer)

  # New inputs go to the first folder, which keeps them out of the source tree.
  set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  file(MAKE_DIRECTORY ${corpus})
  add_test(NAME fuzz.${name}
           COMMAND ${program} -seed=1 -max_total_time=${JOINBENCH_FUZZ_SECONDS} -timeout=20
                   -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix=${name}-
                   ${corpus} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
endforeach()
