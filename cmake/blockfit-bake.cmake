# blockfit_bake(<target> <tuning file>... [HEADER <name>] [KERNEL <name>...] [WITHIN <percent>]
#               [MAX_CANDIDATES <n>] [KEEP <candidate>...] [KEY <key>] [GPU <text>...]
#               [TABLE <text>...] [SOURCE <file>...] [CODE <hash>...] [NAME <name>]
#               [PLAIN] [UNCHECKED])
#
# Runs blockfit-bake before the target is compiled, and again whenever a tuning file changes. The
# header is on the target's include path. For app.tuning it is app_baked.hpp, or app_pick.h with
# PLAIN, unless HEADER names it.
function(blockfit_bake target)
  set(single WITHIN MAX_CANDIDATES KEY NAME)
  set(repeated KERNEL KEEP GPU TABLE SOURCE CODE)
  cmake_parse_arguments(PARSE_ARGV 1 given "PLAIN;UNCHECKED" "HEADER;${single}" "${repeated}")
  if(NOT TARGET blockfit::bake)
    message(FATAL_ERROR "blockfit_bake needs blockfit-bake, which this blockfit was built without.")
  endif()

  set(flags "")
  foreach(keyword PLAIN UNCHECKED ${single} ${repeated})
    string(TOLOWER ${keyword} flag)
    string(REPLACE "_" "-" flag ${flag})
    if(keyword IN_LIST single OR keyword IN_LIST repeated)
      foreach(value IN LISTS given_${keyword})
        list(APPEND flags "--${flag}=${value}")
      endforeach()
    elseif(given_${keyword})
      list(APPEND flags --${flag})
    endif()
  endforeach()
  # KEY "" asks for the results without a key, and CMake takes it for no value.
  if("KEY" IN_LIST ARGN AND "${given_KEY}" STREQUAL "")
    list(APPEND flags --key=)
    list(REMOVE_ITEM given_KEYWORDS_MISSING_VALUES KEY)
  endif()
  if(given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "blockfit_bake: missing its value: ${given_KEYWORDS_MISSING_VALUES}")
  elseif(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "blockfit_bake(${target}) names no tuning file. Give it after the target.")
  endif()

  set(files "")
  foreach(file IN LISTS given_UNPARSED_ARGUMENTS)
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
  add_custom_command(OUTPUT "${header}"
    COMMAND ${CMAKE_COMMAND} -E make_directory "${parent}"
    COMMAND blockfit::bake ${files} ${flags} -o "${header}"
    DEPENDS ${files} blockfit::bake
    COMMENT "Baking ${given_HEADER}"
    VERBATIM)
  # A target of its own, so that this works from any folder of the project.
  string(MAKE_C_IDENTIFIER "${given_HEADER}" step)
  add_custom_target(${target}-${step} DEPENDS "${header}")
  add_dependencies(${target} ${target}-${step})
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
