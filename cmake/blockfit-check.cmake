include("${CMAKE_CURRENT_LIST_DIR}/blockfit-tools.cmake")

# blockfit_check_resources(<target> [DEVICE <gpu or file>] [THREADS <n>] [FILTER <text>]
#                          [MAX_LOCAL_BYTES <n>] [MAX_REGISTERS <n>] [MAX_SHARED_BYTES <n>]
#                          [MIN_OCCUPANCY <percent>] [BASELINE <json file>] [ALLOW_UNCHECKED])
#
# Makes the default build fail for as long as the target's kernels break a gate of
# blockfit-inspect. The check is the target <target>-resources.
function(blockfit_check_resources target)
  set(gates MAX_LOCAL_BYTES MAX_REGISTERS MAX_SHARED_BYTES MIN_OCCUPANCY BASELINE)
  set(caller blockfit_check_resources)
  set(switches ALLOW_UNCHECKED)
  set(settings DEVICE THREADS ${gates})
  set(repeated "")
  set(texts FILTER)
  blockfit_read_options(${ARGC})
  if(NOT unnamed STREQUAL "")
    message(FATAL_ERROR "blockfit_check_resources: unknown: ${unnamed}")
  endif()
  blockfit_find_tool(${caller} inspect
    "Build blockfit with BLOCKFIT_BUILD_INSPECT=ON, where libzstd and liblz4 are installed")

  set(flags "")
  set(has_gate FALSE)
  foreach(keyword IN LISTS settings)
    if(DEFINED given_${keyword})
      blockfit_flag(flag ${keyword})
      list(APPEND flags ${flag} "${given_${keyword}}")
      if(keyword IN_LIST gates)
        set(has_gate TRUE)
      endif()
    endif()
  endforeach()
  if(NOT has_gate)
    message(FATAL_ERROR "blockfit_check_resources(${target}) checks nothing. Give one of: ${gates}")
  endif()

  set(runner "${CMAKE_CURRENT_BINARY_DIR}/${target}-resources.cmake")
  blockfit_write_runner("${runner}" "${quoted}")
  set(words ${tool} --quiet ${flags} $<TARGET_FILE:${target}>)
  add_custom_target(${target}-resources ALL
    COMMAND ${CMAKE_COMMAND} "-DWORDS=${words}" -P "${runner}"
    DEPENDS "${tool_file}"
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Checking the kernels of ${target}"
    VERBATIM)
  add_dependencies(${target}-resources ${target})
endfunction()
