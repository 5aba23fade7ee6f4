# Writes OUTPUT, which names the version, the commit and the sources. `git archive` puts the commit in
# a file.
set(commit "")
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude=*
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
elseif(EXISTS ${SOURCE}/cmake/commit.txt)
  file(STRINGS ${SOURCE}/cmake/commit.txt commit REGEX "^[0-9a-f]+")
  string(SUBSTRING "${commit}" 0 12 commit)
endif()
if(NOT commit)
  set(commit unknown)
endif()

# Tells apart two builds with uncommitted changes, or without a commit.
file(GLOB_RECURSE sources ${SOURCE}/src/*.c ${SOURCE}/src/*.h)
set(digests "")
foreach(source IN LISTS sources)
  file(SHA256 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING ${digest} 0 12 digest)

file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
const char jb_version[] = "@VERSION@", jb_commit[] = "@commit@", jb_sources[] = "@digest@";
]] @ONLY)
