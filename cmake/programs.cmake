# For the project's own programs. None of this reaches a user's targets.
option(BLOCKFIT_WERROR "Treat warnings in blockfit's own programs as errors" OFF)

set(blockfit_warnings -Wall -Wextra -Wconversion)
if(BLOCKFIT_WERROR)
  list(APPEND blockfit_warnings -Werror)
endif()

option(BLOCKFIT_USE_COMPILED "Build blockfit's own tests and examples in compiled mode" OFF)
set(blockfit_mode blockfit)
if(BLOCKFIT_USE_COMPILED)
  set(blockfit_mode compiled)
endif()

function(blockfit_warn target)
  list(JOIN blockfit_warnings "," joined)
  target_compile_options(${target} PRIVATE
    "$<$<OR:$<COMPILE_LANGUAGE:CXX>,$<COMPILE_LANG_AND_ID:CUDA,Clang>>:${blockfit_warnings}>"
    "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=${joined}>"
    "$<$<AND:$<BOOL:${BLOCKFIT_WERROR}>,$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>>:--Werror=all-warnings>")
endfunction()

if(PROJECT_IS_TOP_LEVEL)
  blockfit_warn(blockfit_compiled)
endif()

# Links blockfit::${blockfit_mode}. A folder or a function may set that variable for its targets.
function(blockfit_configure target)
  target_link_libraries(${target} PRIVATE blockfit::${blockfit_mode})
  blockfit_warn(${target})
endfunction()

function(blockfit_add_program target)
  add_executable(${target} ${ARGN})
  blockfit_configure(${target})
endfunction()

option(BLOCKFIT_JOIN_SOURCES "Compile the files of blockfit's larger programs together" OFF)

# blockfit_join_sources(<target> [<source to leave alone>...])
#
# Under BLOCKFIT_JOIN_SOURCES, compiles the target's sources as one file, since most of a file's time
# goes to the headers that they share. CMake's UNITY_BUILD cannot do that for CUDA before 3.31.
# Leave alone a file whose names clash with another's, or whose point is to be another file.
function(blockfit_join_sources target)
  if(NOT BLOCKFIT_JOIN_SOURCES)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  list(REMOVE_ITEM sources ${ARGN})
  set(text "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source EXTENSION LAST_ONLY extension)
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/${target}_joined${extension})
  file(CONFIGURE OUTPUT ${joined} CONTENT "${text}")
  set_property(TARGET ${target} PROPERTY SOURCES ${joined} ${ARGN})
  # GCC takes the joined files for headers, where it warns of members from an unnamed namespace.
  set_source_files_properties(${joined} PROPERTIES
    COMPILE_OPTIONS $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()

# A test that needs a GPU exits with 77 where there is none, and CTest reports it as skipped.
function(blockfit_add_gpu_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 240)
endfunction()
