# One library per layer. A layer sees only its own headers and those of the layers that it links,
# because each is reached through an include folder of its own: a wrong dependency fails to build.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/src/(cli/main\\.c|kernel/variant/.*|source/hdf5/.*)$")
  set(headers ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${headers}/${name} SYMBOLIC)
  add_library(jb_${name} STATIC ${sources})
  target_include_directories(jb_${name} PUBLIC ${headers})
  target_link_libraries(jb_${name} PUBLIC ${layer_USES} PRIVATE ${layer_PRIVATE})
endfunction()

# The kernels' one source, compiled for an instruction set.
function(add_kernel_variant name)
  string(TOUPPER ${name} upper)
  add_library(jb_kernel_${name} OBJECT kernel/variant/variant.c)
  target_link_libraries(jb_kernel_${name} PRIVATE jb_table)
  target_include_directories(jb_kernel_${name} PRIVATE ${PROJECT_BINARY_DIR}/include/kernel)
  target_compile_definitions(jb_kernel_${name} PRIVATE
    JB_VARIANT="${name}" JB_VARIANT_TABLE=jb_kernels_${name} JB_USE_${upper})
  target_compile_options(jb_kernel_${name} PRIVATE ${ARGN})
  if(NOT JOINBENCH_SANITIZE)
    target_compile_options(jb_kernel_${name} PRIVATE -O3 -funroll-loops)
  endif()
  target_sources(jb_kernel PRIVATE $<TARGET_OBJECTS:jb_kernel_${name}>)
endfunction()

add_layer(base USES m)
add_layer(table USES jb_base PRIVATE PkgConfig::xxhash)
add_layer(kernel USES jb_table)
add_layer(expr USES jb_kernel)
add_layer(join USES jb_expr)
add_layer(plan USES jb_join)
add_layer(sql USES jb_plan)
add_layer(comm USES jb_kernel PRIVATE MPI::MPI_C PkgConfig::hwloc)
add_layer(files USES jb_comm PkgConfig::jansson)
add_layer(source USES jb_files)
add_layer(stats USES jb_source jb_expr PRIVATE PkgConfig::xxhash)
add_layer(exec USES jb_stats jb_plan)
add_layer(bench USES jb_exec jb_sql PRIVATE PkgConfig::xxhash)
add_layer(cli USES jb_bench)

# The generated scanner and parser are not held to the project's warnings.
set(generated ${CMAKE_CURRENT_BINARY_DIR})
bison_target(grammar sql/grammar.y ${generated}/grammar.c DEFINES_FILE ${generated}/grammar.h)
flex_target(scanner sql/scanner.l ${generated}/scanner.c)
add_flex_bison_dependency(scanner grammar)
set_source_files_properties(${generated}/grammar.c ${generated}/scanner.c PROPERTIES COMPILE_OPTIONS -w)
target_sources(jb_sql PRIVATE ${BISON_grammar_OUTPUTS} ${FLEX_scanner_OUTPUTS})

# Apart from the layers, none of which needs it: main() hands it to them.
file(GLOB hdf5_sources CONFIGURE_DEPENDS source/hdf5/*.c)
add_library(jb_hdf5 STATIC ${hdf5_sources})
target_link_libraries(jb_hdf5 PUBLIC jb_source PRIVATE HDF5::HDF5 MPI::MPI_C lzf)

add_executable(joinbench cli/main.c)
target_link_libraries(joinbench PRIVATE jb_cli jb_hdf5)
set_target_properties(joinbench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Looks the commit up at every build, and recompiles one file when it has changed.
add_custom_target(jb_version
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${PROJECT_BINARY_DIR}/version.c -P ${PROJECT_SOURCE_DIR}/cmake/Version.cmake
  BYPRODUCTS ${PROJECT_BINARY_DIR}/version.c)
target_sources(jb_bench PRIVATE ${PROJECT_BINARY_DIR}/version.c)
add_dependencies(jb_bench jb_version)

# The rest of what a record says of the build. Flags that only name folders would tell equal ones apart.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(flags "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}}")
if(JOINBENCH_SANITIZE)
  string(APPEND flags " -fsanitize=address,undefined -O1")
endif()
string(REGEX REPLACE "(-f[a-z]+-prefix-map=|-isystem |-I)[^ ]+ *" "" flags "${flags}")
string(REPLACE "\\" "\\\\" flags "${flags}")
string(STRIP "${flags}" flags)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/compiler.c CONTENT [[
const char jb_compiler[] = "@CMAKE_C_COMPILER_ID@ @CMAKE_C_COMPILER_VERSION@",
           jb_build_type[] = "@CMAKE_BUILD_TYPE@", jb_flags[] = "@flags@";
]] @ONLY ESCAPE_QUOTES)
target_sources(jb_bench PRIVATE ${PROJECT_BINARY_DIR}/compiler.c)

# Where Open MPI keeps the site's parameter files; empty with another MPI.
get_filename_component(mpi_programs "${MPI_C_COMPILER}" DIRECTORY)
execute_process(COMMAND ${mpi_programs}/ompi_info --path sysconfdir --parsable
                OUTPUT_VARIABLE open_mpi_etc OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
string(REPLACE "path:sysconfdir:" "" open_mpi_etc "${open_mpi_etc}")
set_source_files_properties(bench/mpi_settings.c PROPERTIES
                            COMPILE_DEFINITIONS JB_OPEN_MPI_ETC="${open_mpi_etc}")

add_kernel_variant(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt)
  add_kernel_variant(avx2 ${avx2})
  add_kernel_variant(avx512 ${avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl
                     -mprefer-vector-width=512)
  target_compile_definitions(jb_kernel PRIVATE JB_X86_VARIANTS)
endif()
