include("${CMAKE_CURRENT_LIST_DIR}/blockfit-tools.cmake")

# blockfit_bake(<target> <tuning file>... [HEADER <name>] [KERNEL <name>...] [WITHIN <percent>]
#               [MAX_CANDIDATES <n>] [KEEP <candidate>...] [KEY <key>] [GPU <text>...]
#               [TABLE <text>...] [SOURCE <file>...] [CODE <hash>...] [NAME <name>]
#               [PLOT <file>] [PLAIN] [UNCHECKED])
#
# Runs blockfit-bake before the target is compiled, and again whenever a tuning file changes. The
# header is on the target's include path. For app.tuning it is app_baked.hpp, or app_pick.h with
# PLAIN, unless HEADER names it. PLOT is relative to the build folder.
#
# Without PLAIN, a tuning file need not exist yet, and kernels without results keep their whole
# tables. Those are the kernels of KERNEL, or else each blockfit_baked::NAME in the target's sources
# and the headers beside them. A rule that generates a tuning file must come before this call.
function(blockfit_bake target)
  set(caller blockfit_bake)
  set(switches PLAIN UNCHECKED)
  set(settings HEADER WITHIN MAX_CANDIDATES NAME PLOT)
  set(repeated KERNEL KEEP GPU TABLE SOURCE CODE)
  set(texts KEY ${repeated})
  blockfit_read_options(${ARGC})
  if(unnamed STREQUAL "")
    message(FATAL_ERROR "blockfit_bake(${target}) names no tuning file. Give it after the target.")
  endif()
  blockfit_find_tool(${caller} bake "Build blockfit with BLOCKFIT_BUILD_BAKE=ON")

  set(flags "")
  foreach(keyword WITHIN MAX_CANDIDATES NAME PLOT)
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
  if(given_PLAIN)
    set(inputs ${files})
    blockfit_write_runner("${runner}" "${quoted}")
  else()
    set(inputs "${CMAKE_CURRENT_BINARY_DIR}/${target}-${step}-untuned.cmake")
    blockfit_watch_untuned(${target} ${target}-${step}-untuned "${inputs}" "${files}")
    blockfit_escape(included "${inputs}")
    blockfit_write_runner("${runner}" " \${untuned}${quoted}" "include(\"${included}\")")
  endif()
  set(words ${tool} ${files} ${flags} -o "${header}")
  add_custom_command(OUTPUT "${header}"
    COMMAND ${CMAKE_COMMAND} -E make_directory "${parent}"
    COMMAND ${CMAKE_COMMAND} "-DWORDS=${words}" -P "${runner}"
    DEPENDS ${inputs} "${tool_file}" "${runner}"
    COMMENT "Baking ${given_HEADER}"
    VERBATIM)
  # A target of its own, so that this works from any folder of the project.
  add_custom_target(${target}-${step} DEPENDS "${header}")
  if(NOT given_PLAIN)
    add_dependencies(${target}-${step} ${target}-${step}-untuned)
  endif()
  add_dependencies(${target} ${target}-${step})
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

# For blockfit_bake, whose `given_` variables it reads. Adds the target `name`, which keeps `output`
# up to date: see blockfit-untuned.cmake.
function(blockfit_watch_untuned target name output files)
  set_property(TARGET ${target} APPEND PROPERTY BLOCKFIT_BAKED_HEADERS "${given_HEADER}")
  set(scan "")
  if(NOT DEFINED given_KERNEL)
    set(facts "${CMAKE_CURRENT_BINARY_DIR}/${name}-target$<CONFIG>.cmake")
    file(GENERATE OUTPUT "${facts}" CONTENT
      "set(folder [=[$<TARGET_PROPERTY:${target},SOURCE_DIR>]=])
set(sources [=[$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},SOURCES>>]=])
set(headers [=[$<TARGET_PROPERTY:${target},BLOCKFIT_BAKED_HEADERS>]=])\n")
    set(scan "-DTARGET=${facts}")
  endif()
  set(generated "")
  foreach(file IN LISTS files)
    get_source_file_property(is_generated "${file}" GENERATED)
    if(is_generated)
      list(APPEND generated "${file}")
    endif()
  endforeach()
  add_custom_target(${name}
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" "-DHEADER=${given_HEADER}" "-DOUTPUT=${output}" ${scan}
      -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/blockfit-untuned.cmake"
    DEPENDS ${generated}
    BYPRODUCTS "${output}"
    COMMENT "Checking what ${given_HEADER} is baked from"
    VERBATIM)
endfunction()
