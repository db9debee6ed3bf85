include("${CMAKE_CURRENT_LIST_DIR}/blockfit-tools.cmake")

# blockfit_bake(<target> <tuning file>... [HEADER <name>] [KERNEL <name>...] [WITHIN <percent>]
#               [MAX_CANDIDATES <n>] [KEEP <candidate>...] [KEY <key>] [GPU <text>...]
#               [TABLE <text>...] [SOURCE <file>...] [CODE <hash>...] [NAME <name>]
#               [PLAIN] [UNCHECKED])
#
# Runs blockfit-bake before the target is compiled, and again whenever a tuning file changes. The
# header is on the target's include path. For app.tuning it is app_baked.hpp, or app_pick.h with
# PLAIN, unless HEADER names it.
function(blockfit_bake target)
  set(caller blockfit_bake)
  set(switches PLAIN UNCHECKED)
  set(settings HEADER WITHIN MAX_CANDIDATES NAME)
  set(repeated KERNEL KEEP GPU TABLE SOURCE CODE)
  set(texts KEY ${repeated})
  blockfit_read_options(${ARGC})
  if(unnamed STREQUAL "")
    message(FATAL_ERROR "blockfit_bake(${target}) names no tuning file. Give it after the target.")
  endif()
  blockfit_find_tool(${caller} bake "Build blockfit with BLOCKFIT_BUILD_BAKE=ON")

  set(flags "")
  foreach(keyword WITHIN MAX_CANDIDATES NAME)
    if(DEFINED given_${keyword})
      blockfit_flag(flag ${keyword})
      list(APPEND flags "${flag}=${given_${keyword}}")
    endif()
  endforeach()

  set(files "")
  foreach(file IN LISTS unnamed)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    list(APPEND files "${file}")
  endforeach()
  if(NOT DEFINED given_HEADER)
    list(GET files 0 first)
    cmake_path(GET first STEM LAST_ONLY stem)
    set(given_HEADER "${stem}_baked.hpp")
    if(given_PLAIN)
      set(given_HEADER "${stem}_pick.h")
    endif()
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-baked")
  set(header "${folder}/${given_HEADER}")
  cmake_path(GET header PARENT_PATH parent)
  string(MAKE_C_IDENTIFIER "${given_HEADER}" step)
  set(runner "${CMAKE_CURRENT_BINARY_DIR}/${target}-${step}.cmake")
  blockfit_write_runner("${runner}" "${quoted}")
  set(words ${tool} ${files} ${flags} -o "${header}")
  add_custom_command(OUTPUT "${header}"
    COMMAND ${CMAKE_COMMAND} -E make_directory "${parent}"
    COMMAND ${CMAKE_COMMAND} "-DWORDS=${words}" -P "${runner}"
    DEPENDS ${files} "${tool_file}" "${runner}"
    COMMENT "Baking ${given_HEADER}"
    VERBATIM)
  # A target of its own, so that this works from any folder of the project.
  add_custom_target(${target}-${step} DEPENDS "${header}")
  add_dependencies(${target} ${target}-${step})
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
