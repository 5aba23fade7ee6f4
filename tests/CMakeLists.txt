# A part of the suite that cannot run fails, so that a green CTest means that all of it ran.
function(add_unmet_need name need)
  message(STATUS "Not found: ${need}. Only the tests need it.")
  add_test(NAME ${name} COMMAND sh -c "echo 'These tests need ${need}.'; exit 1")
endfunction()

# Each unit/test_*.c is a cmocka program, which runs without MPI.
function(add_unit_tests)
  pkg_check_modules(cmocka QUIET IMPORTED_TARGET cmocka)
  if(NOT cmocka_FOUND)
    add_unmet_need(unit cmocka)
    return()
  endif()
  file(GLOB sources CONFIGURE_DEPENDS unit/test_*.c)
  foreach(source IN LISTS sources)
    get_filename_component(program ${source} NAME_WE)
    string(REGEX REPLACE "^test_" "unit." name ${program})
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE jb_join jb_plan PkgConfig::cmocka)
    if(program STREQUAL "test_advice")
      target_link_libraries(${program} PRIVATE jb_bench)
    endif()
    target_compile_definitions(${program} PRIVATE JB_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}")
    add_test(NAME ${name} COMMAND ${program})
    set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300)
  endforeach()
endfunction()

# Each support/*.c is a library that tests preload into the program.
function(add_preloaded_libraries)
  file(GLOB sources CONFIGURE_DEPENDS support/*.c)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_library(${name} MODULE ${source})
    target_link_libraries(${name} PRIVATE MPI::MPI_C ${CMAKE_DL_LIBS})
    if(JOINBENCH_SANITIZE)
      target_compile_options(${name} PRIVATE -fno-sanitize=all)
      target_link_options(${name} PRIVATE -fno-sanitize=all)
    endif()
  endforeach()
endfunction()

# Each drivers/*.c is an MPI program on the engine alone, which tests launch.
function(add_drivers)
  file(GLOB sources CONFIGURE_DEPENDS drivers/*.c)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE jb_exec)
  endforeach()
endfunction()

# The python3 on PATH is often a private build that cannot see the system's packages.
function(find_python_with modules result)
  foreach(python IN ITEMS $ENV{JOINBENCH_PYTHON} python3 /usr/bin/python3)
    execute_process(COMMAND ${python} -c "import sys, ${modules}; print(sys.executable)"
                    RESULT_VARIABLE status OUTPUT_VARIABLE path
                    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(status EQUAL 0)
      set(${result} ${path} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# Each test_*.py is one test, so that CTest runs the files side by side.
function(add_python_tests)
  set(modules "numpy, h5py, pandas, tables, matplotlib, pytest")
  find_python_with("${modules}" python)
  if(NOT python)
    add_unmet_need(python "a Python with ${modules}")
    return()
  endif()
  set(environment JOINBENCH=$<TARGET_FILE:joinbench> JOINBENCH_MPIEXEC=${MPIEXEC_EXECUTABLE})
  if(JOINBENCH_SANITIZE)
    # MPI and HDF5 leak, and a preloaded library comes before the sanitizer's. Their start-up
    # allocates so often that long stacks for it slow every test.
    list(APPEND environment JOINBENCH_SANITIZED=1
         ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:malloc_context_size=4:exitcode=99
         UBSAN_OPTIONS=print_stacktrace=1:exitcode=99)
  endif()
  set(nothing_selected 5)
  # scripts/test leaves these to CI unless asked, so that it ends within minutes.
  set(long_tests cases experiments hosts import_types install long_text memory properties report
      report_page reuse simulator)
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    string(REGEX REPLACE "^test_" "" name ${name})
    # With no timings yet, the longest files are the best guess at what to start first.
    file(SIZE ${file} cost)
    add_test(NAME ${name} COMMAND ${python} -m pytest -q -m "not slurm and not huge" ${file}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS python ENVIRONMENT "${environment}"
                         SKIP_RETURN_CODE ${nothing_selected} COST ${cost} TIMEOUT 1200)
    if(name IN_LIST long_tests)
      set_property(TEST ${name} APPEND PROPERTY LABELS long)
    endif()
  endforeach()
endfunction()

if(JOINBENCH_FUZZ)
  add_subdirectory(fuzz)
else()
  add_unit_tests()
  add_preloaded_libraries()
  add_drivers()
  add_python_tests()
endif()
